"""What a mixed model is asked, and what it answers. Intervals are of 95%."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

ScaleName = Literal["linear", "log", "sqrt", "logit"]


class Outcome(NamedTuple):
    column: str
    scale: ScaleName | Literal["auto"] = "auto"
    per: Literal["picture"] | None = None  # A measure of a whole picture, repeated on each of its rows.
    covariates: tuple[str, ...] = ()  # Beside those that all the outcomes share.
    chance: float = 0.0  # What the mean is tested against, where there is no term.


class RandomTerm(NamedTuple):
    """Units differ in their effect of `slope`, or in their mean if that is empty."""

    unit: str
    slope: tuple[str, ...] = ()
    correlated: bool = False  # Each contrast between the classes has its own variance, and they may correlate.


class FTest(NamedTuple):
    f: float
    df_effect: float
    df_error: float
    p: float


class EstimatedMean(NamedTuple):
    """In the outcome's own units, for an average unit at the covariates' means."""

    at: tuple[str | float, ...]  # A class or a value for each column of the term.
    n: int  # Rows in these classes.
    mean: float
    low: float
    high: float


class Contrast(NamedTuple):
    """The second class less the first, in own units. The interval and p hold for all pairs together (Bonferroni)."""

    within: str  # The class of the term's other column, if it has one.
    first: str
    second: str
    difference: float
    low: float
    high: float
    df: float
    p: float
    standardised: float  # In SDs of one observation, on the model's scale.


class Trend(NamedTuple):
    """The change in own units for one unit of a continuous column, at its mean."""

    within: str
    slope: float
    low: float
    high: float
    df: float
    p: float
    standardised: float  # In SDs of one observation for one SD of the column.


class NoTest(NamedTuple):
    reason: str  # A clause that can follow "because".


@dataclass
class MixedTest:
    """The first four fields test the term: for two columns, their interaction."""

    f: float
    df_effect: float
    df_error: float
    p: float
    effects: dict[str, FTest]  # By "a", "b" and "a*b".
    scale: ScaleName
    formula: str
    random: list[RandomTerm]
    singular: bool
    rows: int
    counts: dict[str, int]  # Of each kind of unit.
    varies: dict[str, dict[str, str]]  # For each column of the term and each kind of unit, "within" or "between".
    left_out: list[str]  # Classes with too few units.
    means: list[EstimatedMean]
    contrasts: list[Contrast]
    trends: list[Trend]
    r_lines: list[str]
