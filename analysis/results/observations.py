"""The rows that models are fitted to: who and what each is about, and a column for each measure."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.long_tables import taken
from analysis.results import measures
from analysis.results.factors import KEYS
from analysis.results.gaze_measures import GazeMeasures
from analysis.results.measures import Measure
from tracker.session.questions import Question

# Every area that is tested costs the other tests some power.
MAX_TESTED_AREAS = 8


class Observations(NamedTuple):
    name: str  # What a row is.
    rows: pd.DataFrame  # `picture` is missing where a row is about none, or several.
    measures: list[Measure]


def gaze_observations(dataset: Dataset, gaze: GazeMeasures, area_trials: pd.DataFrame) -> list[Observations]:
    """By trial. If trials showed several pictures, then by picture as well."""
    chosen = [measures.DURATION, measures.FIXATIONS, gaze.length, measures.TILT, measures.AWAY]
    whole = [measures.EQUAL_IOVC, measures.EQUAL_ENTROPY]
    of_pictures = gaze.pictures[[measure.column for measure in whole]]
    columns = [measure.column for measure in chosen]
    trials = gaze.trials.assign(trial_row=gaze.trials.index)
    alone = gaze.presentations[gaze.presentations["trial_row"].map(trials["pictures"]) == 1]
    trials["picture"] = trials["picture"].where(trials["pictures"] == 1)
    trials["presentation_row"] = alone.set_index("trial_row")["presentation_row"].reindex(trials.index, fill_value=-1)
    trials = trials[[*KEYS, *columns, gaze.pupil.column]].join(of_pictures, on="picture")
    if gaze.brightness is not None:
        trials = trials.join(gaze.brightness.covariates)
    of_areas = []
    for name in tested_areas(area_trials):
        rows = area_trials[area_trials["area"] == name].set_index("trial_row")
        rows = rows.assign(looked=(rows["fixation_count"] > 0).astype(float))
        for column, measure in measures.of_area(name).items():
            if measure.column not in trials:
                trials[measure.column] = rows[column]
                of_areas.append(measure)
    found = [Observations("trials", trials, [*chosen, *whole, gaze.pupil, *of_areas])]
    if len(alone) < len(gaze.presentations):
        found.append(Observations("presentations", gaze.presentations[[*KEYS, *columns]], chosen))
    return found


def tested_areas(area_trials: pd.DataFrame) -> list[str]:
    """Those that the most trials had."""
    return list(area_trials["area"].value_counts(sort=False).nlargest(MAX_TESTED_AREAS).index)


def answer_observations(dataset: Dataset) -> list[Observations]:
    """The answers and keys in each trial, and each visit's questionnaire scores."""
    kept = dataset.responses[dataset.responses["excluded"] == ""]
    in_trials = kept[kept["trial_row"] >= 0]
    shown = dataset.presentations.drop_duplicates(["trial_row", "picture"])[KEYS[-3:]]
    in_trials = in_trials.merge(shown, "left", ["trial_row", "picture"])
    in_trials["picture"] = in_trials["picture"].where(in_trials["picture"] != "")
    scored = [name for name, question in dataset.questions.items() if question.kind == "score"]
    scores = kept[(kept["trial_row"] < 0) & kept["question"].isin(scored)]
    return [
        _side_by_side("responses", in_trials, KEYS, dataset.questions),
        _side_by_side("scores", scores, ["participant", "visit"], dataset.questions),
    ]


def _side_by_side(name: str, responses: pd.DataFrame, keys: list[str], questions: dict[str, Question]) -> Observations:
    place = responses.groupby(keys, sort=False, dropna=False).ngroup()
    rows = responses.loc[~place.duplicated(), keys].set_axis(place.drop_duplicates())
    found = []
    for question, own in responses.groupby("question", sort=False):
        for measure, values in _outcomes(str(question), questions[str(question)], own):
            rows[measure.column] = values.astype(float).groupby(place[own.index]).last()
            found.append(measure)
    return Observations(name, rows.reset_index(drop=True), found)


def _outcomes(name: str, question: Question, rows: pd.DataFrame) -> Iterator[tuple[Measure, pd.Series]]:
    answered = rows["answer"] != ""
    options = sorted(rows.loc[answered, "answer"].unique())
    if question.is_numeric:
        yield measures.rating(name, question), rows["value"]
    if question.kind == "key":
        yield measures.reaction_time(name), rows["latency_ms"].where(answered & rows["correct"].ne(0))
    if rows["correct"].notna().any():
        yield measures.accuracy(name), rows["correct"]
    elif question.kind in ("key", "choice") and len(options) == 2:
        yield measures.choice(name, options[1]), rows["answer"].eq(options[1]).where(answered)


def with_units(dataset: Dataset, rows: pd.DataFrame) -> pd.DataFrame:
    """With the things that the study sampled: pictures and their themes, or whole displays where rows have several."""
    if "trial_row" not in rows:
        return rows
    trials = dataset.trials
    rows = rows.copy()
    if rows["picture"].notna().all() and (themes := picture_themes(dataset.pictures)) is not None:
        rows["theme"] = rows["picture"].map(themes)
    if rows["picture"].isna().any() or rows["trial_row"].duplicated().any():
        # A trial with no picture is known by its row in the design.
        displays = trials["display"].where(trials["pictures"] > 0, trials["block"] + " " + trials["row"].astype(str))
        rows["display"] = taken(displays, rows["trial_row"], np.nan)
    return rows.drop(columns="picture") if rows["picture"].isna().any() else rows


def picture_themes(pictures: pd.DataFrame) -> pd.Series | None:
    """The tag `theme`, in any letter case. Pictures of one theme are alike, and so are not independent."""
    column = next((name for name in pictures if str(name).strip().casefold() == "theme"), None)
    if column is None:
        return None
    themes = pictures[column].dropna().map(lambda theme: " ".join(str(theme).split()).casefold())
    return themes[themes != ""].astype(object).reindex(pictures.index)
