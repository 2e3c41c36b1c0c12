"""The recorder under load: a frozen window on a busy machine, an hour's samples, and the highest rate it holds.

python -m benchmarks.load
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from tests.devices.stand_in.hook import stand_in_environment
from tests.session.counting import INFO, CountingTracker, each_once_in_order
from tracker.devices.base import TrackerSpec, local_us
from tracker.devices.registry import make_tracker
from tracker.recorder.process import RecorderProcess
from tracker.session.journal import JournalWriter
from tracker.session.reader import Session
from tracker.session.store import Store
from tracker.study.geometry import TYPICAL_SCREEN
from tracker.study.manifest import Manifest

FAST_FORWARD = 120
RATES_HZ = (1200, 12_000, 24_000, 48_000)


def tobii_on_a_stalling_disk(spec, screen):
    """From 2 s to 4 s after the start, every call that touches the disk hangs."""
    start_s = time.perf_counter()

    def stalling(call: Callable) -> Callable:
        def stalled(*arguments):
            if 2 < (age_s := time.perf_counter() - start_s) < 4:
                time.sleep(4 - age_s)
            return call(*arguments)

        return stalled

    for owner, name in ((JournalWriter, "append"), (JournalWriter, "sync"), (Store, "flush")):
        setattr(owner, name, stalling(getattr(owner, name)))
    return make_tracker(spec, screen)


def fast_forwarded_counter(spec, screen):
    return CountingTracker(spec.rate_hz, clock=lambda: local_us() * FAST_FORWARD)


def record_tobii(
    path: Path, rate_hz: int, seconds: int, frozen_s: float = 0, build=make_tracker
) -> tuple[int, int, float]:
    """Samples stored, samples missing, and how far the recorder was behind at the end, in ms."""
    os.environ.update(stand_in_environment(rate_hz=rate_hz, rates_hz=[rate_hz], profile="research"))
    with closing(RecorderProcess(TrackerSpec("tobii"), TYPICAL_SCREEN, build)) as rig:
        rig.begin(path, INFO, Manifest())
        start_us = rig.now_us() + 200_000
        end_us = start_us + seconds * 1_000_000
        time.sleep(frozen_s)
        while rig.now_us() < end_us:
            time.sleep(0.01)
            behind_us = rig.now_us() - (rig.poll().last_sample_us or start_us)
    stamps = Session(path).gaze(start_us, end_us)["time_us"]
    assert (np.diff(stamps) > 0).all()
    return len(stamps), max(0, seconds * rate_hz - len(stamps)), behind_us / 1000


def under_stress(path: Path) -> str:
    hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(psutil.cpu_count())]
    try:
        stored, missing, _ = record_tobii(path, 1200, 8, frozen_s=2, build=tobii_on_a_stalling_disk)
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    return f"| 1200 Hz, window frozen 2 s, disk stalled 2 s, all cores busy | {stored:,} | {missing} | |"


def an_hour(path: Path) -> str:
    memory_mb = []
    with closing(RecorderProcess(TrackerSpec("simulated", rate_hz=1200), None, fast_forwarded_counter)) as rig:
        rig.begin(path, INFO, Manifest())
        recorder, end_s = psutil.Process(rig.pid), time.perf_counter() + 3600 / FAST_FORWARD
        while time.perf_counter() < end_s:
            time.sleep(0.05)
            rig.poll()
            memory_mb.append(recorder.memory_info().rss / 1e6)
    gaze = Session(path).gaze()
    early, late = (max(part) for part in np.array_split(memory_mb, 2))
    return (
        f"| An hour at 1200 Hz, fed {FAST_FORWARD} times as fast | {len(gaze):,} | "
        f"{0 if each_once_in_order(gaze) else 'some'} | memory at most {early:.0f} MB in the first half, "
        f"{late:.0f} MB in the second |"
    )


def main() -> None:
    print("| Run | Samples stored | Lost | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        print(under_stress(Path(folder, "stress.h5")))
        print(an_hour(Path(folder, "hour.h5")))
        for rate_hz in RATES_HZ:
            stored, missing, behind_ms = record_tobii(Path(folder, f"{rate_hz}.h5"), rate_hz, 6)
            print(
                f"| {rate_hz:,} Hz through Tobii's Python layer | {stored:,} | {missing} | {behind_ms:.0f} ms behind |"
            )


if __name__ == "__main__":
    main()
