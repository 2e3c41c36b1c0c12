"""Drawing the timed screens, in the session's screen pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEasingCurve, QPointF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QTransform

from app.participant import style
from tracker.colour import relative_luminance
from tracker.protocol.views import TARGET_MOVE_S, Blank, Item, Stimulus, Target, Timed
from tracker.study.model.settings import ProtocolSettings
from tracker.study.screen import Screen

_TARGET_RADII = 30, 11  # While it moves, and once it has shrunk.
_WORD_SIZES = 56, 44, 36, 28, 22
_SAME_SIZE_PX = 2
_EASE = QEasingCurve(QEasingCurve.Type.InOutCubic)


def screen_transform(screen: Screen, surface_px: QSizeF) -> QTransform:
    """One to one on the session's own monitor. A simulation or a replay of another screen is fitted in."""
    width = surface_px.width()
    height = surface_px.height()
    if max(abs(width - screen.width_px), abs(height - screen.height_px)) <= _SAME_SIZE_PX:
        return QTransform()
    scale = min(1.0, width / screen.width_px, height / screen.height_px)
    left = (width - scale * screen.width_px) // 2
    top = (height - scale * screen.height_px) // 2
    return QTransform(scale, 0, 0, scale, left, top)


@dataclass
class Artist:
    screen: Screen
    protocol: ProtocolSettings
    notice: str = ""  # Empty while nothing is recorded.

    @property
    def _unit(self) -> float:
        return style.unit_of(self.screen.width_px, self.screen.height_px)

    def paint(
        self, painter: QPainter, surface_px: QSizeF, view: Timed, images: Sequence[QImage | None], age_s: float
    ) -> None:
        painter.fillRect(QRectF(QPointF(), surface_px + QSizeF(2, 2)), QColor(view.colour))
        transform = screen_transform(self.screen, surface_px)
        painter.setTransform(transform, combine=True)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, transform.isScaling())
        for item, image in zip(view.items if isinstance(view, Stimulus) else (), images, strict=True):
            if image is not None:
                painter.drawImage(QPointF(item.placement.left_px, item.placement.top_px), image)
            else:
                self._mark(painter, item, view.colour)
        self._photodiode(painter, lit=isinstance(view, Stimulus) and bool(view.pictures))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        in_trial = view.in_trial if isinstance(view, Blank) else isinstance(view, Stimulus) and not view.hide_label
        if self.notice and (self.protocol.notice_on_pictures or not in_trial):
            self._pill(painter, self.notice, 20, QPointF(self.screen.width_px * 0.7, 30 * self._unit))
        if isinstance(view, Target):
            self._target(painter, view, age_s)
        elif isinstance(view, Stimulus) and view.hide_label:
            centre = QPointF(self.screen.width_px / 2, self.screen.height_px - 60 * self._unit)
            self._pill(painter, view.hide_label, 32, centre, style.ACCENT, style.BACKGROUND)

    def target_path(self, target: Target) -> QRect:
        """All that a target touches as it moves."""
        margin = (_TARGET_RADII[0] + 4) * self._unit
        path = QRectF(QPointF(*target.origin), QPointF(*target.point)).normalized()
        return path.adjusted(-margin, -margin, margin, margin).toAlignedRect()

    def _target(self, painter: QPainter, target: Target, age_s: float) -> None:
        origin = QPointF(*target.origin)
        point = QPointF(*target.point)
        centre = origin + (point - origin) * _EASE.valueForProgress(age_s / TARGET_MOVE_S)
        shrunk = _EASE.valueForProgress((age_s - TARGET_MOVE_S) / target.settle_s)
        radius = (_TARGET_RADII[0] + (_TARGET_RADII[1] - _TARGET_RADII[0]) * shrunk) * self._unit
        if target.caption:
            # Toward the middle of the screen, where there is always room.
            x = point.x() + (self.screen.width_px / 2 - point.x()) * 0.2
            y = point.y() + self._unit * (80 if point.y() <= self.screen.height_px / 2 else -80)
            self._pill(painter, target.caption, 28, QPointF(x, y))
        for colour, size in ("black", radius + 2 * self._unit), ("white", radius), ("black", 3 * self._unit):
            painter.setBrush(QColor(colour))
            painter.drawEllipse(centre, size, size)

    def _mark(self, painter: QPainter, item: Item, behind: str) -> None:
        """A cross, a probe or words, in black or white: whichever stands out."""
        box = QRectF(*item.placement[:4])
        ink = QColor("black" if relative_luminance(behind) > 0.18 else "white")
        painter.save()
        if item.kind == "cross":
            half_width = max(1, round(box.width() / 20))
            x, y = box.center().toTuple()
            painter.fillRect(QRectF(box.left(), y - half_width, box.width(), 2 * half_width), ink)
            painter.fillRect(QRectF(x - half_width, box.top(), 2 * half_width, box.height()), ink)
        elif item.words:
            self._words(painter, item.words, box, ink, wrap=item.kind == "text")
        else:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ink)
            painter.drawEllipse(box.center(), box.width() / 3, box.width() / 3)
        painter.restore()

    def _words(self, painter: QPainter, words: str, box: QRectF, ink: QColor, wrap: bool) -> None:
        """Smaller where they would not fit their slot."""
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip | (Qt.TextFlag.TextWordWrap if wrap else 0)
        font = painter.font()
        for size in _WORD_SIZES:
            font.setPixelSize(max(1, round(size * self._unit)))
            painter.setFont(font)
            if not wrap or box.contains(painter.boundingRect(box, flags, words)):
                break
        painter.setPen(ink)
        painter.drawText(box, flags, words)

    def _photodiode(self, painter: QPainter, lit: bool) -> None:
        corner = self.protocol.photodiode
        side = self.protocol.photodiode_px
        if corner != "off":
            left = 0 if corner.endswith("left") else self.screen.width_px - side
            top = 0 if corner.startswith("top") else self.screen.height_px - side
            painter.fillRect(left, top, side, side, QColor("white" if lit else "black"))

    def _pill(
        self, painter: QPainter, text: str, size: int, centre: QPointF, fill: str = style.CARD, ink: str = style.INK
    ) -> None:
        font = painter.font()
        font.setPixelSize(max(1, round(size * self._unit)))
        painter.setFont(font)
        metrics = painter.fontMetrics()
        box = QRectF(0, 0, metrics.horizontalAdvance(text) + 2 * font.pixelSize(), 2 * font.pixelSize())
        box.moveCenter(centre)
        box.moveLeft(max(0.0, min(box.left(), self.screen.width_px - box.width())))
        painter.setBrush(QColor(fill))
        painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
        painter.setPen(QColor(ink))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
        painter.setPen(Qt.PenStyle.NoPen)
