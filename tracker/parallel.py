"""Work on a few threads, for jobs that spend their time in NumPy, Pillow or the disk."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from tracker.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
# More would gain little under the interpreter's lock, and each holds a job's data in memory.
THREADS = min(4, os.cpu_count() or 1)


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress, threads: int = THREADS
) -> list[Result]:
    """Results in the items' order. After an error or a cancel, no further item is started."""
    pool = ThreadPoolExecutor(threads)
    results = []
    try:
        for done, job in enumerate([pool.submit(work, item) for item in items]):
            progress(stage, done, len(items))
            results.append(job.result())
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def ahead(work: Callable[[Item], Result], items: Iterable[Item], threads: int = THREADS) -> Iterator[Result]:
    """Results in the items' order. Only the next few are worked on, so memory stays the same for any number."""
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
