"""What the benchmarks share."""

import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("FOVEAL_DATA", ROOT.parent / "shared" / "data"))


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The quickest of a few runs, which is the one least disturbed by other programs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def measured_run(command: list) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole command, start-up included."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(list(map(str, command)), cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while True:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            with suppress(subprocess.TimeoutExpired):
                errors = process.communicate(timeout=0.02)[1]
                break
    if process.returncode:
        raise SystemExit(f"{command} failed: {errors.decode(errors='replace')}")
    return time.perf_counter() - start, peak / 1e6
