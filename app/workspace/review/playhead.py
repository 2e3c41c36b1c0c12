"""The one playhead that the picture and the traces share, and its controls."""

import time

import numpy as np
from PySide6.QtCore import QObject, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QSlider, QToolButton, QWidget

from app.workspace.review.trial import Trial
from app.workspace.theme import theme
from app.workspace.widgets.basics import Choice, Label, row

FRAME_MS = 16
UNSAMPLED_STEP_MS = 20.0
SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)
# Polygons on a grid of 12, for icons that point right.
_BAR: list[tuple[float, float]] = [(8, 2), (10, 2), (10, 10), (8, 10)]
_SHAPES: dict[str, list[list[tuple[float, float]]]] = {
    "play": [[(3, 1), (11, 6), (3, 11)]],
    "pause": [[(x - shift, y) for x, y in _BAR] for shift in (0.5, 5.5)],
    "step": [[(4, 3), (9, 6), (4, 9)]],
    "jump": [[(2, 2), (8, 6), (2, 10)], _BAR],
}


class Playhead(QObject):
    """Rests at the picture's end, where its whole scanpath shows. Playing follows the clock, not the frames drawn."""

    moved = Signal(float)
    playing_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.time_ms = self.start_ms = self.end_ms = self.rest_ms = 0.0
        self.speed = 1.0
        self._samples_ms: np.ndarray = np.empty(0)
        self._fixations_ms: np.ndarray = np.empty(0)
        self._ticked = 0.0
        self._timer = QTimer(self, interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def set_trial(self, trial: Trial, keep_time: bool) -> None:
        self.start_ms = trial.slides[0].start_ms
        self.end_ms = max(slide.end_ms for slide in trial.slides)
        self.rest_ms = trial.focus.end_ms
        self._fixations_ms = trial.tables["fixations"]["start_ms"].to_numpy()
        self._samples_ms = trial.samples["time_ms"]
        if not len(self._samples_ms):
            self._samples_ms = np.arange(self.start_ms, self.end_ms, UNSAMPLED_STEP_MS)
        self.seek(self.time_ms if keep_time else self.start_ms if self.playing else self.rest_ms)

    def seek(self, time_ms: float) -> None:
        self.time_ms = min(max(float(time_ms), self.start_ms), self.end_ms)
        self.moved.emit(self.time_ms)

    def toggle(self) -> None:
        if self.playing:
            self.pause()
            return
        if self.time_ms in (self.rest_ms, self.end_ms):
            self.seek(self.start_ms)
        self._ticked = time.monotonic()
        self._timer.start()
        self.playing_changed.emit()

    def pause(self) -> None:
        self._timer.stop()
        self.playing_changed.emit()

    def step_sample(self, direction: int) -> None:
        self._step(self._samples_ms, direction)

    def step_fixation(self, direction: int) -> None:
        self._step(self._fixations_ms, direction)

    def _step(self, stops_ms: np.ndarray, direction: int) -> None:
        self.pause()
        later = stops_ms[stops_ms > self.time_ms]
        earlier = stops_ms[stops_ms < self.time_ms]
        self.seek(later.min(initial=self.end_ms) if direction > 0 else earlier.max(initial=self.start_ms))

    def _tick(self) -> None:
        before = self._ticked
        self._ticked = time.monotonic()
        self.seek(self.time_ms + 1000 * (self._ticked - before) * self.speed)
        if self.time_ms >= self.end_ms:
            self.pause()


def _icon(shape: str, direction: int = 1) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme().colours.text))
        for corners in _SHAPES[shape]:
            painter.drawPolygon([QPointF(24 + 4 * direction * (x - 6), 4 * y) for x, y in corners])
    return QIcon(pixmap)


class Transport(QWidget):
    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self._playhead = playhead
        self._buttons: dict[QToolButton, tuple[str, int]] = {}
        for name, key, icon, action in (
            ("Previous fixation", "[", ("jump", -1), lambda: playhead.step_fixation(-1)),
            ("Previous sample", ",", ("step", -1), lambda: playhead.step_sample(-1)),
            ("Play or pause", "Space", ("play", 1), lambda: playhead.toggle()),
            ("Next sample", ".", ("step", 1), lambda: playhead.step_sample(1)),
            ("Next fixation", "]", ("jump", 1), lambda: playhead.step_fixation(1)),
        ):
            made = QToolButton()
            made.setToolTip(f"{name}  ( {key} )")
            made.setAutoRepeat(icon[0] == "step")
            made.setAccessibleName(name)
            made.clicked.connect(action)
            if key != "Space":  # Space must still press a button or tick a box, so the page handles it.
                self.addAction(name, key, action)
            self._buttons[made] = icon
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setSingleStep(20)
        self.slider.setPageStep(500)
        self.slider.setMinimumWidth(60)
        self.slider.setAccessibleName("Time in the trial, in milliseconds")
        self.slider.valueChanged.connect(self._scrub)
        self.clock = Label()
        self.clock.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.clock.setFixedSize(
            self.fontMetrics().horizontalAdvance("-00.000 / 00.000 s") + 4, self.fontMetrics().height()
        )
        self.speed = Choice("Speed", {speed: f"{speed:g}×" for speed in SPEEDS})
        self.speed.set_value(1.0)
        self.speed.currentIndexChanged.connect(lambda _: setattr(playhead, "speed", self.speed.value()))
        self.setLayout(row(row(*self._buttons, spacing=3), self.slider, self.clock, self.speed))
        playhead.moved.connect(self._show_time)
        playhead.playing_changed.connect(self._draw_icons)
        theme().changed.connect(self._draw_icons)
        self._draw_icons()

    def _draw_icons(self) -> None:
        for made, (shape, direction) in self._buttons.items():
            made.setIcon(_icon("pause" if shape == "play" and self._playhead.playing else shape, direction))

    def _scrub(self, time_ms: int) -> None:
        self._playhead.seek(time_ms)

    def _show_time(self, time_ms: float) -> None:
        self.slider.blockSignals(True)
        self.slider.setRange(
            int(np.floor(self._playhead.start_ms)), min(int(np.ceil(self._playhead.end_ms)), 2**31 - 1)
        )
        self.slider.setValue(min(round(time_ms), self.slider.maximum()))
        self.slider.blockSignals(False)
        self.clock.setText(f"{time_ms / 1000:.3f} / {self._playhead.end_ms / 1000:.3f} s")
