"""Rows of text as a table that is quick at any length."""

from collections.abc import Callable, Collection
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from app.workspace.theme import theme
from app.workspace.widgets.table_model import ROOT, Index, Role
from tracker.study.model.design import Row

_DISPLAY = int(Role.DisplayRole)
_EDIT = int(Role.EditRole)
_FOREGROUND = int(Role.ForegroundRole)


class Rows(QAbstractTableModel):
    """Rows of text. Only the columns in `own` are written in full ink."""

    def __init__(
        self,
        parent: QObject,
        edit: Callable[[int, str, str], object] | None = None,
        editable: Collection[str] | None = None,
    ) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []
        self.columns: list[str] = []
        self._own: set[str] = set()
        self._edit = edit
        self._editable = editable

    def show_rows(self, rows: list[Row], columns: list[str], own: set[str] | None = None) -> None:
        same_shape = len(rows) == len(self.rows) and columns == self.columns
        if not same_shape:
            self.beginResetModel()
        self.rows = rows
        self.columns = columns
        self._own = set(columns) if own is None else own
        if not same_shape:
            self.endResetModel()
        elif rows and columns:
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, len(columns) - 1))

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role in (_DISPLAY, _EDIT):
            return self.rows[index.row()].get(self.columns[index.column()], "")
        if role == _FOREGROUND and self.columns[index.column()] not in self._own:
            return QColor(theme().colours.muted)
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role != _DISPLAY:
            return None
        return self.columns[section] if orientation == Qt.Orientation.Horizontal else section + 1

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        is_editable = self._edit and (self._editable is None or self.columns[index.column()] in self._editable)
        return flags | Qt.ItemFlag.ItemIsEditable if is_editable else flags

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        if self._edit and value.strip() != self.data(index):
            self._edit(index.row(), self.columns[index.column()], value.strip())
        return True


def rows_view(name: str, model: Rows) -> QTableView:
    view = QTableView(wordWrap=False)
    view.setAlternatingRowColors(True)
    view.setTabKeyNavigation(False)
    view.setAccessibleName(name)
    view.setModel(model)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 8)
    view.horizontalHeader().setDefaultSectionSize(9 * view.fontMetrics().height())
    view.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    return view
