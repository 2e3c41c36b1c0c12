"""A feature set before anything is fitted, and the step from there to vectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

Parameters = dict[str, np.ndarray]
Scaling = Literal["columns", "rows", "none"]
# Standard scores are cut here, so that one odd picture cannot be far from all others in every kernel.
MAX_STANDARD_SCORE = 3.0


@dataclass(frozen=True)
class Encoder:
    """Features that have parameters, such as a histogram's range. `learn` is only ever given training pictures."""

    learn: Callable[[Any, np.ndarray, np.random.Generator], Parameters]
    encode: Callable[[Any, Parameters], np.ndarray]
    uses_labels: bool = False


@dataclass(frozen=True)
class Predictors:
    """One item for each picture: a row of numbers, or whatever the encoder takes."""

    items: np.ndarray
    scaling: Scaling = "columns"
    encoder: Encoder | None = None

    def take(self, rows: np.ndarray) -> "Predictors":
        return replace(self, items=self.items[rows])

    def is_fixed(self, row_norm: int | None) -> bool:
        """Whether its vectors are the same in every fold, so that one Gram matrix serves them all."""
        return self.encoder is None and not self._standardises(row_norm)

    def learn(
        self, labels: np.ndarray, row_norm: int | None, rng: np.random.Generator
    ) -> tuple[Parameters, np.ndarray]:
        """What these pictures teach about encoding and scaling, and their vectors."""
        state = self.encoder.learn(self.items, labels, rng) if self.encoder else {}
        values = self._encoded(state)
        if self._standardises(row_norm):
            state["column_mean"], state["column_weight"] = column_scales(values)
        return state, self._scaled(values, state, row_norm)

    def vectors(self, state: Parameters, row_norm: int | None) -> np.ndarray:
        return self._scaled(self._encoded(state), state, row_norm)

    def _standardises(self, row_norm: int | None) -> bool:
        return self.scaling == "columns" or row_norm is None

    def _encoded(self, state: Parameters) -> np.ndarray:
        return np.asarray(self.encoder.encode(self.items, state) if self.encoder else self.items, float)

    def _scaled(self, values: np.ndarray, state: Parameters, row_norm: int | None) -> np.ndarray:
        if self._standardises(row_norm):
            return standard_scores(values, state["column_mean"], state["column_weight"])
        if self.scaling == "none":
            return values
        return values / np.linalg.norm(values, row_norm, axis=1, keepdims=True).clip(1e-30)


def column_scales(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and one over its SD. A column that does not vary gets no weight."""
    known = np.isfinite(values)
    count = known.sum(axis=0).clip(1)
    mean = np.where(known, values, 0).sum(axis=0) / count
    sd = np.sqrt((np.where(known, values - mean, 0) ** 2).sum(axis=0) / count)
    varies = sd > 1e-9 * np.abs(mean) + 1e-12
    return mean, varies / np.where(varies, sd, 1)


def standard_scores(values: np.ndarray, mean: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """A missing value counts as the mean."""
    return np.nan_to_num((values - mean) * weight).clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE)


def one_each(items: list) -> np.ndarray:
    """Items of any shape as an array that rows can index."""
    return np.fromiter(items, object, len(items))
