"""Inter-observer visual congruency (Le Meur et al. 2011, as used by Tavakoli et al. 2017).

Each observer's fixations are scored by ROC area against the blurred map of everyone else's, with every pixel as
a negative and ties counted half. The map's values at the fixations are exact. Its pixels are sampled on a grid,
made as fine as it must be for the mean area to stay within 0.001.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import csr_array

from analysis.gaze.blur import FEW_FIXATIONS, Size, blur_at, even_pixels, picture_pixels, radius_px

TOLERANCE = 0.001
# Where one observer's blurred fixations cover less of the picture than this, it pays to rank only those patches.
PATCH_SHARE = 0.5
MAX_PATCH_CELLS = 5_000_000


def iovc(
    x: ArrayLike, y: ArrayLike, observers: ArrayLike, size: Size, sigma_px: float, tolerance: float = TOLERANCE
) -> np.ndarray:
    """One ROC area for each observer with a fixation on the picture, in sorted order. Empty with fewer than two.

    Their mean is within `tolerance` of the one from every pixel, which a tolerance of 0 gives.
    """
    width = int(size[0])
    height = int(size[1])
    column, row, on = picture_pixels(x, y, size)
    _, who, counts = np.unique(np.asarray(observers)[on], return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return np.empty(0)
    order = np.argsort(who, kind="stable")
    column = column[order]
    row = row[order]
    spans = [slice(*ends) for ends in pairwise([0, *np.cumsum(counts).tolist()])]

    hits = _others_at_fixations(column, row, spans, (width, height), sigma_px)
    step_px = _step_px(hits, counts, (width, height), sigma_px, tolerance)
    columns = even_pixels(width, step_px)
    rows = even_pixels(height, step_px)
    near_columns = _within_reach(column, columns, sigma_px)
    near_rows = _within_reach(row, rows, sigma_px)
    cells = len(columns) * len(rows)
    if near_columns.size * near_rows.shape[1] < min(len(spans) * cells * PATCH_SHARE, MAX_PATCH_CELLS):
        across = blur_at(column, columns[near_columns], width, sigma_px)
        down = blur_at(row, rows[near_rows], height, sigma_px)
        places = near_rows[:, :, None] * len(columns) + near_columns[:, None, :]
        ranks = _ranks_by_patches(places, down[:, :, None] * across[:, None, :], cells, hits, spans)
    else:
        across = blur_at(column, columns, width, sigma_px)
        down = blur_at(row, rows, height, sigma_px)
        # Single precision sorts twice as fast, and is enough unless the blur is so wide that the map is nearly flat.
        precision = np.float64 if _is_wide(sigma_px, (width, height)) else np.float32
        ranks = _ranks_by_maps(across, down, precision, hits, spans)
    return np.add.reduceat(ranks, [own.start for own in spans]) / (2 * counts * cells)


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
    across = across.T.copy()
    down = blur_at(rows, rows, height, sigma_px)
    return np.concatenate(
        [np.vecdot(down[row_index[own]], across[column_index[own]]) - pairs(own, own).sum(axis=0) for own in spans]
    )


def _within_reach(sources: np.ndarray, grid: np.ndarray, sigma_px: float) -> np.ndarray:
    """For each source pixel (row), an equally long run of grid places that holds all of its blur."""
    first = grid.searchsorted(sources - radius_px(sigma_px))
    count = (grid.searchsorted(sources + radius_px(sigma_px), "right") - first).max()
    return np.minimum(first, len(grid) - count)[:, None] + np.arange(count)


def _tie_bounds(hits: np.ndarray, everyone: np.ndarray, precision: DTypeLike) -> np.ndarray:
    """Taking one map from another leaves rounding dust where the answer is zero, so near values count as tied."""
    tie = 1e-13 * max(everyone.max(), hits.max())
    return np.column_stack([hits - tie, hits + tie]).astype(precision)


def _ranks(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Twice the number of values under each pair of bounds, plus the number between them."""
    ranked = values.astype(bounds.dtype).ravel()
    ranked.sort()
    return ranked.searchsorted(bounds[:, 0]) + ranked.searchsorted(bounds[:, 1], "right")


def _ranks_by_maps(
    across: np.ndarray, down: np.ndarray, precision: DTypeLike, hits: np.ndarray, spans: list[slice]
) -> np.ndarray:
    """Rank each observer's hits in everyone's map less their own."""
    everyone = down.T @ across
    bounds = _tie_bounds(hits, everyone, precision)
    one = np.empty_like(everyone)
    return np.concatenate(
        [
            _ranks(np.subtract(everyone, np.dot(down[own].T, across[own], out=one), out=one), bounds[own])
            for own in spans
        ]
    )


def _ranks_by_patches(
    places: np.ndarray, patches: np.ndarray, cells: int, hits: np.ndarray, spans: list[slice]
) -> np.ndarray:
    """Rank all hits in everyone's map once, then correct each observer's for the cells that their own blur reaches."""
    everyone = np.bincount(places.ravel(), patches.ravel(), cells)
    bounds = _tie_bounds(hits, everyone, np.float32)
    ranks = _ranks(everyone, bounds)
    for own in spans:
        reached = np.zeros(cells, bool)
        reached[places[own].ravel()] = True
        changed = np.flatnonzero(reached)
        with_own = everyone[changed]
        np.subtract.at(everyone, places[own].ravel(), patches[own].ravel())
        ranks[own] += _ranks(everyone[changed], bounds[own]) - _ranks(with_own, bounds[own])
        everyone[changed] = with_own
    return ranks


def _is_wide(sigma_px: float, size: Size) -> bool:
    return sigma_px > min(size) / 4


def _step_px(hits: np.ndarray, counts: np.ndarray, size: Size, sigma_px: float, tolerance: float) -> float:
    """The widest grid on which each of two standard errors stays under a seventh of the tolerance."""
    area_px = size[0] * size[1]
    fixations = len(hits)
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
