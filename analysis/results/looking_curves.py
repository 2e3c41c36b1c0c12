"""Looking at each area over time, as a curve for each trial."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.long_tables import taken
from analysis.dataset.pupil_table import CURVE_STEP_MS, MAX_CURVE_MS
from analysis.gaze.areas import area_fixations


class Curves(NamedTuple):
    rows: pd.DataFrame  # With the keys of trials or of presentations.
    values: np.ndarray  # A row for each of them, and a column for each time. NaN where nothing is known.
    times_ms: np.ndarray

    def take(self, at: np.ndarray) -> "Curves":
        return Curves(self.rows.iloc[at], self.values[at], self.times_ms)


def looking_curves(dataset: Dataset, area_trials: pd.DataFrame) -> Curves:
    """The percentage of fixation time that lay in each area, so that lost gaze is not looking away.

    `area_trials` has a row for each trial and area. A time is the middle of its bin.
    """
    fixations = dataset.fixations.dropna(subset=["start_ms", "end_ms"])
    rows = area_trials[area_trials["trial_row"].isin(fixations["trial_row"])].reset_index(drop=True)
    if rows.empty:
        return Curves(rows, np.empty((0, 0)), np.empty(0))
    slides = taken(dataset.presentations["slide_row"], rows["presentation_row"], -1)
    slides = np.where(slides < 0, taken(dataset.trials["slide_row"], rows["trial_row"], -1), slides)
    codes, slides = pd.factorize(slides)
    fixations = fixations[fixations["slide_row"].isin(slides)]
    from_ms = dataset.settings.window_ms[0] if dataset.settings.window_ms else 0
    # Slides overrun by a frame, and most may end long before the slowest.
    to_ms = min(fixations.groupby("slide_row")["end_ms"].max().median(), from_ms + MAX_CURVE_MS)
    edges_ms = from_ms + CURVE_STEP_MS * np.arange(max(1, round((to_ms - from_ms) / CURVE_STEP_MS)) + 1)
    anywhere = _covered(fixations, pd.Index(slides).get_indexer(fixations["slide_row"]), len(slides), edges_ms)[codes]
    inside = area_fixations(dataset).merge(rows[["trial_row", "area"]].reset_index(), on=["trial_row", "area"]).dropna()
    there = _covered(inside, inside["index"].to_numpy(), len(rows), edges_ms)
    shares = (there / np.where(anywhere > 1e-6, anywhere, np.nan)).clip(0, 1).round(6)
    return Curves(rows, 100 * shares, edges_ms[:-1] + CURVE_STEP_MS / 2)


def _covered(spans: pd.DataFrame, owner: np.ndarray, count: int, edges_ms: np.ndarray) -> np.ndarray:
    """The share of each bin that each owner's spans cover."""
    width = len(edges_ms) + 1
    steps = np.zeros(count * width)
    for column, sign in (("start_ms", 1), ("end_ms", -1)):
        late, bins = np.modf((spans[column].to_numpy(float).clip(*edges_ms[[0, -1]]) - edges_ms[0]) / CURVE_STEP_MS)
        at = owner * width + bins.astype(int)
        steps += sign * (np.bincount(at, 1 - late, len(steps)) + np.bincount(at + 1, late, len(steps)))
    return steps.reshape(count, width).cumsum(axis=1)[:, :-2]
