"""A report's charts and heat maps, drawn live with pyqtgraph."""

import html
import textwrap

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from analysis.report.content import COLOUR_SCALE, FAINT_OPACITY, Chart, Heatmap, Series, boxes, jittered
from app.workspace.theme import theme
from app.workspace.widgets.basics import plain_tip
from app.workspace.widgets.table_model import cell_text

HEIGHT_PX = 260
REACH_PX = 9
SLANT_DEG = 35
SLANTED_LETTERS = 26
HALF_CARD_LETTERS = 44
WIDE_CARD_LETTERS = 56
MAX_POINTS_WITH_OUTLINE = 600


def faded(colour: str, alpha: int) -> QColor:
    made = QColor(colour)
    made.setAlpha(alpha)
    return made


def series_colour(series: Series, index: int) -> str:
    """The report's near-black would vanish in the dark theme, and mid-grey shows in both."""
    colour = series.colour_at(index)
    return "#808080" if QColor(colour).value() < 110 else colour


def style_axes(plot: pg.PlotItem, x_label: str, y_label: str) -> None:
    colours = theme().colours
    for side, label in (("bottom", x_label), ("left", y_label)):
        axis = plot.getAxis(side)
        axis.enableAutoSIPrefix(False)
        axis.setStyle(maxTickLevel=1, tickLength=4, tickTextOffset=4)
        axis.setPen(colours.border)
        axis.setTextPen(colours.muted)
        axis.setLabel(html.escape(label), color=colours.muted)


def _names(item: Chart | Heatmap) -> list[str]:
    """Those along the bottom."""
    names = item.column_names if isinstance(item, Heatmap) else None if item.horizontal else item.categories
    return [str(name) for name in names or ()]


def _row_names(item: Chart | Heatmap) -> list[str]:
    return (item.row_names if isinstance(item, Heatmap) else item.categories if item.horizontal else None) or []


def _letters_across(names: list[str]) -> int:
    """The room that these names need side by side, wrapped between their words."""
    return len(names) * max((len(word) for name in names for word in name.split()), default=0)


def _slants(names: list[str]) -> bool:
    return len(names) > 4 and _letters_across(names) > WIDE_CARD_LETTERS


def is_wide(item: Chart | Heatmap) -> bool:
    names = _names(item)
    crowded = _letters_across(names) > HALF_CARD_LETTERS and not _slants(names)
    return len(names) > 10 or crowded or any(len(str(name)) > 14 for name in _row_names(item))


class _SlantingAxis(pg.AxisItem):
    slanted = False

    def drawPicture(self, painter: QPainter, axis: tuple, ticks: list, texts: list) -> None:
        super().drawPicture(painter, axis, ticks, [] if self.slanted else texts)
        painter.setClipping(False)
        for rect, _, text in texts if self.slanted else ():
            painter.save()
            painter.translate(rect.center().x(), rect.top() + 4)
            painter.rotate(-SLANT_DEG)
            painter.drawText(
                QRectF(-300, -10, 300, 20), Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text
            )
            painter.restore()

    def boundingRect(self) -> QRectF:
        return super().boundingRect().adjusted(-200 * self.slanted, 0, 200 * self.slanted, 0)


