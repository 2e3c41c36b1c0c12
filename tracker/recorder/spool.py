"""Disk work on threads of its own, so that a slow or failing disk never holds up the device."""

import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue

import numpy as np

from tracker.errors import FovealError
from tracker.session.disk import space_problem
from tracker.session.info import SessionInfo
from tracker.session.writer import SessionWriter

SYNC_INTERVAL_S = 0.5
_RETRY_S = 0.1


class Spool:
    """Records wait in memory, in order, for as long as the disk will not take them."""

    def __init__(self, writer: SessionWriter) -> None:
        self._writer = writer
        self._queue: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._closing = threading.Event()
        self._write_problem = self._space_problem = self._sync_problem = ""
        # An fsync or an HDF5 flush can take long, and the journal must not wait behind either.
        jobs = self._append_all, partial(self._repeat, self._sync), partial(self._repeat, self._flush)
        self._threads = [threading.Thread(target=job, daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    @property
    def problem(self) -> str:
        return self._space_problem or self._write_problem or self._sync_problem

    def append(self, table: str, rows: np.ndarray) -> None:
        self._queue.put(partial(self._writer.append, table, rows))

    def set_info(self, info: SessionInfo) -> None:
        self._queue.put(partial(self._writer.set_info, info))

    def close(self) -> None:
        self._queue.put(None)
        self._closing.set()
        for thread in self._threads:
            thread.join()
        try:
            self._writer.close()
        except OSError as error:
            self._write_problem = _describe(error)
        if self._write_problem:
            raise FovealError(
                f"The end of {self._writer.path} could not be stored. {self._write_problem} What came before is safe."
            )

    def _append_all(self) -> None:
        while (write := self._queue.get()) is not None:
            while True:
                last_chance = self._closing.is_set()
                self._write_problem = _attempt(write)
                if not self._write_problem:
                    break
                if last_chance:  # Stop here, so that what is stored has no hole in it.
                    return
                self._closing.wait(_RETRY_S)

    def _repeat(self, job: Callable[[], None]) -> None:
        while not self._closing.wait(SYNC_INTERVAL_S):
            job()

    def _sync(self) -> None:
        self._sync_problem = _attempt(self._writer.sync)

    def _flush(self) -> None:
        try:
            self._space_problem = space_problem(self._writer.path.parent)
        except OSError as error:
            self._space_problem = _describe(error)
        if not self.problem:  # What room is left belongs to the journal.
            self._writer.flush()


def _attempt(job: Callable[[], None]) -> str:
    try:
        job()
    except OSError as error:
        return _describe(error)
    return ""


def _describe(error: OSError) -> str:
    return f"The disk cannot be written to ({error.strerror or error}). Check its connection and free space."
