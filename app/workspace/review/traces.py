"""Position, speed and pupil against time, with the events shaded. A drag scrubs, and the wheel zooms in time."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QWheelEvent
from PySide6.QtWidgets import QWidget

from app.workspace.review.playhead import Playhead
from app.workspace.review.stage import ZOOM_KEYS
from app.workspace.review.trial import Trial
from app.workspace.theme import theme
from app.workspace.widgets.charts import faded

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
AXIS_WIDTH_PX = 74
AXIS_HEIGHT_PX = 20
MARGIN_PX = 8
GAP_PX = 9
TICK_SPACING_PX = 70
_ALIGN = Qt.AlignmentFlag


def envelope(time_ms: np.ndarray, values: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest value in each column of pixels, so that a spike of one sample still shows."""
    step = len(values) // max(columns, 1)
    if step < 3:
        return time_ms, values
    starts = np.arange(0, len(values), step)
    extremes = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return time_ms[starts].repeat(2), extremes.ravel()


class Traces(QWidget):
    """Painted directly: three plot items would take longer to lay out their axes than all this takes to draw."""

    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self._playhead = playhead
        self._samples: dict[str, np.ndarray] = {}
        self._events: dict[str, np.ndarray] = {}
        self._ranges: list[tuple[float, float] | None] = []  # Of each plot's values, if it has any.
        self._onsets_ms: list[float] = []
        self._answers_ms: list[float] = []
        self._in_mm = True
        self._limits = self.span = (0.0, 1.0)
        self._line_x = 0.0
        self._drawn: tuple[object, QPixmap] | None = None  # With what it was drawn for.
        self._panning_from: float | None = None
        self.setAccessibleName("Gaze position, speed and pupil size against time")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumHeight(160)
        playhead.moved.connect(self._move_line)

    def set_trial(self, trial: Trial, keep_span: bool) -> None:
        samples = self._samples = trial.samples
        events = trial.tables["events"]
        self._onsets_ms = [slide.start_ms for slide in trial.slides[1:]]
        self._answers_ms = [time_ms for slide in trial.slides for time_ms in slide.answers["time_ms"]]
        self._in_mm = trial.recording.session.info.pupil_unit == "mm"
        extent = trial.screen_rect if trial.needs_screen and trial.screen_rect else QRectF(0, 0, *trial.size)
        low = min(extent.left(), extent.top())
        high = max(extent.right(), extent.bottom())
        spans = np.column_stack([events["start_ms"], events["end_ms"]])
        kinds = events["type"].to_numpy()
        self._events = {kind: spans[kinds == kind] for kind in EVENTS}
        time_ms = samples["time_ms"]
        self._limits = (
            time_ms.min(initial=self._playhead.start_ms),
            time_ms.max(initial=max(self._playhead.end_ms, MIN_SPAN_MS)),
        )
        speed, pupil = (samples[name][np.isfinite(samples[name])] for name in ("speed_deg_s", "pupil_mm"))
        self._ranges = [
            (low - 0.08 * (high - low), high + 0.08 * (high - low)),
            (0, np.clip(1.05 * speed.max(initial=0), 100, 1000)),
            (pupil.min() - 0.05, pupil.max() + 0.05) if len(pupil) else None,
        ]
        self.set_span(*(self.span if keep_span else self._limits))

    def set_span(self, start_ms: float, end_ms: float) -> None:
        low, high = self._limits
        width = min(max(end_ms - start_ms, MIN_SPAN_MS), high - low)
        start_ms = min(max(start_ms, low), high - width)
        self.span = (start_ms, start_ms + width)
        self._drawn = None
        self.update()

    def zoom(self, factor: float, about_ms: float) -> None:
        start, end = self.span
        factor = min(factor, (end - start) / MIN_SPAN_MS)
        self.set_span(about_ms - (about_ms - start) / factor, about_ms + (end - about_ms) / factor)

    def x_at(self, time_ms: np.ndarray | float) -> np.ndarray:
        area = self._area()
        start, end = self.span
        return area.left() + (np.asarray(time_ms) - start) / (end - start) * area.width()

    def time_at(self, x: float) -> float:
        area = self._area()
        return self.span[0] + (x - area.left()) / area.width() * (self.span[1] - self.span[0])

    def paintEvent(self, event: QPaintEvent) -> None:
        """The plots are kept as a picture, so that a frame of a replay only moves the line."""
        colours = theme().colours
        area = self._area()
        ratio = self.devicePixelRatioF()
        if self._drawn is None or self._drawn[0] != (self.size(), ratio, colours):
            pixmap = QPixmap(self.size() * ratio)
            pixmap.setDevicePixelRatio(ratio)
            with QPainter(pixmap) as painter:
                self.paint_plots(painter)
            self._drawn = (self.size(), ratio, colours), pixmap
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn[1])
            self._line_x = float(self.x_at(self._playhead.time_ms))
            if self.span[0] <= self._playhead.time_ms <= self.span[1]:
                painter.setPen(QPen(QColor(colours.accent if self.hasFocus() else colours.text), 1.5))
                painter.drawLine(QPointF(self._line_x, area.top() - 4), QPointF(self._line_x, area.bottom()))

    def paint_plots(self, painter: QPainter) -> None:
        colours = theme().colours
        area = self._area()
        font = self.font()
        font.setPixelSize(11)
        painter.setFont(font)
        painter.setPen(QColor(colours.muted))
        painter.fillRect(self.rect(), QColor(colours.panel))
        self._paint_time_axis(painter)
        outside = np.array([(-np.inf, self._playhead.start_ms), (self._playhead.end_ms, np.inf)])
        shades = [(spans, faded(*EVENTS[kind][1:])) for kind, spans in self._events.items()]
        for spans, colour in [(outside, QColor(colours.window)), *shades]:
            edges = self.x_at(spans.clip(*self.span))
            for left, right in edges[edges[:, 1] > edges[:, 0]].tolist():
                painter.fillRect(QRectF(left, area.top(), max(right - left, 1), area.height()), colour)
        height = (area.height() + GAP_PX) / len(PLOTS)
        for place, (label, limits) in enumerate(zip(PLOTS, self._ranges, strict=False)):
            box = QRectF(area.left(), area.top() + place * height, area.width(), height - GAP_PX)
            painter.fillRect(QRectF(box.left(), box.top() - GAP_PX, box.width() + 1, GAP_PX), QColor(colours.panel))
            _paint_value_axis(painter, box, label if self._in_mm else label.replace("mm", "units"), limits)
            if limits is None:
                painter.drawText(box, _ALIGN.AlignCenter, "No pupil data")
            else:
                self._paint_curves(painter, box, PLOTS[label], limits)
        self._paint_moments(painter)

    def _paint_moments(self, painter: QPainter) -> None:
        """A dashed line where a slide came up, and a triangle where an answer was given."""
        area = self._area()
        colour = QColor(theme().colours.text)
        painter.setPen(QPen(colour, 1, Qt.PenStyle.DashLine))
        for x in self.x_at(np.array(self._onsets_ms)).tolist():
            if area.left() <= x <= area.right():
                painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        for x in self.x_at(np.array(self._answers_ms)).tolist():
            if area.left() <= x <= area.right():
                painter.drawPolygon([QPointF(x + dx, area.top() + dy) for dx, dy in ((-4, -7), (4, -7), (0, 0))])

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(AXIS_WIDTH_PX, MARGIN_PX, -2 * MARGIN_PX, -AXIS_HEIGHT_PX)

    def _paint_time_axis(self, painter: QPainter) -> None:
        area = self._area()
        painter.drawText(QRectF(4, area.bottom(), AXIS_WIDTH_PX, AXIS_HEIGHT_PX), _ALIGN.AlignVCenter, "Time (ms)")
        for time_ms in _ticks(*self.span, max(2, int(area.width() / TICK_SPACING_PX))):
            x = float(self.x_at(time_ms))
            painter.drawLine(QPointF(x, area.bottom()), QPointF(x, area.bottom() + 2))
            painter.drawText(QRectF(x - 30, area.bottom(), 60, AXIS_HEIGHT_PX), _ALIGN.AlignCenter, f"{time_ms:.7g}")

    def _paint_curves(self, painter: QPainter, box: QRectF, tones: dict[str, str], limits: tuple[float, float]) -> None:
        time_ms = self._samples["time_ms"]
        first, last = np.searchsorted(time_ms, self.span)
        shown = slice(max(0, first - 1), last + 1)
        painter.save()
        painter.setClipRect(box)
        for name, tone in tones.items():
            times_ms, values = envelope(time_ms[shown], self._samples[name][shown], self.width())
            painter.setPen(pg.mkPen(getattr(theme().colours, tone), width=round(self.devicePixelRatioF())))
            painter.drawPath(pg.arrayToQPath(self.x_at(times_ms), _y_at(values, box, limits), "finite"))
        painter.restore()

    def _move_line(self, time_ms: float) -> None:
        start, end = self.span
        if not start <= time_ms <= end:  # Turn the page.
            self.set_span(time_ms - 0.1 * (end - start), time_ms + 0.9 * (end - start))
        for x in (self._line_x, float(self.x_at(time_ms))):
            self.update(QRect(int(np.clip(x, 0, self.width())) - 2, 0, 6, self.height()))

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


