"""Kill the window, the recorder or both at random moments, at 1200 Hz, and measure what is lost.

python -m benchmarks.faults [KILLS]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import ROOT
from tests.session.counting import each_once_in_order
from tests.session.window import has_ended, kill
from tracker.devices.base import local_us
from tracker.session.reader import Session

VICTIMS = ("window", "recorder", "both")


def kill_once(path: Path, victim: str, after_s: float) -> tuple[float, bool]:
    """Milliseconds of gaze missing before the kill, and whether all else is as it should be."""
    with subprocess.Popen(
        [sys.executable, "-m", "tests.session.window", path], cwd=ROOT, stdout=subprocess.PIPE
    ) as window:
        recorder_pid = int(window.stdout.readline())
        time.sleep(after_s)
        killed_us = local_us()
        kill(window, recorder_pid, "window recorder" if victim == "both" else victim)
        while not has_ended(recorder_pid):
            time.sleep(0.01)
    session = Session(path)
    gaze = session.gaze()
    sound = each_once_in_order(gaze) and not session.info.complete and len(session.table("responses")) == 1
    return max(0.0, (killed_us - gaze["time_us"][-1]) / 1000), sound


def main(kills: int = 200) -> None:
    rng, outcomes = np.random.default_rng(0), {victim: [] for victim in VICTIMS}
    with tempfile.TemporaryDirectory() as folder:
        for number in range(kills):
            victim = VICTIMS[number % len(VICTIMS)]
            # The span covers whole cycles of syncing and flushing.
            outcomes[victim].append(kill_once(Path(folder, f"{number}.h5"), victim, rng.uniform(0.1, 1.1)))
    print("| Killed | Kills | Opened whole, with ratings | Median loss, ms | Worst loss, ms |\n|---|---|---|---|---|")
    for victim, results in outcomes.items():
        lost_ms, sound = zip(*results, strict=True)
        print(f"| {victim} | {len(results)} | {sum(sound)} | {np.median(lost_ms):.1f} | {max(lost_ms):.1f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
