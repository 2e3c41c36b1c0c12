"""Composition measures after Machajdik and Hanbury (2010)."""

import numpy as np

from analysis.pictures.features.working_picture import HSV_CHANNELS, WorkingPicture

STATIC_DEG = 15  # A line this near to horizontal or vertical is static.
MIN_LINE = 0.06  # Of the longer side.
_KINDS = {"static": "level or upright", "slanted": "slanted"}

COLUMNS = {
    "region_count": "The number of regions: the level of detail",
    **{
        f"depth_of_field_{channel}": f"Share of {channel}'s coarsest wavelet detail in the central quarter of the area"
        for channel in HSV_CHANNELS
    },
    **{f"{kind}_lines": f"The number of long {meaning} lines" for kind, meaning in _KINDS.items()},
    **{f"{kind}_length": f"Total length of the {kind} lines, in longer sides" for kind in _KINDS},
    **{f"{kind}_share": f"The {kind} lines' share of all long lines' length" for kind in _KINDS},
    "centre_hue_cos": "Mean cosine of hue in the central third, weighted by saturation",
    "centre_hue_sin": "Mean sine of hue there, weighted likewise",
    "centre_saturation": "Mean saturation there",
    "centre_brightness": "Mean brightness there",
}


def measure(picture: WorkingPicture) -> dict[str, float]:
    hue, saturation, brightness = _centre(picture.hsv, 1 / 3)
    values = {
        "region_count": picture.regions.max() + 1,
        "centre_hue_cos": (saturation * np.cos(2 * np.pi * hue)).mean(),
        "centre_hue_sin": (saturation * np.sin(2 * np.pi * hue)).mean(),
        "centre_saturation": saturation.mean(),
        "centre_brightness": brightness.mean(),
    }
    for channel, detail in zip(HSV_CHANNELS, picture.wavelet_detail[-1], strict=True):
        # The floor gives a flat channel the even share of a quarter, whatever its rounding errors.
        values[f"depth_of_field_{channel}"] = (_centre(detail, 1 / 4).mean() + 1e-4) / (detail.mean() + 1e-4) / 4
    length = picture.contours.length / max(picture.image.size)
    long = length >= MIN_LINE
    static = np.abs((picture.contours.slope_deg + 45) % 90 - 45) <= STATIC_DEG
    for kind, chosen in (("static", long & static), ("slanted", long & ~static)):
        # Each border is traced twice, once from either side.
        values.update({f"{kind}_lines": chosen.sum() / 2, f"{kind}_length": length[chosen].sum() / 2})
        values[f"{kind}_share"] = length[chosen].sum() / max(length[long].sum(), 1e-9)
    return values


def _centre(planes: np.ndarray, margin: float) -> np.ndarray:
    height, width = planes.shape[-2:]
    top = round(height * margin)
    left = round(width * margin)
    return planes[..., top : height - top, left : width - left]
