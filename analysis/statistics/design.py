"""Reading a study's design from its rows: what varies within which units, and what can be tested."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.statistics.cross_products import RandomEffect
from analysis.statistics.estimates import RandomTerm

# What a study samples. A display is the set of pictures shown together, and a partner is the other one of a pair.
UNITS = ("participant", "picture", "theme", "display", "partner")
MIN_PARTICIPANTS = 3
MIN_UNITS_A_CLASS = 2
MAX_CLASSES = 24


class Untestable(Exception):
    """The design cannot support a test. The message is a clause that can follow "because"."""

    @property
    def reason(self) -> str:
        """With columns named as the report names them."""
        return str(self).replace("_", " ")


class Variable(NamedTuple):
    """Classes, as indices into `levels`, or numbers, which have no levels."""

    values: np.ndarray
    levels: tuple[str, ...] = ()

    @property
    def known(self) -> np.ndarray:
        return self.values >= 0 if self.levels else np.isfinite(self.values)

    @property
    def standardised(self) -> np.ndarray:
        return (self.values - self.values.mean()) / self.values.std(ddof=1)

    @property
    def basis(self) -> np.ndarray:
        """A column for each class, or a column of ones and the standardised numbers."""
        if self.levels:
            return np.eye(len(self.levels))[self.values]
        return np.column_stack([np.ones(len(self.values)), self.standardised])

    def take(self, rows: np.ndarray) -> "Variable":
        if not self.levels:
            return Variable(self.values[rows])
        present, values = np.unique(self.values[rows], return_inverse=True)
        return Variable(values, tuple(self.levels[index] for index in present))


@dataclass
class ModelDesign:
    rows: np.ndarray  # Positions in the table.
    term: dict[str, Variable]
    covariates: dict[str, Variable]
    units: dict[str, np.ndarray]
    fixed: np.ndarray  # The products of the term's bases, then the covariates, which are centred.
    random: list[RandomTerm]
    varies: dict[str, dict[str, str]]
    left_out: list[str]

    def effects(self, terms: Sequence[RandomTerm]) -> list[RandomEffect]:
        return [_effect(term, self.units, self.term) for term in terms]


def read_variable(column: pd.Series) -> Variable:
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return Variable(column.to_numpy(float, na_value=np.nan))
    classes = pd.Categorical(column.mask(column.isin([""])))  # A blank is no class.
    if classes.categories.empty:
        return Variable(np.full(len(column), np.nan))
    return Variable(classes.codes.astype(int), tuple(map(str, classes.categories)))


def read_units(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """A number for each row's unit of each kind, or -1 if it is unknown. A picture with no theme is its own."""
    units = {unit: pd.factorize(table[unit])[0] for unit in UNITS if unit in table}
    if "theme" in units:
        blank = (units["theme"] < 0) | table["theme"].isin([""]).to_numpy()
        own = units.get("picture", np.arange(len(table)))
        units["theme"] = np.where(blank, units["theme"].max(initial=0) + 2 + own, units["theme"])
    return units


