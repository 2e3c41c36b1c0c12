"""A score for each person from their trials, its mean over people, and how reliable it is."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from analysis.statistics.anova import ALPHA

SPLITS = 500
MIN_PEOPLE = 5


class Reliability(NamedTuple):
    """The mean over random splits, and the range that holds 95% of them."""

    r: float = np.nan
    low: float = np.nan
    high: float = np.nan


def over_people(values: pd.DataFrame, shares: Collection[str] = ()) -> pd.DataFrame:
    """A row for each column of people's values: `participants`, `mean`, and its 95% interval `low` to `high`.

    The intervals of the columns named as `shares` end at 0 and 1.
    """
    mean = values.mean()
    count = values.count()
    half = values.sem() * special.stdtrit((count - 1).clip(lower=1), 1 - ALPHA / 2)
    low = (mean - half).mask(values.columns.isin(shares), (mean - half).clip(lower=0))
    high = (mean + half).mask(values.columns.isin(shares), (mean + half).clip(upper=1))
    return pd.DataFrame({"participants": count, "mean": mean, "low": low, "high": high})


def person_scores(people: pd.Series, values: pd.Series, subtracted: pd.Series | None = None) -> pd.Series:
    """Each person's mean, or their mean of the other trials less their mean of those marked `subtracted`."""
    if subtracted is None:
        return values.groupby(people).mean()
    return values.mask(subtracted).groupby(people).mean() - values.where(subtracted).groupby(people).mean()


def split_half(people: pd.Series, values: pd.Series, subtracted: pd.Series | None = None) -> Reliability:
    """How well `person_scores` agree between random halves of the trials, corrected to the whole task's length.

    One odd-even split is a matter of luck, so many are averaged (Parsons, Kruijt and Fox 2019).
    """
    signs = np.array([1.0] if subtracted is None else [1.0, -1.0])
    codes, names = pd.factorize(people)
    cells = codes * len(signs) + (0 if subtracted is None else subtracted.to_numpy(int))
    known = values.notna().to_numpy()
    cells = cells[known]
    y = values.to_numpy(float)[known]
    size = len(names) * len(signs)
    enough = (np.bincount(cells, minlength=size).reshape(-1, len(signs)) > 1).all(axis=1)
    if enough.sum() < MIN_PEOPLE:
        return Reliability()
    places = 2 * np.sort(cells) + np.arange(len(cells)) % 2
    counts = np.bincount(places, minlength=2 * size).clip(min=1)
    rng = np.random.default_rng(0)
    sums = [np.bincount(places, y[np.argsort(cells + rng.random(len(y)))], 2 * size) for _ in range(SPLITS)]
    halves = (signs @ (sums / counts).reshape(SPLITS, -1, len(signs), 2))[:, enough]
    halves = halves - halves.mean(axis=1, keepdims=True)
    spread = np.linalg.norm(halves, axis=1).prod(axis=1)
    varied = spread > 1e-18 * (y**2).mean()
    if not varied.any():
        return Reliability()
    r = halves.prod(axis=2).sum(axis=1)[varied] / spread[varied]
    whole = 2 * r / (1 + np.abs(r))  # Spearman and Brown's correction, kept above -1.
    return Reliability(float(whole.mean()), *np.quantile(whole, [ALPHA / 2, 1 - ALPHA / 2]).tolist())


def sensitivity(hits: pd.Series, old: pd.Series, false_alarms: pd.Series, new: pd.Series) -> pd.DataFrame:
    """d′ and the criterion c from counts. Half a trial of each answer keeps perfect scores finite (Hautus 1995)."""
    z_hits = special.ndtri((hits + 0.5) / (old.where(old > 0) + 1))
    z_false = special.ndtri((false_alarms + 0.5) / (new.where(new > 0) + 1))
    return pd.DataFrame({"d_prime": z_hits - z_false, "criterion": -(z_hits + z_false) / 2})
