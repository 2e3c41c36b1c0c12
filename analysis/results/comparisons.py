"""The study's tests: every measure by each term that is asked for, from a mixed model."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.settings import HAND_GROUPS
from analysis.results import measures
from analysis.results.factors import (
    VALENCE_CLASS,
    Factor,
    find_factor,
    find_term,
    group_factor,
    has_lone_pictures,
    private_questions,
)
from analysis.results.groups import Groups, groups_of
from analysis.results.measures import Measure
from analysis.results.observations import Observations, with_units
from analysis.statistics.anova import ALPHA, holm
from analysis.statistics.design import UNITS
from analysis.statistics.estimates import MixedTest, NoTest, Outcome
from analysis.statistics.mixed import compare
from tracker.errors import FovealError
from tracker.progress import Progress

_PUPILS = (measures.PUPIL, measures.PUPIL_PERCENT)


@dataclass
class Effect:
    measure: Measure
    unit: str  # The name of its rows in the comparison.
    test: MixedTest
    p_holm: float = float("nan")  # Adjusted for all the measures of the comparison.

    @property
    def found(self) -> bool:
        return self.p_holm < ALPHA


@dataclass
class Comparison:
    term: str  # As it was asked for.
    factors: list[Factor] = field(default_factory=list)
    covariates: list[Factor] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    untested: dict[Measure, str] = field(default_factory=dict)  # With a clause that can follow "because".
    rows: dict[str, pd.DataFrame] = field(default_factory=dict)  # What the models were fitted to.
    groups: Groups | None = None  # If the term sorts the participants into groups.
    problem: str = ""  # Why the term itself cannot be had.

    @property
    def is_private(self) -> bool:
        """Means by group, set beside each person's own values, show who is in which group."""
        return any(factor.is_private for factor in (*self.factors, *self.covariates))

    def add(self, measure: Measure, unit: str, test: MixedTest | NoTest) -> None:
        if isinstance(test, NoTest):
            self.untested[measure] = test.reason
        elif np.isfinite(test.p):
            self.effects.append(Effect(measure, unit, test))
        else:
            self.untested[measure] = "its model could not be fitted"

    def adjust(self) -> None:
        for effect, p in zip(self.effects, holm([effect.test.p for effect in self.effects]), strict=True):
            effect.p_holm = float(p)


def default_terms(dataset: Dataset) -> list[str]:
    """What is compared when nothing is asked for: valence class, and whatever the design varied on purpose."""
    if not has_lone_pictures(dataset):
        return []
    factors = dataset.factors
    terms = [VALENCE_CLASS] * ("valence_class" in factors)
    trials = dataset.trials[dataset.trials["task"].eq(dataset.task) & ~dataset.trials["practice"]]
    varied = [name for name in dataset.conditions if trials[name].nunique() > 1]
    varied = [name for name in varied if name != VALENCE_CLASS and "*" not in name]
    crossed = [f"{name}*{term}" for name in varied for term in terms]
    return [*terms, *varied, *crossed, *["later memory"] * ("later_memory" in factors)]


def compare_study(dataset: Dataset, observations: list[Observations], progress: Progress) -> list[Comparison]:
    """By the terms of the settings, and then between the groups of observers."""
    settings = dataset.settings
    comparisons = [_asked(dataset, term, settings.covariates, progress) for term in dict.fromkeys(settings.compare)]
    # A private term alone would leave results/ with no test.
    if all(any(factor.is_private for factor in each.factors) for each in comparisons):
        comparisons[:0] = [_asked(dataset, term, settings.covariates, progress) for term in default_terms(dataset)]
    offered = [*private_questions(dataset), *[HAND_GROUPS] * bool(settings.groups)]
    if settings.group_by in offered and settings.group_by not in [each.term for each in comparisons]:
        covariates = next((each.covariates for each in comparisons if each.factors), [])
        comparisons.append(Comparison(settings.group_by, [group_factor(dataset, settings.group_by)], covariates))
    for done, comparison in enumerate(comparisons):
        progress("Fitting models", done, len(comparisons))
        if comparison.factors:
            run_comparison(dataset, comparison, observations, progress)
    return comparisons


def _asked(dataset: Dataset, term: str, covariates: list[str], progress: Progress) -> Comparison:
    try:
        held = [find_factor(dataset, name, progress) for name in covariates]
        return Comparison(term, find_term(dataset, term, progress), held)
    except FovealError as error:
        return Comparison(term, problem=str(error))


