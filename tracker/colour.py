"""How much light an sRGB colour gives, from 0 for black to 1 for white."""

import numpy as np
from PIL import ImageColor

_LEVELS = np.arange(256) / 255
SRGB_TO_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(np.float32)
_REC_709 = np.array([0.2126, 0.7152, 0.0722], np.float32)


def luminance_of_pixels(rgb: np.ndarray) -> np.ndarray:
    """Of 8-bit values with the channels first."""
    return np.tensordot(_REC_709, SRGB_TO_LINEAR.take(rgb), 1)


def luminance_of_histogram(counts: np.ndarray) -> float:
    """The mean, from each channel's counts of its 256 values."""
    return float(_REC_709 @ (counts @ SRGB_TO_LINEAR / counts.sum(axis=1)))


def relative_luminance(colour: str) -> float:
    return float(luminance_of_pixels(np.array(ImageColor.getrgb(colour)[:3])))
