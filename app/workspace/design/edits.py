"""Changes to the manifest: shown at once, saved in order off the UI thread, and open to undo.

Only what a change alters is applied to the manifest on the disk, so an edit made meanwhile by hand is kept.
"""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from app.workspace.page import Context
from app.workspace.widgets import dialogs
from tracker.participants.identity import read_register
from tracker.progress import Progress, no_progress
from tracker.study.editing.differences import differences
from tracker.study.folder import Study, open_study
from tracker.study.manifest import Manifest
from tracker.study.model.design import Design
from tracker.study.presets.designs import design_of
from tracker.wording import counted

Edit = Callable[[Study, Progress], list[str]]  # It saves the study, and returns notes for the user.
TYPING_PAUSE_MS = 350
MOST_UNDOS = 100
_TASK = "save the design"


class Change(NamedTuple):
    before: Manifest
    after: Manifest
    field: Hashable = None  # Keystrokes in one field are undone together.

    def save(self, study: Study, progress: Progress) -> list[str]:
        study.stored = self.before.model_dump(mode="json")
        study.manifest = self.after
        study.save()
        return []


class Edits(QObject):
    changed = Signal()  # `manifest` is new, or a change was turned down and the controls must go back to it.
    noted = Signal(list)

    def __init__(self, page: QWidget, context: Context) -> None:
        super().__init__(page)
        self._page = page
        self._context = context
        self._queue: deque[Edit] = deque()
        self._typed: Change | None = None
        self._draft: Manifest | None = None  # What the user sees while the disk catches up.
        self._design: tuple[Manifest, Design] | None = None
        self.undos: deque[Change] = deque(maxlen=MOST_UNDOS)
        self.redos: list[Change] = []
        self._agreed: set[str] = set()
        self._recorded: tuple[list[Path], int] = [], 0
        self._saving = threading.Lock()
        self._latest = context.state.study  # As the last save left it, whichever thread that was on.
        self._title = ""
        self._timer = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._timer.timeout.connect(self.save)

    @property
    def manifest(self) -> Manifest:
        return self._draft or self._context.state.study.manifest

    @property
    def design(self) -> Design:
        if self._design is None or self._design[0] is not self.manifest:
            self._design = self.manifest, design_of(self.manifest)
        return self._design[1]

    def set(self, field: Hashable = None, **parts: object) -> None:
        """Replace parts of the manifest. `field` names the control that is being typed in, if any."""
        self.replace(self.manifest.model_copy(update=parts), field)

    def replace(self, after: Manifest, field: Hashable = None) -> None:
        before = self.manifest
        design = design_of(after)  # A setting that the preset cannot take is refused here, before it is stored.
        if self._may_change(lambda: differences(before, after)):
            goes_on = field is not None and self.undos and self.undos[-1].field == field
            self.undos.append(Change(self.undos.pop().before if goes_on else before, after, field))
            self.redos.clear()
            self._typed = Change(self._typed.before if self._typed else before, after)
            self._draft = after
            self._design = after, design
            self._timer.start(0 if field is None else TYPING_PAUSE_MS)
        self.changed.emit()

    def add(self, edit: Edit, title: str, *alters: str) -> None:
        """For slow work. `alters` names what it may make different for later participants."""

        def undoable(study: Study, progress: Progress) -> list[str]:
            before = study.manifest.model_copy(deep=True)
            notes = edit(study, progress)
            self.undos.append(Change(before, study.manifest))
            return notes

        if self._may_change(lambda: list(alters)):
            self.redos.clear()
            self._title = title
            self._enqueue(undoable)

    def undo(self) -> None:
        self._reverse(self.undos, self.redos)

    def redo(self) -> None:
        self._reverse(self.redos, self.undos)

    def save(self) -> None:
        self._queue_typed()
        tasks = self._context.tasks
        folder = self._context.state.study.folder
        if self._queue and not tasks.busy(_TASK):
            title = self._title
            self._title = ""
            tasks.run(
                _TASK, lambda progress: self._apply(folder, progress), self._saved, title, self._failed, self._go_on
            )

    def save_and_wait(self) -> None:
        """Before the study closes, or another step or process reads it."""
        self._queue_typed()
        while self._queue or self._saving.locked():
            self._saved(self._apply(self._context.state.study.folder, no_progress))

    def _reverse(self, done: deque[Change] | list[Change], undone: deque[Change] | list[Change]) -> None:
        if done and self._may_change(lambda: differences(done[-1].after, done[-1].before)):
            change = done.pop()
            undone.append(Change(change.after, change.before))
            self._enqueue(undone[-1].save)

    def count_recorded(self, study: Study) -> int:
        """The real participants who sat through this design. Any thread may ask, and the answer is kept."""
        paths = study.session_paths()
        if paths != self._recorded[0]:
            real = [person for person in read_register(study).people if person.kind == "real"]
            self._recorded = paths, sum(person.sessions[0].info.source != "imported" for person in real)
        return self._recorded[1]

    def _may_change(self, altered: Callable[[], list[str]]) -> bool:
        """Once people have been recorded, ask before each part of their sessions is first changed."""
        recorded = self.count_recorded(self._context.state.study)
        parts = [part for part in altered() if part not in self._agreed] if recorded else []
        question = (
            f"This study has recordings of {counted(recorded, 'participant')}. If you change "
            f"{' and '.join(parts)} now, later sessions will differ from theirs, and may not be comparable."
        )
        if parts and not dialogs.confirm(self._page, question, "Change anyway"):
            return False
        self._agreed.update(parts)
        return True

    def _enqueue(self, edit: Edit) -> None:
        self._queue_typed()
        self._queue.append(edit)
        self.save()

    def _queue_typed(self) -> None:
        self._timer.stop()
        if self._typed:
            self._queue.append(self._typed.save)
            self._typed = None

    def _apply(self, folder: Path, progress: Progress) -> list[str]:
        with self._saving:
            edit = self._queue.popleft() if self._queue else None
            study = open_study(folder)
            notes = edit(study, progress) if edit else []
            self._latest = study
            return notes

    def _saved(self, notes: list[str]) -> None:
        if not (self._typed or self._queue):
            self._draft = None
        self._context.state.set_study(self._latest)
        if notes:
            self.noted.emit(notes)
        if self._queue:
            self.save()

    def _failed(self, message: str) -> None:
        self._context.show_error(message)
        self._go_on()

    def _go_on(self) -> None:
        """After a change that was not saved, show what the disk holds."""
        folder = self._context.state.study.folder
        self._draft = self._draft if self._typed or self._queue else None
        self.changed.emit()
        self._context.tasks.run(_TASK, lambda progress: self._apply(folder, progress), self._saved)
