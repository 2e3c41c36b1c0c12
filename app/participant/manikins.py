"""Painting a manikin."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgRenderer

from tracker.study.pictures.manikins import manikin_svg

_SQUARE = QRectF(-50, -50, 100, 100)


def draw_manikin(painter: QPainter, scale: str, rating: float) -> None:
    """Into the square from -50 to 50."""
    painter.save()
    painter.setClipRect(_SQUARE)
    QSvgRenderer(manikin_svg(scale, rating).encode()).render(painter, _SQUARE)
    painter.restore()
