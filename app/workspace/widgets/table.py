"""A DataFrame as a table that sorts, filters, copies and saves."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)
from shiboken6 import isValid

from analysis.exports.tables import write_csv
from app.workspace.page import Context
from app.workspace.theme import theme
from app.workspace.widgets.basics import STRETCH, Label, button, column, filter_field, row
from app.workspace.widgets.saving import save_as
from app.workspace.widgets.table_model import Formats, FrameModel, Index, arranged, heading_of, marked
from tracker.errors import FovealError

ROWS_MEASURED = 40
MAX_COLUMN_PX = 520
# A longer table is sorted and filtered off the UI thread.
QUICK_ROWS = 10_000
_SELECTED = QStyle.StateFlag.State_Selected
_FOCUSED = QStyle.StateFlag.State_HasFocus
_ONE_LINE = int(Qt.TextFlag.TextSingleLine)


class _Cell(QStyledItemDelegate):
    """Qt's own would call into Python for seven roles of every cell, which takes three times as long."""

    def __init__(self, model: FrameModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        place = index.row()
        field = index.column()
        rect = option.rect
        state = option.state
        colours = theme().colours
        if state & _SELECTED:
            painter.fillRect(rect, QColor(colours.selection))
        if state & _FOCUSED:
            painter.fillRect(rect.adjusted(0, rect.height() - 1, 0, 0), QColor(colours.accent))
        alignment, tone = self._model.look(place, field)
        rect = rect.adjusted(6, 0, -6, 0)
        painter.setPen(QColor(getattr(colours, tone)))
        text = option.fontMetrics.elidedText(self._model.text(place, field), Qt.TextElideMode.ElideRight, rect.width())
        painter.drawText(rect, int(alignment) | _ONE_LINE, text)


class _View(QTableView):
    entered_row = Signal(QModelIndex)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        model = self.model()
        if event.matches(QKeySequence.StandardKey.Copy) and isinstance(model, FrameModel):
            chosen = self.selectionModel().selection()
            spans = [range(chosen.at(i).top(), chosen.at(i).bottom() + 1) for i in range(chosen.count())]
            if sum(map(len, spans)) > QUICK_ROWS:
                raise FovealError(f"At most {QUICK_ROWS:,} rows can be copied. Use Save CSV for more.")
            places = sorted({place for span in spans for place in span})
            lines = [model.headings, *([model.pasted_text(p, f) for f in range(len(model.names))] for p in places)]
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
        self._context = context
        self.name = name
        self._quiet = False
        self._key = f"arrange {id(self)}"
        self.kind = "real"  # Of the sessions behind the rows.
        self._sorting: tuple[str, bool] | None = None
        self.links = False  # Whether a click on a row opens its trial or picture.
        self.max_column_px = MAX_COLUMN_PX
        self.model = FrameModel(self)
        self.view = view = _View()
        view.setAccessibleName(name)
        view.setModel(self.model)
        view.setItemDelegate(_Cell(self.model))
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

        self.filter = filter_field(f"Filter {name}")
        self.filter.textChanged.connect(self._rearrange)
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
        formats: Formats | None = None,
        tones: Mapping[str, str] | None = None,
    ) -> None:
        """Show the columns in `headings`, or all. `tones` maps a column to one that holds good, warning, bad or ''."""
        headings = headings or {name: heading_of(name) for name in frame.columns}
        self._context.tasks.cancel(self._key)
        self.model.set_frame(frame, headings, formats or {}, tones or {}, np.arange(len(frame)))
        header = self.view.horizontalHeader()
        sorted_by = self._sorting[0] if self._sorting else ""
        header.blockSignals(True)
        header.setSortIndicator(
            self.model.names.index(sorted_by) if sorted_by in headings else -1, header.sortIndicatorOrder()
        )
        header.blockSignals(False)
        if sorted_by in headings or self.filter.text():
            self._rearrange()
        self._show_count()
        metrics = self.fontMetrics()
        places = range(min(ROWS_MEASURED, self.model.rowCount()))
        for field, heading in enumerate(self.model.headings):
            texts = [heading, *(self.model.text(place, field) for place in places)]
            self.view.setColumnWidth(field, min(self.max_column_px, max(map(metrics.horizontalAdvance, texts)) + 22))
        last_is_text = bool(self.model.names) and self.model.is_text(-1)
        self.view.horizontalHeader().setStretchLastSection(
            last_is_text and self.view.horizontalHeader().length() < self.view.width()
        )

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
            matches &= np.asarray(self.model.columns.get(name)) == value
        places = np.flatnonzero(matches[self.model.order])
        if len(places) and self.view.currentIndex().row() != places[0]:  # Or a choice of several rows would be lost.
            self._move_quietly(int(places[0]))
        return bool(len(places))

    def save(self) -> None:
        frame = self.model.frame
        order = self.model.order
        names = self.model.names
        kind = self.kind
        save_as(
            self._context, self, self.name, "csv", lambda path: write_csv(marked(frame.iloc[order][names], kind), path)
        )

    def _move_quietly(self, place: int, field: int = 0) -> None:
        self._quiet = True
        self.view.setCurrentIndex(self.model.index(place, field))
        self._quiet = False

    def _rearrange(self) -> None:
        arrange = partial(arranged, self.model.frame, self.model.formats, self.filter.text(), self._sorting)

        def take(order: np.ndarray) -> None:
            if isValid(self):  # Its section may have gone in the meantime.
                self._set_order(order)

        if len(self.model.frame) <= QUICK_ROWS:
            self._set_order(arrange())
        else:
            self._context.tasks.run(self._key, lambda _: arrange(), take)

    def _set_order(self, order: np.ndarray) -> None:
        index = self.view.currentIndex()
        kept = self.model.order[index.row()] if index.isValid() else -1
        field = index.column()
        self.model.set_order(order)
        for place in np.flatnonzero(self.model.order == kept):
            self._move_quietly(int(place), field)
        self._show_count()

    def _sort(self, field: int, order: Qt.SortOrder) -> None:
        self._sorting = (self.model.names[field], order == Qt.SortOrder.AscendingOrder) if field >= 0 else None
        self._rearrange()

    def _sort_by_current(self) -> None:
        field = max(0, self.view.currentIndex().column())
        if self.model.names:
            again = self._sorting == (self.model.names[field], True)
            self.view.horizontalHeader().setSortIndicator(field, Qt.SortOrder(int(again)))

    def _show_count(self) -> None:
        shown = len(self.model.order)
        total = len(self.model.frame)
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
