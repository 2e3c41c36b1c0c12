"""The `gaze` set: how timing, movement, agreement and revisiting unfold while a picture is viewed.

Every measure comes from one picture's own fixations, so none can carry anything from one picture to another.
Distances are shares of the picture's diagonal. A measure that the data cannot give is NaN.
"""

import math
from collections.abc import Iterable

import numpy as np

from analysis.learning.scanpaths import STAGES, Scanpaths, panels_of
from analysis.learning.viewing import Viewing

QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
# How near two fixations must be to count as the same place: about 1, 2.5 and 6 degrees on a common display.
REACHES = {"fine": 0.02, "medium": 0.05, "coarse": 0.12}
DURATION_BANDS_MS = (50, 90, 140, 200, 280, 400, 600, 900)
DISTANCE_BANDS = (0.015, 0.03, 0.06, 0.12, 0.24, 0.45)

Measures = dict[str, float]


def gaze_measures(viewing: Viewing) -> Measures:
    with np.errstate(divide="ignore", invalid="ignore"):
        paths = Scanpaths(viewing)
        paired = [_pairs(panel) for panel in panels_of(viewing)]
        values = np.array([list(each.values()) for each in paired])
        known = np.isfinite(values)
        pooled = dict(zip(paired[0], np.where(known, values, 0).sum(axis=0) / known.sum(axis=0), strict=True))
        measures = _timing(paths) | _movement(paths) | _differences(paths) | pooled
    return {name: float(value) if math.isfinite(value) else np.nan for name, value in measures.items()}


def _timing(paths: Scanpaths) -> Measures:
    bands = _bands(paths.log_duration[np.isfinite(paths.log_duration)], DURATION_BANDS_MS, 0.2)
    counts = np.bincount(paths.who)
    totals = np.bincount(paths.who, np.nan_to_num(paths.duration_ms))
    return (
        _distribution("duration", paths.log_duration, paths.stage)
        | _named("duration_near", DURATION_BANDS_MS, bands)
        | _named("fixations", ("mean", "sd"), (counts.mean(), counts.std()))
        | _named("fixated_ms", ("median", "mean"), (float(np.median(totals)), totals.mean()))
    )


def _movement(paths: Scanpaths) -> Measures:
    angle = np.angle(paths.step)
    stage = paths.stage[paths.leaves]
    length = paths.log_length
    chained = np.flatnonzero(np.diff(paths.leaves) == 1)
    turn = angle[chained + 1] - angle[chained]
    before = paths.log_duration[paths.leaves]
    after = paths.log_duration[paths.leaves + 1]
    return (
        _distribution("length", length, stage)
        | _named("downward", STAGES, _means_by(stage, np.sin(angle), len(STAGES)))
        | _named("level", STAGES, _means_by(stage, np.cos(2 * angle), len(STAGES)))
        | {
            "level": _mean(np.cos(2 * angle)),
            "cardinal": _mean(np.cos(4 * angle)),
            "oblique": abs(_mean(np.sin(2 * angle))),
            "downward": _mean(np.sin(angle)),
            "rightward": _mean(np.cos(angle)),
            "step_across": _mean(np.abs(paths.step.real)),
            "step_down": _mean(np.abs(paths.step.imag)),
            "turn_onward": _mean(np.cos(turn)),
            "turn_in_line": _mean(np.cos(2 * turn)),
            "length_with_next_length": _correlation(length[chained], length[chained + 1]),
            "length_with_duration_before": _correlation(length, before),
            "length_with_duration_after": _correlation(length, after),
            "duration_with_next_duration": _correlation(before, after),
        }
    )


def _differences(paths: Scanpaths) -> Measures:
    """How far observers differ from each other, against how far each varies."""
    who = paths.who
    count = paths.who.max() + 1
    centres = _means_by(who, paths.place.real, count) + 1j * _means_by(who, paths.place.imag, count)
    ranges = np.sqrt(_means_by(who, np.abs(paths.place - centres[who]) ** 2, count))
    paces = _means_by(who, paths.log_duration, count)
    return {
        "observers_centre": np.log(centres.std() / ranges.mean()),
        "observers_range": np.log(ranges.std() / ranges.mean()),
        "observers_duration": np.log(_sd(paces)),
        "observers_length": np.log(_sd(np.bincount(who[paths.leaves], paths.log_length))),
        "duration_within_observer": np.log(_sd(paths.log_duration - paces[who])),
    }


