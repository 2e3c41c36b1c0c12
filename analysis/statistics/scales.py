"""The scales on which outcomes are modelled, and the way back to their own units."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.statistics.estimates import ScaleName

_SKEWED = 0.5
_POINTS_OF_A_RATING = 11


class Scale(NamedTuple):
    forward: Callable[..., np.ndarray]
    back: Callable[..., np.ndarray]


SCALES: dict[ScaleName, Scale] = {
    "linear": Scale(np.asarray, np.asarray),
    "log": Scale(np.log, np.exp),
    "sqrt": Scale(np.sqrt, lambda values: np.maximum(values, 0) ** 2),
    "logit": Scale(special.logit, special.expit),
}


def possible_scales(values: np.ndarray) -> list[ScaleName]:
    possible: list[ScaleName] = ["linear"]
    if values.min() >= 0:
        possible.append("sqrt")
    if values.min() > 0:
        possible.append("log")
    if np.isin(values, (0, 1)).all():
        possible.append("logit")
    return possible


def choose_scale(values: np.ndarray) -> ScaleName:
    """Logit for yes or no; for values with a long upper tail, whichever scale leaves the least skew.

    The choice never sees the factor, so it cannot favour a finding.
    """
    possible = possible_scales(values)
    if "logit" in possible:
        return "logit"
    if _skew(values) < _SKEWED or len(np.unique(values)) <= _POINTS_OF_A_RATING:
        return "linear"
    return min(possible, key=lambda name: abs(_skew(SCALES[name].forward(values))))


def _skew(values: np.ndarray) -> float:
    centred = values - values.mean()
    return float(np.mean(centred * centred * centred) / centred.std() ** 3)
