"""Decoding pictures ahead of time, on a thread, to exactly the size at which they will be shown."""

import zlib
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from PySide6.QtGui import QImage

from tracker.protocol.views import Item, Stimulus
from tracker.study.pictures.copies import mean_luminance_copy, scrambled_copy
from tracker.study.pictures.files import load_picture

_KEPT_PIXELS = 60_000_000
_KEPT_AT_LEAST = 12


class _Wanted(NamedTuple):
    path: Path
    kind: str
    size: tuple[int, int]
    background: str


class Decoder:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "decoder")
        self._images: dict[_Wanted, Future[QImage]] = {}  # The last one asked for comes last.
        self._pixels = 0

    def images(self, view: Stimulus) -> list[Future[QImage] | None]:
        """One for each item, and None for those with no file."""
        return [self._image(item, view.colour) for item in view.items]

    def _image(self, item: Item, background: str) -> Future[QImage] | None:
        if item.path is None:
            return None
        size = int(item.placement.width_px), int(item.placement.height_px)
        wanted = _Wanted(item.path, item.kind, size, background)
        if wanted not in self._images:
            self._pixels += size[0] * size[1]
        future = self._images.pop(wanted, None) or self._thread.submit(_decode, wanted)
        self._images[wanted] = future
        while self._pixels > _KEPT_PIXELS and len(self._images) > _KEPT_AT_LEAST:
            oldest = next(iter(self._images))
            self._pixels -= oldest.size[0] * oldest.size[1]
            del self._images[oldest]
        return future

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)


def _decode(wanted: _Wanted) -> QImage:
    path, kind, size, background = wanted
    image = load_picture(path, size, background)
    if image.size != size:
        image = image.resize(size, Image.Resampling.LANCZOS)
    if kind == "scrambled":
        image = scrambled_copy(image, zlib.crc32(path.name.encode(errors="replace")))
    elif kind == "mean-luminance":
        image = mean_luminance_copy(image)
    # The format that screens use, so that drawing is a plain copy.
    pixels = image.tobytes()
    return QImage(pixels, *size, 3 * size[0], QImage.Format.Format_RGB888).convertToFormat(QImage.Format.Format_RGB32)
