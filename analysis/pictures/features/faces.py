"""Frontal faces, by scikit-image's LBP cascade, and skin."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import find_objects, label, uniform_filter
from skimage import data
from skimage.feature import Cascade

from analysis.pictures.features.spaces import to_lab
from analysis.pictures.features.working_picture import WorkingPicture

COLUMNS = {
    "face_count": "The number of frontal faces at least 7% of the longer side across",
    "largest_face": "The largest face's share of the picture",
    "skin_share": "Share of pixels with a skin colour, by Chai and Ngan's range in YCbCr",
    "skin_to_face": "Skin area over face area, or 0 with no face",
}

WINDOW_PX = 24  # What the cascade was trained on.
MIN_FACE_PX = 32
MIN_CONTRAST = 0.05
CORE = 0.6  # Of a face's width: the part that is sure to be skin.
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


def measure(picture: WorkingPicture) -> dict[str, float]:
    shares = [min(1, face.width**2 / picture.grey.size) for face in find_faces(picture)]
    skin = float(_skin(picture.image).mean())
    return {
        "face_count": len(shares),
        "largest_face": max(shares, default=0),
        "skin_share": skin,
        "skin_to_face": skin / sum(shares) if shares else 0,
    }


def find_faces(picture: WorkingPicture) -> list[Face]:
    """A coarse search, then a close look at each find: alone, the cascade sees faces in most pictures."""
    grey = picture.image.convert("L")
    faces = list[Face]()
    # In a picture without colour, skin could be anywhere.
    coloured = np.hypot(*to_lab(picture.rgb[:, ::8, ::8])[1:].std(axis=(1, 2))) > 3
    skin = Image.fromarray(_skin(picture.image)).convert("L") if coloured else Image.new("L", grey.size, 255)
    for found in _candidates(grey, skin):
        if any(found.overlaps(face) for face in faces):
            continue
        if coloured and np.asarray(skin.crop(found.box(CORE))).mean() < 255 * MIN_SKIN:
            continue
        if _looks_like_a_face(grey, found):
            faces.append(found)
    return faces


@cache
def _cascade() -> Cascade:
    return Cascade(data.lbp_frontal_face_cascade_filename())


def _pixels(grey: Image.Image, width: float, height: float) -> np.ndarray:
    return np.asarray(grey.resize((round(width), round(height)), Image.Resampling.BILINEAR), np.float32) / 255


def _shrunk(image: Image.Image, scale: float) -> np.ndarray:
    return np.pad(_pixels(image, image.width * scale, image.height * scale), MARGIN_PX, mode="edge")


def _skin(image: Image.Image) -> np.ndarray:
    light, blue, red = (np.asarray(band) for band in image.convert("YCbCr").split())
    return (light > 20) & (blue >= 77) & (blue <= 127) & (red >= 133) & (red <= 173)


def _candidates(grey: Image.Image, skin: Image.Image) -> Iterator[Face]:
    """Shrinking the picture for each size of face is several times quicker than enlarging the window."""
    sizes = ((WINDOW_PX,) * 2, (WINDOW_PX + 1,) * 2)
    to_centre = WINDOW_PX / 2 - MARGIN_PX
    for width in MIN_FACE_PX * 1.2 ** np.arange(np.log(1.25 * min(grey.size) / MIN_FACE_PX) / np.log(1.2))[::-1]:
        scale = WINDOW_PX / width
        boxes = list(_worth_searching(_shrunk(skin, scale)))
        if not boxes:
            continue
        pixels = _shrunk(grey, scale)
        step = 2 if width < 2 * MIN_FACE_PX else 1
        for rows, columns in boxes:
            part = np.ascontiguousarray(pixels[rows, columns])
            for hit in _cascade().detect_multi_scale(part, 2, step, *sizes, min_neighbor_number=1):
                left = columns.start + hit["c"]
                top = rows.start + hit["r"]
                yield Face((left + to_centre) / scale, (top + to_centre) / scale, width)


def _worth_searching(skin_share: np.ndarray) -> Iterator[tuple[slice, slice]]:
    """Boxes that hold every window with enough skin in its middle. Most of most pictures has none."""
    half = WINDOW_PX // 2
    enough = uniform_filter(skin_share, round(CORE * WINDOW_PX))[half:-half, half:-half] >= MIN_SKIN
    for rows, columns in find_objects(label(enough)[0]) if enough.size else []:
        yield slice(rows.start, rows.stop + WINDOW_PX), slice(columns.start, columns.stop + WINDOW_PX)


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
