"""Decoding pictures ahead of time, on a thread, to exactly the size at which they will be shown."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PIL import Image
from PySide6.QtGui import QImage

from tracker.protocol.views import Stimulus
from tracker.study.pictures import load_picture

_KEPT = 6


class Decoder:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "decoder")
        self._images: dict[Path | None, Future[QImage]] = {}

    def image(self, picture: Stimulus) -> Future[QImage]:
        future = self._images.pop(picture.path, None) or self._thread.submit(_decode, picture)
        self._images[picture.path] = future
        if len(self._images) > _KEPT:
            del self._images[next(iter(self._images))]
        return future

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)


def _decode(picture: Stimulus) -> QImage:
    assert picture.path is not None
    size = int(picture.placement.width_px), int(picture.placement.height_px)
    image = load_picture(picture.path, size, picture.colour)
    if image.size != size:
        image = image.resize(size, Image.Resampling.LANCZOS)
    # The format that screens use, so that drawing is a plain copy.
    pixels = image.tobytes()
    return QImage(pixels, *size, 3 * size[0], QImage.Format.Format_RGB888).convertToFormat(QImage.Format.Format_RGB32)
