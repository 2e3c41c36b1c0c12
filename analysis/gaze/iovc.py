"""Inter-observer visual congruency (Le Meur et al. 2011, as used by Tavakoli et al. 2017).

Each observer's fixations are scored by ROC area against the blurred map of everyone else's, with every pixel as
a negative and ties counted half. The map's values at the fixations are exact. Its pixels are sampled on a grid,
made as fine as it must be for the mean area to stay within 0.001.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from analysis.gaze.blur import FEW_FIXATIONS, Size, blur_at, even_pixels, picture_pixels, radius_px

TOLERANCE = 0.001


def iovc(
    x: ArrayLike, y: ArrayLike, observers: ArrayLike, size: Size, sigma_px: float, tolerance: float = TOLERANCE
) -> np.ndarray:
    """One ROC area for each observer with a fixation on the picture, in sorted order. Empty with fewer than two.

    Their mean is within `tolerance` of the one from every pixel, which a tolerance of 0 gives.
    """
    width, height = int(size[0]), int(size[1])
    column, row, on = picture_pixels(x, y, size)
    _, who, counts = np.unique(np.asarray(observers)[on], return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return np.empty(0)
    order = np.argsort(who, kind="stable")
    column, row = column[order], row[order]
    spans = [slice(*ends) for ends in pairwise([0, *np.cumsum(counts).tolist()])]

    hits = _others_at_fixations(column, row, spans, (width, height), sigma_px)
    step_px = _step_px(hits, counts, (width, height), sigma_px, tolerance)
    across = blur_at(column, even_pixels(width, step_px), width, sigma_px)
    down = blur_at(row, even_pixels(height, step_px), height, sigma_px)
    everyone = down.T @ across
    # Taking one map from another leaves rounding dust where the answer is zero, so near values count as tied.
    tie = 1e-13 * max(everyone.max(), hits.max())
    # Single precision sorts twice as fast, and is enough unless the blur is so wide that the map is nearly flat.
    precision = np.float64 if _is_wide(sigma_px, (width, height)) else np.float32
    bounds = np.column_stack([hits - tie, hits + tie]).astype(precision)
    one, others = np.empty_like(everyone), np.empty_like(everyone, precision)
    ranked, areas = others.reshape(-1), np.empty(len(spans))
    for observer, own in enumerate(spans):
        np.subtract(everyone, np.dot(down[own].T, across[own], out=one), out=one)
        np.copyto(others, one, "same_kind")
        ranked.sort()
        areas[observer] = ranked.searchsorted(bounds[own, 0]).sum() + ranked.searchsorted(bounds[own, 1], "right").sum()
    return areas / (2 * counts * ranked.size)


def centre_baseline(x: ArrayLike, y: ArrayLike, width: ArrayLike, height: ArrayLike) -> np.ndarray:
    """Each fixation's ROC area under a centred Gaussian with the picture's proportions, whatever its SD.

    That is the share of the picture that lies farther from the centre than the fixation does.
    """
    squared = (2 * np.divide(x, width) - 1) ** 2 + (2 * np.divide(y, height) - 1) ** 2
    beyond_side = np.sqrt(np.maximum(squared - 1, 0))
    return 1 - (squared * (np.pi / 4 - np.arctan(beyond_side)) + beyond_side)


def _others_at_fixations(
    column: np.ndarray, row: np.ndarray, spans: list[slice], size: Size, sigma_px: float
) -> np.ndarray:
    """The map of the other observers, at each fixation."""
    width, height = size

    def pairs(sources: slice, targets: slice) -> np.ndarray:
        given = blur_at(column[sources], column[targets], width, sigma_px)
        given *= blur_at(row[sources], row[targets], height, sigma_px)
        return given

    if len(column) <= FEW_FIXATIONS:
        hits = np.zeros(len(column))
        for own in spans[:-1]:
            # Two fixations give each other the same, so each pair is taken once.
            given = pairs(own, slice(own.stop, None))
            hits[own] += given.sum(axis=1)
            hits[own.stop :] += given.sum(axis=0)
        return hits
    columns, column_index = np.unique(column, return_inverse=True)
    rows, row_index = np.unique(row, return_inverse=True)
    across = csr_array((np.ones(len(row)), (row_index, column_index))) @ blur_at(columns, columns, width, sigma_px)
    across, down = across.T.copy(), blur_at(rows, rows, height, sigma_px)
    return np.concatenate(
        [np.vecdot(down[row_index[own]], across[column_index[own]]) - pairs(own, own).sum(axis=0) for own in spans]
    )


def _is_wide(sigma_px: float, size: Size) -> bool:
    return sigma_px > min(size) / 4


def _step_px(hits: np.ndarray, counts: np.ndarray, size: Size, sigma_px: float, tolerance: float) -> float:
    """The widest grid on which each of two standard errors stays under a seventh of the tolerance."""
    area_px, fixations = size[0] * size[1], len(hits)
    allowed_px = tolerance / 7 * area_px
    share = np.repeat(1 / (counts * len(counts)), counts)  # Each fixation's weight in the mean area.
    side_px = min(2 * radius_px(sigma_px) + 1, max(size))

    # A blurred fixation ends in a square step, which a grid misplaces by the same amount all along each side.
    # That moves the rank only of fixations where the map is as low as the step.
    rim = np.exp(-7) / (2 * np.pi * sigma_px**2)
    faint = share[hits < rim].sum() - 0.5 * share[hits < 1e-6 * rim].sum()
    open_sides = 4 * min(fixations, max(2.0, area_px / side_px**2 / 2))
    at_rims = allowed_px / max(faint * side_px * np.sqrt(open_sides / 12), 1e-9)

    # Each contour of the map miscounts the cells that it crosses, and those errors average out over fixations.
    contour_px = 4 * np.pi * min(sigma_px, max(size) / 8) * min(fixations, max(1.0, area_px / (8 * sigma_px) ** 2))
    at_contours = (allowed_px / (0.4 * np.sqrt(contour_px * (share**2).sum()))) ** (2 / 3)
    # Under a blur wider than the picture, contours run straight along the grid, and their errors add up.
    at_straights = 4 * tolerance * min(size) if _is_wide(sigma_px, size) else np.inf
    return float(min(at_straights, at_rims, at_contours, sigma_px / 2, np.sqrt(allowed_px) * 1.15))