def run_comparison(
    dataset: Dataset, comparison: Comparison, observations: list[Observations], progress: Progress
) -> None:
    """Each measure is tested on the first of the observations that has both it and the factors."""
    term = [factor.column for factor in comparison.factors]
    comparison.covariates = [factor for factor in comparison.covariates if factor.column not in term]
    tried: set[Measure] = set()
    for name, rows, candidates in observations:
        rows = rows.assign(**factor_columns(comparison, rows))
        rows = rows[rows[term].notna().all(axis=1)]
        wanted = [each for each in candidates if each not in tried and rows[each.column].notna().any()]
        tried.update(wanted)
        if name == "trials" and wanted:
            comparison.groups = groups_of(dataset, rows, term, progress)
        if comparison.groups:
            wanted = [measure for measure in wanted if not measure.per]
        if wanted:
            _test(dataset, comparison, name, with_units(dataset, rows), wanted)
    if comparison.groups and len(rows := comparison.groups.congruency):
        rows = rows.assign(**factor_columns(comparison, rows))
        _test(dataset, comparison, "participants", rows, [measures.IOVC])
    comparison.adjust()


def factor_columns(comparison: Comparison, rows: pd.DataFrame) -> dict[str, pd.Series]:
    keys = rows.assign(**{name: np.nan for name in ("picture", "visit") if name not in rows})
    keys = keys.assign(**{name: -1 for name in ("trial_row", "presentation_row") if name not in rows})
    return {factor.column: factor.values(keys) for factor in (*comparison.factors, *comparison.covariates)}


def _test(dataset: Dataset, comparison: Comparison, name: str, rows: pd.DataFrame, wanted: list[Measure]) -> None:
    term = [factor.column for factor in comparison.factors]
    # A covariate that these rows cannot have, such as a picture's for a questionnaire, holds nothing constant.
    held = [factor.column for factor in comparison.covariates if rows[factor.column].notna().any()]
    light = light_columns(comparison, rows)
    outcomes = []
    for measure in wanted:
        if reason := objection(comparison, name, rows, measure):
            comparison.untested[measure] = reason
        else:
            outcomes.append(Outcome(measure.column, per=measure.per, covariates=tuple(light * (measure in _PUPILS))))
    tests: dict[str, MixedTest | NoTest] = {}
    # Measures of a whole picture come apart, as they alone change with the blur.
    for per in (None, "picture"):
        if own := [outcome for outcome in outcomes if outcome.per == per]:
            needed = rows.columns.intersection([*UNITS, *term, *held, *light, *(outcome.column for outcome in own)])
            tests |= dataset.memo.call(dict[str, MixedTest | NoTest], compare, rows[needed], own, term, held)
    for measure in wanted:
        if measure.column in tests:
            comparison.add(measure, name, tests[measure.column])
    comparison.rows[name] = rows.drop(columns=["trial_row", "presentation_row"], errors="ignore")


def light_columns(comparison: Comparison, rows: pd.DataFrame) -> list[str]:
    """What a test of the pupil holds constant. Luminance that is compared by or held cannot be taken out twice."""
    if any(factor.column in ("luminance", "luminance_class") for factor in comparison.factors):
        return []
    return _brightness_columns(rows)[any(factor.column == "luminance" for factor in comparison.covariates) :]


def _brightness_columns(rows: pd.DataFrame) -> list[str]:
    return [column for column in rows if column.startswith("brightness_") and column[-1].isdigit()]


def objection(comparison: Comparison, name: str, rows: pd.DataFrame, measure: Measure) -> str:
    """What the model cannot see for itself."""
    for factor in (*comparison.factors, *comparison.covariates):
        if measure.column in factor.made_from:
            return f"{factor.name} was made from these very answers"
    if name == "presentations" and measure.is_shared:
        return "pictures that are shown together share one viewing time"
    if measure.per and "picture" not in rows:
        return "some trials showed several pictures, or none"
    if measure in _PUPILS and not _brightness_columns(rows):
        shown = rows.groupby("picture" if "picture" in rows else "display", observed=True)
        if all(shown[factor.column].nunique().gt(1).mean() < 0.5 for factor in comparison.factors):
            return "brightness cannot be taken out without the picture files that were shown"
    return ""
