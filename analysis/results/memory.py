"""Recognition memory: hits, false alarms and d′, for all pictures and for each valence class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.recognition import recognition_answers
from analysis.results.comparisons import Comparison
from analysis.results.measures import Measure
from analysis.results.observations import with_units
from analysis.statistics.estimates import Outcome
from analysis.statistics.mixed import compare
from analysis.statistics.scores import sensitivity
from tracker.study.manifest import VALENCE_CLASSES

TERM = "recognition"
ALL = "all"
_MEANING = "1 if the answer was that the picture is old"
MEMORY = Measure("said_old", "Telling old from new", "share", _MEANING)
MEMORY_BY_CLASS = Measure("said_old_by_class", "How recognition differs by valence class", "share", _MEANING)


@dataclass
class Memory:
    people: pd.DataFrame  # A row for each participant and each of `ALL` and the valence classes.
    tests: Comparison


def recognition_memory(dataset: Dataset) -> Memory | None:
    answers = recognition_answers(dataset.responses, dataset.presentations)
    if answers.empty:
        return None
    rows = answers[["participant", "visit", "trial", "trial_row", "picture"]].assign(
        status=np.where(answers["old"], "old", "new"),
        valence_class=pd.Categorical(answers["picture"].map(dataset.pictures["valence_class"]), VALENCE_CLASSES),
        said_old=answers["said_old"].astype(float),
        said_old_by_class=answers["said_old"].astype(float),
    )
    rows = with_units(dataset, rows).drop(columns="trial_row")
    parts = {ALL: rows}
    terms = {MEMORY: ["status"]}
    if rows["valence_class"].nunique() > 1:
        parts |= {str(name): own for name, own in rows.groupby("valence_class", observed=True)}
        terms[MEMORY_BY_CLASS] = ["status", "valence_class"]
    tests = Comparison(TERM, rows={"responses": rows})
    for measure, term in terms.items():
        tests.add(measure, "responses", compare(rows, [Outcome(measure.column)], term)[measure.column])
    tests.adjust()
    people = pd.concat([_signal_detection(own).assign(pictures=name) for name, own in parts.items()])
    return Memory(people.reset_index(), tests)


def _signal_detection(rows: pd.DataFrame) -> pd.DataFrame:
    old = rows["status"] == "old"
    yes = rows["said_old"] == 1
    kinds = pd.DataFrame({"hits": old & yes, "old": old, "false_alarms": ~old & yes, "new": ~old})
    counts = kinds.groupby(rows["participant"]).sum()
    rates = {"hit_rate": counts["hits"] / counts["old"], "false_alarm_rate": counts["false_alarms"] / counts["new"]}
    return counts.assign(**rates).join(sensitivity(*(counts[name] for name in kinds)))
