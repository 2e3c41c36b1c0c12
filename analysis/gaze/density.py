"""Fixation density maps and their entropy."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from analysis.gaze.blur import Size, blur_at, blur_into_cells, even_pixels, picture_pixels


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
    width, height = int(size[0]), int(size[1])
    row_count, column_count = shape or (height, width)
    columns, rows, counts = _counts(x, y, size, weights)
    if counts is None:
        return np.full((row_count, column_count), np.nan)
    across = counts @ blur_into_cells(columns, column_count, width, sigma_px)
    return blur_into_cells(rows, row_count, height, sigma_px).T @ across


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
    """The entropy of the full-size density map, to about 0.01 bit, from three pixels in every SD of the blur."""
    width, height = int(size[0]), int(size[1])
    columns, rows, counts = _counts(x, y, size, weights)
    if counts is None:
        return float("nan")
    step_px = min(sigma_px / 3, min(size) / 32)
    across = counts @ blur_at(columns, even_pixels(width, step_px), width, sigma_px)
    sampled = blur_at(rows, even_pixels(height, step_px), height, sigma_px).T @ across
    return entropy_bits(sampled) + float(np.log2(width * height / sampled.size))


def _counts(
    x: ArrayLike, y: ArrayLike, size: Size, weights: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, csr_array | None]:
    """The columns and rows that hold a fixation, and each crossing's share of the weight."""
    column, row, on = picture_pixels(x, y, size)
    mass = np.ones(len(column)) if weights is None else np.nan_to_num(np.asarray(weights, float)[on])
    columns, column_index = np.unique(column, return_inverse=True)
    rows, row_index = np.unique(row, return_inverse=True)
    return columns, rows, csr_array((mass / mass.sum(), (row_index, column_index))) if mass.sum() > 0 else None
