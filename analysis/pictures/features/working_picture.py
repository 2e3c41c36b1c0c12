"""One decoded picture at the working size, with the views of it that the hand-made sets share."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from analysis.pictures.features.spaces import to_lab
from tracker.study.pictures.files import load_picture

if TYPE_CHECKING:
    from analysis.pictures.features.contours import Contours

# Every picture is measured with its longer side at this size, so scores do not depend on the file's resolution.
WORK_PX = 480
MIN_SIDE_PX = 48
HSV_CHANNELS = ("hue", "saturation", "brightness")
WAVELET_LEVELS = 3


class Outline(NamedTuple):
    """A closed boundary in order, as rows of x and y from the picture's top left corner."""

    points: np.ndarray
    on_frame: np.ndarray


class WorkingPicture:
    """Arrays have their channels first. Each view is computed once, when a set first asks for it."""

    def __init__(self, image: Image.Image) -> None:
        width, height = (max(MIN_SIDE_PX, round(side * WORK_PX / max(image.size))) for side in image.size)
        self.image = image.resize((width, height), Image.Resampling.BICUBIC)

    @cached_property
    def rgb(self) -> np.ndarray:
        return np.stack([np.asarray(band) for band in self.image.split()])

    @cached_property
    def grey(self) -> np.ndarray:
        """From 0 to 1."""
        return np.asarray(self.image.convert("L")) / np.float32(255)

    @cached_property
    def hsv(self) -> np.ndarray:
        """Each from 0 to 1."""
        return np.stack([np.asarray(band) for band in self.image.convert("HSV").split()]) / np.float32(255)

    @cached_property
    def lab(self) -> np.ndarray:
        return to_lab(self.rgb)

    @cached_property
    def regions(self) -> np.ndarray:
        from analysis.pictures.features.segmentation import segment

        return segment(self.rgb)

    @cached_property
    def outlines(self) -> list[Outline]:
        """Each region's outer boundary, and those of its holes: a patterned ball is one hole in its background."""
        from contourpy import contour_generator
        from scipy.ndimage import find_objects

        outlines = []
        for region, (rows, columns) in enumerate(find_objects(self.regions + 1)):
            mask = np.zeros((rows.stop - rows.start + 2, columns.stop - columns.start + 2))
            mask[1:-1, 1:-1] = self.regions[rows, columns] == region
            for line in contour_generator(z=mask, line_type="Separate").lines(0.5):
                points = np.add(np.asarray(line)[:-1], (columns.start - 0.5, rows.start - 0.5))
                x, y = points.T
                inside = (np.minimum(x, y) > 3) & (x < self.image.width - 3) & (y < self.image.height - 3)
                outlines.append(Outline(points, ~inside))
        return outlines

    @cached_property
    def contours(self) -> "Contours":
        from analysis.pictures.features.contours import straighten

        return straighten(self.outlines)

    @cached_property
    def wavelet_detail(self) -> list[np.ndarray]:
        """For each level from the finest, the mean absolute detail of the HSV channels at each place."""
        import pywt

        approximation = self.hsv
        levels = []
        for _ in range(WAVELET_LEVELS):
            approximation, details = pywt.dwt2(approximation, "db2", mode="symmetric")
            levels.append(np.abs(details).mean(axis=0))
        return levels


def load_working_picture(path: Path, background: str = "#000000") -> WorkingPicture:
    return WorkingPicture(load_picture(path, (WORK_PX, WORK_PX), background))
