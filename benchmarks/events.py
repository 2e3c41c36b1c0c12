"""Speed of event detection beside the peers, and time and memory for an hour at 1200 Hz. The gaze is simulated."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from analysis.events.detect import DETECTORS, detect_events, label_recording
from analysis.events.runs import Runs, label_runs
from analysis.events.samples import combine_eyes
from analysis.events.slides import session_events, traced_events
from benchmarks.common import best_seconds, measured_run
from benchmarks.events_peers import Trace, installed_peers
from tracker.devices.base import Scene, SeenPicture, TrackerSpec
from tracker.devices.registry import make_tracker
from tracker.session.info import SessionInfo
from tracker.session.plain import append_plain_trials
from tracker.session.reader import Session
from tracker.session.tables import make_row
from tracker.session.writer import whole_session
from tracker.study.screen import Screen, place_picture

SCREEN = Screen(width_px=1920, height_px=1080, width_mm=528, height_mm=297, distance_mm=650)
TRIAL_US, PICTURE_US = 7_000_000, 6_000_000
# The slowest peers get only this many samples.
PEER_ROWS = {"I2MC": 3000, "pymovements I-DT": 20_000, "REMoDNaV": 30_000, "pymovements I-VT with measures": 10_000}


def simulate_session(path: Path, rate_hz: float, trials: int) -> Session:
    now_us, placement = 0, place_picture(SCREEN, 1024, 768)
    tracker = make_tracker(TrackerSpec("simulated", rate_hz=rate_hz), SCREEN, lambda: now_us)
    tracker.connect()
    with whole_session(path, SessionInfo(participant="a", source="simulated", screen=SCREEN)) as store:
        rows = []
        for trial in range(trials):
            times = {"baseline_onset_us": now_us - 500_000, "onset_us": now_us, "offset_us": now_us + PICTURE_US}
            rows.append(make_row("trials", trial=trial, picture="a.png", **times, **placement._asdict()))
            tracker.show(Scene("picture", now_us, pictures=(SeenPicture(None, placement),)))
            now_us += TRIAL_US
            store.append("gaze", tracker.drain()["gaze"])
        append_plain_trials(store, np.concatenate(rows))
    tracker.close()
    return Session(path)


def ivt_spans(gaze: np.ndarray) -> Runs:
    """All of Tobii's stages but no measures, which is what a bare threshold gives."""
    return label_runs(label_recording(gaze, SCREEN, "ivt", "both")[1])


def print_throughput(sessions: dict[int, Session]) -> None:
    """Each tool starts from one gaze point a sample, in pixels, in memory."""
    traces = []
    for session in sessions.values():
        gaze = session.gaze()
        traces.append(Trace(gaze["time_us"] / 1000, *np.array(combine_eyes(gaze), float), SCREEN))
    peers = installed_peers()
    print(f"| Million samples a second | {' | '.join(f'{rate} Hz' for rate in sessions)} |")
    print("|---|" + "---|" * len(sessions))
    own = {name: partial(detect_events, screen=SCREEN, detector=name) for name in DETECTORS}
    for name, detect in (own | {"ivt, starts and ends only": ivt_spans}).items():
        speeds = [len(trace.x) / best_seconds(partial(detect, trace.gaze()), 5) for trace in traces]
        print(f"| Foveal {name} | {' | '.join(f'{speed / 1e6:.3g}' for speed in speeds)} |")
    for name, detect in peers.items():
        parts = [Trace(*(column[: PEER_ROWS.get(name)] for column in trace[:3]), SCREEN) for trace in traces]
        speeds = [len(part.x) / best_seconds(partial(detect, part), 2 if name in PEER_ROWS else 5) for part in parts]
        print(f"| {name} | {' | '.join(f'{speed / 1e6:.3g}' for speed in speeds)} |")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        sizes = {60: 397, 500: 60, 1200: 30}
        sessions = {rate: simulate_session(Path(folder, f"{rate}.h5"), rate, trials) for rate, trials in sizes.items()}
        print_throughput(sessions)
        hour = simulate_session(Path(folder, "hour.h5"), 1200, 3600_000_000 // TRIAL_US + 1)
        slides = hour.table("slides")
        one_trial_s = best_seconds(lambda: traced_events(hour, slides[slides["trial"] == 200], 0), 9)
        print("\n| With the default detector | Result |\n|---|---|")
        print(f"| All 397 trials of a 60 Hz session | {best_seconds(lambda: session_events(sessions[60])):.2f} s |")
        print(f"| One trial of an hour at 1200 Hz | {1000 * one_trial_s:.0f} ms |")
        print(f"| All trials of that hour | {best_seconds(lambda: session_events(hour), 1):.1f} s |")
        seconds, megabytes = measured_run(
            [sys.executable, "-m", "app", "events", hour.path, "--out", f"{folder}/e.csv"]
        )
        print(f"| `foveal events` on that hour | {seconds:.1f} s, {megabytes:.0f} MB at most |")


if __name__ == "__main__":
    main()
