"""A density map as a see-through layer over its picture. Safe to call off the UI thread."""

import matplotlib  # noqa: F401  (Loaded with the page, off the UI thread, and not at the first map.)
import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from analysis.report.maps import map_layer
from app.workspace.widgets.images import to_qimage

MAP_CELLS = 200
NO_PICTURE = "#70757d"


def map_shape(size: tuple[int, int], cells: int = MAP_CELLS) -> tuple[int, int]:
    """Rows and columns that are enough for a smooth map on the screen."""
    scale = min(1.0, cells / max(size))
    return max(1, round(size[1] * scale)), max(1, round(size[0] * scale))


def heat_image(density: np.ndarray, spotlight: bool = False) -> QImage:
    """In the report's colours. A spotlight darkens what was not looked at instead."""
    if not spotlight:
        return to_qimage(map_layer(density))
    density = np.nan_to_num(density)
    shade = np.zeros((*density.shape, 4), np.uint8)
    shade[..., 3] = 230 * (1 - np.minimum(1, 2.5 * density / (density.max() or 1))) ** 2
    return to_qimage(shade)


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
