"""The questions that Record asks about participants."""

from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLayout, QLineEdit, QWidget

from analysis.readers.participants import ParticipantTable
from app.workspace.widgets.basics import STRETCH, Choice, Label, button, column, framed, row, scrolling, set_role
from tracker.participants.identity import Person, Register
from tracker.participants.ids import MAX_ID_LENGTH
from tracker.wording import counted, some_of


class _Question(QDialog):
    def __init__(self, parent: QWidget, title: str, action: str, *items: QWidget | QLayout) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(520)
        self.go = button(action, self.accept, "primary")
        self.go.setDefault(True)
        buttons = row(STRETCH, button("Cancel", self.reject), self.go)
        self.setLayout(column(Label(title, "title", wrap=True), *items, buttons, margin=16, spacing=12))


class RenameDialog(_Question):
    def __init__(self, parent: QWidget, register: Register, person: Person) -> None:
        self._register = register
        self._person = person
        self.new_id = QLineEdit(maxLength=MAX_ID_LENGTH)
        self.new_id.setAccessibleName("New ID")
        files = {session.path.name: f"Only {session.path.name}" for session in person.sessions}
        self.sessions = Choice("Sessions", {None: f"All {len(files)}"} | files)
        self.same_person = QCheckBox("They are one person: join their sessions")
        self.note = Label(wrap=True)
        self.note.setMinimumHeight(2 * self.note.fontMetrics().height())
        form = QFormLayout()
        form.addRow("New ID", self.new_id)
        form.addRow("Sessions", self.sessions)
        super().__init__(parent, f"Rename {person.label}", "Rename", form, self.note, self.same_person)
        form.setRowVisible(self.sessions, len(files) > 1)
        for signal in (self.new_id.textChanged, self.same_person.toggled):
            signal.connect(self._check)
        self._check()

    def _check(self) -> None:
        name = self.new_id.text().strip()
        others = [each for each in self._register.named(name, self._person.kind) if each is not self._person]
        self.same_person.setVisible(bool(others))
        if others:
            self.note.setText(f"{others[0].label} ({others[0].sessions[0].path.name}) has that ID already.")
        else:
            self.same_person.setChecked(False)
            self.note.setText("New results and exports use the new ID. No session file changes.")
        set_role(self.note, "warning" if others else "muted")
        self.go.setEnabled(bool(name) and bool(others) == self.same_person.isChecked())


class DetailsDialog(_Question):
    def __init__(self, parent: QWidget, table: ParticipantTable, always_shared: list[str]) -> None:
        self.boxes: dict[str, QCheckBox] = {}
        for name in table.columns:
            values = some_of([value[:20] for value in dict.fromkeys(r[name] for r in table.rows.values()) if value], 3)
            self.boxes[name] = QCheckBox(f"{name}:  {values}".replace("&", "&&"))
            self.boxes[name].setAccessibleName(name)
            self.boxes[name].setChecked(name in always_shared)
            self.boxes[name].setEnabled(name not in always_shared)
        advice = Label(
            "Every column can be compared under Analyse. Tick those that shared results may show, such as an arm of "
            "the study. The others stay in the study's private folder, as a diagnosis should.",
            "muted",
            wrap=True,
        )
        columns = scrolling(framed(column(*self.boxes.values(), STRETCH)))
        super().__init__(parent, f"Details of {counted(len(table.rows), 'participant')}", "Import", advice, columns)

    def shared(self) -> list[str]:
        return [name for name, box in self.boxes.items() if box.isChecked()]
