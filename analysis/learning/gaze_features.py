"""Gaze feature sets by name: Foveal's `gaze`, and each of those of Tavakoli et al. (2017)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.gaze.density import density_map, map_entropy_bits
from analysis.gaze.iovc import iovc
from analysis.learning.fisher import encode_fisher, learn_fisher
from analysis.learning.gaze_patterns import PATTERNS, gaze_patterns
from analysis.learning.gaze_set import gaze_measures
from analysis.learning.labelling import NotEnoughData
from analysis.learning.predictors import (
    Encoder,
    Parameters,
    Predictors,
    Scaling,
    column_scales,
    one_each,
    standard_scores,
)
from analysis.learning.viewing import Viewing
from tracker.parallel import in_processes
from tracker.progress import Progress, no_progress

DENSITY_SHAPE = (15, 20)
BLURRED_SETS = ("density", "entropy", "iovc")
# Added to the noise variance of standard scores, so that no direction is trusted without limit.
NOISE_FLOOR = 0.4


@dataclass(frozen=True)
class GazeSet:
    measure: Callable[[Viewing], Any]
    scaling: Scaling = "columns"
    encoder: Encoder | None = None


def gaze_predictors(name: str, viewings: list[Viewing], progress: Progress = no_progress) -> Predictors:
    if name in BLURRED_SETS and any(np.isnan(viewing.sigma_px) for viewing in viewings):
        raise NotEnoughData(
            f"The set {name!r} blurs by a degree, whose size is unknown. Set px_per_degree in the manifest."
        )
    chosen = _SETS[name]
    items = in_processes(chosen.measure, viewings, f"Measuring {name}", progress)
    return Predictors(one_each(items) if chosen.encoder else np.array(items, float), chosen.scaling, chosen.encoder)


def _own_set(viewing: Viewing) -> np.ndarray:
    """The measures, one draw of their sampling noise, and the patterns, end to end.

    The noise is half the gap between two halves of the observers.
    """
    observers = viewing.observers
    halves = [viewing.seen_by(observers[start::2]) for start in (0, 1)] if len(observers) > 1 else []
    whole, *parts = (np.array(list(gaze_measures(each).values())) for each in (viewing, *halves))
    noise = (parts[0] - parts[1]) / 2 if parts else np.full_like(whole, np.nan)
    return np.concatenate([whole, noise, gaze_patterns(viewing)])


def _own_parts(items: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = np.stack(list(items))
    measures, noise = np.hsplit(rows[:, :-PATTERNS], 2)
    return measures, noise, rows[:, -PATTERNS:]


def _learn_own_scales(items: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> Parameters:
    """Shrink the directions in which a picture's measures depend on who happened to look at it."""
    measures, noise, patterns = _own_parts(items)
    mean, weight = column_scales(measures)
    noise = standard_scores(noise, column_scales(noise)[0], weight)
    variances, directions = np.linalg.eigh(noise.T @ noise / len(noise))
    state = {"mean": mean, "weight": weight, "whitening": directions / np.sqrt(variances + NOISE_FLOOR)}
    state["pattern_mean"], state["pattern_weight"] = column_scales(patterns)
    return state


def _scale_own_set(items: np.ndarray, state: Parameters) -> np.ndarray:
    measures, _, patterns = _own_parts(items)
    whitened = standard_scores(measures, state["mean"], state["weight"]) @ state["whitening"]
    if "pattern_mean" not in state:  # A model saved before the set had patterns.
        return whitened
    share = np.sqrt(measures.shape[1] / PATTERNS)  # The patterns together weigh as much as the measures.
    return np.hstack([whitened, share * standard_scores(patterns, state["pattern_mean"], state["pattern_weight"])])


def _on_map(viewing: Viewing) -> tuple[np.ndarray, np.ndarray]:
    return viewing.x_px[viewing.mapped], viewing.y_px[viewing.mapped]


def _density(viewing: Viewing) -> np.ndarray:
    cells = density_map(*_on_map(viewing), viewing.size_px, viewing.sigma_px, shape=DENSITY_SHAPE)
    return np.nan_to_num(cells).ravel()


def _entropy(viewing: Viewing) -> list[float]:
    """In cells as wide as the blur. In pixels, a file of twice the resolution would have two bits more."""
    return [map_entropy_bits(*_on_map(viewing), viewing.size_px, viewing.sigma_px) - 2 * np.log2(viewing.sigma_px)]


def _agreement(viewing: Viewing) -> np.ndarray:
    return iovc(*_on_map(viewing), viewing.observer[viewing.mapped], viewing.size_px, viewing.sigma_px)


def _durations(viewing: Viewing) -> np.ndarray:
    return _known(viewing.duration_ms[viewing.timed])


def _known(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values)]


def _mean_and_sd(values: np.ndarray) -> tuple[float, float]:
    return (values.mean(), values.std()) if len(values) else (np.nan, np.nan)


def _sequences(viewing: Viewing) -> list[np.ndarray]:
    log_duration = np.log(np.nan_to_num(viewing.duration_ms).clip(40))
    steps = np.column_stack([viewing.x_px / viewing.size_px[0], viewing.y_px / viewing.size_px[1], log_duration])
    return np.split(steps, np.flatnonzero(np.diff(viewing.observer)) + 1)


def _histogram(bins: int, limits: tuple[float, float] | None = None) -> Encoder:
    """Equal bins over `limits`, else over the training range. Values beyond the range join the outer bins."""

    def learn(items: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> Parameters:
        return {"edges": np.histogram_bin_edges(np.concatenate(list(items)), bins, limits)}

    def encode(items: np.ndarray, state: Parameters) -> np.ndarray:
        inner = state["edges"][1:-1]
        return np.array([np.bincount(inner.searchsorted(values, "right"), minlength=bins) for values in items])

    return Encoder(learn, encode)


_SETS = {
    "gaze": GazeSet(_own_set, "none", Encoder(_learn_own_scales, _scale_own_set)),
    "density": GazeSet(_density, "rows"),
    "entropy": GazeSet(_entropy),
    "duration": GazeSet(lambda viewing: _mean_and_sd(_durations(viewing))),
    "length": GazeSet(lambda viewing: _mean_and_sd(_known(viewing.length))),
    "slope": GazeSet(lambda viewing: _mean_and_sd(_known(viewing.slope_deg))),
    "duration-histogram": GazeSet(_durations, "rows", _histogram(60)),
    "length-histogram": GazeSet(lambda viewing: _known(viewing.length), "rows", _histogram(50)),
    "slope-histogram": GazeSet(lambda viewing: _known(viewing.slope_deg), "rows", _histogram(30, (0, 180))),
    "iovc": GazeSet(lambda viewing: _mean_and_sd(_agreement(viewing))),
    "fisher": GazeSet(_sequences, "none", Encoder(learn_fisher, encode_fisher, uses_labels=True)),
}
