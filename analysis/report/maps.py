"""Density maps as pictures for the eye."""

import numpy as np
from PIL import Image

from analysis.report.content import COLOUR_SCALE


def map_layer(density: np.ndarray) -> np.ndarray:
    """A map as RGBA bytes, scaled to its own peak and sheer where few looked."""
    from matplotlib import colormaps

    density = np.nan_to_num(density)
    level = (density / (density.max() or 1)) ** 0.6  # Or one strong peak would hide all else.
    layer = colormaps[COLOUR_SCALE](level, bytes=True)
    layer[..., 3] = 200 * np.minimum(1, 2.2 * level)
    return layer


def map_image(density: np.ndarray, picture: Image.Image | None = None) -> Image.Image:
    """A map in colour, alone or over its picture."""
    layer = Image.fromarray(map_layer(density))
    if picture is None:
        return layer.convert("RGB")
    layer = layer.resize(picture.size, Image.Resampling.BILINEAR)
    return Image.alpha_composite(picture.convert("RGBA"), layer).convert("RGB")