class ChartView(pg.PlotWidget):
    """Drag to pan, Ctrl and the wheel to zoom, double-click to see it all. A click on a point opens its picture."""

    picture_clicked = Signal(str)

    def __init__(self, item: Chart | Heatmap, parent: QWidget) -> None:
        super().__init__(parent, enableMenu=False, axisItems={"bottom": _SlantingAxis("bottom")})
        self.item = item
        self._bar: pg.ColorBarItem | None = None
        self._pressed_at = QPointF()
        self.setAccessibleName(f"{item.title}: {item.y_label} against {item.x_label}")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setStyleSheet("border: none")
        self.setAntialiasing(True)
        self.plotItem.hideButtons()
        self.plotItem.layout.setContentsMargins(1, 8, 10, 1)
        row_px = max(self.fontMetrics().height() + 4, 7 * len(item.series) + 6 if isinstance(item, Chart) else 0)
        self.setFixedHeight(max(HEIGHT_PX, 60 + len(_row_names(item)) * row_px) + 70 * _slants(_names(item)))
        self.points: list[tuple[float, float, str]] = []
        theme().changed.connect(self.redraw)

    def redraw(self) -> None:
        """It is empty until the first call, so that making it and drawing it need not share a turn."""
        self.plotItem.clear()
        self.setBackground(theme().colours.panel)
        labels = self.item.x_label, self.item.y_label
        style_axes(self.plotItem, *labels[:: -1 if isinstance(self.item, Chart) and self.item.horizontal else 1])
        self.points = []
        if isinstance(self.item, Chart):
            self._draw_chart(self.item)
        else:
            self._draw_heatmap(self.item)

    def picture_at(self, position: QPointF) -> tuple[float, float, str] | None:
        box = self.plotItem.vb
        if not self.points:
            return None
        at = box.mapSceneToView(self.mapToScene(position.toPoint()))
        offsets = (np.array([point[:2] for point in self.points]) - (at.x(), at.y())) / box.viewPixelSize()
        distances = np.hypot(*offsets.T)
        return self.points[distances.argmin()] if distances.min() <= REACH_PX else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if (event.position() - self._pressed_at).manhattanLength() < 4 and (point := self.picture_at(event.position())):
            self.picture_clicked.emit(point[2])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        over = self.picture_at(event.position())
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if over else Qt.CursorShape.ArrowCursor)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.plotItem.enableAutoRange()
        self.redraw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
        else:
            event.ignore()  # The page scrolls.

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (point := self.picture_at(QPointF(event.pos()))):
            QToolTip.showText(event.globalPos(), plain_tip(f"{point[2]}\n{cell_text(point[1])}"), self)
            return True
        return super().viewportEvent(event)

    def _draw_chart(self, chart: Chart) -> None:
        standing = [series for series in chart.series if series.is_standing]
        for index, series in enumerate(chart.series):
            colour = series_colour(series, index)
            x = np.asarray(series.x, float)
            y = np.asarray(series.y, float)
            if not np.isfinite(y).any():
                continue
            if series.kind in ("line", "band"):
                self._line(series, x, y, colour)
            elif series.kind == "spans":
                pen = self._pen(colour, 5)
                pen.setCapStyle(Qt.PenCapStyle.FlatCap)
                self.addItem(pg.PlotCurveItem(x, y, connect="pairs", pen=pen))
            elif series.kind == "points":
                self._points(series, x, y, colour)
                self._error_bars(series, x, y)
            else:
                x = np.resize(x if len(x) else index, len(y)).astype(float)
                offset, width = series.slot(standing, bool(chart.categories))
                x += offset
                if series.kind == "box":
                    self._boxes(series, x, y, colour, 0.7 * width)
                elif series.kind == "means":
                    self._means(series, x - 0.2 * offset, colour, chart.horizontal)
                else:
                    bars = {"x": x, "height": np.nan_to_num(y), "width": 0.92 * width}
                    self.addItem(pg.BarGraphItem(**bars, brush=colour, pen=pg.mkPen(None)))
                    self._error_bars(series, x, y)
                    self._remember(series, x, y)
        if chart.horizontal:
            self._name_rows(chart)
        else:
            self._finish_axes(chart)

    def _name_rows(self, chart: Chart) -> None:
        names = _row_names(chart)
        muted = theme().colours.muted
        for row in range(0, len(names), 2):
            stripe = pg.LinearRegionItem((row - 0.5, row + 0.5), "horizontal", faded(muted, 22), pg.mkPen(None))
            stripe.setMovable(False)
            stripe.setZValue(-10)
            self.addItem(stripe)
        if chart.reference_y:
            self.addItem(pg.InfiniteLine(chart.reference_y[1], 90, self._pen(muted, 1)))
        self._name_ticks("left", names)
        self.plotItem.invertY(True)
        self.setYRange(-0.5, len(names) - 0.5, padding=0)

    def _finish_axes(self, chart: Chart) -> None:
        if chart.reference_y:
            name, level = chart.reference_y
            muted = theme().colours.muted
            line = pg.InfiniteLine(level, 0, self._pen(muted, 1, Qt.PenStyle.DashLine))
            pg.InfLineLabel(
                line,
                name.replace("{", "{{").replace("}", "}}"),
                position=1,
                color=muted,
                fill=faded(theme().colours.panel, 220),
                anchors=[(1, 1)] * 2,
            )
            self.addItem(line)
        if chart.categories:
            self._name_ticks("bottom", chart.categories)
            self.setXRange(-0.6, len(chart.categories) - 0.4, padding=0)
        if chart.y_range:
            self.setYRange(*chart.y_range, padding=0.02)

    def _name_ticks(self, side: str, names: list[str]) -> None:
        axis = self.getAxis(side)
        metrics = self.fontMetrics()
        names = [str(name) for name in names]
        if side == "left" or _slants(names):
            letters = HALF_CARD_LETTERS if side == "left" else SLANTED_LETTERS
            labels = [name if len(name) <= letters else name[: letters - 1] + "…" for name in names]
            height = max(map(metrics.horizontalAdvance, labels)) * np.sin(np.radians(SLANT_DEG)) + metrics.height() / 2
        else:
            letters = max(6, 60 // len(names))
            labels = [textwrap.fill(name, letters, max_lines=3, placeholder="…") for name in names]
            height = max(label.count("\n") + 1 for label in labels) * metrics.height()
        axis.setStyle(hideOverlappingLabels=False)
        axis.setTicks([list(enumerate(labels))])
        if side == "bottom":
            axis.slanted = _slants(names)
            overhang = metrics.horizontalAdvance(labels[0]) * np.cos(np.radians(SLANT_DEG)) - 55  # Past the y axis.
            self.plotItem.layout.setContentsMargins(max(1, overhang * axis.slanted), 8, 10, 1)
            axis.setHeight(height + bool(self.item.x_label) * metrics.height() + 14)
        else:
            axis.setWidth(max(map(metrics.horizontalAdvance, labels)) + bool(self.item.y_label) * metrics.height() + 16)

    def _pen(self, colour: str, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
        """pyqtgraph's widths are in device pixels, which on a dense screen would leave hairlines."""
        return pg.mkPen(colour, width=width * self.devicePixelRatioF(), style=style)

    def _line(self, series: Series, x: np.ndarray, y: np.ndarray, colour: str) -> None:
        if series.low is not None and series.high is not None:
            known = np.isfinite(series.low) & np.isfinite(series.high)
            edges = [
                pg.PlotCurveItem(x[known], np.asarray(edge)[known], pen=pg.mkPen(None))
                for edge in (series.low, series.high)
            ]
            for item in (*edges, pg.FillBetweenItem(*edges, brush=faded(colour, 55))):
                self.addItem(item)
        self.addItem(pg.PlotCurveItem(x, y, pen=self._pen(colour, 2), connect="finite", antialias=True))
        if series.kind == "line" and len(x) <= 20:
            self._points(series, x, y, colour)

    def _points(self, series: Series, x: np.ndarray, y: np.ndarray, colour: str) -> None:
        known = np.isfinite(x) & np.isfinite(y)
        size, alpha = (7, 200) if len(x) < 100 else (5, 150) if len(x) < MAX_POINTS_WITH_OUTLINE else (4, 90)
        self.addItem(pg.ScatterPlotItem(x[known], y[known], size=size, brush=faded(colour, alpha), pen=pg.mkPen(None)))
        self._remember(series, x, y)

    def _means(self, series: Series, x: np.ndarray, colour: str, horizontal: bool) -> None:
        faint = np.zeros(len(x), bool) if series.faint is None else series.faint
        order = slice(None, None, -1 if horizontal else 1)
        for rows, alpha in ((~faint, 255), (faint, round(255 * FAINT_OPACITY))):
            ends = np.array([series.low, series.high]).T[rows].ravel()
            pen = pg.mkPen(faded(colour, alpha), width=2 * self.devicePixelRatioF())
            self.addItem(pg.PlotCurveItem(*(x[rows].repeat(2), ends)[order], connect="pairs", pen=pen))
            dots = (x[rows], series.y[rows])[order]
            self.addItem(pg.ScatterPlotItem(*dots, size=7 if horizontal else 9, brush=faded(colour, alpha), pen=None))

    def _remember(self, series: Series, x: np.ndarray, y: np.ndarray) -> None:
        if series.pictures is not None:
            self.points += [
                point for point in zip(x, y, series.pictures, strict=True) if np.isfinite(point[0] + point[1])
            ]

    def _error_bars(self, series: Series, x: np.ndarray, y: np.ndarray) -> None:
        if series.low is not None and series.high is not None:
            self._segments(x.repeat(2), np.column_stack([series.low, series.high]).ravel(), 1.5)

    def _segments(self, x: np.ndarray, y: np.ndarray, width: float) -> None:
        known = np.isfinite(x + y).reshape(-1, 2).all(axis=1).repeat(2)
        self.addItem(pg.PlotCurveItem(x[known], y[known], connect="pairs", pen=self._pen(theme().colours.text, width)))

    def _boxes(self, series: Series, x: np.ndarray, y: np.ndarray, colour: str, width: float) -> None:
        self._points(series, jittered(x, width), y, colour)
        for place, lowest, low, median, high, highest in boxes(x, y):
            pen = self._pen(theme().colours.text, 1)
            self.addItem(pg.BarGraphItem(x=[place], y0=[low], y1=[high], width=width, brush=faded(colour, 45), pen=pen))
            self._segments(np.full(4, place), np.array([lowest, low, high, highest]), 1)
            self._segments(np.array([place - width / 2, place + width / 2]), np.full(2, median), 2.5)

    def _draw_heatmap(self, heatmap: Heatmap) -> None:
        values = np.asarray(heatmap.values, float)
        rows, columns = values.shape
        left, right, bottom, top = heatmap.extent or (-0.5, columns - 0.5, rows - 0.5, -0.5)
        low, high = heatmap.limits
        image = pg.ImageItem(values, axisOrder="row-major", levels=(low, high))
        image.setRect(QRectF(left, top, right - left, bottom - top))
        self.addItem(image)
        self.plotItem.invertY(bottom > top)
        self.setRange(xRange=(left, right), yRange=sorted((top, bottom)), padding=0)
        if self._bar is None:
            self._bar = pg.ColorBarItem(
                (low, high), width=12, colorMap=COLOUR_SCALE, interactive=False, colorMapMenu=False
            )
            self._bar.setImageItem(image, insert_in=self.plotItem)
        else:
            self._bar.setImageItem(image)
        self._bar.axis.setStyle(maxTickLevel=0)
        self._bar.axis.setTextPen(theme().colours.muted)
        self._bar.getAxis("left").setLabel(html.escape(heatmap.value_label), color=theme().colours.muted)
        if heatmap.row_names and heatmap.column_names:
            self._name_ticks("left", heatmap.row_names)
            self._name_ticks("bottom", heatmap.column_names)
            for row, column, value, ink in heatmap.cells():
                text = pg.TextItem(value, ink, anchor=(0.5, 0.5))
                text.setPos(column, row)
                self.addItem(text)
        else:
            self.setAspectLocked(True, abs(columns / (right - left) * (top - bottom) / rows))  # Cells stay square.