def _pairs(paths: Scanpaths) -> Measures:
    """Agreement between observers at each stage, and each observer's returns to places already seen."""
    first, second = np.triu_indices(len(paths.who), 1)
    distance = np.abs(paths.place[first] - paths.place[second])
    own = paths.who[first] == paths.who[second]
    lag = (second - first)[own]
    later = second[own]
    own_distance = distance[own]
    other_distance = distance[~own]
    together = (paths.stage[first] == paths.stage[second])[~own]
    stage = paths.stage[first][~own][together]
    measures = _named("spread", STAGES, np.log(_means_by(stage, other_distance[together], len(STAGES)) + 0.01))
    for name, reach in REACHES.items():
        near_other, near_own = (np.exp(-0.5 * (each / reach) ** 2) for each in (other_distance, own_distance))
        seen_before = np.zeros(len(paths.who))
        np.maximum.at(seen_before, later, near_own)
        usual = _mean(near_other)
        agreement = _means_by(stage, near_other[together], len(STAGES))
        measures |= _named(f"agreement_{name}", STAGES, np.log(agreement + 0.01))
        measures |= _named(f"novelty_{name}", STAGES[1:], _means_by(paths.stage, 1 - seen_before, len(STAGES))[1:])
        measures[f"revisiting_{name}"] = np.log(_mean(near_own) / usual)
        measures[f"lingering_{name}"] = np.log(_mean(near_own[lag == 1]) / usual + 0.01)
    between = _bands(np.log(other_distance + 0.005), DISTANCE_BANDS, 0.35)
    for name, chosen in (("next", lag == 1), ("second_next", lag == 2), ("later", lag > 2)):
        within = _bands(np.log(own_distance[chosen] + 0.005), DISTANCE_BANDS, 0.35)
        measures |= _named(f"distance_to_{name}", DISTANCE_BANDS, within - between)
    return measures


def _distribution(name: str, values: np.ndarray, stage: np.ndarray) -> Measures:
    known = values[np.isfinite(values)]
    quantiles = np.quantile(known, QUANTILES) if len(known) else np.full(len(QUANTILES), np.nan)
    means = _means_by(stage, values, len(STAGES))
    spreads = np.sqrt(_means_by(stage, (values - means[stage]) ** 2, len(STAGES)))
    return (
        _named(f"{name}_quantile", QUANTILES, quantiles)
        | {f"{name}_sd": _sd(values)}
        | _named(f"{name}_mean", STAGES, means)
        | _named(f"{name}_sd", STAGES, spreads)
    )


def _bands(log_values: np.ndarray, centres: tuple[float, ...], width: float) -> np.ndarray:
    """A histogram with soft edges. The square root evens out the noise of rare and common bands."""
    weights = np.exp(-0.5 * ((log_values - np.log(centres)[:, None]) / width) ** 2)
    return np.sqrt(weights.sum(axis=1) / len(log_values))


def _named(prefix: str, names: Iterable[object], values: Iterable[float]) -> Measures:
    return {f"{prefix}_{name}": value for name, value in zip(names, values, strict=True)}


def _means_by(group: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    known = np.isfinite(values)
    return np.bincount(group[known], values[known], count) / np.bincount(group[known], minlength=count)


def _mean(values: np.ndarray) -> float:
    known = np.isfinite(values)
    return values[known].sum() / np.count_nonzero(known)


def _sd(values: np.ndarray) -> float:
    return np.sqrt(_mean((values - _mean(values)) ** 2))


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    known = np.isfinite(a + b)
    a = a[known]
    b = b[known]
    return _mean((a - _mean(a)) * (b - _mean(b))) / (_sd(a) * _sd(b))
