"""Means with their bands, and where fixations centre."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from analysis.dataset.dataset import Dataset
from analysis.gaze.centre_bias import fit_gaussian, mean_map, scaled_fixations
from analysis.statistics.anova import ALPHA
from tracker.study.manifest import VALENCE_CLASSES


class Band(NamedTuple):
    x: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


class CentreBias(NamedTuple):
    scaled: pd.DataFrame  # The fixations, with each picture running from -1 to 1.
    fits: pd.DataFrame  # For all pictures, and then for each class.
    density: np.ndarray


def by_class(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each valence class that has any, from unpleasant to pleasant."""
    parts: dict[str, pd.DataFrame] = {name: rows[rows["valence_class"] == name] for name in VALENCE_CLASSES}
    return {name: part for name, part in parts.items() if len(part)}


def mean_band(rows: pd.DataFrame) -> Band:
    """The mean of each column, whose labels are the x values, with its 95% interval over the rows."""
    rows = rows.dropna(axis=1, how="all").astype(float)
    mean = rows.mean().to_numpy()
    half = (rows.sem() * stdtrit(rows.count() - 1, 1 - ALPHA / 2)).fillna(0).to_numpy()
    return Band(rows.columns.to_numpy(float), mean, mean - half, mean + half)


def centre_bias(dataset: Dataset) -> CentreBias | None:
    scaled = scaled_fixations(dataset)
    if len(scaled) < 2:
        return None
    parts = {"all": scaled, **by_class(scaled)}
    fits = pd.DataFrame([{"pictures": name, **fit_gaussian(part)._asdict()} for name, part in parts.items()])
    return CentreBias(scaled, fits, mean_map(dataset, scaled))
