"""One-way comparisons: between independent units, with or without covariates, and within participants."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from scipy.optimize import brentq

ALPHA = 0.05


class Mean(NamedTuple):
    level: str
    n: int
    mean: float
    sd: float
    low: float
    high: float


class Pair(NamedTuple):
    """The second level minus the first. The interval and p hold for all pairs together."""

    first: str
    second: str
    difference: float
    low: float
    high: float
    p: float
    hedges_g: float


class Slope(NamedTuple):
    slope: float
    low: float
    high: float
    p: float


@dataclass
class Comparison:
    f: float
    df_effect: float
    df_error: float
    p: float
    eta_squared: float  # Partial, where there are covariates or participants in the model.
    eta_squared_low: float
    eta_squared_high: float
    means: list[Mean]
    pairs: list[Pair]


def between(
    values: pd.Series, labels: pd.Series, levels: Sequence[str], covariates: pd.DataFrame | None = None
) -> Comparison | None:
    """ANOVA with Tukey-Kramer pairs, or ANCOVA with means adjusted to the covariates' means.

    A level needs two units. None if two such levels are lacking, or nothing varies within them.
    """
    labels = labels.reindex(values.index)
    extra = np.empty((len(values), 0)) if covariates is None else covariates.reindex(values.index).to_numpy(float)
    known = values.notna().to_numpy() & np.isfinite(extra).all(axis=1)
    levels = [level for level in levels if (labels[known] == level).sum() > 1]
    if len(levels) < 2:
        return None
    known = known & labels.isin(levels).to_numpy()
    y, extra = values.to_numpy(float)[known], extra[known] - extra[known].mean(axis=0)
    members = np.column_stack([labels[known] == level for level in levels]).astype(float)
    design = np.hstack([members, extra])
    estimates, error, rank = _fit(design, y)
    _, error_without, rank_without = _fit(np.column_stack([np.ones(len(y)), extra]), y)
    df_effect, df_error = len(levels) - 1, len(y) - rank
    if df_error < 1 or rank - rank_without < df_effect or _is_dust(error, y):
        return None
    variance = error / df_error
    covariance = variance * np.linalg.pinv(design.T @ design)
    means = []
    for i, level in enumerate(levels):
        own = (y - extra @ estimates[len(levels) :])[members[:, i] > 0]
        spread = (np.sqrt(covariance[i, i]), df_error) if extra.size else None
        means.append(mean_of(level, own, spread))
    pairs = []
    for i, j in combinations(range(len(levels)), 2):
        error_sd = np.sqrt(covariance[i, i] + covariance[j, j] - 2 * covariance[i, j])
        pairs.append(_pair(means[i], means[j], error_sd, np.sqrt(variance), len(levels), df_error))
    return _comparison(max(0.0, error_without - error) / df_effect / variance, df_effect, df_error, means, pairs)


def within(table: pd.DataFrame) -> Comparison | None:
    """Repeated-measures ANOVA on a row for each participant and a column for each level.

    Degrees of freedom carry the Greenhouse-Geisser correction, and each pair has its own error term. Participants
    who lack a level are left out. None with fewer than three participants or two levels.
    """
    table = table.dropna(axis=1, how="all").dropna()
    y, (count, levels) = table.to_numpy(float), table.shape
    if count < 3 or levels < 2:
        return None
    residuals = y - y.mean(axis=0) - y.mean(axis=1, keepdims=True) + y.mean()
    scatter = residuals.T @ residuals
    error = np.trace(scatter)
    if _is_dust(error, y):
        return None
    f = count * ((y.mean(axis=0) - y.mean()) ** 2).sum() * (count - 1) / error
    df_effect = error**2 / (scatter**2).sum()
    means = [mean_of(str(level), y[:, i]) for i, level in enumerate(table.columns)]
    pairs = []
    for i, j in combinations(range(levels), 2):
        error_sd = (y[:, j] - y[:, i]).std(ddof=1) / np.sqrt(count)
        unit_sd = np.sqrt((means[i].sd ** 2 + means[j].sd ** 2) / 2)
        pairs.append(_pair(means[i], means[j], error_sd, unit_sd, levels, count - 1))
    return _comparison(f, df_effect, df_effect * (count - 1), means, pairs)


def slope(values: pd.Series, predictor: pd.Series, covariates: pd.DataFrame) -> Slope | None:
    """The least-squares slope on one predictor, with the covariates held fixed. None if it cannot be told."""
    rows = np.column_stack([part.reindex(values.index).to_numpy(float) for part in (values, predictor, covariates)])
    rows = rows[np.isfinite(rows).all(axis=1)]
    y, design = rows[:, 0], np.column_stack([rows[:, 1:], np.ones(len(rows))])
    if len(y) <= design.shape[1]:
        return None
    estimates, error, rank = _fit(design, y)
    if rank == _fit(design[:, 1:], y)[2] or _is_dust(error, y):
        return None
    df, estimate = len(y) - rank, float(estimates[0])
    error_sd = np.sqrt(error / df * np.linalg.pinv(design.T @ design)[0, 0])
    half = special.stdtrit(df, 1 - ALPHA / 2) * error_sd
    return Slope(estimate, estimate - half, estimate + half, 2 * special.stdtr(df, -abs(estimate) / error_sd))


def mean_of(level: str, values: np.ndarray, spread: tuple[float, int] | None = None) -> Mean:
    """A mean with its 95% interval, from the values or from a given standard error and degrees of freedom."""
    count, mean = len(values), float(values.mean())
    sd = float(values.std(ddof=1)) if count > 1 else np.nan
    error_sd, df = spread or (sd / np.sqrt(count), count - 1)
    half = float(special.stdtrit(max(df, 1), 1 - ALPHA / 2) * error_sd)
    return Mean(level, count, mean, sd, mean - half, mean + half)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """P-values adjusted for having made them all (Holm 1979)."""
    p = np.asarray(p_values, float)
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted


def _fit(design: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float, int]:
    estimates, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-10)
    return estimates, float(((y - design @ estimates) ** 2).sum()), int(rank)


def _is_dust(error: float, y: np.ndarray) -> bool:
    return bool(error <= 1e-22 * (y**2).sum())


def _pair(first: Mean, second: Mean, error_sd: float, unit_sd: float, levels: int, df: int) -> Pair:
    difference = second.mean - first.mean
    half = _critical_t(levels, df) * error_sd
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.nan_to_num(np.divide(abs(difference), error_sd), posinf=1e9)
        g = np.divide(difference, unit_sd) * (1 - 3 / (4 * df - 1))
    # The integral behind the range's tail bottoms out near 1e-12, where Bonferroni's bound is as good as exact.
    p = levels * (levels - 1) * special.stdtr(df, -t)
    if levels > 2 and p > 1e-7:
        p = _tukey_p(float(t), levels, df)
    return Pair(first.level, second.level, difference, difference - half, difference + half, float(p), float(g))


@lru_cache(maxsize=4096)
def _tukey_p(t: float, levels: int, df: int) -> float:
    """Remembered, as it is a slow integral and most changes of settings leave most tests the same."""
    from scipy.stats import studentized_range

    return float(studentized_range.sf(t * np.sqrt(2), levels, df))


@lru_cache(maxsize=256)
def _critical_t(levels: int, df: int) -> float:
    """Tukey's critical value as a t. It lies between the plain one and Bonferroni's, which makes it quick to find."""
    plain, bonferroni = special.stdtrit(df, 1 - ALPHA / np.array([2, levels * (levels - 1)]))
    if levels == 2:
        return float(plain)
    return brentq(lambda t: _tukey_p(t, levels, df) - ALPHA, plain, bonferroni, xtol=1e-5)


def _comparison(f: float, df_effect: float, df_error: float, means: list[Mean], pairs: list[Pair]) -> Comparison:
    def share(quantile: float) -> float:
        """A limit of eta squared, from the noncentral F distribution (Smithson 2001)."""

        def excess(shift: float) -> float:
            return float(np.nan_to_num(special.ncfdtr(df_effect, df_error, shift, f))) - quantile

        if special.fdtr(df_effect, df_error, f) <= quantile:
            return 0.0
        most = 20 * f * df_effect + 100
        shift = brentq(excess, 1e-9, most) if excess(1e-9) > 0 > excess(most) and most < 1e8 else np.nan
        return shift / (shift + df_effect + df_error + 1)

    eta_squared = float(f * df_effect / (f * df_effect + df_error))
    return Comparison(
        f=float(f),
        df_effect=float(df_effect),
        df_error=float(df_error),
        p=float(special.fdtrc(df_effect, df_error, f)),
        eta_squared=eta_squared,
        eta_squared_low=share(1 - ALPHA / 2),
        eta_squared_high=max(share(ALPHA / 2), eta_squared),
        means=means,
        pairs=pairs,
    )
