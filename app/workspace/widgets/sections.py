"""Report sections as a scrolling page of live charts and tables."""

import html
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QScrollArea, QWidget

from analysis.exports.tables import write_csv
from analysis.report.content import PRIVATE_WARNING, Chart, Heatmap, ReportTable, Section
from app.workspace.page import Context
from app.workspace.widgets.basics import STRETCH, Label, button, column, framed, row
from app.workspace.widgets.charts import ChartView, is_wide, series_colour
from app.workspace.widgets.saving import save_as
from app.workspace.widgets.table import DataTable
from app.workspace.widgets.table_model import marked

CHART_WIDTH_PX = 420
SHORT_TABLE_ROWS = 16


def figure_values(item: Chart | Heatmap) -> pd.DataFrame:
    """The numbers behind a figure, one row a value."""
    if isinstance(item, Heatmap):
        cells = pd.DataFrame(item.values, item.row_names, item.column_names).rename_axis("row").reset_index()
        return cells.melt("row", var_name="column", value_name=item.value_label or "value")
    parts = []
    for series in item.series:
        x = pd.Series(series.x).reindex(range(len(series.y))).ffill()
        places = x.map(dict(enumerate(item.categories))) if item.categories else x
        fields = {"x": places, "y": series.y, "low": series.low, "high": series.high, "picture": series.pictures}
        parts.append(pd.DataFrame({"series": series.name} | {k: v for k, v in fields.items() if v is not None}))
    names = {"x": item.x_label or "category", "y": item.y_label or "value"}
    return pd.concat(parts, ignore_index=True).rename(columns=names) if parts else pd.DataFrame()


def _write_figure(item: Chart | Heatmap, kind: str, path: Path) -> None:
    if path.suffix.lower() == ".csv":
        write_csv(marked(figure_values(item), kind), path)
    else:  # Drawn as in the report, on white, whatever the window's size and theme.
        from analysis.report.figures import save_figure

        save_figure(item, path, "" if kind == "real" else kind.upper())


def _legend(chart: Chart) -> list[QLabel]:
    named = {
        s.name: series_colour(s, i) for i, s in enumerate(chart.series) if s.name not in ["", *(chart.categories or [])]
    }
    keys = [f"<span style='color:{html.escape(c)}'>●</span>&nbsp;{html.escape(name)}" for name, c in named.items()]
    return [QLabel(" &nbsp; ".join(keys), wordWrap=True, textFormat=Qt.TextFormat.RichText)] if len(keys) > 1 else []


def _card(item: Chart | Heatmap | ReportTable, buttons: Sequence[QWidget], body: Sequence[QWidget]) -> QWidget:
    head = row(Label(item.title, "heading", wrap=True), *buttons, spacing=2)
    head.setStretch(0, 1)
    caption = [Label(item.caption, "muted", wrap=True)] if item.caption else []
    return framed(column(head, *body, *caption, STRETCH, margin=10, spacing=6), "card")


class SectionView(QScrollArea):
    """Cards are built a step an event-loop turn, so a long report never freezes the window."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.sections: Sequence[Section] = ()
        self.building = False
        self._steps: Iterator[bool] = iter(())
        self._cards: list[tuple[QWidget, bool]] = []  # With whether each takes a whole row.
        self._columns = 0
        self._timer = QTimer(self, singleShot=True, interval=1)
        self._timer.timeout.connect(self._build_next)
        self.setAccessibleName("Results")
        self.setWidgetResizable(True)
        self.set_sections([])

    def set_sections(self, sections: Sequence[Section], kind: str = "real") -> None:
        """`kind` is that of the sessions behind them. Anything but real is marked on what is saved."""
        # The same sections with new numbers stay scrolled to where they were.
        same = [section.title for section in sections] == [section.title for section in self.sections]
        scrolled = self.verticalScrollBar().value() if same else 0
        self.sections = sections
        self._cards = []
        self._kind = kind
        self._steps = self._build()
        self._grid = QGridLayout()
        self._grid.setSpacing(10)
        if old := self.takeWidget():
            old.setParent(self)
            old.deleteLater()
        self._page = framed(column(self._grid, STRETCH, margin=12))
        self._page.setMinimumHeight(scrolled and scrolled + self.viewport().height())
        self.setWidget(self._page)
        self.verticalScrollBar().setValue(scrolled)
        self._build_next()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._columns != max(1, self.width() // CHART_WIDTH_PX):
            self._arrange()

    def _build_next(self) -> None:
        self.building = next(self._steps, False)
        while self.building and self._context.tasks.synchronous:
            self.building = next(self._steps, False)
        if self.building:
            self._timer.start()

    def _build(self) -> Iterator[bool]:
        """Yields wherever the event loop may have a turn."""
        for item in [item for section in self.sections for item in (section, *section.items)]:
            if isinstance(item, Section):
                self._add(Label(item.title, "title", wrap=True))
                if item.is_private:
                    self._add(Label(PRIVATE_WARNING, "warning", wrap=True))
            elif isinstance(item, str):
                paragraph = Label(item, wrap=True)
                paragraph.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
                self._add(paragraph)
            elif isinstance(item, ReportTable):
                yield True
                self._add(self._table_card(item))
            else:
                yield True
                chart = ChartView(item, self._page)
                chart.hide()
                yield True
                chart.redraw()
                yield True
                self._add(self._chart_card(chart), is_wide(item))
                chart.show()
        QTimer.singleShot(100, self._page, partial(self._page.setMinimumHeight, 0))

    def _add(self, card: QWidget, wide: bool = True) -> None:
        self._cards.append((card, wide))
        self._arrange()

    def _arrange(self) -> None:
        self._columns = columns = max(1, self.width() // CHART_WIDTH_PX)
        while self._grid.takeAt(0):
            pass
        for place in range(max(columns, self._grid.columnCount())):
            self._grid.setColumnStretch(place, int(place < columns))
        cell = 0
        for card, wide in self._cards:
            cell += -cell % columns if wide else 0
            self._grid.addWidget(card, cell // columns, cell % columns, 1, columns if wide else 1)
            cell += columns if wide else 1

    def _table_card(self, item: ReportTable) -> QWidget:
        table = DataTable(self._context, item.title, tools=len(item.rows) > SHORT_TABLE_ROWS)
        table.kind = self._kind
        table.links = True
        table.set_frame(item.rows)
        table.fit_height(SHORT_TABLE_ROWS)
        card = _card(item, [table.save_button], [table])
        table.save_button.show()
        return card

    def _chart_card(self, chart: ChartView) -> QWidget:
        item = chart.item
        buttons = []
        chart.picture_clicked.connect(self._context.state.open_picture)
        for suffix in ("png", "svg", "csv"):
            save = button(suffix.upper(), partial(self._save, item, suffix), "quiet", f"Save as {suffix.upper()}")
            save.setAccessibleName(f"Save {item.title} as {suffix.upper()}")
            buttons.append(save)
        return _card(item, buttons, [*(_legend(item) if isinstance(item, Chart) else []), chart])

    def _save(self, item: Chart | Heatmap, suffix: str) -> None:
        save_as(self._context, self, item.title, suffix, partial(_write_figure, item, self._kind))
