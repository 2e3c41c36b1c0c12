"""PHOW-colour (Bosch, Zisserman and Muñoz 2007): dense upright SIFT on R, G and B, as a bag of words.

The vocabulary comes with Foveal and has seen no study's pictures, so it cannot leak between folds.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.polynomial import polyval
from scipy.ndimage import gaussian_filter

from analysis.pictures.features.working_picture import WorkingPicture

WORDS = 4096
COLUMNS = {f"phow_{word:04d}": "Share of descriptors nearest to this word" for word in range(WORDS)}
VOCABULARY_PATH = Path(__file__).with_name("phow_vocabulary.npz")

BIN_STRIDES = {4: 2, 6: 1, 8: 1, 10: 1}  # For each bin size in pixels, the grid's step in bins.
ORIENTATIONS = 8
MIN_CONTRAST = 0.005  # Mean gradient a pixel, with white as 1.

_BLOCK = 128  # Descriptors at a time, which stay in the processor's cache.
_STRIP_PX = 32
# arctan(x) / x in eighths of a turn, as a polynomial in x², good to a millionth. NumPy's own is slower.
_ARCTAN = np.array([1.2732353, -0.4242218, 0.2522695, -0.168672, 0.1016175, -0.04294, 0.0087119], np.float32)
# Clockwise from rightward, from the rows of `_signed_shares`.
_TO_ORIENTATIONS = np.float32(0.25) * np.array(
    [
        [2, 2, 0, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 1, 1, 1, 1],
        [0, 0, 2, 2, 0, 0, 0, 0],
        [0, 0, 0, 0, 1, -1, 1, -1],
        [2, -2, 0, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 1, -1, -1, 1],
        [0, 0, 2, -2, 0, 0, 0, 0],
        [0, 0, 0, 0, 1, 1, -1, -1],
    ],
    np.float32,
)


def measure(picture: WorkingPicture) -> np.ndarray:
    """Word 0 counts the descriptors that were left out for low contrast."""
    projection, words = _vocabulary()
    counts = np.zeros(WORDS, np.float32)
    for descriptors, flat in dense_sift(picture.rgb):
        counts[0] += flat
        reduced = np.column_stack([descriptors @ projection, np.ones(len(descriptors), np.float32)])
        for start in range(0, len(reduced), _BLOCK):
            np.add.at(counts, 1 + (reduced[start : start + _BLOCK] @ words).argmax(axis=1), 1)
    return counts / counts.sum()


def dense_sift(rgb: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    """For each bin size, rows of 3 channels x 8 orientations x 4 x 4 bins, and how many places were too flat."""
    for size, stride in BIN_STRIDES.items():
        smooth = gaussian_filter(rgb / np.float32(255), (0, size / 6, size / 6), truncate=2.5)
        rows, columns = (_triangles(extent, size) for extent in rgb.shape[1:])
        bins = np.stack([_binned_gradients(channel, rows, columns) for channel in smooth])
        live = _windows(bins.sum(axis=(0, 1)), stride).sum(axis=(2, 3)) / (3 * 16) >= MIN_CONTRAST
        descriptors = _windows(bins, stride).transpose(2, 3, 0, 1, 4, 5)[live].reshape(-1, 3, ORIENTATIONS * 16)
        descriptors = _unit(np.minimum(_unit(descriptors), 0.2, out=descriptors))
        yield descriptors.reshape(-1, 3 * ORIENTATIONS * 16), live.size - len(descriptors)


def _windows(bins: np.ndarray, stride: int) -> np.ndarray:
    return sliding_window_view(sliding_window_view(bins, 4, axis=-2), 4, axis=-2)[..., ::stride, ::stride, :, :]


def _binned_gradients(channel: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Orientations x bins down x bins across. A strip stays in the processor's cache, and reaches few bins."""
    down, across = np.gradient(channel)
    bins = np.zeros((ORIENTATIONS, len(rows), channel.shape[1]), np.float32)
    for top in range(0, len(channel), _STRIP_PX):
        strip = slice(top, top + _STRIP_PX)
        if len(reached := np.flatnonzero(rows[:, strip].any(axis=1))):
            near = slice(reached[0], reached[-1] + 1)
            bins[:, near] += rows[near, strip] @ _signed_shares(down[strip], across[strip])
    return np.tensordot(_TO_ORIENTATIONS, bins @ columns.T, 1).clip(0)


def _signed_shares(down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Each gradient's size, shared by its angle between the nearest axis and the nearest diagonal.

    Each share comes plain and with the gradient's signs. Sums of those give the orientations once they are binned.
    """
    wide = np.abs(across)
    tall = np.abs(down)
    slope = np.minimum(wide, tall) / (np.maximum(wide, tall) + np.float32(1e-30))
    size = np.sqrt(down * down + across * across)
    diagonal = size * slope * polyval(slope * slope, _ARCTAN)
    size -= diagonal
    level = size * (wide >= tall)
    upright = size - level
    rightward = np.sign(across)
    downward = np.sign(down)
    axes = [level, level * rightward, upright, upright * downward]
    return np.stack([*axes, diagonal, diagonal * rightward, diagonal * downward, diagonal * rightward * downward])


def _triangles(extent: int, size: int) -> np.ndarray:
    """A row for each bin, with SIFT's bilinear weights for the pixels along one axis."""
    centres = np.arange(size / 2, extent - size / 2 + 0.5, size)
    weights = np.maximum(0, 1 - np.abs(np.arange(extent) + 0.5 - centres[:, None]) / size)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _unit(descriptors: np.ndarray) -> np.ndarray:
    """In place."""
    descriptors *= 1 / (np.sqrt(np.vecdot(descriptors, descriptors))[..., None] + 1e-9)
    return descriptors


@cache
def _vocabulary() -> tuple[np.ndarray, np.ndarray]:
    """The nearest word has the greatest dot product less half its squared length, which is the words' last row."""
    with np.load(VOCABULARY_PATH) as stored:
        projection = stored["projection"].astype(np.float32)
        words = stored["words"].astype(np.float32)
    return projection, np.ascontiguousarray(np.vstack([words.T, -np.square(words).sum(axis=1) / 2]))
