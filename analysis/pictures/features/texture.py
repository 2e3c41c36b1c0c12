"""Texture measures after Machajdik and Hanbury (2010): Tamura's, wavelet energy and co-occurrence."""

import numpy as np
from scipy.ndimage import uniform_filter
from skimage.feature import graycomatrix, graycoprops

from analysis.pictures.features.working_picture import HSV_CHANNELS, WAVELET_LEVELS, WorkingPicture

GREY_LEVELS = 16
WINDOWS_PX = (2, 4, 8, 16)  # On the picture at half size.
_PROPERTIES = ("contrast", "correlation", "energy", "homogeneity")

COLUMNS = {
    "tamura_coarseness": "Mean size, in working pixels, of the window at which neighbouring means differ most",
    "tamura_contrast": "SD of grey over the fourth root of its kurtosis",
    "tamura_directionality": "How much the edges share a few directions: 1 minus their histogram's relative entropy",
    **{
        f"wavelet_{channel}_{level}": f"Mean absolute Daubechies detail of {channel}, {meaning}"
        for channel in HSV_CHANNELS
        for level, meaning in {1: "finest level", 2: "second level", 3: "third level", "sum": "all three"}.items()
    },
    **{
        f"cooccurrence_{channel}_{name}": f"{name.capitalize()} of neighbouring pixels' {channel}, in 16 levels"
        for channel in HSV_CHANNELS
        for name in _PROPERTIES
    },
}


def measure(picture: WorkingPicture) -> dict[str, float]:
    values = {
        "tamura_coarseness": 2 * _coarseness(picture.grey[::2, ::2]),
        "tamura_contrast": _contrast(picture.grey),
        "tamura_directionality": _directionality(picture.grey),
    }
    for index, channel in enumerate(HSV_CHANNELS):
        energies = [float(picture.wavelet_detail[level][index].mean()) for level in range(WAVELET_LEVELS)]
        values.update({f"wavelet_{channel}_{level}": energy for level, energy in enumerate(energies, 1)})
        values[f"wavelet_{channel}_sum"] = sum(energies)
        levels = (picture.hsv[index] * (GREY_LEVELS - 0.01)).astype(np.uint8)
        matrix = graycomatrix(levels, [1], [0, np.pi / 2], GREY_LEVELS, symmetric=True, normed=True)
        values.update({f"cooccurrence_{channel}_{name}": graycoprops(matrix, name).mean() for name in _PROPERTIES})
    return values


def _coarseness(grey: np.ndarray) -> float:
    differences = []
    for window in WINDOWS_PX:
        mean = np.pad(uniform_filter(grey, window), window // 2, mode="edge")
        inner = slice(window // 2, -window // 2)
        across = mean[inner, window:] - mean[inner, :-window]
        down = mean[window:, inner] - mean[:-window, inner]
        differences.append(np.maximum(np.abs(across), np.abs(down)))
    # Ties go to the largest window, so that a flat area is coarse.
    return float(np.take(WINDOWS_PX[::-1], np.argmax(np.round(differences[::-1], 3), axis=0)).mean())


def _contrast(grey: np.ndarray) -> float:
    squares = np.square(grey - grey.mean(dtype=float))
    return squares.mean() / np.square(squares).mean() ** 0.25 if squares.mean() > 1e-12 else 0.0


def _directionality(grey: np.ndarray) -> float:
    down, across = np.gradient(grey)
    strong = np.abs(down) + np.abs(across) > 0.04
    if not strong.any():
        return 0.0
    counts = np.bincount(np.round(np.arctan2(down[strong], across[strong]) * (16 / np.pi)).astype(int) % 16)
    shares = counts[counts > 0] / counts.sum()
    return 1 + shares @ np.log(shares) / np.log(16)
