"""Gaze drawn over a picture. Positions are turned into view pixels first, so marks keep their size under zoom."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPen

from analysis.report.content import PALETTE
from app.workspace.widgets.charts import faded

FIXATION, CURRENT, RAW = "#0072B2", "#E69F00", "#F0257F"
TRAIL_MS = 600.0
MAX_CIRCLES = 150
MAX_CROWD_CIRCLES = 600
MAX_RAW_POINTS = 12_000
# Far-off samples are drawn at this distance, since Qt slows down on huge coordinates.
FAR_PX = 20_000.0


class View(NamedTuple):
    """From picture pixels to view pixels."""

    scale: float
    left: float
    top: float

    def points(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (x * self.scale + self.left).clip(-FAR_PX, FAR_PX), (y * self.scale + self.top).clip(-FAR_PX, FAR_PX)

    def point(self, x: float, y: float) -> QPointF:
        return QPointF(x * self.scale + self.left, y * self.scale + self.top)

    def rect(self, rect: QRectF) -> QRectF:
        return QRectF(self.point(rect.left(), rect.top()), rect.size() * self.scale)

    def to_picture(self, at: QPointF) -> tuple[float, float]:
        return (at.x() - self.left) / self.scale, (at.y() - self.top) / self.scale


@dataclass
class Fixations:
    x: np.ndarray
    y: np.ndarray
    start_ms: np.ndarray
    end_ms: np.ndarray
    observer: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Fixations":
        observer = pd.factorize(rows["participant"])[0] if "participant" in rows else np.zeros(len(rows), int)
        x, y, start_ms, end_ms = (rows[name].to_numpy(float) for name in ("x", "y", "start_ms", "end_ms"))
        return cls(x, y, start_ms, end_ms, observer)


def _line(painter: QPainter, x: np.ndarray, y: np.ndarray, pen: QPen) -> None:
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawPath(pg.arrayToQPath(x, y, connect="finite"))


def draw_raw(painter: QPainter, view: View, samples: dict[str, np.ndarray], from_ms: float, to_ms: float) -> None:
    """The line breaks wherever the eyes were lost."""
    first, last = np.searchsorted(samples["time_ms"], [from_ms, to_ms], "right")
    shown = slice(first, last, 1 + (last - first) // MAX_RAW_POINTS)
    if last - first > 1:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        _line(painter, *view.points(samples["x"][shown], samples["y"][shown]), QPen(QColor(RAW), 0))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def draw_gaze_point(painter: QPainter, view: View, samples: dict[str, np.ndarray], time_ms: float) -> None:
    at = np.searchsorted(samples["time_ms"], time_ms, "right") - 1
    if at >= 0 and np.isfinite(samples["x"][at] + samples["y"][at]):
        painter.setPen(QPen(Qt.GlobalColor.white, 1.5))
        painter.setBrush(QColor(RAW))
        painter.drawEllipse(view.point(samples["x"][at], samples["y"][at]), 5, 5)


def draw_scanpath(painter: QPainter, view: View, fixations: Fixations, time_ms: float, whole: bool) -> None:
    """A circle's area grows with the fixation's duration so far. In a long trial, early ones shrink to a thin line."""
    count = int(np.searchsorted(fixations.start_ms, time_ms, "right"))
    x, y = view.points(fixations.x[:count], fixations.y[:count])
    first = max(0, count - MAX_CIRCLES)
    if first:
        _line(painter, x[: first + 1], y[: first + 1], QPen(QColor(FIXATION), 0))
    x = x[first:]
    y = y[first:]
    lasted = np.minimum(fixations.end_ms[first:count], time_ms) - fixations.start_ms[first:count]
    radii = np.clip(0.7 * np.sqrt(lasted.clip(0)), 8, 28)
    centres = [QPointF(*at) for at in zip(x.tolist(), y.tolist(), strict=True)]
    # Pairs are stroked one by one, which is several times quicker than one wide path that crosses itself.
    steps = [end for pair in pairwise(centres) for end in pair]
    for pen in (QPen(faded("#ffffff", 200), 3.5), QPen(QColor(FIXATION), 1.5)) if steps else ():
        painter.setPen(pen)
        painter.drawLines(steps)
    font = QFont(painter.font())
    font.setBold(True)
    font.setPixelSize(10)
    painter.setFont(font)
    painter.setPen(QPen(Qt.GlobalColor.white, 1))
    for index, (centre, radius) in enumerate(zip(centres, radii.tolist(), strict=True), first):
        current = not whole and time_ms < fixations.end_ms[index]
        painter.setBrush(faded(CURRENT if current else FIXATION, 205))
        painter.drawEllipse(centre, radius, radius)
        box = QRectF(centre.x() - 20, centre.y() - 10, 40, 20)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(index + 1))


def draw_crowd(painter: QPainter, view: View, fixations: Fixations, time_ms: float, whole: bool) -> None:
    """A colour an observer. At rest, every fixation; in a replay, where each looks now and looked a moment ago."""
    age_ms = np.zeros(len(fixations.x)) if whole else time_ms - fixations.end_ms
    shown = np.flatnonzero(whole | (fixations.start_ms <= time_ms) & (age_ms < TRAIL_MS))
    x, y = view.points(fixations.x[shown], fixations.y[shown])
    colours = [QColor(colour) for colour in PALETTE]
    if len(shown) > MAX_CROWD_CIRCLES:  # Plain dots, a colour at a time, are many times quicker.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for place, colour in enumerate(colours):
            own = fixations.observer[shown] % len(colours) == place
            painter.setPen(QPen(colour, 3))
            painter.drawPoints([QPointF(*at) for at in zip(x[own].tolist(), y[own].tolist(), strict=True)])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        return
    painter.setPen(QPen(faded("#ffffff", 220), 1))
    for at_x, at_y, observer, age in zip(x.tolist(), y.tolist(), fixations.observer[shown], age_ms[shown], strict=True):
        painter.setOpacity(1.0 if age <= 0 else 0.7 * (1 - age / TRAIL_MS))
        painter.setBrush(colours[observer % len(colours)])
        radius = 7.0 if age < 0 else 3.5
        painter.drawEllipse(QPointF(at_x, at_y), radius, radius)
    painter.setOpacity(1.0)


def draw_heat_key(painter: QPainter, colours: QImage | None, room: QSize) -> None:
    if colours is not None:
        line = painter.fontMetrics().height()
        box = QRectF(
            4, room.height() - line - 20, painter.fontMetrics().horizontalAdvance("Density: 0 to peak") + 10, line + 16
        )
        painter.fillRect(box, faded("#000000", 170))
        painter.drawImage(QRectF(box.left() + 5, box.bottom() - 11, box.width() - 10, 6), colours)
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(box.adjusted(5, 2, 0, 0), "Density: 0 to peak")


def draw_tag(painter: QPainter, at: QPointF, text: str, colour: str = "#000000") -> None:
    """Text that can be read on any picture. `at` is its top left."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, 320)
    box = QRectF(at.x(), at.y(), metrics.horizontalAdvance(text) + 10, metrics.height() + 2)
    painter.fillRect(box, faded(colour, 190))
    painter.setPen(Qt.GlobalColor.white)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
