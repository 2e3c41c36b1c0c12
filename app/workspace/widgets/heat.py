"""A density map as a see-through layer over its picture. Safe to call off the UI thread."""

from functools import cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from app.workspace.widgets.images import to_qimage

MAP_CELLS = 200
NO_PICTURE = "#70757d"


def map_shape(size: tuple[int, int], cells: int = MAP_CELLS) -> tuple[int, int]:
    """Rows and columns that are enough for a smooth map on the screen."""
    scale = min(1.0, cells / max(size))
    return max(1, round(size[1] * scale)), max(1, round(size[0] * scale))


@cache
def _colours(spotlight: bool) -> np.ndarray:
    level = np.linspace(0, 1, 256)
    if spotlight:
        return np.column_stack([np.zeros((256, 3)), 235 * (1 - np.minimum(1, 2.5 * level)) ** 2]).astype(np.uint8)
    colours = pg.colormap.get("inferno").map(0.25 + 0.75 * level)
    colours[:, 3] = 205 * np.minimum(1, 3.5 * level) ** 0.9
    return colours


def heat_image(density: np.ndarray, spotlight: bool = False, peak: float | None = None) -> QImage:
    """Brightest at `peak`, or at the map's own. A spotlight darkens what was not looked at instead."""
    density = np.nan_to_num(density)
    levels = np.clip(255 * density / (peak or density.max() or 1), 0, 255).astype(np.uint8)
    return to_qimage(_colours(spotlight)[levels])


def blended(picture: QImage | None, size: tuple[int, int], fit: tuple[int, int], layers: list[QImage]) -> QImage:
    """The layers over the picture, or over plain grey of the same shape where it is missing."""
    if picture is None:
        image = QImage(QSize(*size).scaled(*fit, Qt.AspectRatioMode.KeepAspectRatio), QImage.Format.Format_RGB32)
        image.fill(QColor(NO_PICTURE))
    else:
        image = QImage(picture)
    if layers and not image.isNull():
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for layer in layers:
                painter.drawImage(QRectF(image.rect()), layer)
    return image
