"""Position, speed and pupil against time, with the events shaded. A drag scrubs, and the wheel zooms in time."""

import numpy as np
import pandas as pd
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QFont, QKeyEvent, QMouseEvent, QPainter, QPen, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QGraphicsView

from app.workspace.review.playhead import Playhead
from app.workspace.review.stage import ZOOM_KEYS
from app.workspace.theme import theme
from app.workspace.widgets.charts import faded, style_axes

EVENTS = {
    "fixation": ("Fixation", "#56B4E9", 40),
    "saccade": ("Saccade", "#E69F00", 110),
    "pso": ("Wobble", "#009E73", 110),
    "blink": ("Blink", "#CC79A7", 110),
    "loss": ("Lost", "#888888", 110),
}
# Each plot's label and its columns, with each column's colour in the theme.
PLOTS = {
    "Gaze\n(px)": {"x": "accent", "y": "bad"},
    "Speed\n(°/s)": {"speed_deg_s": "text"},
    "Pupil\n(mm)": {"pupil_mm": "good"},
}
MIN_SPAN_MS = 20.0
AXIS_WIDTH_PX = 72


def envelope(time_ms: np.ndarray, values: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest value in each column of pixels, so that a spike of one sample still shows."""
    step = len(values) // max(columns, 1)
    if step < 3:
        return time_ms, values
    starts = np.arange(0, len(values), step)
    extremes = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return time_ms[starts].repeat(2), extremes.ravel()


class Traces(pg.GraphicsLayoutWidget):
    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self._playhead = playhead
        self._samples: dict[str, np.ndarray] = {"time_ms": np.empty(0)}
        self._events: dict[str, np.ndarray] = {}
        self._limits = self.span = (0.0, 1.0)
        self._line_x = 0.0
        self._panning_from: float | None = None
        self.plots: list[pg.PlotItem] = []
        self._curves: dict[str, pg.PlotCurveItem] = {}
        self.setAccessibleName("Gaze position, speed and pupil size against time")
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.BoundingRectViewportUpdate)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)  # pyqtgraph would keep the last trial's shading.
        self.setStyleSheet("border: none")
        self.setMinimumHeight(160)
        QTimer.singleShot(0, self, self._build)  # The plots take as long to make as the whole rest of the page.

    def _build(self) -> None:
        if self.plots:
            return
        self.ci.setContentsMargins(2, 6, 10, 2)
        self.ci.setSpacing(7)
        for place, columns in enumerate(PLOTS.values()):
            plot = self.addPlot(place, 0, enableMenu=False)
            plot.hideButtons()
            plot.disableAutoRange()
            plot.showAxis("bottom", place == len(PLOTS) - 1)
            plot.getAxis("left").setWidth(AXIS_WIDTH_PX)
            for name in columns:
                self._curves[name] = pg.PlotCurveItem(connect="finite", antialias=False)
                plot.addItem(self._curves[name])
            self.plots.append(plot)
        self._playhead.moved.connect(self._move_line)
        theme().changed.connect(self._colour)
        self._colour()

    def set_trial(
        self, samples: dict[str, np.ndarray], events: pd.DataFrame, size: tuple[int, int], keep_span: bool
    ) -> None:
        self._build()
        self._samples = samples
        spans, kinds = np.column_stack([events["start_ms"], events["end_ms"]]), events["type"].to_numpy()
        self._events = {kind: spans[kinds == kind] for kind in EVENTS}
        time_ms = samples["time_ms"]
        self._limits = time_ms.min(initial=0.0), time_ms.max(initial=max(self._playhead.duration_ms, MIN_SPAN_MS))
        speed, pupil = (samples[name][np.isfinite(samples[name])] for name in ("speed_deg_s", "pupil_mm"))
        low, high = (pupil.min() - 0.05, pupil.max() + 0.05) if len(pupil) else (2.0, 6.0)
        ranges = (
            (-0.08 * max(size), 1.08 * max(size)),
            (0, np.clip(1.05 * speed.max(initial=0), 100, 1000)),
            (low, high),
        )
        for plot, (bottom, top) in zip(self.plots, ranges, strict=True):
            plot.setYRange(bottom, top, padding=0)
            plot.getAxis("left").setTicks([_ticks(bottom, top)])
        if not len(pupil):
            self.plots[-1].getAxis("left").setTicks([[]])
        self._curves["pupil_mm"].setVisible(bool(len(pupil)))
        self.set_span(*(self.span if keep_span else self._limits))

    def set_span(self, start_ms: float, end_ms: float) -> None:
        low, high = self._limits
        width = min(max(end_ms - start_ms, MIN_SPAN_MS), high - low)
        start_ms = min(max(start_ms, low), high - width)
        self.span = start_ms, start_ms + width
        time_ms = self._samples["time_ms"]
        first, last = np.searchsorted(time_ms, self.span)
        shown, columns = slice(max(0, first - 1), last + 1), self.width()
        for name, curve in self._curves.items() if "x" in self._samples else ():
            curve.setData(*envelope(time_ms[shown], self._samples[name][shown], columns), connect="finite")
        for plot in self.plots:
            plot.setXRange(*self.span, padding=0)
        self.viewport().update()

    def zoom(self, factor: float, about_ms: float) -> None:
        start, end = self.span
        factor = min(factor, (end - start) / MIN_SPAN_MS)
        self.set_span(about_ms - (about_ms - start) / factor, about_ms + (end - about_ms) / factor)

    def _area(self) -> QRectF:
        return self.plots[0].vb.sceneBoundingRect().united(self.plots[-1].vb.sceneBoundingRect())

    def _x_at(self, time_ms: np.ndarray | float) -> np.ndarray:
        area = self._area()
        return np.asarray(np.interp(time_ms, self.span, (area.left(), area.right())))

    def time_at(self, x: float) -> float:
        area = self._area()
        return self.span[0] + (x - area.left()) / area.width() * (self.span[1] - self.span[0])

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        """The shading is painted straight onto the view, once for all three plots."""
        colours, area = theme().colours, self._area()
        painter.fillRect(rect, QColor(colours.panel))
        outside = np.array([(-np.inf, 0), (self._playhead.duration_ms, np.inf)])
        shades = [(self._events[kind], faded(*EVENTS[kind][1:])) for kind in self._events]
        for spans, colour in [(outside, QColor(colours.window)), *shades]:
            edges = self._x_at(spans)
            seen = (edges[:, 1] > edges[:, 0]) & (edges[:, 1] >= rect.left()) & (edges[:, 0] <= rect.right())
            for left, right in edges[seen].tolist():
                painter.fillRect(QRectF(left, area.top(), max(right - left, 1), area.height()), colour)
        for plot in self.plots[:-1]:
            painter.fillRect(
                QRectF(area.left(), plot.vb.sceneBoundingRect().bottom() + 1, area.width() + 1, 6),
                QColor(colours.panel),
            )

        if rect.left() < AXIS_WIDTH_PX:  # Upright labels: the plots are too short for turned ones.
            painter.setPen(QColor(colours.muted))
            painter.setFont(self._small_font())
            for plot, label in zip(self.plots, PLOTS, strict=True):
                box = plot.vb.sceneBoundingRect()
                painter.drawText(
                    QRectF(4, box.top(), AXIS_WIDTH_PX, box.height()), Qt.AlignmentFlag.AlignVCenter, label
                )
            painter.drawText(
                QRectF(4, area.bottom() + 4, AXIS_WIDTH_PX, 18), Qt.AlignmentFlag.AlignVCenter, "Time (ms)"
            )

    def _small_font(self) -> QFont:
        font = QFont(self.font())
        font.setPixelSize(11)
        return font

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        time_ms, area = self._playhead.time_ms, self._area()
        if not self._curves["pupil_mm"].isVisible():
            painter.setPen(QColor(theme().colours.muted))
            painter.drawText(self.plots[-1].vb.sceneBoundingRect(), Qt.AlignmentFlag.AlignCenter, "No pupil data")
        self._line_x = float(self._x_at(time_ms))
        if self.span[0] <= time_ms <= self.span[1]:
            painter.setPen(QPen(QColor(theme().colours.accent if self.hasFocus() else theme().colours.text), 1.5))
            painter.drawLine(QPointF(self._line_x, area.top() - 4), QPointF(self._line_x, area.bottom()))

    def _move_line(self, time_ms: float) -> None:
        start, end = self.span
        if not start <= time_ms <= end:  # Turn the page.
            self.set_span(time_ms - 0.1 * (end - start), time_ms + 0.9 * (end - start))
        for x in (self._line_x, float(self._x_at(time_ms))):
            self.viewport().update(QRect(int(x) - 2, 0, 6, self.height()))

    def _colour(self) -> None:
        for plot, columns in zip(self.plots, PLOTS.values(), strict=True):
            style_axes(plot, "", "")
            for side in ("left", "bottom"):
                plot.getAxis(side).setTickFont(self._small_font())
            for name, tone in columns.items():
                self._curves[name].setPen(
                    pg.mkPen(getattr(theme().colours, tone), width=round(self.devicePixelRatioF()))
                )
        # The last plot also holds the time axis, and must not be the shorter for it.
        self.plots[-1].getAxis("bottom").setHeight(20)
        for place, plot in enumerate(self.plots):
            self.ci.layout.setRowPreferredHeight(place, 60 if plot is self.plots[-1] else 40)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if getattr(self, "plots", None):  # pyqtgraph calls this from its own constructor.
            self.set_span(*self.span)

    def wheelEvent(self, event: QWheelEvent) -> None:
        sideways = event.angleDelta().x() / 1200 * (self.span[1] - self.span[0])
        self.span = self.span[0] - sideways, self.span[1] - sideways
        self.zoom(1.002 ** event.angleDelta().y(), self.time_at(event.position().x()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        scrubbing = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        self._panning_from = None if scrubbing else self.time_at(event.position().x())
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        time_ms = self.time_at(event.position().x())
        if event.buttons() and self._panning_from is None:
            self._playhead.seek(float(np.clip(time_ms, *self.span)))
        elif event.buttons() and self._panning_from is not None:
            self.set_span(*(edge + self._panning_from - time_ms for edge in self.span))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._panning_from = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.set_span(*self._limits)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in ZOOM_KEYS:
            self.zoom(ZOOM_KEYS[key] ** 2, self._playhead.time_ms)
        elif key == Qt.Key.Key_0:
            self.set_span(*self._limits)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._playhead.step_sample(1 if key == Qt.Key.Key_Right else -1)
        else:
            event.ignore()


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Two or three round values: the plots are too short for more."""
    power = 10 ** np.floor(np.log10((high - low) / 3))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if (high - low) / (power * factor) <= 3)
    return [(value, f"{value + 0:.4g}") for value in np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step]
