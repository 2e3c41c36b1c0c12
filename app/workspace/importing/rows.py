"""A file's first rows, with the columns that Foveal reads brought to the front."""

from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from analysis.readers.columns.layout import Layout
from analysis.readers.recording.options import ROLES

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 40, 150, 60


class FirstRows(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The file's first rows")
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()

    def show_layout(self, layout: Layout | None) -> None:
        self.clear()
        if layout is None:
            self.setRowCount(0)
            self.setColumnCount(0)
            return
        uses: dict[int, list[str]] = {}
        for role in (role for role in ROLES if role in layout.roles):
            uses.setdefault(layout.roles[role].number, []).append(ROLES[role])
        names = layout.table.columns
        order = list(dict.fromkeys([*uses, *range(len(names))]))[:_MOST_COLUMNS]
        self.setColumnCount(len(order))
        self.setRowCount(min(_MOST_ROWS, len(layout.table.head)))
        for place, number in enumerate(order):
            use = f"→ {', '.join(uses[number])}" if number in uses else ""
            self.setHorizontalHeaderItem(place, QTableWidgetItem(f"{names[number][:_MOST_CHARACTERS]}\n{use}"))
            for row, cell in enumerate(layout.table.head_cells(number)[:_MOST_ROWS]):
                self.setItem(row, place, QTableWidgetItem(cell[:_MOST_CHARACTERS]))
        self.resizeColumnsToContents()
