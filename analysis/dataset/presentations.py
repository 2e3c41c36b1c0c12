"""The pictures that each trial showed."""

import numpy as np
import pandas as pd

from analysis.dataset.long_tables import LongTables, free_name, numbers_or_classes, taken
from analysis.dataset.picture_identity import other_version, present_names
from tracker.study.folder import Study

_OF_TRIAL = ["participant", "session", "visit", "task", "practice", "has_gaze"]


def picture_showings(study: Study, tables: LongTables) -> pd.DataFrame:
    """Every picture on every slide of a trial, under today's name."""
    shown = tables.elements[tables.elements["kind"] == "picture"]
    shown = shown.assign(picture=present_names(study, shown["name"], shown["sha256"]))
    return shown.assign(other_version=other_version(study, shown))


def presentation_table(showings: pd.DataFrame, slides: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """A picture that several slides of a trial show counts on the main slide, or else on the first of them."""
    rows = showings.join(slides[["main", "shown_ms", "background"]], on="slide_row")
    ranked = rows.sort_values("main", ascending=False, kind="stable")
    counted = ranked.groupby(["trial_row", "picture"])["slide_row"].transform("first")
    rows = rows[rows["slide_row"] == counted.reindex(rows.index)]
    return rows.drop(columns=["kind", "name"]).join(trials[_OF_TRIAL], on="trial_row").reset_index(drop=True)


def practice_flags(study: Study, trials: pd.DataFrame, showings: pd.DataFrame) -> pd.Series:
    """Another tool's files do not say which trials were practice, so there the manifest does."""
    listed = [picture.name for picture in study.manifest.pictures if picture.practice]
    only_listed = showings["picture"].isin(listed).groupby(showings["trial_row"]).all()
    return trials["practice"] | trials["imported"] & only_listed.reindex(trials.index, fill_value=False)


def with_pictures(trials: pd.DataFrame, presentations: pd.DataFrame) -> pd.DataFrame:
    """Trials with their first picture, the number of their pictures, and the names of all."""
    first = presentations.sort_values("main", ascending=False, kind="stable").drop_duplicates("trial_row")
    at = pd.Series(first.index, first["trial_row"]).reindex(trials.index, fill_value=-1)
    owner = presentations["trial_row"].to_numpy()
    names: list[list[str]] = [[] for _ in range(len(trials))]
    for row, name in zip(owner.tolist(), presentations["picture"].tolist(), strict=True):
        names[row].append(name)
    return trials.assign(
        picture=taken(presentations["picture"], at, ""),
        px_per_degree=taken(presentations["px_per_degree"], at),
        pictures=np.bincount(owner, minlength=len(trials)),
        display=np.array(["|".join(sorted(own)) for own in names], object),
        other_version=np.bincount(owner, presentations["other_version"], len(trials)) > 0,
    )


def condition_columns(conditions: pd.DataFrame, trials: pd.DataFrame, used: set[str]) -> pd.DataFrame:
    """A column for each condition, indexed like the trials."""
    columns: dict[str, pd.Series] = {}
    for name, rows in conditions[conditions["value"] != ""].groupby("name", sort=False):
        values = rows.drop_duplicates("trial_row").set_index("trial_row")["value"]
        columns[free_name(name, used | set(columns), "condition")] = numbers_or_classes(values)
    return pd.DataFrame(columns, trials.index)
