"""What any one participant would get."""

from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from app.workspace.design.edits import Edits
from app.workspace.design.rows import Rows, rows_view
from app.workspace.page import Context
from app.workspace.widgets.basics import STRETCH, Choice, Label, column, row, set_role
from tracker.study.planning.example import Walkthrough, walkthrough


class ParticipantTab(QWidget):
    def __init__(self, context: Context, edits: Edits) -> None:
        super().__init__()
        self._context = context
        self._edits = edits
        self.number = QSpinBox(minimum=1, maximum=99_999)
        self.number.setAccessibleName("Participant number")
        self.participant = QLineEdit()
        self.participant.setMaximumWidth(120)
        self.participant.setAccessibleName("ID")
        self.visit = Choice("Visit")
        self.visit.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        for signal in (self.number.valueChanged, self.participant.textChanged, self.visit.activated):
            signal.connect(self.show_design)
        self.about = Label(wrap=True)
        self.model = Rows(self)
        hint = Label("The number decides groups and conditions, and the ID the order.", "muted")
        top = row(Label("Participant number"), self.number, Label("ID"), self.participant, self.visit, hint, STRETCH)
        self.setLayout(column(top, self.about, rows_view("The participant's trials", self.model), margin=10))

    def show_design(self, *_: object) -> None:
        manifest = self._edits.manifest
        visits = len(self._edits.design.visits)
        self.visit.set_options({number: f"Visit {number}" for number in range(1, visits + 1)})
        self.visit.setVisible(visits > 1)
        number = self.number.value()
        self.participant.setPlaceholderText(f"P{number:03}")
        participant = self.participant.text().strip() or self.participant.placeholderText()
        visit = self.visit.value()
        self._context.tasks.run(
            "walk through", lambda _: walkthrough(manifest, number, participant, visit), self._show, failed=self._fail
        )

    def _show(self, found: Walkthrough) -> None:
        self.about.setText(found.summary)
        set_role(self.about, "")
        self.model.show_rows(found.rows, list(dict.fromkeys(name for each in found.rows for name in each)))

    def _fail(self, message: str) -> None:
        self.about.setText(message)
        set_role(self.about, "bad")
        self.model.show_rows([], [])
