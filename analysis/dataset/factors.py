"""What results can be compared by, and joining it onto any of the dataset's tables."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from analysis.dataset.long_tables import free_name
from analysis.dataset.questions import Question
from analysis.dataset.recognition import later_memory, recognition_answers
from tracker.errors import FovealError

Level = Literal["trial", "presentation", "picture", "participant", "visit"]
_NOT_FACTORS = ("width_px", "height_px", "px_per_degree", "sigma_px", "file", "raters")


@dataclass
class Factor:
    level: Level
    sources: list[pd.Series] = field(default_factory=list)
    """Each is indexed by the columns that find its value. A row takes the first value that it finds."""

    def values_for(self, rows: pd.DataFrame) -> pd.Series:
        found = None
        for source in self.sources:
            keys = list(source.index.names)
            if set(keys) <= set(rows):
                wanted = pd.MultiIndex.from_frame(rows[keys]) if len(keys) > 1 else rows[keys[0]]
                values = source.reindex(wanted).set_axis(rows.index)
                found = values if found is None else found.where(found.notna(), values)
        return pd.Series(np.nan, rows.index) if found is None else found


def joined(rows: pd.DataFrame, factors: dict[str, Factor], columns: Iterable[str]) -> pd.DataFrame:
    """A table that has no `trial_row` is taken to be indexed by it, as the trials are."""
    keys = rows if "trial_row" in rows else rows.assign(trial_row=rows.index)
    if "pictures" in rows:  # A trial's first picture does not speak for the others.
        keys = keys.assign(picture=rows["picture"].where(rows["pictures"] == 1))
    added = {}
    for column in columns:
        if column not in rows and column not in factors:
            raise FovealError(f"There is nothing called {column!r} to compare by. Use one of: {', '.join(factors)}.")
        if column not in rows:
            added[column] = factors[column].values_for(keys)
    return rows.assign(**added)


def find_factors(
    trials: pd.DataFrame,
    conditions: list[str],
    presentations: pd.DataFrame,
    pictures: pd.DataFrame,
    responses: pd.DataFrame,
    questions: dict[str, Question],
    groups: pd.DataFrame,
) -> dict[str, Factor]:
    """Those that vary. `groups` has a row for each participant."""
    factors: dict[str, Factor] = {}
    by_trial = trials.rename_axis("trial_row")

    def add(name: str, prefix: str, level: Level, *sources: pd.Series) -> None:
        if sources[0].nunique() > 1:
            factors[free_name(name, factors, prefix)] = Factor(level, list(sources))

    for name in conditions:
        add(name, "condition", "trial", by_trial[name])
    add("block", "trial", "trial", by_trial["block"].where(~by_trial["practice"]))
    add("visit", "trial", "visit", by_trial["visit"].astype(str))
    for name in ("role", "slot"):
        add(name, "picture", "presentation", presentations[name].rename_axis("presentation_row"))
    for name in pictures.columns.difference(_NOT_FACTORS, sort=False):
        if not name.endswith(("_n", "_sd", "_count")):
            add(free_name(name, trials.columns, "tag"), "tag", "picture", pictures[name])
    for name in groups.columns.difference(conditions, sort=False):
        add(free_name(name, trials.columns, "group"), "group", "participant", groups[name])
    add("later_memory", "own", "trial", *later_memory(recognition_answers(responses, presentations), presentations))
    kept = responses[responses["excluded"] == ""]
    kept = kept.assign(answer=kept["answer"].mask(kept["answer"] == ""))
    for (name, in_trial), rows in kept.groupby(["question", kept["trial_row"] >= 0], sort=False):
        if questions[name].kind in ("ticks", "text"):
            continue
        column = "value" if questions[name].is_numeric else "answer"
        if in_trial:
            add(f"own_{name}", "own", "trial", *_own_answers(rows, column))
            add(f"own_{name}_correct", "own", "trial", *_own_answers(rows, "correct"))
        else:
            of_visit = rows.groupby(["participant", "visit"])[column].last()
            of_person = rows.groupby("participant")[column].first()
            level: Level = "visit" if len(of_visit) > len(of_person) else "participant"
            sources = [of_visit] if level == "visit" else [of_person]
            add(free_name(name, trials.columns, "answer"), "answer", level, *sources)
    return factors


def _own_answers(rows: pd.DataFrame, column: str) -> list[pd.Series]:
    """The answer in the trial itself, or else the person's first about that picture, as in a later block."""
    about = rows[rows["picture"] != ""]
    return [
        rows.groupby("trial_row")[column].first(),
        about.groupby(["participant", "visit", "picture"])[column].first(),
        about.groupby(["participant", "picture"])[column].first(),
    ]
