"""Copies of a picture that keep its brightness and lose its content, as baselines for the pupil."""

import numpy as np
from PIL import Image

from tracker.colour import luminance_of_pixels

_GREYS = np.arange(256, dtype=np.uint8)
_MATCHING_STEPS = 9


def _mean_luminance(pixels: np.ndarray) -> float:
    step = max(1, round(np.sqrt(pixels[..., 0].size) / 256))
    return float(luminance_of_pixels(np.moveaxis(pixels[::step, ::step], -1, 0)).mean(dtype=float))


def mean_luminance_copy(image: Image.Image) -> Image.Image:
    """A grey patch that gives off as much light as the picture."""
    greys = luminance_of_pixels(np.stack([_GREYS] * 3))
    grey = int(np.abs(greys - _mean_luminance(np.asarray(image))).argmin())
    return Image.new("RGB", image.size, (grey, grey, grey))


def scrambled_copy(image: Image.Image, seed: int) -> Image.Image:
    """The picture's amplitude spectrum with random phases. One shift serves all channels, which keeps the colours."""
    from scipy import fft

    pixels = np.asarray(image)
    shape = pixels.shape[:2]
    # The phases of real noise have the symmetry that keeps the result real.
    noise = fft.rfft2(np.random.default_rng(seed).random(shape, np.float32))
    turned = fft.rfft2(pixels.astype(np.float32), axes=(0, 1)) * np.exp(1j * np.angle(noise))[..., None]
    scrambled = fft.irfft2(turned, shape, axes=(0, 1))
    # Clipping and the screen's gamma change the light given off, so an offset is searched that restores it.
    wanted = _mean_luminance(pixels)
    offset = 0.0
    for step in 128 / 2 ** np.arange(_MATCHING_STEPS):
        offset += step if _mean_luminance(_to_bytes(scrambled[::3, ::3] + offset)) < wanted else -step
    return Image.fromarray(_to_bytes(scrambled + offset))


def _to_bytes(pixels: np.ndarray) -> np.ndarray:
    return pixels.round().clip(0, 255).astype(np.uint8)
