"""The density map of one of a study's pictures."""

from collections.abc import Collection

import numpy as np

from analysis.dataset.dataset import Dataset
from analysis.gaze.density import density_map
from tracker.errors import FovealError


def picture_map(
    dataset: Dataset, picture: str, participants: Collection[str] | None = None, shape: tuple[int, int] | None = None
) -> np.ndarray:
    """From everyone or from some. All NaN if nobody looked at the picture."""
    if picture not in dataset.pictures.index:
        raise FovealError(f"{picture} is not in the chosen picture set. Choose another picture or set.")
    geometry = dataset.geometry(picture)
    if geometry is None:
        raise FovealError(
            f"{picture} has no density map, as its size or its pixels in a degree are unknown. "
            "Set picture_px and px_per_degree in the manifest."
        )
    fixations = dataset.fixations
    rows = dataset.mapped_rows.get(picture, np.empty(0, int))
    if participants is not None:
        rows = rows[fixations["participant"].array[rows].isin(list(participants))]
    x, y, durations = (fixations[name].to_numpy()[rows] for name in ("x", "y", "duration_ms"))
    return density_map(x, y, *geometry, durations if dataset.settings.weight == "duration" else None, shape)
