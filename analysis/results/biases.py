"""Biases of attention among pictures shown together: where gaze went, and how fast a probe was answered."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.results.comparisons import Comparison, Effect
from analysis.results.contests import contests, in_company
from analysis.results.factors import KEYS
from analysis.results.measures import Measure
from analysis.results.observations import Observations, with_units
from analysis.statistics.estimates import Outcome
from analysis.statistics.mixed import compare
from analysis.statistics.scores import Reliability, over_people, person_scores, split_half

TERM = "attention bias"
ROLE_MEASURES = ["first_look", "time_to_first_fixation_ms", "dwell_share", "dwell_ms"]


class Score(NamedTuple):
    """A share of what the role and the reference got together, or a time that is shorter where the role draws gaze."""

    column: str
    name: str
    preposition: str  # Between its name and a role's.
    unit: str
    place: str | None = None  # For a time: the column that says whether it belongs to the role or the reference.


SCORES = (
    Score("first_look", "First look", "at", "share"),
    Score("first_look_ms", "Time to first look", "at", "ms", "first_look_on"),
    Score("dwell_share", "Dwell", "on", "share"),
    Score("reaction_time_ms", "Reaction time", "behind", "ms", "probe_behind"),
)
_SHARES = [score.column for score in SCORES if not score.place]


class Bias(NamedTuple):
    role: str
    reference: str
    score: Score
    measure: Measure
    unbiased: float  # The score of somebody who favours neither.
    people: pd.Series
    reliability: Reliability

    @property
    def mean(self) -> pd.Series:
        return over_people(self.people.to_frame(self.score.column), _SHARES).iloc[0]


@dataclass
class Biases:
    contests: pd.DataFrame
    roles: pd.DataFrame  # By role and then by one of `ROLE_MEASURES`: the mean over people, for one picture.
    biases: list[Bias]
    tests: Comparison
    observations: list[Observations]  # So that any term can be tested on the shares.
    probes: pd.DataFrame  # Each person's accuracy, and how many of their answers gave a reaction time.

    def effect_of(self, bias: Bias) -> Effect | None:
        return next((effect for effect in self.tests.effects if effect.measure == bias.measure), None)


def attention_biases(dataset: Dataset) -> Biases | None:
    """None unless pictures of different roles stood side by side."""
    shown = in_company(dataset)
    if shown["role"].nunique() < 2:
        return None
    rows = contests(dataset, shown)
    found = Biases(rows, _role_means(shown), [], Comparison(TERM), [], _probe_answers(rows))
    for number, ((role, reference), own) in enumerate(rows.groupby(["role", "reference"]), 1):
        _add_contest(found, f"contest-{number}", str(role), str(reference), with_units(dataset, own))
        found.observations.append(_shares(f"contest-{number}", str(role), str(reference), own))
    if rows["role"].nunique() > 1 and rows["reference"].nunique() == 1:
        # Only all roles together can show whether the bias depends on the role.
        found.observations.append(_shares("contests", "any role", rows["reference"].iloc[0], rows))
    found.tests.adjust()
    return found if found.biases else None


def _add_contest(found: Biases, unit: str, role: str, reference: str, rows: pd.DataFrame) -> None:
    scores = {_measure(score, role, reference): score for score in SCORES if rows[score.column].notna().any()}
    rows = rows.rename(columns={score.column: measure.column for measure, score in scores.items()})
    found.tests.rows[unit] = rows.drop(columns=["trial_row", "presentation_row", "slide_row"])
    for measure, score in scores.items():
        values = rows[measure.column]
        unbiased = 0.0 if score.place else float(rows.loc[values.notna(), "chance"].mean())
        is_role = rows[score.place].eq("role") if score.place else None
        people = person_scores(rows["participant"], values, is_role).dropna()
        reliability = split_half(rows["participant"], values, is_role)
        found.biases.append(Bias(role, reference, score, measure, unbiased, people, reliability))
        # Most people look left first, which is noise here, or worse if the places were not balanced.
        outcome = Outcome(measure.column, chance=unbiased)
        term = [score.place] if score.place else []
        held = ["slot"] if not score.place and rows["slot"].value_counts().min() > 1 else []
        found.tests.add(measure, unit, compare(rows, [outcome], term, held)[measure.column])


def _shares(unit: str, role: str, reference: str, rows: pd.DataFrame) -> Observations:
    shares = {score.column: _measure(score, role, reference) for score in SCORES if not score.place}
    columns = {measure.column: rows[column] for column, measure in shares.items()}
    return Observations(unit, rows[[*KEYS, "partner"]].assign(**columns), list(shares.values()))


def _measure(score: Score, role: str, reference: str) -> Measure:
    name = f"{score.name} {score.preposition} {role} against {reference}"
    return Measure(f"{score.column}_{role}_against_{reference}", name, score.unit, "see bias_scores.csv")


def _role_means(shown: pd.DataFrame) -> pd.DataFrame:
    analysed = shown[shown["excluded"] == ""]
    people = analysed.groupby(["role", "participant"])[ROLE_MEASURES].mean()
    return people.groupby("role").apply(over_people, _SHARES) if len(people) else pd.DataFrame()


def _probe_answers(rows: pd.DataFrame) -> pd.DataFrame:
    each = rows[rows["probe_behind"].notna()].drop_duplicates("trial_row").groupby("participant")
    return pd.DataFrame(
        {"probes": each.size(), "accuracy": each["correct"].mean(), "timed": each["reaction_time_ms"].count()}
    )


def bias_tables(found: Biases | None) -> dict[str, pd.DataFrame]:
    if found is None:
        return {}
    scores = []
    means = []
    for bias in found.biases:
        keys = {"role": bias.role, "reference": bias.reference, "measure": bias.score.column}
        scores += [keys | {"participant": who, "score": score} for who, score in bias.people.items()]
        reliability = dict(zip(("split_half", "split_half_low", "split_half_high"), bias.reliability, strict=True))
        mean = bias.mean.to_dict()
        means.append(keys | mean | {"unbiased": bias.unbiased} | reliability)
    return {
        "bias_scores": pd.DataFrame(scores),
        "biases": pd.DataFrame(means),
        "probes": found.probes.reset_index(),
    }
