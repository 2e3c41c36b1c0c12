"""Fixation density maps and their entropy."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from analysis.gaze.blur import FEW_FIXATIONS, Size, blur_at, blur_into_cells, even_pixels, picture_pixels

_Fixations = tuple[np.ndarray, np.ndarray, np.ndarray]  # Columns, rows and shares of the weight.
_Spread = Callable[[np.ndarray], np.ndarray]  # From pixels on one axis to what each gives along that axis.


def density_map(
    x: ArrayLike,
    y: ArrayLike,
    size: Size,
    sigma_px: float,
    weights: ArrayLike | None = None,
    shape: tuple[int, int] | None = None,
) -> np.ndarray:
    """Blurred fixations, summing to 1. All NaN if none is on the picture.

    Positions are in picture pixels; those off the picture are left out. `weights` are durations, or None to
    count. `shape` is (rows, columns), and each cell then holds the sum of the pixels it covers.
    """
    width = int(size[0])
    height = int(size[1])
    row_count, column_count = shape or (height, width)
    fixations = _weighted(x, y, size, weights)
    if fixations is None:
        return np.full((row_count, column_count), np.nan)
    return _blurred(
        fixations,
        lambda columns: blur_into_cells(columns, column_count, width, sigma_px),
        lambda rows: blur_into_cells(rows, row_count, height, sigma_px),
    )


def entropy_bits(density: np.ndarray) -> float:
    """Shannon entropy of a map's cells. NaN for an empty map."""
    mass = density[density > 0]
    if not mass.size:
        return float("nan")
    mass = mass / mass.sum()
    return float(-(mass * np.log2(mass)).sum())


def map_entropy_bits(
    x: ArrayLike, y: ArrayLike, size: Size, sigma_px: float, weights: ArrayLike | None = None
) -> float:
    """The entropy of the full-size density map, to about 0.01 bit, from two pixels in every SD of the blur."""
    width = int(size[0])
    height = int(size[1])
    fixations = _weighted(x, y, size, weights)
    if fixations is None:
        return float("nan")
    step_px = min(sigma_px / 2, min(size) / 32)
    sampled = _blurred(
        fixations,
        lambda columns: blur_at(columns, even_pixels(width, step_px), width, sigma_px),
        lambda rows: blur_at(rows, even_pixels(height, step_px), height, sigma_px),
    )
    return entropy_bits(sampled) + float(np.log2(width * height / sampled.size))


def _weighted(x: ArrayLike, y: ArrayLike, size: Size, weights: ArrayLike | None) -> _Fixations | None:
    column, row, on = picture_pixels(x, y, size)
    mass = np.ones(len(column)) if weights is None else np.nan_to_num(np.asarray(weights, float)[on])
    return (column, row, mass / mass.sum()) if mass.sum() > 0 else None


def _blurred(fixations: _Fixations, across: _Spread, down: _Spread) -> np.ndarray:
    column, row, share = fixations
    if len(share) <= FEW_FIXATIONS:
        return down(row).T @ (across(column) * share[:, None])
    columns, column_index = np.unique(column, return_inverse=True)
    rows, row_index = np.unique(row, return_inverse=True)
    return down(rows).T @ (csr_array((share, (row_index, column_index))) @ across(columns))
