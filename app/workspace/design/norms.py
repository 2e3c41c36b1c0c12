"""Reading a table of norms, and asking for what it does not say: its scale, and which column is which."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from app.workspace.tasks import Tasks
from app.workspace.widgets.basics import STRETCH, Choice, Label, column, framed, row
from tracker.errors import FovealError
from tracker.progress import Progress

if TYPE_CHECKING:
    from tracker.study.new import NormsTable

TABLE_FILTER = "Tables (*.csv *.tsv *.txt *.xls* *.ods);;All files (*)"
SCALES = ("1-9", "1-7", "1-5", "0-10", "0-100", "-2 to 2")


class NormsQuestions(QWidget):
    """A wrong scale would change pictures' classes, so it is asked for unless the table is of a known kind."""

    changed = Signal()

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.table: NormsTable | None = None
        self.path: Path | None = None
        self.asked = False
        self._tasks = tasks
        self._key = f"read norms {id(self)}"
        self.scale = Choice("The norms' scale", {scale: scale for scale in SCALES})
        self.scale.setEditable(True)
        self.scale.setMinimumContentsLength(10)
        self.scale.setCurrentIndex(-1)
        self.scale.findChildren(QLineEdit)[0].setPlaceholderText("Such as 1-9")
        self.scale.currentTextChanged.connect(self._read)
        self._scale_row = framed(row(Label("What range could the ratings in this table take?"), self.scale, STRETCH))
        self.columns: dict[str, Choice] = {}
        self._grid = QGridLayout()
        self._columns_row = framed(column(Label("Which column holds what?"), self._grid))
        self.problem = Label(role="bad", wrap=True)
        self.setLayout(column(self._columns_row, self._scale_row, self.problem))
        self.open(None)

    def open(self, path: Path | None) -> None:
        self.path = None
        self.asked = False
        self.scale.setCurrentIndex(-1)
        self.scale.clearEditText()
        for part in (self._columns_row, self._scale_row, self.problem):
            part.hide()
        self.path = path
        self._read()

    def stop(self) -> None:
        self._tasks.cancel(self._key)

    def _read(self, *_: object) -> None:
        path = self.path
        scale = self.scale.currentText().strip()
        picked = {} if self._columns_row.isHidden() else {role: each.value() for role, each in self.columns.items()}
        self.table = None
        self.stop()
        self.changed.emit()

        def read(progress: Progress) -> "NormsTable | FovealError":
            from analysis.readers.norms.reader import parse_scale, read_norms

            assert path is not None
            columns = {role: name for role, name in picked.items() if name is not None}
            try:
                return read_norms(path, parse_scale(scale) if scale else None, columns)
            except FovealError as error:
                return error

        if path is not None:
            self._tasks.run(self._key, read, self._take, "Reading the norms")

    def _take(self, found: "NormsTable | FovealError") -> None:
        from analysis.readers.norms.reader import ColumnsNeeded, ScaleNeeded

        is_question = isinstance(found, ColumnsNeeded | ScaleNeeded)
        self.asked |= is_question
        self.problem.setText(str(found) if isinstance(found, FovealError) and not is_question else "")
        self.problem.setVisible(bool(self.problem.text()))
        if isinstance(found, ColumnsNeeded) and self._columns_row.isHidden():
            self._ask_for_columns(found.header, found.roles)
        elif isinstance(found, ScaleNeeded):
            self._scale_row.show()
        elif not isinstance(found, FovealError):
            self.table = found
        self.changed.emit()

    def _ask_for_columns(self, header: list[str], missing: list[str]) -> None:
        from analysis.readers.norms.formats import NORMS_ROLES

        for place, (role, label) in enumerate(NORMS_ROLES.items()):
            if role not in self.columns:
                self.columns[role] = Choice(label)
                self.columns[role].activated.connect(self._read)
                self._grid.addWidget(Label(label), place // 3, place % 3 * 2)
                self._grid.addWidget(self.columns[role], place // 3, place % 3 * 2 + 1)
            options = {None: "Choose…" if role in missing else "Automatic", "": "None"}
            self.columns[role].set_options(options | {name: name for name in header})
            self.columns[role].setCurrentIndex(0)
        self._columns_row.show()
