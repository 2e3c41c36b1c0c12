"""What a fitted model says about its term: type III tests, estimated means, contrasts and trends."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy import special

from analysis.statistics.anova import ALPHA
from analysis.statistics.design import ModelDesign, Variable
from analysis.statistics.estimates import Contrast, EstimatedMean, FTest, Trend
from analysis.statistics.reml import Fit
from analysis.statistics.scales import Scale

_POINTS_ON_A_LINE = 9


@dataclass
class Margins:
    design: ModelDesign
    fit: Fit
    scale: Scale
    offset: float  # Taken from the outcome before the fit, which keeps its sums of squares exact.

    def tests(self, chance: float) -> dict[str, FTest]:
        """Each main effect and the interaction. With no term, the mean against chance, under the name ""."""
        term = self.design.term
        if not term:
            value, error, df = self.fit.estimate(self._weights([]))
            f = float((value + self.offset - self.scale.forward(chance)) / error) ** 2
            return {"": FTest(f, 1.0, df, float(special.fdtrc(1, df, f)))}
        name, variable = next(iter(term.items()))
        if len(term) == 1 and variable.levels and not self.design.covariates:
            return {name: self.fit.test(_sequential_differences(variable))}
        return {
            "*".join(names): self.fit.test(
                self._weights([_differences(each) if name in names else _average(each) for name, each in term.items()])
            )
            for size in range(1, len(term) + 1)
            for names in combinations(term, size)
        }

    def means(self) -> list[EstimatedMean]:
        variables = list(self.design.term.values())
        moderator = len(variables) == 2 and not any(variable.levels for variable in variables)
        grids = [_grid(variable, moderator and index == 1) for index, variable in enumerate(variables)]
        means = []
        for point in product(*grids):
            value, error, df = self.fit.estimate(self._weights([weights for _, weights in point]))
            half = special.stdtrit(df, 1 - ALPHA / 2) * error
            inside = np.ones(len(self.design.rows), bool)
            for variable, (_, weights) in zip(variables, point, strict=True):
                if variable.levels:
                    inside &= variable.values == weights.argmax()
            own = self._own(value + np.array([0, -half, half]))
            means.append(EstimatedMean(tuple(at for at, _ in point), int(inside.sum()), *own))
        return means

    def contrasts(self) -> list[Contrast]:
        """Between the classes of the term's first column of classes."""
        variables = list(self.design.term.values())
        index = next((index for index, variable in enumerate(variables) if variable.levels), None)
        if index is None:
            return []
        pairs = list(combinations(_grid(variables[index]), 2))
        total_sd = self.fit.total_sd
        contrasts = []
        for within, others in _other_classes(variables, index):
            for (first, one), (second, other) in pairs:
                start = self._weights([*others[:index], one, *others[index:]])
                end = self._weights([*others[:index], other, *others[index:]])
                value, error, df = self.fit.estimate(end - start)
                limits = value + np.array([0, -1, 1]) * special.stdtrit(df, 1 - ALPHA / 2 / len(pairs)) * error
                p = min(1.0, 2 * len(pairs) * float(special.stdtr(df, -abs(value) / error)))
                own = (limits * self._gain(start, value)).tolist()
                contrasts.append(
                    Contrast(within, str(first), str(second), own[0], own[1], own[2], df, p, value / total_sd)
                )
        return contrasts

    def trends(self) -> list[Trend]:
        """Along the term's first continuous column."""
        variables = list(self.design.term.values())
        index = next((index for index, variable in enumerate(variables) if not variable.levels), None)
        if index is None:
            return []
        trends = []
        for within, others in _other_classes(variables, index):
            centre = self._weights([*others[:index], _average(variables[index])[0], *others[index:]])
            value, error, df = self.fit.estimate(self._weights([*others[:index], np.array([0, 1]), *others[index:]]))
            limits = value + np.array([0, -1, 1]) * special.stdtrit(df, 1 - ALPHA / 2) * error
            p = 2 * float(special.stdtr(df, -abs(value) / error))
            own = (limits * self._gain(centre, 0) / variables[index].values.std(ddof=1)).tolist()
            trends.append(Trend(within, own[0], own[1], own[2], df, p, value / self.fit.total_sd))
        return trends

    def _weights(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        """Weights on each column's basis, as weights on the coefficients. The covariates stay at their means."""
        weights: np.ndarray = np.ones(1)
        for part in parts:
            weights = np.kron(weights, part)
        padding = np.zeros((*weights.shape[:-1], self.design.fixed.shape[1] - weights.shape[-1]))
        return np.concatenate([weights, padding], axis=-1)

    def _own(self, values: np.ndarray) -> list[float]:
        return self.scale.back(values + self.offset).tolist()

    def _gain(self, start: np.ndarray, step: float) -> float:
        """Own units for one unit of the model's scale, over a step from a mean."""
        step = step if abs(step) > 1e-6 else 1e-6
        before, after = self._own(start @ self.fit.solution.coefficients + np.array([0, step]))
        return (after - before) / step


def _average(variable: Variable) -> np.ndarray:
    count = len(variable.levels)
    return np.full((1, count), 1 / count) if count else np.array([[1.0, 0.0]])


def _differences(variable: Variable) -> np.ndarray:
    """Each class less the first. Satterthwaite's pooled degrees of freedom depend on this choice, which is R's."""
    count = len(variable.levels)
    return np.eye(count)[1:] - np.eye(count)[0] if count else np.array([[0.0, 1.0]])


def _sequential_differences(variable: Variable) -> np.ndarray:
    """The type I contrasts of sum coding, which lmerTest takes instead where a model has only one term."""
    count = len(variable.levels)
    coding = np.column_stack([np.ones(count), np.vstack([np.eye(count - 1), -np.ones(count - 1)])])
    upper = np.linalg.cholesky(coding.T * np.bincount(variable.values) @ coding).T
    return (upper / upper.diagonal()[:, None])[1:] @ np.linalg.inv(coding)


def _grid(variable: Variable, coarse: bool = False) -> list[tuple[str | float, np.ndarray]]:
    """The classes, or some values, each with its weights on the variable's basis."""
    if variable.levels:
        return list(zip(variable.levels, np.eye(len(variable.levels)), strict=True))
    mean = variable.values.mean()
    sd = variable.values.std(ddof=1)
    span = (mean - sd, mean + sd, 3) if coarse else (variable.values.min(), variable.values.max(), _POINTS_ON_A_LINE)
    return [(float(value), np.array([1, (value - mean) / sd])) for value in np.linspace(*span)]


def _other_classes(variables: list[Variable], index: int) -> list[tuple[str, list[np.ndarray]]]:
    """The classes of the term's other column, or its mean if it is continuous."""
    if len(variables) == 1:
        return [("", [])]
    other = variables[1 - index]
    if other.levels:
        return [(str(level), [weights]) for level, weights in _grid(other)]
    return [("", [_average(other)[0]])]