def read_design(
    term: dict[str, Variable],
    covariates: dict[str, Variable],
    units: dict[str, np.ndarray],
    known: np.ndarray,
    per_picture: bool = False,
) -> ModelDesign:
    """The model for the rows whose outcome is `known`. Raises Untestable."""
    units = {unit: codes for unit, codes in units.items() if unit not in term and unit not in covariates}
    for name, variable in (term | covariates).items():
        known = known & variable.known
        if not known.any():
            raise Untestable(f"no row has both this measure and {name}")
    units = {unit: codes for unit, codes in units.items() if (codes[known] >= 0).any()}
    rows = np.flatnonzero(np.logical_and.reduce([known, *(codes >= 0 for codes in units.values())]))
    _require_participants(units, rows)
    if per_picture:
        rows = _one_row_a_picture(term | covariates, units, rows)
        units = {unit: codes for unit, codes in units.items() if unit in ("picture", "theme")}
    rows, left_out = _without_small_classes(term, units, rows)
    _require_participants(units, rows)
    term = {name: variable.take(rows) for name, variable in term.items()}
    covariates = {name: variable.take(rows) for name, variable in covariates.items()}
    units = {unit: cells(codes[rows]) for unit, codes in units.items()}
    if "theme" in units and "picture" in units and same_groups(units["theme"], units["picture"]):
        del units["theme"]
    covariates = {name: variable for name, variable in covariates.items() if np.ptp(variable.values) > 0}
    fixed = _fixed_columns(term, covariates, len(rows))
    for unit, codes in units.items():
        _require_spare_units(unit, codes, fixed)
    varies = {
        name: {unit: "within" if _varies_within(variable.values, codes) else "between" for unit, codes in units.items()}
        for name, variable in term.items()
    }
    return ModelDesign(rows, term, covariates, units, fixed, _random_terms(term, units, varies), varies, left_out)


def _require_participants(units: dict[str, np.ndarray], rows: np.ndarray) -> None:
    count = len(np.unique(units["participant"][rows])) if "participant" in units else MIN_PARTICIPANTS
    if count < MIN_PARTICIPANTS:
        raise Untestable(f"a test needs {MIN_PARTICIPANTS} participants, and this measure has {count}")


