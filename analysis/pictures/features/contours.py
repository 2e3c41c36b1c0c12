"""Edges as ordered curves, each with the straight segments that approximate it."""

from typing import NamedTuple

import numpy as np
import shapely

from analysis.pictures.features.working_picture import Outline

TOLERANCE_PX = 2.0
MIN_CONTOUR_POINTS = 12


class Contours(NamedTuple):
    """Segments in order along their contours. Positions are complex numbers, x + iy with y upwards."""

    start: np.ndarray
    step: np.ndarray
    contour: np.ndarray

    @property
    def length(self) -> np.ndarray:
        return np.abs(self.step)

    @property
    def slope_deg(self) -> np.ndarray:
        return np.angle(self.step, deg=True) % 180


def straighten(outlines: list[Outline]) -> Contours:
    """The regions' borders, less the picture's frame, by Douglas and Peucker's simplification."""
    lines = []
    for points, on_frame in outlines:
        if on_frame.any():
            order = np.roll(np.arange(len(points)), -on_frame.argmax())
            runs = np.split(order, np.flatnonzero(np.diff(on_frame[order])) + 1)
            pieces = [points[run] for run in runs if not on_frame[run[0]]]
        else:
            # Begin at the farthest point, a corner if there is one, so that no side is cut in two.
            first = np.square(points - points.mean(axis=0)).sum(axis=1).argmax()
            pieces = [np.concatenate([points[first:], points[: first + 1]])]
        lines += [shapely.linestrings(piece) for piece in pieces if len(piece) >= MIN_CONTOUR_POINTS]
    simple = shapely.simplify(np.array(lines, object), TOLERANCE_PX, preserve_topology=False)
    corners, contour = shapely.get_coordinates(simple, return_index=True)
    position = corners[:, 0] - 1j * corners[:, 1]
    step = np.diff(position)
    real = (np.diff(contour) == 0) & (step != 0)
    return Contours(position[:-1][real], step[real], contour[:-1][real])
