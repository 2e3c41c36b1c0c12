"""How exactly key presses are stamped, and how soon a slide that waits for gaze ends. It needs Xvfb.

Keys come from the X server's XTEST extension at random moments, while pictures change five times a second and the
recorder stores 1200 samples a second. The gaze is the simulator's.
"""

import ctypes
import ctypes.util
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import ROOT
from benchmarks.timing import make_study
from tests.participant.desk import x_server
from tracker.devices.base import local_us
from tracker.session.reader import Session
from tracker.study.folder import Study
from tracker.study.model.design import Design

PRESSES = 400
GATES = 100
REST_S = 0.1
RADIUS_DEG = 2
PICTURE = {"name": "picture", "elements": [{"content": "{picture}"}]}
FRAME_MS = 1000 / 60


def study_of(folder: Path, count: int, *slides: dict) -> Study:
    study = make_study(folder, (1024, 768), count, calibration={"max_error_deg": 5})
    design = Design.model_validate({"visits": [{"blocks": [{"kind": "trials", "name": "run", "slides": slides}]}]})
    study = study.with_manifest(study.manifest.model_copy(update={"design": design}))
    study.save()
    return study


def start(study: Study, *flags: str) -> subprocess.Popen:
    command = [sys.executable, "-m", "tests.participant.observed", "record", str(study.folder), "--participant", "a"]
    return subprocess.Popen([*command, *flags], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


class Keyboard:
    def __init__(self) -> None:
        self._x = ctypes.CDLL(ctypes.util.find_library("X11"))
        self._test = ctypes.CDLL(ctypes.util.find_library("Xtst"))
        self._x.XOpenDisplay.restype = ctypes.c_void_p
        self._display = ctypes.c_void_p(self._x.XOpenDisplay(None))

    def press(self, name: str) -> int:
        """Returns the time just before the press was sent, so an error includes the X server's own delay."""
        code = self._x.XKeysymToKeycode(self._display, self._x.XStringToKeysym(name.encode())) & 0xFF
        time_us = local_us()
        for down in (True, False):
            self._test.XTestFakeKeyEvent(self._display, code, down, 0)
        self._x.XSync(self._display, False)
        return time_us


def key_errors_ms(folder: Path) -> np.ndarray:
    study = study_of(folder, 2 * PRESSES, PICTURE | {"duration_s": 0.2, "keys": ["F"]})
    keyboard = Keyboard()
    rng = np.random.default_rng(0)
    with start(study, "--tracker", "mouse", "--rate", "1200") as process:
        assert process.stdout is not None
        for screen, keys in ("consent", ["Right", "Return"]), ("instructions", ["space"]), ("picture", []):
            next(line for line in process.stdout if f'"name": "{screen}"' in line)
            time.sleep(0.5)
            for key in keys:
                keyboard.press(key)
        with subprocess.Popen(["cat"], stdin=process.stdout, stdout=subprocess.DEVNULL):
            sent_us = []
            for _ in range(PRESSES):
                time.sleep(rng.uniform(0.22, 0.32))
                sent_us.append(keyboard.press("f"))
            time.sleep(0.3)
            process.terminate()
    stored_us = Session(*study.session_paths()).table("responses")["time_us"]
    if len(stored_us) != PRESSES:
        raise SystemExit(f"{PRESSES} keys were pressed, and {len(stored_us)} stored.")
    return np.abs(stored_us - np.array(sent_us)) / 1000


def gate_delays_ms(folder: Path, rate_hz: int) -> np.ndarray:
    """From the stamp of the sample that completed the rest, found afresh in the stored gaze, to the next onset."""
    cross = {"name": "cross", "elements": [{"kind": "cross"}], "ends": "gaze", "gaze_rest_s": REST_S}
    study = study_of(folder, GATES, cross | {"gaze_radius_deg": RADIUS_DEG}, PICTURE | {"duration_s": 0.5})
    with start(study, "--tracker", "simulated", "--rate", str(rate_hz), "--autopilot") as process:
        process.communicate()
    session = Session(*study.session_paths())
    screen = session.info.screen
    delays_ms = []
    for slide in session.frame("slides").query("name == 'cross'").itertuples():
        gaze = session.gaze(slide.onset_us, slide.offset_us)
        gaze = gaze[gaze["left_gaze_valid"] | gaze["right_gaze_valid"]]
        x_px, y_px = (np.nanmean([gaze[f"left_{axis}_px"], gaze[f"right_{axis}_px"]], axis=0) for axis in "xy")
        inside = (
            np.hypot(x_px - screen.width_px / 2, y_px - screen.height_px / 2) <= screen.extent_px(2 * RADIUS_DEG) / 2
        )
        since_us = last_us = None
        for time_us, is_inside in zip(gaze["time_us"].tolist(), inside, strict=True):
            unbroken = since_us is not None and time_us - last_us <= 100_000
            since_us = None if not is_inside else since_us if unbroken else time_us
            last_us = time_us
            if since_us is not None and time_us - since_us >= REST_S * 1e6:
                break
        delays_ms.append((slide.offset_us - last_us) / 1000)
    return np.array(delays_ms)


def row(label: str, errors_ms: np.ndarray, aim_ms: float) -> None:
    spread = " | ".join(f"{ms:.1f}" for ms in np.percentile(errors_ms, [50, 99, 100]))
    print(f"| {label} | {len(errors_ms)} | {spread} | {aim_ms:.0f} |", flush=True)


def main() -> None:
    print("| What | Count | Median, ms | 99th percentile | Worst | Aim |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, x_server("1920x1080") as display:
        os.environ.update(DISPLAY=display, QT_QPA_PLATFORM="xcb")
        row("A key's stamp, off by", key_errors_ms(Path(scratch, "keys")), 3)
        for rate_hz in (120, 600):
            delays_ms = gate_delays_ms(Path(scratch, str(rate_hz)), rate_hz)
            row(f"From rested gaze to the next slide, {rate_hz} Hz", delays_ms, 2000 / rate_hz + FRAME_MS)


if __name__ == "__main__":
    main()
