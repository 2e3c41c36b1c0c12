"""PHOW-colour (Bosch, Zisserman and Muñoz 2007): dense upright SIFT on R, G and B, as a bag of words.

The vocabulary comes with Foveal and has seen no study's pictures, so it cannot leak between folds.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter

from analysis.pictures.features.working_picture import WorkingPicture

WORDS = 4096
COLUMNS = {f"phow_{word:04d}": "Share of descriptors nearest to this word" for word in range(WORDS)}
VOCABULARY_PATH = Path(__file__).with_name("phow_vocabulary.npz")

BIN_STRIDES = {4: 2, 6: 1, 8: 1, 10: 1}  # For each bin size in pixels, the grid's step in bins.
ORIENTATIONS = 8
MIN_CONTRAST = 0.005  # Mean gradient a pixel, with white as 1.


def measure(picture: WorkingPicture) -> np.ndarray:
    """Word 0 counts the descriptors that were zeroed for low contrast."""
    projection, words, offsets = _vocabulary()
    counts = np.zeros(WORDS, np.float32)
    for descriptors in dense_sift(picture.rgb):
        live = descriptors.any(axis=1)
        counts[0] += len(descriptors) - live.sum()
        reduced = (descriptors @ projection)[live]
        for start in range(0, len(reduced), 128):  # In blocks that stay in the processor's cache.
            closeness = reduced[start : start + 128] @ words
            closeness -= offsets
            np.add.at(counts, 1 + closeness.argmax(axis=1), 1)
    return counts / counts.sum()


def dense_sift(rgb: np.ndarray) -> Iterator[np.ndarray]:
    """For each bin size, rows of 3 channels x 8 orientations x 4 x 4 bins."""
    for size, stride in BIN_STRIDES.items():
        smooth = gaussian_filter(rgb / np.float32(255), (0, size / 6, size / 6), truncate=2.5)
        rows, columns = (_triangles(extent, size) for extent in rgb.shape[1:])
        bins = np.stack([rows @ _oriented_gradients(channel) @ columns.T for channel in smooth])
        windows = sliding_window_view(sliding_window_view(bins, 4, axis=2), 4, axis=3)[:, :, ::stride, ::stride]
        descriptors = windows.transpose(2, 3, 0, 1, 4, 5).reshape(-1, 3, ORIENTATIONS * 16)
        live = descriptors.sum(axis=(1, 2)) / (3 * 16) >= MIN_CONTRAST
        descriptors = _unit(np.minimum(_unit(descriptors), 0.2)) * live[:, None, None]
        yield descriptors.reshape(len(descriptors), -1)


def _oriented_gradients(channel: np.ndarray) -> np.ndarray:
    """Each pixel's gradient, shared between the two nearest orientations."""
    down, across = (part.ravel() for part in np.gradient(channel))
    magnitude = np.sqrt(down * down + across * across)
    position = np.arctan2(down, across) * np.float32(ORIENTATIONS / (2 * np.pi)) + ORIENTATIONS
    lower = position.astype(np.int32)
    pixel = np.arange(channel.size, dtype=np.int32)
    upper_part = magnitude * (position - np.floor(position))
    planes = np.zeros(ORIENTATIONS * channel.size, np.float32)  # A mask is quicker than %.
    wrap = ORIENTATIONS - 1
    planes[(lower & wrap) * channel.size + pixel] = magnitude - upper_part
    planes[((lower + 1) & wrap) * channel.size + pixel] = upper_part
    return planes.reshape(ORIENTATIONS, *channel.shape)


def _triangles(extent: int, size: int) -> np.ndarray:
    """A row for each bin, with SIFT's bilinear weights for the pixels along one axis."""
    centres = np.arange(size / 2, extent - size / 2 + 0.5, size)
    weights = np.maximum(0, 1 - np.abs(np.arange(extent) + 0.5 - centres[:, None]) / size)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _unit(descriptors: np.ndarray) -> np.ndarray:
    return descriptors / (np.sqrt(np.einsum("ijk,ijk->ij", descriptors, descriptors))[..., None] + 1e-9)


@cache
def _vocabulary() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nearest word is the one with the greatest dot product, less half its squared length."""
    with np.load(VOCABULARY_PATH) as stored:
        projection = stored["projection"].astype(np.float32)
        words = stored["words"].astype(np.float32)
    return projection, np.ascontiguousarray(words.T), np.square(words).sum(axis=1) / 2
