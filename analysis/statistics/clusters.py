"""Cluster-based permutation tests of curves (Maris and Oostenveld 2007), for participants and pictures at once.

Each trial adds a score to the effect at each moment. Were there no effect, the summed scores of a participant, or of a
picture, could as well have the other sign (Hemerik, Goeman and Finos 2020). A stretch of time must stand out under the
flips of every kind of unit, with an F whose error holds the chance variation of them all.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from analysis.statistics.anova import ALPHA
from analysis.statistics.design import ModelDesign, Untestable, cells, read_design, read_units, read_variable
from analysis.statistics.estimates import NoTest

PERMUTATIONS = 2000
MIN_UNITS = 6  # With fewer, no pattern of signs is as rare as 1 in 20.
_SWEEPS = 8
_BINS_AT_ONCE = 24  # A large study's scores are copied several times over.


class Cluster(NamedTuple):
    start: int
    stop: int  # The first bin after it.
    mass: float  # The sum of its F values.
    p: float


class ClusterTest(NamedTuple):
    clusters: list[Cluster]
    counts: dict[str, int]  # Of each kind of unit whose signs were flipped.

    @property
    def p(self) -> float:
        return min((cluster.p for cluster in self.clusters), default=1.0)


def compare_curves(
    table: pd.DataFrame, curves: np.ndarray, term: Sequence[str], covariates: Sequence[str] = ()
) -> ClusterTest | NoTest:
    """Test whether curves depend on a term, or with none whether they differ from zero.

    `table` and `term` are as for `mixed.compare`. `curves` has a row for each of the table's and a column for each bin
    of time, with NaN where nothing is known.
    """
    variables = [{name: read_variable(table[name]) for name in names} for names in (term, covariates)]
    held = {name: variable for name, variable in variables[1].items() if name not in term}
    try:
        design = read_design(variables[0], held, read_units(table), np.isfinite(curves).any(axis=1))
        units = _outermost(design.units)
        for unit, codes in units.items():
            if codes.max() + 1 < MIN_UNITS:
                raise Untestable(f"a permutation test needs {MIN_UNITS} {unit}s, and there are {codes.max() + 1}")
    except Untestable as error:
        return NoTest(error.reason)
    counted = np.isfinite(curves)[design.rows].sum(axis=0)
    is_fair = counted >= counted.max() / 2  # Once most trials have ended, the rest are no fair sample.
    parts = []
    for first in range(0, len(is_fair), _BINS_AT_ONCE):
        bins = slice(first, first + _BINS_AT_ONCE)
        scores, spent = _scores(design, np.where(is_fair[bins], curves[design.rows, bins], np.nan), units)
        parts.append(
            [scores.sum(axis=0), _trial_noise(scores, units), *(_sums(codes, scores) for codes in units.values())]
        )
    total, noise, *by_unit = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    sums = dict(zip(units, by_unit, strict=True))
    counts = {unit: len(own) for unit, own in sums.items()}
    squares = (total**2).sum(axis=0)
    errors = np.array([_error(own, squares) * spent[unit] for unit, own in sums.items()])
    # Every kind's error holds the trials' own noise, which must count only once.
    noise = np.minimum(noise, errors.min(axis=0))
    observed = _ratio(squares, errors.sum(axis=0) - (len(errors) - 1) * noise)
    df = len(total)
    threshold = special.fdtri(df, df * (min(counts.values()) - 1), 1 - ALPHA)
    chance = [_largest_masses(own, threshold) for own in sums.values()]
    clusters = []
    for start, stop in np.flatnonzero(np.diff(np.r_[0, observed > threshold, 0])).reshape(-1, 2):
        mass = float(observed[start:stop].sum())
        as_large = max(np.count_nonzero(masses >= mass * (1 - 1e-9)) for masses in chance)
        # The signs as they are, and all reversed, are always among the possible ones.
        p = max((as_large + 1) / (PERMUTATIONS + 1), 2.0 ** (1 - min(counts.values())))
        clusters.append(Cluster(int(start), int(stop), mass, p))
    return ClusterTest(clusters, counts)


def _outermost(units: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Flipping a theme flips its pictures with it, so a kind that nests in another needs no flips of its own."""
    kept: dict[str, np.ndarray] = {}
    for unit, codes in sorted(units.items(), key=lambda item: item[1].max()):
        if codes.max() > 0 and not any(cells(codes, outer).max() == codes.max() for outer in kept.values()):
            kept[unit] = codes
    return {unit: codes for unit, codes in units.items() if unit in kept}