def _y_at(values: np.ndarray, box: QRectF, limits: tuple[float, float]) -> np.ndarray:
    share = (values - limits[0]) / (limits[1] - limits[0])
    return box.bottom() - 1 - share.clip(-10, 10) * (box.height() - 1)  # Qt slows down on huge coordinates.


def _paint_value_axis(painter: QPainter, box: QRectF, label: str, limits: tuple[float, float] | None) -> None:
    """The label is upright, as the plots are too short for a turned one."""
    painter.drawText(QRectF(4, box.top(), AXIS_WIDTH_PX, box.height()), _ALIGN.AlignVCenter, label)
    if limits is not None:
        values = _ticks(*limits, 3 if box.height() < 80 else 5)
        for value, y in zip(values, _y_at(values, box, limits), strict=True):
            painter.drawLine(QPointF(box.left() - 3, y), QPointF(box.left() - 1, y))
            painter.drawText(
                QRectF(0, y - 8, box.left() - 6, 16), _ALIGN.AlignRight | _ALIGN.AlignVCenter, f"{value:g}"
            )


def _ticks(low: float, high: float, most: int) -> np.ndarray:
    """Round values that cut the range into `most` parts or fewer."""
    power = 10 ** np.floor(np.log10((high - low) / most))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10, 20) if (high - low) / (power * factor) <= most)
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0
