"""Saving what a view shows."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer, QRect, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from app.workspace.page import Context
from app.workspace.widgets import dialogs
from tracker.files import replacing

PNG_SCALE = 2


def save_as(context: Context, parent: QWidget, name: str, suffix: str, write: Callable[[Path], object]) -> None:
    """Ask where, then call `write` off the UI thread."""
    if path := dialogs.choose_save_path(parent, name, suffix):
        context.tasks.run(f"save {path}", lambda _: write(path), lambda _: context.notify(f"Saved {path}"), "Saving")


def save_painting(
    context: Context, parent: QWidget, name: str, suffix: str, size: QSize, paint: Callable[[QPainter], object]
) -> None:
    """Paint now, as a PNG at twice the size or as an SVG, and ask where to put it."""
    buffer = QBuffer()
    device: QImage | QSvgGenerator
    if suffix == "svg":
        device = QSvgGenerator()
        device.setOutputDevice(buffer)
        device.setSize(size)
        device.setViewBox(QRect(0, 0, size.width(), size.height()))
        device.setResolution(parent.logicalDpiY())
        device.setTitle(name)
    else:
        device = QImage(size * PNG_SCALE, QImage.Format.Format_RGB32)
        device.setDevicePixelRatio(PNG_SCALE)
        device.fill(Qt.GlobalColor.white)
    with QPainter(device) as painter:
        paint(painter)
    image = device if isinstance(device, QImage) else None
    drawing = bytes(buffer.data().data())

    def write(path: Path) -> None:
        from PIL import ImageQt

        with replacing(path) as scratch:
            if image is None:
                scratch.write_bytes(drawing)
            else:
                ImageQt.fromqimage(image).save(scratch, "PNG")

    save_as(context, parent, name, suffix, write)
