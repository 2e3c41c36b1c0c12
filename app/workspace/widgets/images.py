"""Pictures as Qt images. Safe to call off the UI thread."""

from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from tracker.study.pictures.files import load_picture

_BLURRED_PX = 8


def to_qimage(image: Image.Image | np.ndarray) -> QImage:
    """From RGB or RGBA bytes, into the format that Qt draws quickest."""
    pixels = np.ascontiguousarray(image)
    height, width, channels = pixels.shape
    kind = QImage.Format
    source, target = (
        (kind.Format_RGB888, kind.Format_RGB32)
        if channels == 3
        else (kind.Format_RGBA8888, kind.Format_ARGB32_Premultiplied)
    )
    return QImage(pixels.data, width, height, width * channels, source).convertToFormat(target)


def load_image(path: Path, fit: tuple[int, int], background: str = "#000000") -> QImage:
    return to_qimage(load_picture(path, fit, background))


def blurred(image: QImage) -> QImage:
    """Only its colours are left."""
    if image.isNull():
        return image
    smooth = Qt.TransformationMode.SmoothTransformation
    return image.scaled(_BLURRED_PX, _BLURRED_PX, mode=smooth).scaled(image.size(), mode=smooth)
