"""What the sessions showed and what people answered: all of a dataset that needs no gaze."""

from dataclasses import dataclass

import pandas as pd

from analysis.dataset import cache, exclusions
from analysis.dataset.long_tables import long_tables, taken
from analysis.dataset.picture_identity import following_renames, former_names
from analysis.dataset.picture_table import picture_table
from analysis.dataset.presentations import (
    condition_columns,
    picture_showings,
    practice_flags,
    presentation_table,
    with_pictures,
)
from analysis.dataset.questions import Question, described
from analysis.dataset.ratings import Ratings, wide_ratings
from analysis.dataset.responses import response_table
from analysis.dataset.settings import AnalysisSettings
from analysis.dataset.sittings import Sitting
from tracker.study.folder import Study
from tracker.study.model.design import VALENCE_CLASS

# Columns that the dataset's tables gain later, and which no condition may take the place of.
_RESERVED = {
    *("excluded", "untimed", "loss", "samples", "role", "slot", "area", "slide", "main", "question", "answer"),
    *("value", "correct", "valence", "arousal", "dominance", "valence_class", "simulated", "x", "y", "early", "cut"),
}


@dataclass
class Shown:
    settings: AnalysisSettings  # With pictures under today's names.
    trials: pd.DataFrame
    conditions: list[str]
    in_set: pd.Series  # Whether each trial showed a picture of the chosen set, or none at all.
    slides: pd.DataFrame
    presentations: pd.DataFrame
    elements: pd.DataFrame
    responses: pd.DataFrame
    questions: dict[str, Question]
    ratings: Ratings
    pictures: pd.DataFrame
    class_source: str


def what_was_shown(study: Study, settings: AnalysisSettings, sittings: list[Sitting]) -> Shown:
    tables = long_tables(study, sittings)
    showings = picture_showings(study, tables)
    settings = following_renames(settings, former_names(study, showings))
    trials = tables.trials.assign(practice=practice_flags(study, tables.trials, showings))
    presentations = presentation_table(showings, tables.slides, trials)
    trials = with_pictures(trials, presentations)
    conditions = condition_columns(tables.conditions, trials, {*trials.columns, *_RESERVED})
    presentations["display"] = taken(trials["display"], presentations["trial_row"], "")

    responses = response_table(tables, trials, showings)
    responses["excluded"] = exclusions.response_reasons(responses, settings)
    asked = [cache.planned(each.session.path, each.sha256).questions for each in sittings if each.session]
    questions = described(asked, responses)
    ratings = wide_ratings(responses, questions)
    pictures, class_source = picture_table(study, settings, presentations, ratings)
    if VALENCE_CLASS in conditions and pictures["valence_class"].notna().any() and trials["pictures"].max() <= 1:
        del conditions[VALENCE_CLASS]  # A lone picture's class is the picture's own, which the analyst may correct.

    chosen = presentations.loc[presentations["picture"].isin(pictures.index), "trial_row"]
    in_set = trials["pictures"].eq(0) | trials.index.isin(chosen)
    for rows in (responses, ratings.table):
        outside = ~taken(in_set, rows["trial_row"], True) | ~rows["picture"].isin(["", *pictures.index])
        rows.loc[outside & rows["excluded"].ne(exclusions.PRACTICE), "excluded"] = exclusions.OTHER_PICTURES
    return Shown(
        settings=settings,
        trials=trials.join(conditions),
        conditions=list(conditions.columns),
        in_set=in_set,
        slides=tables.slides,
        presentations=presentations,
        elements=tables.elements[tables.elements["kind"] != "picture"],
        responses=responses,
        questions=questions,
        ratings=ratings,
        pictures=pictures,
        class_source=class_source,
    )
