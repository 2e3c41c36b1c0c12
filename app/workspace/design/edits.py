"""Changes to the manifest, saved in order and off the UI thread.

Each is applied to the manifest as it is on the disk, so an edit made meanwhile by hand is kept.
"""

import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from app.workspace.page import Context
from tracker.progress import Progress, no_progress
from tracker.study.folder import Study, open_study

Edit = Callable[[Study, Progress], list[str]]  # It saves the study, and returns notes for the user.
TYPING_PAUSE_MS = 350
_TASK = "save the design"


def setting(**fields: object) -> Edit:
    def edit(study: Study, progress: Progress) -> list[str]:
        study.manifest = study.manifest.model_copy(update=fields)
        study.save()
        return []

    return edit


class Edits(QObject):
    def __init__(self, parent: QObject, context: Context, show_notes: Callable[[list[str]], object]) -> None:
        super().__init__(parent)
        self._context, self._show_notes = context, show_notes
        self._queue: deque[Edit] = deque()
        self._typed: dict[str, object] = {}
        self._saving = threading.Lock()
        self._title = ""
        self._timer = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._timer.timeout.connect(self.save)

    @property
    def pending(self) -> bool:
        return bool(self._typed or self._queue) or self._context.tasks.busy(_TASK)

    def type(self, **fields: object) -> None:
        self._typed |= fields
        self._timer.start()

    def add(self, edit: Edit, title: str = "") -> None:
        self._queue.append(edit)
        self._title = title or self._title
        self.save()

    def save(self) -> None:
        self._queue_typed()
        tasks, folder = self._context.tasks, self._context.state.study.folder
        if self._queue and not tasks.busy(_TASK):
            title, self._title = self._title, ""
            tasks.run(
                _TASK, lambda progress: self._apply(folder, progress), self._saved, title, self._failed, self.save
            )

    def save_and_wait(self) -> None:
        """Before the study closes, or another process reads it."""
        self._queue_typed()
        while self._queue or self._saving.locked():
            self._apply(self._context.state.study.folder, no_progress)

    def _queue_typed(self) -> None:
        self._timer.stop()
        if self._typed:
            self._queue.append(setting(**self._typed))
            self._typed = {}

    def _apply(self, folder: Path, progress: Progress) -> tuple[Study, list[str]]:
        with self._saving:
            edit = self._queue.popleft() if self._queue else None
            study = open_study(folder)
            return study, edit(study, progress) if edit else []

    def _saved(self, outcome: tuple[Study, list[str]]) -> None:
        self._context.state.set_study(outcome[0])
        if outcome[1]:
            self._show_notes(outcome[1])
        self.save()

    def _failed(self, message: str) -> None:
        self._context.show_error(message)
        self.save()
