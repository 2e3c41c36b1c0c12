"""Foveal's own manikins. Every line is a continuous function of the rating, so a figure morphs and never jumps."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath

from app.participant.style import pen

_SKIN, _BODY, _FEATURES, _ENERGY, _GROUND = "#f3efe6", "#9db4d6", "#1d2330", "#fff7dc", "#161a22"
_FEET_Y = 46


def _mix(low: float, high: float, share: float) -> float:
    return low + (high - low) * share


def draw_manikin(painter: QPainter, scale: str, rating: float) -> None:
    """Into the square from -50 to 50. One colour serves every rating, so that colour suggests no answer."""
    share = (rating - 1) / 8
    painter.save()
    if scale == "valence":  # Head and shoulders, since the face says it all.
        painter.setClipRect(QRectF(-50, -50, 100, 50 + _FEET_Y + 2))
        painter.translate(0, 36)
        painter.scale(1.9, 1.9)
        _figure(painter, mood=2 * share - 1, stance=0.0)
    elif scale == "arousal":
        _figure(painter, alertness=share)
        _energy(painter, share)
    else:
        size = _mix(0.36, 1.06, share)
        painter.translate(0, _FEET_Y * (1 - size))
        painter.scale(size, size)
        _figure(painter, stance=share)
    painter.restore()


def _figure(painter: QPainter, mood: float = 0.0, alertness: float = 0.5, stance: float = 0.5) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(_GROUND))
    painter.drawEllipse(QPointF(0, _FEET_Y), _mix(20, 30, stance), 3)
    limb = pen(QColor(_BODY).darker(118), 7.5)
    bold, lively = max(0.0, 2 * stance - 1), max(0.0, 2 * alertness - 1)
    for side in (-1, 1):
        painter.setPen(limb)
        painter.drawLine(QPointF(side * 7, 22), QPointF(side * _mix(4, 14, stance), _FEET_Y - 3.5))
        elbow = QPointF(side * (_mix(17, 27, stance) + 5 * bold + 5 * lively), 9 - 2 * bold - 6 * lively)
        hand = QPointF(side * (_mix(15, 31, stance) - 15 * bold + 11 * lively), 21 - 2 * bold - 28 * lively)
        painter.drawPolyline([QPointF(side * 12, -1), elbow, hand])
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(_BODY))
    painter.drawRoundedRect(QRectF(-16, -7, 32, 36), 11, 11)
    painter.setBrush(QColor(_SKIN))
    painter.drawRoundedRect(QRectF(-20, -42, 40, 36), 17, 17)
    _face(painter, mood, alertness)


def _face(painter: QPainter, mood: float, alertness: float) -> None:
    line, sad, glad = pen(_FEATURES, 1.5), max(0.0, -mood), max(0.0, mood)
    painter.setBrush(QColor(_FEATURES))
    for side in (-1, 1):
        painter.setPen(pen(_FEATURES, 1.1))
        painter.drawEllipse(QPointF(side * 8, -25), 2.1 + 1.6 * abs(alertness - 0.5), _mix(0.05, 3.9, alertness))
        top = -32 - 4 * (alertness - 0.5) - 1.2 * glad
        brow = QPainterPath(QPointF(side * 4.8, top - 2.4 * sad))
        brow.quadTo(side * 8.3, top - 0.7 - 1.8 * glad + 1.2 * sad, side * 11.8, top + 1.8 * sad + 0.6 * glad)
        painter.strokePath(brow, line)
    half_width, corners_y = 5.5 + 2.2 * abs(mood) + 1.6 * glad, -15 - 2.6 * mood
    mouth = QPainterPath(QPointF(-half_width, corners_y))
    mouth.quadTo(0, corners_y + 9 * mood + 4 * glad**2, half_width, corners_y)
    mouth.quadTo(0, corners_y + 9 * mood - 7 * glad**2, -half_width, corners_y)
    painter.setPen(line)
    painter.drawPath(mouth)


def _energy(painter: QPainter, share: float) -> None:
    """A still dot in the chest grows into a burst, and the air begins to shake."""
    outer, inner = _mix(1.6, 17, share), _mix(1.6, 7.5, share)
    corners = []
    for corner in range(20):
        radius = outer * (1 - 0.2 * share * (corner % 4 == 0)) if corner % 2 == 0 else inner
        corners.append(QPointF(math.sin(corner * math.pi / 10), math.cos(corner * math.pi / 10)) * radius)
    painter.setPen(pen(_FEATURES, 0.7))
    painter.setBrush(QColor(_ENERGY))
    painter.drawPolygon([corner + QPointF(0, 11) for corner in corners])
    for ring, radius in enumerate((26, 31, 36)):
        colour = QColor(_ENERGY)
        colour.setAlphaF(min(1.0, max(0.0, 5 * (share - 0.4 - 0.17 * ring))))
        painter.setPen(pen(colour, 1.3))
        for middle_deg in (12, 168):
            painter.drawArc(QRectF(-radius, -25 - radius, 2 * radius, 2 * radius), 16 * (middle_deg - 15), 16 * 30)
