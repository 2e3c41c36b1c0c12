"""Work on several cores: in threads if it spends its time in NumPy, Pillow or the disk, and else in processes."""

import os
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import closing, suppress
from typing import TypeVar

from tracker.errors import FovealError
from tracker.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
# More would gain little under the interpreter's lock, and each holds a job's data in memory.
THREADS = min(4, os.cpu_count() or 1)
# Processes take about a second to start, and then stay. So they start once this much work has been asked for in all.
WORTH_PROCESSES_S = 2.5
# Handing work over takes time too, so a job must be at least this share of that.
_LEAST_SHARE = 0.15
_asked_s = 0.0
# All that the work refers to travels with each batch, so a batch holds about this much work.
_BATCH_S = 0.4
# joblib has one pool, and cancelling a run kills it. A second run at the same time therefore stays in its thread.
_POOL_IN_USE = threading.Lock()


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


def in_processes(
    work: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress, guess_s: float = 0.0
) -> list[Result]:
    """As `in_threads`, for work that holds the interpreter's lock. It must not rely on changing its arguments."""
    results: list[Result] = []
    progress(stage, 0, len(items))
    with closing(on_cores(work, items, THREADS, guess_s)) as coming:
        for result in coming:
            results.append(result)
            progress(stage, len(results), len(items))
    return results


def on_cores(
    work: Callable[[Item], Result], items: Sequence[Item], workers: int, guess_s: float = 0.0
) -> Generator[Result, None, None]:
    """Results in the items' order. The work moves to processes once that pays, by `guess_s` in all or by its pace."""
    global _asked_s
    spent_s = 0.0
    for done, item in enumerate(items):
        left = len(items) - done
        left_s = spent_s / done * left if done else guess_s
        pays = left_s > _LEAST_SHARE * WORTH_PROCESSES_S and _asked_s + left_s > WORTH_PROCESSES_S
        if pays and min(workers, left) > 1 and _POOL_IN_USE.acquire(blocking=False):
            _asked_s += left_s
            try:
                yield from _in_pool(work, items[done:], workers, left_s)
            finally:
                _POOL_IN_USE.release()
            return
        start = time.perf_counter()
        result = work(item)
        spent_s += time.perf_counter() - start
        yield result
    _asked_s += spent_s


def _in_pool(work: Callable[[Item], Result], items: Sequence[Item], workers: int, total_s: float) -> Iterator[Result]:
    from joblib import Parallel, delayed

    batches = workers * max(1, round(total_s / workers / _BATCH_S))
    pool = Parallel(
        workers,
        return_as="generator",
        batch_size=-(-len(items) // batches),
        max_nbytes=None,  # Or joblib would put large arrays into files, which a kill leaves behind.
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    results = pool(delayed(work)(item) for item in items)
    try:
        for result in results:  # noqa: UP028 - `yield from` would close it before the warning is silenced.
            yield result
    except BrokenExecutor as error:
        raise FovealError("A worker stopped, perhaps for lack of memory. Free some and try again.") from error
    finally:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # joblib warns of the jobs that stopping early cancels.
            results.close()


def _end_with(parent: int) -> None:
    """Or a worker would outlive a program that was killed, and go on writing its files."""
    import psutil

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
