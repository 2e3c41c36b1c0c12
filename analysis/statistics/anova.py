"""The papers' one-way ANOVA with Tukey-Kramer pairs, and Holm's correction."""

from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass
class Anova:
    f: float
    df_effect: float
    df_error: float
    p: float
    eta_squared: float
    eta_squared_low: float
    eta_squared_high: float
    means: list[Mean]
    pairs: list[Pair]


def between(values: pd.Series, labels: pd.Series, levels: Sequence[str]) -> Anova | None:
    """A level needs two units. None if two such levels are lacking, or nothing varies within them."""
    labels = labels.reindex(values.index)
    groups = {level: values[labels.isin([level])].dropna().to_numpy(float) for level in levels}
    groups = {level: own for level, own in groups.items() if len(own) > 1}
    if len(groups) < 2:
        return None
    y = np.concatenate(list(groups.values()))
    means = [_mean(level, own) for level, own in groups.items()]
    df_effect = len(means) - 1
    df_error = len(y) - len(means)
    variance = sum((mean.n - 1) * mean.sd**2 for mean in means) / df_error
    if variance <= 1e-22 * np.mean(y**2):
        return None
    f = sum(mean.n * (mean.mean - y.mean()) ** 2 for mean in means) / df_effect / variance
    pairs = [_pair(first, second, np.sqrt(variance), len(means), df_error) for first, second in combinations(means, 2)]
    return _anova(f, df_effect, df_error, means, pairs)


def _mean(level: str, values: np.ndarray) -> Mean:
    mean = float(values.mean())
    sd = float(values.std(ddof=1))
    half = float(special.stdtrit(len(values) - 1, 1 - ALPHA / 2) * sd / np.sqrt(len(values)))
    return Mean(level, len(values), mean, sd, mean - half, mean + half)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """P-values adjusted for having made them all (Holm 1979)."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted


def _pair(first: Mean, second: Mean, sd: float, levels: int, df: int) -> Pair:
    difference = second.mean - first.mean
    error = sd * np.sqrt(1 / first.n + 1 / second.n)
    half = _critical_t(levels, df) * error
    t = abs(difference) / error
    g = difference / sd * (1 - 3 / (4 * df - 1))
    # The integral behind the range's tail bottoms out near 1e-12, where Bonferroni's bound is as good as exact.
    p = levels * (levels - 1) * special.stdtr(df, -t)
    if levels > 2 and p > 1e-7:
        p = _tukey_p(float(t), levels, df)
    return Pair(first.level, second.level, difference, difference - half, difference + half, float(p), float(g))


def _tukey_p(t: float, levels: int, df: int) -> float:
    """The studentised range's tail. SciPy's takes half a second to load and run, and gives the same to 8 places."""
    least, most = special.chdtri(df, [1 - 1e-13, 1e-13]) / df
    variance = np.geomspace(least, most, 200)[:, None]
    weights = np.exp(df / 2 * (np.log(variance[:, 0]) - variance[:, 0] + 1))
    lowest = np.linspace(-8, 8, 81)
    inside = special.ndtr(lowest + t * np.sqrt(2 * variance)) - special.ndtr(lowest)
    within_range = levels * inside ** (levels - 1) @ np.exp(-(lowest**2) / 2) * 0.2 / np.sqrt(2 * np.pi)
    return float(1 - weights @ within_range / weights.sum())


def _critical_t(levels: int, df: int) -> float:
    """Tukey's critical value as a t. It lies between the plain one and Bonferroni's, which makes it quick to find."""
    plain, bonferroni = special.stdtrit(df, 1 - ALPHA / np.array([2, levels * (levels - 1)]))
    if levels == 2:
        return float(plain)
    return brentq(lambda t: _tukey_p(t, levels, df) - ALPHA, plain, bonferroni, xtol=1e-5)


def _anova(f: float, df_effect: float, df_error: float, means: list[Mean], pairs: list[Pair]) -> Anova:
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
    return Anova(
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
