"""Recordings whose events are known."""

import numpy as np

from analysis.dataset.dataset import load_dataset
from analysis.dataset.settings import AnalysisSettings
from tracker.session.info import SessionInfo
from tracker.session.plain import append_plain_trials
from tracker.session.reader import Session
from tracker.session.tables import EYES, blank_rows, make_row
from tracker.session.writer import whole_session
from tracker.study.folder import Study
from tracker.study.manifest import Manifest
from tracker.study.screen import Placement

# A 400x300 picture shown at twice its size in the middle of the tests' screen.
PLACEMENT = Placement(560, 240, 800, 600, 400, 300)
STOPS = [(960, 540), (1260, 540), (1260, 340), (760, 640), (660, 440)]


def gaze_rows(time_ms, x, y, pupil_mm=None):
    gaze = blank_rows("gaze", len(time_ms))
    gaze["time_us"] = np.rint(np.asarray(time_ms) * 1000)
    for eye in EYES:
        gaze[f"{eye}_x_px"], gaze[f"{eye}_y_px"] = x, y
        gaze[f"{eye}_gaze_valid"] = ~np.isnan(gaze[f"{eye}_x_px"])
        if pupil_mm is not None:
            gaze[f"{eye}_pupil_mm"] = pupil_mm
            gaze[f"{eye}_pupil_valid"] = ~np.isnan(gaze[f"{eye}_pupil_mm"])
    return gaze


def scanpath(rate_hz, stops=STOPS, dwell_ms=600, noise_px=1.0, pupil_mm=None, seed=0, saccade_ms=40):
    """Stop k is reached at k times `dwell_ms`, by a saccade."""
    time_ms = np.arange(round(len(stops) * dwell_ms * rate_hz / 1000)) * 1000 / rate_hz
    points = np.array(stops, float)
    stop = np.minimum(time_ms // dwell_ms, len(stops) - 1).astype(int)
    done = np.clip((time_ms - (stop + 1) * dwell_ms) / saccade_ms + 1, 0, 1)[:, None]
    path = points[stop] + (points[np.minimum(stop + 1, len(stops) - 1)] - points[stop]) * done**2 * (3 - 2 * done)
    path += np.random.default_rng(seed).normal(0, noise_px, path.shape)
    return gaze_rows(time_ms, *path.T, pupil_mm)


def during(gaze, start_ms, end_ms):
    return (gaze["time_us"] >= start_ms * 1000) & (gaze["time_us"] < end_ms * 1000)


def lose(gaze, rows, eyes=EYES, pupil=True):
    gaze = gaze.copy()
    for eye in eyes:
        gaze[f"{eye}_gaze_valid"][rows] = False
        gaze[f"{eye}_x_px"][rows] = gaze[f"{eye}_y_px"][rows] = np.nan
        if pupil:
            gaze[f"{eye}_pupil_valid"][rows], gaze[f"{eye}_pupil_mm"][rows] = False, np.nan
    return gaze


def of_type(events, kind):
    return events[events["type"] == kind].reset_index(drop=True)


def write_session(path, screen, gaze, spans_ms, steady_ms=0, placement=PLACEMENT, fixations=None, **info):
    with whole_session(
        path, SessionInfo(**{"participant": "p", "source": "imported", "screen": screen} | info)
    ) as store:
        store.append("gaze", gaze)
        trials = [blank_rows("trials")]
        for trial, (onset, offset) in enumerate(spans_ms):
            times = {"baseline_onset_us": onset - steady_ms, "onset_us": onset, "offset_us": offset}
            stamps = {name: round(ms * 1000) for name, ms in times.items()}
            trials.append(
                make_row("trials", trial=trial, picture="a.png", completed=True, **stamps, **placement._asdict()),
            )
        append_plain_trials(store, np.concatenate(trials))
        for trial, x, y, duration in fixations or []:
            store.append("fixations", make_row("fixations", trial=trial, x_px=x, y_px=y, duration_ms=duration))
    return Session(path)


def analyse(folder, screen, gaze, spans_ms, settings=None, **options):
    """The dataset of a study that holds just this recording, with no trial excluded."""
    study = Study(folder, Manifest())
    study.sessions_dir.mkdir(parents=True)
    write_session(study.sessions_dir / "s.h5", screen, gaze, spans_ms, **options)
    return load_dataset(study, AnalysisSettings(max_loss=1, keep_second_viewings=True, **settings or {}))
