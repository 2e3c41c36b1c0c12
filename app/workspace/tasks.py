"""Work off the UI thread, with progress and cancel. A new request replaces a stale one with the same key."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from app.log import explain
from tracker.progress import Cancelled, Progress

T = TypeVar("T")
PROGRESS_INTERVAL_S = 0.05


@dataclass(eq=False)
class Task:
    key: str
    title: str
    work: Callable[[Progress], Any]
    done: Callable[[Any], object] | None
    failed: Callable[[str], object] | None
    cancelled: Callable[[], object] | None
    stop: threading.Event = field(default_factory=threading.Event)
    progress: tuple[str, int, int] = ("", 0, 0)


class Tasks(QObject):
    """Each key has one thread at most, so two requests never write the same files at once."""

    changed = Signal()  # A task began, moved on or ended.
    failed = Signal(str)
    _ended = Signal(object, object, object)
    _advanced = Signal()

    def __init__(self, parent: QObject | None = None, synchronous: bool = False) -> None:
        super().__init__(parent)
        self.synchronous = synchronous
        self._wanted: dict[str, Task] = {}
        self._threads: dict[str, threading.Thread] = {}
        self._ended.connect(self._on_ended, Qt.ConnectionType.QueuedConnection)
        self._advanced.connect(self.changed, Qt.ConnectionType.QueuedConnection)

    def run(
        self,
        key: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        title: str = "",
        failed: Callable[[str], object] | None = None,
        cancelled: Callable[[], object] | None = None,
    ) -> None:
        """Call `work(progress)` on a thread, where it must touch no widget. The rest are called on the UI thread.

        A task with a title shows in the status bar, with Cancel. `failed` gets a message in plain words; without
        it the window shows the message. A request that a newer one has replaced calls nothing.
        """
        if key in self._wanted:
            self._wanted[key].stop.set()
        task = self._wanted[key] = Task(key, title, work, done, failed, cancelled)
        if self.synchronous:
            self._deliver(task, *self._attempt(task))
        elif key not in self._threads:
            self._start(task)
        self.changed.emit()

    def cancel(self, key: str) -> None:
        if task := self._wanted.pop(key, None):
            task.stop.set()
            self.changed.emit()
            if task.cancelled:
                task.cancelled()

    def busy(self, key: str | None = None) -> bool:
        return bool(self._wanted or self._threads) if key is None else key in self._wanted

    def titled(self) -> list[Task]:
        return [task for task in self._wanted.values() if task.title]

    def abandon(self) -> None:
        """Stop everything and call nothing back, since the pages that asked are going."""
        for task in self._wanted.values():
            task.stop.set()
        self._wanted.clear()
        self.changed.emit()

    def join(self) -> None:
        """Wait for work to reach a point where it is safe to stop."""
        for thread in list(self._threads.values()):
            thread.join()

    def _start(self, task: Task) -> None:
        thread = threading.Thread(target=lambda: self._ended.emit(task, *self._attempt(task)), name=task.key)
        self._threads[task.key] = thread
        thread.start()

    def _attempt(self, task: Task) -> tuple[object, Exception | None]:
        reported = 0.0

        def progress(stage: str, done: int, total: int) -> None:
            nonlocal reported
            if task.stop.is_set():
                raise Cancelled
            task.progress = stage, done, total
            if task.title and time.monotonic() - reported > PROGRESS_INTERVAL_S:
                reported = time.monotonic()
                self._advanced.emit()

        try:
            return task.work(progress), None
        except Exception as error:
            return None, error

    def _on_ended(self, task: Task, result: object, error: Exception | None) -> None:
        self._threads.pop(task.key).join()
        wanted = self._wanted.get(task.key)
        if wanted is task:
            self._deliver(task, result, error)
        elif wanted is not None:
            self._start(wanted)

    def _deliver(self, task: Task, result: object, error: Exception | None) -> None:
        if isinstance(error, Cancelled):
            self.cancel(task.key)
        elif self._wanted.pop(task.key, None):
            self.changed.emit()
            if error is not None:
                (task.failed or self.failed.emit)(explain(error))
            elif task.done:
                task.done(result)
