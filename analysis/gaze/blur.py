"""The Gaussian blur of density maps and IOVC, one axis at a time.

It equals `scipy.ndimage.gaussian_filter` with its defaults: cut at 4 SD and reflected at the edges. A blurred
fixation is the outer product of two rows from here, so a map is a small matrix product and no picture-sized
array is ever filtered.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

Size = tuple[int, int]  # Width and height, in picture pixels.
# With more fixations than this, it pays to go through their distinct rows and columns.
FEW_FIXATIONS = 500


def radius_px(sigma_px: float) -> int:
    return int(4 * sigma_px + 0.5)


@lru_cache(maxsize=64)
def _kernel(length: int, sigma_px: float) -> np.ndarray:
    """The kernel at offsets from -length to 2 * length, wrapped with the period that reflection gives it."""
    offsets = np.arange(-radius_px(sigma_px), radius_px(sigma_px) + 1)
    weights = np.exp(-0.5 * (offsets / sigma_px) ** 2)
    wrapped = np.bincount(offsets % (2 * length), weights / weights.sum(), 2 * length)
    return wrapped[np.arange(-length, 2 * length + 2) % (2 * length)]


def _with_mirror(table: np.ndarray, sources: np.ndarray, targets: np.ndarray, length: int) -> np.ndarray:
    """A table's values at each target's offset from each source, plus those from the source's mirror image."""
    shifted = targets + length
    rows = table.take(shifted - sources[:, None])
    rows += table.take(shifted + 1 + sources[:, None])
    return rows


def blur_at(sources: np.ndarray, targets: np.ndarray, length: int, sigma_px: float) -> np.ndarray:
    """What each source pixel (row) gives to each target pixel (column). Each may have its own row of targets."""
    return _with_mirror(_kernel(length, sigma_px), sources, targets, length)


def blur_into_cells(sources: np.ndarray, cells: int, length: int, sigma_px: float) -> np.ndarray:
    """What each source pixel (row) gives to each of `cells` equal stretches of the axis."""
    if cells == length:
        return blur_at(sources, np.arange(length), length, sigma_px)
    return _cell_shares(cells, length, sigma_px)[sources]


@lru_cache(maxsize=8)
def _cell_shares(cells: int, length: int, sigma_px: float) -> np.ndarray:
    kernel = _kernel(length, sigma_px)
    sources = np.arange(length)
    part, whole = np.modf(np.linspace(0, length, cells + 1))
    edges = whole.astype(np.intp)
    before = _with_mirror(np.cumsum(kernel) - kernel, sources, edges, length)
    return np.diff(before + part * _with_mirror(kernel, sources, edges, length)).clip(0)


def even_pixels(length: int, step_px: float) -> np.ndarray:
    """The middle pixels of equal stretches no longer than `step_px`."""
    count = int(np.ceil(length / max(1.0, step_px)))
    return ((np.arange(count) + 0.5) * (length / count)).astype(np.intp)


def on_picture(x: ArrayLike, y: ArrayLike, width: ArrayLike, height: ArrayLike) -> np.ndarray:
    return np.greater_equal(x, 0) & np.less(x, width) & np.greater_equal(y, 0) & np.less(y, height)


def picture_pixels(x: ArrayLike, y: ArrayLike, size: Size) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The column and row of each position on the picture, and the mask that picks those positions."""
    x = np.asarray(x, float)
    y = np.asarray(y, float)
    on = on_picture(x, y, *size)
    return x[on].astype(np.intp), y[on].astype(np.intp), on
