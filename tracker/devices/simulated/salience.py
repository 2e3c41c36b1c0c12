"""What draws a simulated observer's eyes in a picture, and how bright the picture is."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ImageFilter

from tracker.colour import luminance_of_pixels
from tracker.errors import FovealError
from tracker.study.pictures.files import load_picture

_THUMBNAIL_PX = 64
_CENTRE_BIAS_SD = 0.25  # As a share of the picture's side.


class Look(NamedTuple):
    cumulative: np.ndarray  # The running total of a salience map's cells, ending at 1.
    shape: tuple[int, int]
    luminance: float | None  # Mean relative luminance, 0 to 1.

    def draw_points(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Positions from 0 to 1 across the picture, each as likely as it is salient."""
        cell, within_x, within_y = rng.random((3, count))
        row, column = np.divmod(np.searchsorted(self.cumulative, cell), self.shape[1])
        return (column + within_x) / self.shape[1], (row + within_y) / self.shape[0]


def _with_centre_bias(salience: np.ndarray, luminance: float | None) -> Look:
    rows, columns = salience.shape
    y, x = ((np.arange(size) + 0.5) / size - 0.5 for size in (rows, columns))
    total = np.cumsum(salience * np.exp(-(x**2 + y[:, None] ** 2) / (2 * _CENTRE_BIAS_SD**2)))
    return Look((total / total[-1]).astype(np.float32), (rows, columns), luminance)


FEATURELESS = _with_centre_bias(np.ones((24, 32)), None)


def look_at(path: Path) -> Look:
    """A picture with no readable file, as in published data, draws the eyes only to its centre."""
    with suppress(OSError, FovealError):
        return _look_at(path, path.stat().st_mtime_ns)
    return FEATURELESS


@lru_cache(maxsize=2048)
def _look_at(path: Path, _changed_ns: int) -> Look:
    """Salience is colour contrast between a spot and its surround, at two scales, after Itti, Koch and Niebur."""
    image = load_picture(path, fit=(_THUMBNAIL_PX, _THUMBNAIL_PX))
    fine, middle, coarse = (np.asarray(image.filter(ImageFilter.GaussianBlur(sd))) / 255 for sd in (0.7, 3, 12))
    contrast = np.linalg.norm(fine - middle, axis=2) + np.linalg.norm(fine - coarse, axis=2)
    light = luminance_of_pixels(np.moveaxis(np.asarray(image), -1, 0))
    salience = (contrast / max(contrast.max(), 0.05)) ** 3 + 0.002
    return _with_centre_bias(salience, float(light.mean(dtype=float)))