def _one_row_a_picture(variables: dict[str, Variable], units: dict[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    pictures = units["picture"][rows]
    for name, variable in variables.items():
        values = variable.values[rows]
        if cells(pictures, values).max() > cells(pictures).max():
            raise Untestable(f"it is a measure of a whole picture, and {name} is not a property of pictures")
        if "participant" in units and share_between(variable.take(rows), cells(units["participant"][rows])) > 0.25:
            raise Untestable(f"it pools a picture's observers, and who they were depends on {name}")
    return rows[np.sort(np.unique(pictures, return_index=True)[1])]


def share_between(variable: Variable, groups: np.ndarray) -> float:
    """The share of a variable's variance that lies between groups, beyond what chance puts there."""
    if np.ptp(variable.values) == 0 or groups.max() + 1 == len(groups):
        return 0.0
    basis = pd.DataFrame(variable.basis)
    within = ((basis - basis.groupby(groups).transform("mean")) ** 2).to_numpy().sum()
    return float(1 - within / (len(groups) - groups.max() - 1) / basis.var().sum())


def _without_small_classes(
    term: dict[str, Variable], units: dict[str, np.ndarray], rows: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """One person, picture or theme cannot stand for a class."""
    left_out = []
    for name, variable in term.items():
        if np.ptp(variable.values[rows]) == 0:
            raise Untestable(f"{name} does not vary")
        if not variable.levels:
            continue
        for unit, codes in units.items():
            classes = variable.values[rows]
            firsts = np.unique(cells(classes, codes[rows]), return_index=True)[1]
            counts = np.bincount(classes[firsts])
            if len(np.unique(codes[rows])) == 1 and unit != "participant":
                continue  # The whole study is about this one picture or theme.
            if (counts >= MIN_UNITS_A_CLASS).sum() < 2:
                raise Untestable(f"a test needs two classes of {name} with {MIN_UNITS_A_CLASS} {unit}s or more in each")
            left_out += [
                variable.levels[index] for index in np.flatnonzero((counts > 0) & (counts < MIN_UNITS_A_CLASS))
            ]
            rows = rows[counts[classes] >= MIN_UNITS_A_CLASS]
        if (count := len(np.unique(variable.values[rows]))) > MAX_CLASSES:
            raise Untestable(f"{name} has {count} classes, and at most {MAX_CLASSES} are compared")
    return rows, left_out


def _fixed_columns(term: dict[str, Variable], covariates: dict[str, Variable], count: int) -> np.ndarray:
    fixed = np.ones((count, 1))
    for name, variable in term.items():
        if np.ptp(variable.values) == 0:
            raise Untestable(f"{name} does not vary")
        fixed = (fixed[:, :, None] * variable.basis[:, None, :]).reshape(count, -1)
    if _rank(fixed) < fixed.shape[1]:
        raise Untestable(f"some combinations of {' and '.join(term)} do not occur")
    for name, variable in covariates.items():
        if len(variable.levels) > MAX_CLASSES:
            raise Untestable(f"{name} has {len(variable.levels)} classes, and a covariate may have {MAX_CLASSES}")
        # Classes count equally in an estimated mean, whatever their sizes.
        added = variable.basis[:, 1:] - (1 / len(variable.levels) if variable.levels else 0)
        fixed = np.hstack([fixed, added])
        if _rank(fixed) < fixed.shape[1]:
            raise Untestable(f"{name} cannot be told apart from the rest of the model")
    if count <= fixed.shape[1]:
        raise Untestable("there are too few observations")
    return fixed


def _require_spare_units(unit: str, codes: np.ndarray, fixed: np.ndarray) -> None:
    """If the fixed effects can fit every unit's mean, nothing is left to show how units differ by chance."""
    count = int(codes.max()) + 1
    if 1 < count <= fixed.shape[1] and _rank(np.hstack([fixed, np.eye(count)[codes]])) == fixed.shape[1]:
        raise Untestable(f"{count} {unit}s are too few to tell the effect from chance differences between them")


def _random_terms(
    term: dict[str, Variable], units: dict[str, np.ndarray], varies: dict[str, dict[str, str]]
) -> list[RandomTerm]:
    """An intercept for each kind of unit, and a slope for whatever repeats within it (Barr et al. 2013)."""
    slopes = [slope for size in range(len(term) + 1) for slope in combinations(term, size)]
    chosen: dict[RandomTerm, RandomEffect] = {}
    for slope in slopes:
        for unit, codes in units.items():
            if codes.max() == 0 or any(varies[name][unit] == "between" for name in slope):
                continue
            effect = _effect(RandomTerm(unit, slope), units, term)
            continuous = any(not term[name].levels for name in slope)
            # With no more rows than this in a group, the residual is the same thing.
            repeats = np.bincount(effect.groups).max() > 1 + continuous
            repeated = any(
                same_groups(effect.groups, other.groups) and np.array_equal(effect.columns, other.columns)
                for other in chosen.values()
            )
            if repeats and not repeated:
                chosen[RandomTerm(unit, slope)] = effect
    return sorted(chosen, key=lambda each: UNITS.index(each.unit))


def _effect(random: RandomTerm, units: dict[str, np.ndarray], term: dict[str, Variable]) -> RandomEffect:
    codes = units[random.unit]
    variables = [term[name] for name in random.slope]
    if random.correlated:
        count = len(variables[0].levels)
        return RandomEffect(codes, np.vstack([np.eye(count - 1), -np.ones(count - 1)])[variables[0].values])
    groups = cells(codes, *(variable.values for variable in variables if variable.levels))
    column = prod((variable.standardised for variable in variables if not variable.levels), start=np.ones(len(codes)))
    return RandomEffect(groups, column[:, None])


def cells(*columns: np.ndarray) -> np.ndarray:
    """A number from 0 for each combination of values that occurs."""
    cells = np.zeros(len(columns[0]), int)
    for column in columns:
        codes, values = pd.factorize(column)
        cells = pd.factorize(cells * len(values) + codes)[0]
    return cells


def _varies_within(values: np.ndarray, groups: np.ndarray) -> bool:
    """Whether two groups or more each hold several values."""
    any_value = np.zeros(groups.max() + 1, values.dtype)
    any_value[groups] = values
    return len(np.unique(groups[values != any_value[groups]])) > 1


def same_groups(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(first.max() == second.max() == cells(first, second).max())


def _rank(matrix: np.ndarray) -> int:
    return int(np.linalg.matrix_rank(matrix.T @ matrix, rtol=1e-11, hermitian=True))
