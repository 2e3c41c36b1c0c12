"""One decoded picture at the working size, with the views of it that the hand-made sets share."""

from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from tracker.pictures import load_picture

# Every picture is measured with its longer side at this size, so scores do not depend on the file's resolution.
WORK_PX = 480
MIN_SIDE_PX = 48

_LEVELS = np.arange(256) / 255
SRGB_TO_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(np.float32)


class Scene:
    def __init__(self, image: Image.Image) -> None:
        width, height = (max(MIN_SIDE_PX, round(side * WORK_PX / max(image.size))) for side in image.size)
        self.image = image.resize((width, height), Image.Resampling.BICUBIC)

    @cached_property
    def rgb(self) -> np.ndarray:
        return np.asarray(self.image)


def load_scene(path: Path, background: str = "#000000") -> Scene:
    return Scene(load_picture(path, (WORK_PX, WORK_PX), background))
