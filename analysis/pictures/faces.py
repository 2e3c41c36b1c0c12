"""Frontal faces, by scikit-image's LBP cascade, and skin."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image
from skimage import data
from skimage.feature import Cascade

from analysis.pictures.scene import Scene

COLUMNS = {
    "face_count": "The number of frontal faces at least 7% of the longer side across",
    "largest_face": "The largest face's share of the picture",
    "skin_share": "Share of pixels with a skin colour, by Chai and Ngan's range in YCbCr",
    "skin_to_face": "Skin area over face area, or 0 with no face",
}

WINDOW_PX = 24  # What the cascade was trained on.
MIN_FACE_PX = 32
MIN_CONTRAST = 0.05
MIN_SKIN = 0.4
CLOSE_PX = 52
TILTS_DEG = (0, -15, 15)
MIN_HITS = 7
MARGIN_PX = 4  # Lets the window hang over the frame, as a close-up does.


class Face(NamedTuple):
    x: float
    y: float
    width: float

    def box(self, zoom: float = 1) -> tuple[int, int, int, int]:
        reach = zoom * self.width / 2
        return round(self.x - reach), round(self.y - reach), round(self.x + reach), round(self.y + reach)

    def overlaps(self, other: "Face") -> bool:
        return max(abs(self.x - other.x), abs(self.y - other.y)) < max(self.width, other.width) / 2


def measure(scene: Scene) -> dict[str, float]:
    shares = [min(1, face.width**2 / scene.grey.size) for face in find_faces(scene)]
    skin = float(_skin(scene.image).mean())
    return {
        "face_count": len(shares),
        "largest_face": max(shares, default=0),
        "skin_share": skin,
        "skin_to_face": skin / sum(shares) if shares else 0,
    }


def find_faces(scene: Scene) -> list[Face]:
    """A coarse search, then a close look at each find: alone, the cascade sees faces in most pictures."""
    grey, faces = scene.image.convert("L"), list[Face]()
    coloured = np.hypot(*scene.lab[1:, ::8, ::8].std(axis=(1, 2))) > 3
    for found in _candidates(grey):
        if any(found.overlaps(face) for face in faces):
            continue
        if coloured and _skin(scene.image.crop(found.box(0.6))).mean() < MIN_SKIN:
            continue
        if _looks_like_a_face(grey, found):
            faces.append(found)
    return faces


@cache
def _cascade() -> Cascade:
    return Cascade(data.lbp_frontal_face_cascade_filename())


def _pixels(grey: Image.Image, width: float, height: float) -> np.ndarray:
    return np.asarray(grey.resize((round(width), round(height)), Image.Resampling.BILINEAR), np.float32) / 255


def _skin(image: Image.Image) -> np.ndarray:
    light, blue, red = (np.asarray(band) for band in image.convert("YCbCr").split())
    return (light > 20) & (blue >= 77) & (blue <= 127) & (red >= 133) & (red <= 173)


def _candidates(grey: Image.Image) -> Iterator[Face]:
    """Shrinking the picture for each size of face is several times quicker than enlarging the window."""
    window, to_centre = (WINDOW_PX, WINDOW_PX), WINDOW_PX / 2 - MARGIN_PX
    for width in MIN_FACE_PX * 1.2 ** np.arange(np.log(1.25 * min(grey.size) / MIN_FACE_PX) / np.log(1.2))[::-1]:
        scale = WINDOW_PX / width
        pixels = np.pad(_pixels(grey, grey.width * scale, grey.height * scale), MARGIN_PX, mode="edge")
        step = 2 if width < 2 * MIN_FACE_PX else 1
        for hit in _cascade().detect_multi_scale(pixels, 2, step, window, (WINDOW_PX + 1,) * 2, min_neighbor_number=1):
            yield Face((hit["c"] + to_centre) / scale, (hit["r"] + to_centre) / scale, width)


def _looks_like_a_face(grey: Image.Image, face: Face) -> bool:
    """A real face is found many times over, in a mirror too, once the head is set upright."""
    if _pixels(grey.crop(face.box(0.7)), WINDOW_PX, WINDOW_PX).std() < MIN_CONTRAST:
        return False
    around = grey.crop(face.box(1.6)).resize((2 * CLOSE_PX, 2 * CLOSE_PX), Image.Resampling.BILINEAR)
    views = (_pixels(around.rotate(tilt, Image.Resampling.BILINEAR), CLOSE_PX, CLOSE_PX) for tilt in TILTS_DEG)
    return any(_found(view, MIN_HITS) and _found(view[:, ::-1].copy(), MIN_HITS // 2) for view in views)


def _found(pixels: np.ndarray, hits: int) -> bool:
    sizes = (WINDOW_PX, WINDOW_PX), (2 * WINDOW_PX, 2 * WINDOW_PX)
    return bool(_cascade().detect_multi_scale(pixels, 1.1, 1, *sizes, min_neighbor_number=hits))
