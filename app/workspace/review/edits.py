"""Changes to areas and exclusions that can be undone. They go to the study's settings, never into a session."""

from collections.abc import Callable

from PySide6.QtGui import QUndoCommand, QUndoStack
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QWidget

from analysis.dataset.settings import Area, Exclusion
from app.workspace.state import State
from app.workspace.widgets.basics import STRETCH, Label, button, column, row

REASONS = ("Poor calibration", "Too much data lost", "Did not follow the instructions", "Interrupted", "Fell asleep")


class _Edit(QUndoCommand):
    def __init__(self, text: str, do: Callable[[], None], undo: Callable[[], None]) -> None:
        super().__init__(text)
        self._do = do
        self._undo = undo
        do()  # Before it is on the stack, so that a change that could not be saved is never offered for undoing.
        self._done = True

    def redo(self) -> None:
        if not self._done:
            self._do()
        self._done = True

    def undo(self) -> None:
        self._undo()
        self._done = False


class Edits(QUndoStack):
    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent)
        self._state = state

    def set_areas(self, areas: dict[str, list[Area]], text: str) -> None:
        """Of some pictures. The others keep theirs."""

        def put(wanted: dict[str, list[Area]]) -> None:
            merged = self._state.settings.areas | wanted
            self._state.change_settings(areas={name: shapes for name, shapes in merged.items() if shapes})

        before = {picture: self._state.settings.areas.get(picture, []) for picture in areas}
        if areas != before:
            self.push(_Edit(text, lambda: put(areas), lambda: put(before)))

    def exclude(self, items: list[Exclusion]) -> None:
        self.push(_Edit("exclude", lambda: self._swap([], items), lambda: self._swap(items, [])))

    def include(self, items: list[Exclusion]) -> None:
        self.push(_Edit("include", lambda: self._swap(items, []), lambda: self._swap([], items)))

    def _swap(self, removed: list[Exclusion], added: list[Exclusion]) -> None:
        kept = [item for item in self._state.settings.exclusions if item not in removed and item not in added]
        self._state.change_settings(exclusions=kept + added)


class ExcludeDialog(QDialog):
    def __init__(self, parent: QWidget, what: str, earlier: list[str], has_ratings: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Exclude")
        self.setMinimumWidth(420)
        self.reason = QComboBox(editable=True)
        self.reason.setAccessibleName("Reason")
        self.reason.addItems(list(dict.fromkeys([*earlier, *REASONS])))
        self.reason.setCurrentText("")
        if field := self.reason.lineEdit():
            field.setPlaceholderText("Type or choose a reason")
        self.keep_ratings = QCheckBox("Keep the ratings and answers, and leave out only the gaze")
        ahead = button("Exclude", self.accept, "primary")
        ahead.setDefault(True)
        ahead.setEnabled(False)
        self.reason.currentTextChanged.connect(lambda text: ahead.setEnabled(bool(text.strip())))
        title = Label(f"Exclude {what}", "heading", wrap=True)
        note = Label("The reason goes into the report. The recording itself is not changed.", "muted", wrap=True)
        buttons = row(STRETCH, button("Cancel", self.reject), ahead)
        self.setLayout(column(title, self.reason, self.keep_ratings, note, buttons, margin=16, spacing=10))
        self.keep_ratings.setVisible(has_ratings)
        self.finished.connect(self.deleteLater)
