"""Why a trial's gaze or an answer is left out. Each gets the first reason that applies."""

import numpy as np
import pandas as pd

from analysis.dataset.long_tables import UNNAMED_TASK, taken
from analysis.dataset.settings import AnalysisSettings, Exclusion
from tracker.participants.identity import id_key

PRACTICE = "practice"
OTHER_TASK = "another task"
OTHER_PICTURES = "outside the picture set"
SECOND_VIEWING = "second viewing"
BY_HAND = "by hand"
NO_GAZE = "no gaze recorded"
NO_TIMES = "no fixation times for the window"
OTHER_VERSION = "a different picture file"
# These were never meant to be analysed, so they say nothing of the data's quality.
BY_DESIGN = (PRACTICE, OTHER_TASK, OTHER_PICTURES, SECOND_VIEWING, NO_GAZE)

Rules = list[tuple[str, pd.Series]]


def gaze_task(trials: pd.DataFrame, settings: AnalysisSettings) -> str:
    """Gaze from different tasks is never pooled. Unless one is chosen, it is that in which pictures were first seen."""
    rows = trials[~trials["practice"] & (trials["has_gaze"] | trials["has_fixation_table"])]
    if settings.task or rows.empty:
        return settings.task or next(iter(trials["task"]), UNNAMED_TASK)
    rows = rows[rows["pictures"] > 0] if rows["pictures"].any() else rows
    firsts = rows.drop_duplicates(["participant", "task"])
    places = firsts.groupby("participant").cumcount().groupby(firsts["task"], sort=False).agg(["max", "size"])
    return places.sort_values(["max", "size"], ascending=[True, False], kind="stable").index[0]


def trial_reasons(
    trials: pd.DataFrame, conditions: list[str], in_set: pd.Series, task: str, settings: AnalysisSettings
) -> pd.Series:
    """`trials` are in the order of recording, across sittings. `in_set` marks those with a picture of the set."""
    limit_deg = settings.max_calibration_error_deg or np.inf
    rules: Rules = [
        (PRACTICE, trials["practice"]),
        (OTHER_TASK, trials["task"] != task),
        (OTHER_PICTURES, ~in_set),
        (NO_GAZE, ~trials["has_gaze"] & ~trials["has_fixation_table"]),
        (SECOND_VIEWING, _is_second_viewing(trials, conditions) & (not settings.keep_second_viewings)),
        *_by_hand(trials, settings.exclusions),
        (OTHER_VERSION, trials["other_version"]),
        ("skipped by the participant", trials["skipped"]),
        ("broken trial", ~trials["completed"] | trials["hidden"]),
        (f"calibration error over {limit_deg:g}°", trials["calibration_error_deg"] > limit_deg),
        (f"loss over {100 * settings.max_loss:g}%", trials["loss"] > settings.max_loss),
        (NO_TIMES, trials["untimed"] & (settings.window_ms is not None)),
    ]
    return _first_reason(rules)


def _is_second_viewing(trials: pd.DataFrame, conditions: list[str]) -> pd.Series:
    """Of a lone picture in the same visit, task and conditions. Pictures in company come back by design."""
    seen = trials["completed"] & ~trials["practice"]
    keys = [trials[name] for name in ("participant", "visit", "task", "picture", *conditions)]
    earlier = seen.groupby(keys, dropna=False).cumsum() - seen
    is_planned_repeat = (trials["viewing"] > 1) & trials[conditions].isna().all(axis=1)
    return ((earlier > 0) | is_planned_repeat) & (trials["pictures"] == 1)


def presentation_reasons(presentations: pd.DataFrame, trials: pd.DataFrame, pictures: pd.Index) -> pd.Series:
    reasons = pd.Series(taken(trials["excluded"], presentations["trial_row"], ""), presentations.index, object)
    return reasons.mask(reasons.eq("") & ~presentations["picture"].isin(pictures), OTHER_PICTURES)


def response_reasons(responses: pd.DataFrame, settings: AnalysisSettings) -> pd.Series:
    """Gaze quality and second viewings never cost an answer."""
    least_ms = 1000 * settings.min_viewing_s
    # A picture that was meant to be brief, or was answered while it stood, was seen for as long as the design asks.
    is_brief = responses["planned_ms"].between(0, least_ms, inclusive="neither") | responses["answered_meanwhile"]
    rules: Rules = [
        (PRACTICE, responses["practice"]),
        *_by_hand(responses, [item for item in settings.exclusions if not item.keep_ratings]),
        (OTHER_VERSION, responses["other_version"]),
        ("page not finished", responses["ended_by"].isin(["", "skip"]) & (responses["slide_row"] >= 0)),
        (f"viewed under {settings.min_viewing_s:g} s", (responses["viewing_ms"] < least_ms) & ~is_brief),
    ]
    return _first_reason(rules)


def matches(rows: pd.DataFrame, exclusion: Exclusion) -> pd.Series:
    """An exclusion of a picture takes every trial that showed it, as gaze on the others depended on it."""
    found = np.ones(len(rows), bool)
    for column, value in exclusion.target.items():
        wanted = [value]
        if column == "participant":
            key = id_key(str(value))
            wanted = [who for who in rows[column].unique() if key in (id_key(who), id_key(who.rpartition("~")[0]))]
        elif column == "picture" and "display" in rows:
            column = "display"
            wanted = [names for names in rows[column].unique() if f"|{value}|" in f"|{names}|"]
        found &= rows[column].isin(wanted).to_numpy()
    return pd.Series(found, rows.index)


def _by_hand(rows: pd.DataFrame, exclusions: list[Exclusion]) -> Rules:
    return [(f"{BY_HAND}: {item.reason}", matches(rows, item)) for item in exclusions]


def _first_reason(rules: Rules) -> pd.Series:
    reasons = np.full(len(rules[0][1]), "", object)
    for reason, applies in reversed(rules):
        reasons[applies.to_numpy(bool)] = reason
    return pd.Series(reasons, rules[0][1].index, object)
