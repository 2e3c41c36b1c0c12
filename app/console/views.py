"""The console's pictures: the participant's screen with live gaze, and their head in the track box."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from app.console.link import ConsoleView
from app.workspace.theme import theme
from app.workspace.widgets.images import load_image
from tracker.devices.base import Head
from tracker.devices.positioning import TOLERANCE, head_hint
from tracker.errors import FovealError
from tracker.session.tables import EYES, blank_rows
from tracker.study.screen import Screen

EYE_COLOURS = {"left": "#E69F00", "right": "#56B4E9"}
_TRAIL_POINTS = 30


def _fitted(widget: QWidget, width: float, height: float) -> QRectF:
    rect = QRectF(QPointF(), QSizeF(width, height).scaled(QSizeF(widget.size()), Qt.AspectRatioMode.KeepAspectRatio))
    rect.moveCenter(QRectF(widget.rect()).center())
    return rect


def _image(path: Path) -> QImage:
    try:
        return load_image(path, (1024, 768))
    except FovealError:
        return QImage()


class ScreenView(QWidget):
    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self._screen = screen
        self._view = ConsoleView("")
        self._trail = blank_rows("gaze")
        self._images: dict[Path, QImage] = {}
        self.setAccessibleName("The participant's screen, with live gaze")
        self.setMinimumSize(320, 180)

    def present(self, view: ConsoleView, trail: np.ndarray) -> None:
        self._view = view
        self._trail = trail[:: -max(1, len(trail) // _TRAIL_POINTS)]
        self._images = {path: self._images.get(path) or _image(path) for path, _ in view.pictures}
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        frame = _fitted(self, self._screen.width_px, self._screen.height_px)
        view = self._view
        scale = frame.width() / self._screen.width_px
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(frame, QColor("#101215"))
            painter.setPen(QPen(QColor("#e7e9ed"), 2 / scale))
            if not view.pictures and view.target is None:
                painter.drawText(frame, Qt.AlignmentFlag.AlignCenter, view.stage)
            painter.setClipRect(frame)
            painter.translate(frame.topLeft())
            painter.scale(scale, scale)
            for path, placement in view.pictures:
                painter.drawImage(QRectF(*placement[:4]), self._images[path])
            if view.target is not None:
                painter.drawEllipse(QPointF(*view.target), 12 / scale, 12 / scale)
            for eye in EYES:
                self._paint_trail(painter, eye, scale)

    def _paint_trail(self, painter: QPainter, eye: str, scale: float) -> None:
        colour = QColor(EYE_COLOURS[eye])
        for age, row in reversed(list(enumerate(self._trail))):
            if row[f"{eye}_gaze_valid"]:
                colour.setAlphaF(0.9 * (1 - age / len(self._trail)))
                painter.setBrush(colour)
                painter.setPen(QPen(QColor("black"), 1.5 / scale) if age == 0 else QPen(Qt.PenStyle.NoPen))
                radius = (7 if age == 0 else 3.5) / scale
                painter.drawEllipse(QPointF(float(row[f"{eye}_x_px"]), float(row[f"{eye}_y_px"])), radius, radius)


class HeadView(QWidget):
    """The eyes as the participant would see them in a mirror. Nearer eyes are larger."""

    def __init__(self) -> None:
        super().__init__()
        self._head = Head()
        self.setAccessibleName("Head position")
        self.setMinimumSize(200, 130)

    def present(self, head: Head) -> None:
        self._head = head
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        box = _fitted(self, 8, 5)
        colours = theme().colours
        good = QRectF(0, 0, (2 * TOLERANCE[0] + 0.2) * box.width(), 2 * TOLERANCE[1] * box.height())
        good.moveCenter(box.center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(box, QColor(colours.window))
            tone = colours.good if head_hint(self._head) == "good" else colours.warning
            painter.setPen(QPen(QColor(tone), 1.5, Qt.PenStyle.DashLine))
            painter.drawRoundedRect(good, 8, 8)
            painter.setClipRect(box)
            painter.setPen(Qt.PenStyle.NoPen)
            for eye, place in zip(EYES, self._head, strict=True):
                if place is not None:
                    radius = box.width() * 0.04 * max(0.3, 1.75 - 1.5 * place[2])
                    painter.setBrush(QColor(EYE_COLOURS[eye]))
                    centre = box.topLeft() + QPointF(place[0] * box.width(), place[1] * box.height())
                    painter.drawEllipse(centre, radius, radius)
