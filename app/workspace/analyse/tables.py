"""Every table of the results, one at a time."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from app.workspace.page import Context
from app.workspace.widgets.basics import Choice, column
from app.workspace.widgets.table import DataTable
from app.workspace.widgets.table_model import heading_of

if TYPE_CHECKING:
    from analysis.results.results import Results


class TablesView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._results: Results | None = None
        self.choice = Choice("Table")
        self.table = DataTable(context, "Table")
        self.table.tools.insertWidget(0, self.choice)
        self.table.links = True
        self.choice.activated.connect(self._show)
        self.setLayout(column(self.table, margin=12))

    def show_results(self, results: "Results") -> None:
        self._results = results
        names = dict.fromkeys(["pictures", *(name for name, rows in results.tables.items() if len(rows))])
        self.choice.set_options({name: heading_of(name) for name in names})
        self._show()

    def _show(self) -> None:
        if self._results:
            rows = self._results.tables[self.choice.value()]
            self.table.name = self.choice.value()
            self.table.kind = self._results.dataset.kind
            self.table.set_frame(rows, {name: name for name in rows})
