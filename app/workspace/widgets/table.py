"""A DataFrame as a table that sorts, filters, copies and saves. Only the rows in view are ever formatted."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QTableView, QWidget

from analysis.exports.tables import write_csv
from app.workspace.page import Context
from app.workspace.theme import theme
from app.workspace.widgets.basics import STRETCH, Label, button, column, plain_tip, row
from app.workspace.widgets.saving import save_as

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()
ROWS_MEASURED = 40
MAX_COLUMN_PX = 420
_UNITS = {"ms": "ms", "s": "s", "deg": "°", "px": "px", "mm": "mm", "hz": "Hz", "bits": "bits"}
_CAPITALS = {word.lower(): word for word in ("IOVC", "SD", "RMS", "BCEA")}
# Qt asks for seven roles of every cell it paints, and looking up an enum each time is a third of the cost.
_DISPLAY, _ALIGN, _COLOUR, _TIP = (
    int(role) for role in (Role.DisplayRole, Role.TextAlignmentRole, Role.ForegroundRole, Role.ToolTipRole)
)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def cell_text(value: Any) -> str:
    if pd.isna(value) is True:
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)


def heading_of(name: object) -> str:
    """A column's name in words: `fixation_duration_ms` is Fixation duration (ms)."""
    words = [_CAPITALS.get(word, word) for word in str(name).split("_")]
    unit = f" ({_UNITS[words.pop()]})" if len(words) > 1 and words[-1] in _UNITS else ""
    text = " ".join(words)
    return (text if len(words[0]) == 1 else text[:1].upper() + text[1:]) + unit


def marked(rows: pd.DataFrame, kind: str) -> pd.DataFrame:
    """A saved table says so if it is not from real sessions."""
    return rows if kind == "real" or "kind" in rows else rows.assign(kind=kind)


def natural_key(values: pd.Series) -> pd.Series:
    """Sorts P2 before P10, whatever the letter case."""
    if pd.api.types.is_numeric_dtype(values):
        return values
    return values.astype("string").str.casefold().str.replace(r"\d+", lambda digits: digits[0].zfill(12), regex=True)


class FrameModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.formats: Mapping[str, Callable[[Any], str]] = {}
        self.tones: Mapping[str, str] = {}
        self.needle = ""
        self.sorting: tuple[str, bool] | None = None
        self.set_frame(pd.DataFrame(), {})

    def set_frame(self, frame: pd.DataFrame, headings: Mapping[str, str]) -> None:
        self.beginResetModel()
        self.frame, self.names, self.headings = frame.reset_index(drop=True), list(headings), list(headings.values())
        self.columns = {name: values.to_numpy() for name, values in self.frame.items()}
        self._columns = [self.columns[name] for name in self.names]
        self._alignments = [_RIGHT if values.dtype.kind in "iuf" else _LEFT for values in self._columns]
        self.order = self._arranged()
        self.endResetModel()

    def rearrange(self) -> None:
        self.beginResetModel()
        self.order = self._arranged()
        self.endResetModel()

    def _arranged(self) -> np.ndarray:
        rows = self.frame
        for word in self.needle.split():
            found = np.zeros(len(rows), bool)
            for name in self.names:
                if rows[name].dtype.kind != "f":
                    codes, values = pd.factorize(rows[name])
                    found |= np.array([*(word in cell_text(value).casefold() for value in values), False])[codes]
            rows = rows[found]
        if self.sorting and self.sorting[0] in rows:
            name, ascending = self.sorting
            return rows[name].sort_values(ascending=ascending, kind="stable", key=natural_key).index.to_numpy()
        return rows.index.to_numpy()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.names)

    def text(self, place: int, field: int) -> str:
        value = self._columns[field][self.order[place]]
        return "–" if pd.isna(value) is True else self.formats.get(self.names[field], cell_text)(value)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.text(index.row(), index.column())
        if role == _ALIGN:
            return self._alignments[index.column()]
        if role == _COLOUR and (source := self.tones.get(self.names[index.column()])):
            tone = self.columns[source][self.order[index.row()]]
            return QColor(getattr(theme().colours, tone)) if tone else None
        return plain_tip(self.text(index.row(), index.column())) if role == _TIP else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role in (_DISPLAY, _ALIGN) and orientation == Qt.Orientation.Horizontal and section < len(self.names):
            return (self.headings if role == _DISPLAY else self._alignments)[section]
        return None


class _View(QTableView):
    entered_row = Signal(QModelIndex)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        model = self.model()
        if event.matches(QKeySequence.StandardKey.Copy) and isinstance(model, FrameModel):
            places = sorted(index.row() for index in self.selectionModel().selectedRows())
            lines = [model.headings, *([model.text(p, f) for f in range(len(model.names))] for p in places)]
            QGuiApplication.clipboard().setText("\n".join("\t".join(line) for line in lines))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.entered_row.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)


