"""Timing errors and drift in real sessions with shortened trials, and the speed of `foveal simulate`.

It uses the display if there is one (`xvfb-run -a` will do), and Qt's offscreen platform otherwise.
`--full` shows all 397 trials with 24-megapixel pictures too, which takes several minutes.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from app.qt import has_display
from benchmarks.common import ROOT
from tracker.session.reader import Session
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import Study
from tracker.study.manifest import Manifest, Norms, Picture
from tracker.study.model.settings import ProtocolSettings

TRIALS = 397


def make_study(folder: Path, size: tuple[int, int], count: int, **protocol) -> Study:
    """Every picture is a link to one grainy JPEG, which is decoded afresh under each name."""
    folder.mkdir()
    grain = np.random.default_rng(0).integers(0, 256, (size[1] // 8, size[0] // 8, 3), np.uint8)
    Image.fromarray(grain).resize(size, Image.Resampling.BICUBIC).save(folder / "0.jpg", quality=80)
    for number in range(1, count):
        os.link(folder / "0.jpg", folder / f"{number}.jpg")
    pictures = [Picture(path=f"{number}.jpg", norms=Norms(valence=2 + 3 * (number % 3))) for number in range(count)]
    study = Study(folder, Manifest(protocol=ProtocolSettings(**protocol), pictures=pictures))
    study.save()
    return study


def timing_row(label: str, study: Study) -> str:
    """The recorder stores 1200 samples a second meanwhile."""
    flags = "--participant", "timing", "--tracker", "mouse", "--rate", "1200", "--autopilot"
    environment = os.environ | ({} if has_display() else {"QT_QPA_PLATFORM": "offscreen"})
    command = [sys.executable, "-m", "app", "record", str(study.folder), *flags]
    subprocess.run(command, cwd=ROOT, env=environment, check=True, capture_output=True)
    session, protocol = Session(*study.session_paths()), study.manifest.protocol
    trials, display = session.trials, session.info.details["display"]
    picture_ms = (trials["offset_us"] - trials["onset_us"]) / 1000 - 1000 * protocol.picture_s
    mask_ms = (trials["onset_us"][1:] - trials["offset_us"][:-1]) / 1000 - 1000 * protocol.mask_s
    period_us = (protocol.picture_s + protocol.mask_s) * 1e6
    drift_ms = (trials["onset_us"][-1] - trials["planned_onset_us"][0] - (len(trials) - 1) * period_us) / 1000
    spread = [" / ".join(f"{ms:.1f}" for ms in np.percentile(abs(e), [50, 90, 99, 100])) for e in (picture_ms, mask_ms)]
    how = f"{display['renderer']}, {'vsync' if display['vsync'] else 'deadlines'}"
    cells = label, len(trials), how, *spread, f"{drift_ms:.1f}", trials["late_frames"].sum()
    return f"| {' | '.join(map(str, cells))} |"


def main(full: bool = False) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small = make_study(Path(scratch, "small"), (1024, 768), TRIALS, picture_s=0.05, mask_s=0.05)
        large = make_study(Path(scratch, "large"), (6000, 4000), TRIALS if full else 30, picture_s=0.5, mask_s=0.2)
        print("Errors are the median / 90th / 99th percentile / worst, in ms. Drift is the last onset's.\n")
        print("| Pictures | Trials | Display | Picture's duration | Mask's duration | Drift, ms | Late frames |")
        print("|---|---|---|---|---|---|---|")
        print(timing_row("1024x768", small), flush=True)
        print(timing_row("6000x4000", large), flush=True)
        study = make_study(Path(scratch, "simulated"), (1024, 768), 382, repeats=15)
        start_s, start_cpu_s = time.perf_counter(), time.process_time()
        simulate_study(study, 20, rate_hz=60)
        print("\n| Simulation | Seconds | CPU seconds |\n|---|---|---|")
        took = f"{time.perf_counter() - start_s:.1f} | {time.process_time() - start_cpu_s:.1f}"
        print(f"| 20 observers, {TRIALS} trials each, 60 Hz | {took} |")


if __name__ == "__main__":
    main("--full" in sys.argv)