def _scores(
    design: ModelDesign, curves: np.ndarray, units: dict[str, np.ndarray]
) -> tuple[np.ndarray, dict[str, float]]:
    """Trials by contrasts by bins, and how far each kind's error must grow for the degrees of freedom spent on it."""
    known = np.isfinite(curves)
    curves = np.where(known, curves.astype(float), 0)
    if not design.term:
        return curves[:, None, :], dict.fromkeys(units, 1.0)
    bases = [variable.basis[:, 1:] for variable in design.term.values()]
    effect = bases[0] if len(bases) == 1 else (bases[0][:, :, None] * bases[1][:, None, :]).reshape(len(curves), -1)
    others = [variable.basis[:, 1:] for variable in design.covariates.values()] + (bases if len(bases) > 1 else [])
    nuisance = np.linalg.qr(np.hstack([np.ones((len(curves), 1)), *others]))[0]
    effect = effect - nuisance @ (nuisance.T @ effect)
    # Where the effect lies mostly within units, their own means are only noise.
    within = {
        unit: codes
        for unit, codes in design.units.items()
        if (_centred(codes, effect) ** 2).sum() > (effect**2).sum() / 2
    }
    curves = known * (curves - curves.sum(axis=0) / known.sum(axis=0).clip(min=1))
    scale = np.abs(curves).max()
    for _ in range(_SWEEPS):
        for codes in within.values():
            effect = _centred(codes, effect)
            curves = known * _centred(codes, curves)
        effect = effect - nuisance @ (nuisance.T @ effect)
        curves = known * (curves - nuisance @ (nuisance.T @ curves))
    curves[np.abs(curves) < 1e-9 * scale] = 0
    spent = {
        unit: 1.0 if unit in within else codes.max() / max(codes.max() - nuisance.shape[1], 0.5)
        for unit, codes in units.items()
    }
    return np.linalg.qr(effect)[0][:, :, None] * curves[:, None, :], spent


def _sums(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    members = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    return (members @ values.reshape(len(codes), -1)).reshape(-1, *values.shape[1:])


def _centred(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values - (_sums(codes, values).T / np.bincount(codes)).T[codes]


def _error(sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """The variance of the total score, from the spread of the units' scores. `squares` is that total, squared."""
    return (len(sums) * (sums**2).sum(axis=(0, 1)) - squares) / (len(sums) - 1)


def _trial_noise(scores: np.ndarray, units: dict[str, np.ndarray]) -> np.ndarray:
    for codes in units.values():
        scores = _centred(codes, scores)
    df = len(scores) - 1 - sum(int(codes.max()) for codes in units.values())
    return (scores**2).sum(axis=(0, 1)) * len(scores) / max(df, len(scores) / 4)


def _ratio(squares: np.ndarray, error: np.ndarray) -> np.ndarray:
    """F, which stays finite where all units agree exactly, and is zero where there is nothing."""
    return squares / np.maximum(error, 1e-6 * squares + np.finfo(float).tiny)


def _largest_masses(sums: np.ndarray, threshold: float) -> np.ndarray:
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (PERMUTATIONS, len(sums)))
    squares = (np.tensordot(signs, sums, 1) ** 2).sum(axis=1)
    f = _ratio(squares, _error(sums, squares))
    running = np.cumsum(f * (f > threshold), axis=1)
    return (running - np.maximum.accumulate(running * (f <= threshold), axis=1)).max(axis=1)
