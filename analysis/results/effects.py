"""The study's tests: each gaze measure by valence class and by observer group."""

from dataclasses import dataclass

import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.observers import large_groups
from analysis.results import measures as gaze
from analysis.results.measures import Measure, Measures, pooled_mean
from analysis.results.pupil_response import participant_class_means
from analysis.statistics.anova import ALPHA, Comparison, between, holm, within
from tracker.study.manifest import VALENCE_CLASSES


@dataclass
class Effect:
    """One measure's tests, by their unit: `pictures` or `participants`."""

    measure: Measure
    factor: str
    tests: dict[str, Comparison]
    p_holm: float = float("nan")
    """`p`, adjusted for the number of measures."""

    @property
    def p(self) -> float:
        """The larger of the tests' p-values."""
        return max(test.p for test in self.tests.values())

    @property
    def found(self) -> bool:
        return self.p_holm < ALPHA


def valence_effects(measures: Measures) -> list[Effect]:
    """An effect must hold across pictures and across participants.

    The test across participants alone takes these very pictures as given, and so finds their accidents.
    """
    pictures = measures.pictures
    trials = measures.trials
    effects = []
    for measure in (gaze.DURATION, gaze.FIXATIONS, measures.length, gaze.SLOPE, gaze.AWAY, gaze.IOVC, gaze.ENTROPY):
        tests = {"pictures": between(pictures[measure.column], pictures["valence_class"], VALENCE_CLASSES)}
        if tests["pictures"] and measure.column in trials:
            table = pooled_mean(trials, measure, ["participant", "valence_class"]).unstack()
            tests["participants"] = _across_participants(table, tests["pictures"])
        effects.append((measure, tests))
    if light := measures.brightness:
        adjusted = between(pictures[gaze.PUPIL.column], pictures["valence_class"], VALENCE_CLASSES, light.covariates)
        own = adjusted and _across_participants(participant_class_means(trials, light), adjusted)
        effects.append((gaze.PUPIL, {"pictures": adjusted, "participants": own}))
    return _family("valence class", effects)


def group_effects(dataset: Dataset, measures: Measures, congruency: pd.Series) -> list[Effect]:
    """Groups differ between people, so the participant is the unit. `congruency` is each one's IOVC score."""
    groups = compared_groups(dataset)
    pupil = gaze.PUPIL._replace(column="pupil_adjusted_mm") if measures.brightness else gaze.PUPIL
    chosen = (gaze.DURATION, gaze.FIXATIONS, measures.length, gaze.SLOPE, gaze.AWAY, pupil)
    values = {measure: pooled_mean(measures.trials, measure, ["participant"]) for measure in chosen}
    values[gaze.IOVC] = congruency
    labels = pd.Series(groups)
    levels = sorted(set(groups.values()))
    effects = []
    for measure, own in values.items():
        # A group may have members with no value here, such as no pupil.
        known = large_groups(labels[labels.index.isin(own.dropna().index)].to_dict())
        effects.append((measure, {"participants": between(own, pd.Series(known, dtype=object), levels)}))
    return _family(dataset.settings.group_by or "", effects)


def compared_groups(dataset: Dataset) -> dict[str, str]:
    """The groups of the participants whose gaze is analysed. Empty unless two groups are large enough."""
    analysed = set(dataset.analysed["participant"])
    groups = large_groups({who: group for who, group in dataset.groups.items() if who in analysed})
    return groups if len(set(groups.values())) > 1 else {}


def _across_participants(table: pd.DataFrame, across_pictures: Comparison) -> Comparison | None:
    return within(table.reindex(columns=[mean.level for mean in across_pictures.means]))


def _family(factor: str, tried: list[tuple[Measure, dict[str, Comparison | None]]]) -> list[Effect]:
    effects = [Effect(measure, factor, {unit: t for unit, t in tests.items() if t}) for measure, tests in tried]
    effects = [effect for effect in effects if effect.tests]
    for effect, p in zip(effects, holm([effect.p for effect in effects]), strict=True):
        effect.p_holm = float(p)
    return effects


def effect_tables(effects: list[Effect]) -> dict[str, pd.DataFrame]:
    """The tests, their means and their pairs, as tidy tables."""
    tests = []
    means = []
    pairs = []
    for effect in effects:
        for unit, test in effect.tests.items():
            keys = {"factor": effect.factor, "measure": effect.measure.column, "unit": unit}
            numbers = {name: value for name, value in vars(test).items() if isinstance(value, float)}
            tests.append(keys | numbers | {"p_holm": effect.p_holm, "found": effect.found})
            means += [keys | mean._asdict() for mean in test.means]
            pairs += [keys | pair._asdict() for pair in test.pairs]
    return {"tests": pd.DataFrame(tests), "means": pd.DataFrame(means), "pairs": pd.DataFrame(pairs)}
