"""How bright a picture is, and how much its brightness varies."""

from analysis.pictures.features.working_picture import WorkingPicture
from tracker.colour import luminance_of_pixels

COLUMNS = {
    "luminance": "Mean relative luminance of the sRGB picture, from 0 (black) to 1 (white)",
    "contrast": "RMS contrast: the SD of relative luminance, from 0 to 0.5",
}


def measure(picture: WorkingPicture) -> dict[str, float]:
    light = luminance_of_pixels(picture.rgb)
    return {"luminance": min(1.0, float(light.mean(dtype=float))), "contrast": float(light.std(dtype=float))}
