"""What screening keeps of each picture, as bytes: its text score, then a tiny grey copy."""

import numpy as np
from PIL import Image

from analysis.pictures.features.duplicates import THUMBNAIL_PX
from analysis.pictures.features.text import text_score
from analysis.pictures.features.working_picture import WorkingPicture

COLUMNS = {"text": "The text score, from 0 to 255"} | {f"grey_{i}": "A pixel" for i in range(THUMBNAIL_PX**2)}


def measure(picture: WorkingPicture) -> np.ndarray:
    thumbnail = picture.image.convert("L").resize((THUMBNAIL_PX, THUMBNAIL_PX), Image.Resampling.BOX)
    return np.frombuffer(bytes([round(255 * text_score(picture.grey))]) + thumbnail.tobytes(), np.uint8)