class DataTable(QWidget):
    """Signals carry the row as a dict of all the frame's columns, shown or not."""

    opened = Signal(object)  # A click, or Enter.
    selected = Signal(object)  # The user moved to another row, by mouse or keys.

    def __init__(self, context: Context, name: str, tools: bool = True) -> None:
        super().__init__()
        self._context, self.name, self._quiet = context, name, False
        self.kind = "real"  # Of the sessions behind the rows.
        self.links = False  # Whether a click on a row opens its trial or picture.
        self.max_column_px = MAX_COLUMN_PX
        self.model = FrameModel(self)
        self.view = view = _View()
        view.setAccessibleName(name)
        view.setModel(self.model)
        view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        view.setAlternatingRowColors(True)
        view.setShowGrid(False)
        view.setWordWrap(False)
        view.setTabKeyNavigation(False)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = view.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.sortIndicatorChanged.connect(self._sort)
        view.clicked.connect(self._open)
        view.entered_row.connect(self._open)
        view.selectionModel().currentRowChanged.connect(self._select)
        view.addAction("Sort by this column", "S", self._sort_by_current).setShortcutContext(
            Qt.ShortcutContext.WidgetShortcut
        )

        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True, maximumWidth=240)
        self.filter.setAccessibleName(f"Filter {name}")
        self.filter.textChanged.connect(self._filter)
        self.count = Label(role="muted")
        self.save_button = button("Save CSV", self.save, "quiet", "Save the rows that pass the filter")
        self.save_button.setAccessibleName(f"Save {name} as CSV")
        self.tools = row(self.filter, self.count, STRETCH, self.save_button)
        self.setLayout(column(self.tools, view, spacing=6 if tools else 0))
        for tool in () if tools else (self.filter, self.count, self.save_button):
            tool.hide()

    def set_frame(
        self,
        frame: pd.DataFrame,
        headings: Mapping[str, str] | None = None,
        formats: Mapping[str, Callable[[Any], str]] | None = None,
        tones: Mapping[str, str] | None = None,
    ) -> None:
        """Show the columns in `headings`, or all. `tones` maps a column to one that holds good, warning, bad or ''."""
        self.model.formats, self.model.tones = formats or {}, tones or {}
        self.model.set_frame(frame, headings or {name: heading_of(name) for name in frame.columns})
        self._show_count()
        metrics, places = self.fontMetrics(), range(min(ROWS_MEASURED, self.model.rowCount()))
        for field, heading in enumerate(self.model.headings):
            texts = [heading, *(self.model.text(place, field) for place in places)]
            self.view.setColumnWidth(field, min(self.max_column_px, max(map(metrics.horizontalAdvance, texts)) + 20))
        last_is_text = bool(self.model.names) and frame[self.model.names[-1]].dtype.kind not in "iuf"
        self.view.horizontalHeader().setStretchLastSection(last_is_text)

    def fit_height(self, max_rows: int = 12) -> None:
        """For a table in a scrolling page: as tall as its rows, up to a limit."""
        rows = max(1, min(max_rows, len(self.model.frame))) * self.view.verticalHeader().defaultSectionSize()
        self.view.setFixedHeight(rows + self.fontMetrics().height() + 26)

    def row_at(self, place: int) -> dict[str, Any]:
        return {name: self.value_at(place, name) for name in self.model.columns}

    def value_at(self, place: int, name: str) -> Any:
        value = self.model.columns[name][self.model.order[place]]
        return value.item() if isinstance(value, np.generic) else value

    def current(self) -> dict[str, Any] | None:
        index = self.view.currentIndex()
        return self.row_at(index.row()) if index.isValid() else None

    def selection(self) -> list[dict[str, Any]]:
        return [self.row_at(index.row()) for index in self.view.selectionModel().selectedRows()]

    def select(self, **values: object) -> bool:
        """Move to the first row in view with these values, emitting nothing."""
        matches = np.ones(len(self.model.frame), bool)
        for name, value in values.items():
            matches &= (self.model.frame[name] == value).to_numpy(bool, na_value=False)
        places = np.flatnonzero(matches[self.model.order])
        if len(places):
            self._move_quietly(int(places[0]))
        return bool(len(places))

    def save(self) -> None:
        rows = marked(self.model.frame.loc[self.model.order, self.model.names], self.kind)
        save_as(self._context, self, self.name, "csv", partial(write_csv, rows))

    def _move_quietly(self, place: int, field: int = 0) -> None:
        self._quiet = True
        self.view.setCurrentIndex(self.model.index(place, field))
        self._quiet = False

    def _rearrange(self) -> None:
        index = self.view.currentIndex()
        kept, field = self.model.order[index.row()] if index.isValid() else -1, index.column()
        self.model.rearrange()
        for place in np.flatnonzero(self.model.order == kept):
            self._move_quietly(int(place), field)
        self._show_count()

    def _sort(self, field: int, order: Qt.SortOrder) -> None:
        self.model.sorting = (self.model.names[field], order == Qt.SortOrder.AscendingOrder) if field >= 0 else None
        self._rearrange()

    def _sort_by_current(self) -> None:
        field = max(0, self.view.currentIndex().column())
        if self.model.names:
            again = self.model.sorting == (self.model.names[field], True)
            self.view.horizontalHeader().setSortIndicator(field, Qt.SortOrder(int(again)))

    def _filter(self, text: str) -> None:
        self.model.needle = text.casefold()
        self._rearrange()

    def _show_count(self) -> None:
        shown, total = len(self.model.order), len(self.model.frame)
        self.count.setText(f"{shown:,} of {total:,}" if shown < total else f"{total:,} row{'s' * (total != 1)}")

    def _open(self, index: QModelIndex) -> None:
        values = self.row_at(index.row())
        self.opened.emit(values)
        session, trial, picture = (values.get(name) if self.links else None for name in ("session", "trial", "picture"))
        if isinstance(session, str) and session:
            self._context.state.open_trial(session, None if pd.isna(trial) else int(trial or 0))
        elif isinstance(picture, str) and picture:
            self._context.state.open_picture(picture)

    def _select(self, index: QModelIndex) -> None:
        if index.isValid() and not self._quiet:
            self.selected.emit(self.row_at(index.row()))
