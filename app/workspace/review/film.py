"""A replay as an MP4 film, which slide shows and browsers play. Called off the UI thread."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPainter

from tracker.errors import FovealError
from tracker.files import replacing
from tracker.progress import Progress

FRAMES_PER_S = 30
SCALE = 1.6
# The last frame stays this long, so that the whole scanpath can be taken in.
HOLD_S = 1.0


def frame_times_ms(start_ms: float, end_ms: float, speed: float) -> np.ndarray:
    playing = np.arange(start_ms, end_ms, 1000 * speed / FRAMES_PER_S)
    return np.append(playing, [end_ms] * round(HOLD_S * FRAMES_PER_S))


def write_film(
    path: Path, size: QSize, paint: Callable[[QPainter, float], object], times_ms: np.ndarray, progress: Progress
) -> None:
    import av

    # H.264 needs even sides.
    image = QImage(
        QSize(*(max(2, 2 * int(SCALE * side / 2)) for side in size.toTuple())), QImage.Format.Format_RGBX8888
    )
    image.setDevicePixelRatio(SCALE)
    try:
        with replacing(path) as scratch, scratch.open("wb") as file, av.open(file, "w", "mp4") as film:
            stream = film.add_stream("h264", FRAMES_PER_S, {"preset": "veryfast", "crf": "20"})
            stream.codec_context.width = image.width()
            stream.codec_context.height = image.height()
            stream.codec_context.pix_fmt = "yuv420p"
            for done, time_ms in enumerate(times_ms.tolist()):
                progress("Drawing the film", done, len(times_ms))
                image.fill(Qt.GlobalColor.black)
                with QPainter(image) as painter:
                    paint(painter, time_ms)
                pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
                film.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgba")))
            film.mux(stream.encode())
    except av.FFmpegError as error:
        raise FovealError(f"{path} cannot be written: {error.strerror}. Check the room on that disk.") from error
