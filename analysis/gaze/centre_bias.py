"""Centre bias: where fixations fall on all pictures together, each scaled to run from -1 to 1."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.gaze.density import density_map

_MAP_WIDTH = 160
# For pictures with no known blur: about a degree on a picture that fills a monitor's middle.
_FALLBACK_SIGMA_SHARE = 0.03


class Gaussian(NamedTuple):
    """The axis-aligned Gaussian that fits best. Negative y is above the centre."""

    fixations: int
    mean_x: float
    mean_y: float
    sd_x: float
    sd_y: float


def scaled_fixations(dataset: Dataset) -> pd.DataFrame:
    """The mapped fixations on pictures of known size, with x and y from -1 to 1."""
    mapped = dataset.fixations["mapped"] & dataset.fixations["picture"].notna()
    rows = dataset.fixations.loc[mapped, ["participant", "picture", "x", "y", "duration_ms"]]
    pictures = dataset.pictures.reindex(rows["picture"].cat.categories)
    at = rows["picture"].cat.codes.to_numpy()
    return rows.assign(
        x=2 * rows["x"] / pictures["width_px"].to_numpy()[at] - 1,
        y=2 * rows["y"] / pictures["height_px"].to_numpy()[at] - 1,
        valence_class=pd.Categorical(pictures["valence_class"]).take(at),
    ).dropna(subset=["x", "y"])


def fit_gaussian(scaled: pd.DataFrame) -> Gaussian:
    return Gaussian(len(scaled), scaled["x"].mean(), scaled["y"].mean(), scaled["x"].std(), scaled["y"].std())


def mean_map(dataset: Dataset, scaled: pd.DataFrame) -> np.ndarray:
    """The density of scaled fixations, at the pictures' usual proportions and blur. An even spread would be 1."""
    pictures = dataset.pictures[dataset.pictures.index.isin(list(dataset.mapped_rows))].dropna(subset="width_px")
    aspect = float(np.clip((pictures["height_px"] / pictures["width_px"]).median(), 0.25, 4))
    shares = (pictures["sigma_px"] / pictures["width_px"]).dropna()
    sigma = _MAP_WIDTH * (shares.median() if len(shares) else _FALLBACK_SIGMA_SHARE)
    width = _MAP_WIDTH
    height = round(_MAP_WIDTH * aspect)
    weights = scaled["duration_ms"] if dataset.settings.weight == "duration" else None
    x = (scaled["x"] + 1) * width / 2
    y = (scaled["y"] + 1) * height / 2
    return density_map(x, y, (width, height), sigma, weights) * width * height
