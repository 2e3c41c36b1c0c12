"""What the benchmarks share."""

import os
import time
from collections.abc import Callable
from pathlib import Path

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
