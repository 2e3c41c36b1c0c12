"""How bright a picture is, and how much its brightness varies."""

import numpy as np

from analysis.pictures.features.spaces import SRGB_TO_LINEAR
from analysis.pictures.features.working_picture import WorkingPicture

COLUMNS = {
    "luminance": "Mean relative luminance of the sRGB picture, from 0 (black) to 1 (white)",
    "contrast": "RMS contrast: the SD of relative luminance, from 0 to 0.5",
}
_REC_709 = np.array([0.2126, 0.7152, 0.0722], np.float32)


def measure(picture: WorkingPicture) -> dict[str, float]:
    light = np.tensordot(_REC_709, SRGB_TO_LINEAR.take(picture.rgb), 1)
    return {"luminance": min(1.0, float(light.mean(dtype=float))), "contrast": float(light.std(dtype=float))}
