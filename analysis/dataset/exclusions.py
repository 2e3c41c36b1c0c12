"""Why a trial's gaze or rating is left out. Each gets the first reason that applies."""

import numpy as np
import pandas as pd

from analysis.dataset.settings import AnalysisSettings, Exclusion

PRACTICE = "practice"
OTHER_TASK = "another task"
OTHER_PICTURES = "outside the picture set"
SECOND_VIEWING = "second viewing"
BY_HAND = "by hand"
NO_GAZE = "no gaze recorded"
NO_TIMES = "no fixation times for the window"
# These were never meant to be analysed, so they say nothing of the data's quality.
BY_DESIGN = (PRACTICE, OTHER_TASK, OTHER_PICTURES, SECOND_VIEWING, NO_GAZE)

Rules = list[tuple[str, pd.Series]]


def gaze_task(trials: pd.DataFrame, settings: AnalysisSettings) -> str:
    """Free viewing and viewing in order to rate are different tasks, and their gaze is never pooled."""
    tasks = trials.loc[~trials["practice"] & (trials["has_gaze"] | trials["has_fixation_table"]), "task"]
    return settings.task or ("free-viewing" if tasks.empty or tasks.eq("free-viewing").any() else tasks.mode()[0])


def other_version(trials: pd.DataFrame, listed: dict[str, str | None]) -> pd.Series:
    """Trials that showed another file under the same name than the one analysed.

    The one analysed is the manifest's if anybody saw it, and otherwise the one that most trials showed.
    """
    known = trials[trials["sha256"] != ""]
    versions = known.groupby(["picture", "sha256"]).size().reset_index(name="trials")
    versions["listed"] = versions["sha256"] == versions["picture"].map(listed)
    chosen = versions.sort_values(["listed", "trials"]).groupby("picture")["sha256"].last()
    return (known["sha256"] != known["picture"].map(chosen)).reindex(trials.index, fill_value=False)


def trial_reasons(trials: pd.DataFrame, pictures: pd.Index, task: str, settings: AnalysisSettings) -> pd.Series:
    """`trials` are in the order of recording, across sittings."""
    seen = trials["completed"] & ~trials["practice"]
    earlier = seen.groupby([trials["participant"], trials["task"], trials["picture"]]).cumsum() - seen
    limit_deg = settings.max_calibration_error_deg or np.inf
    rules: Rules = [
        (PRACTICE, trials["practice"]),
        (OTHER_TASK, trials["task"] != task),
        (OTHER_PICTURES, ~trials["picture"].isin(pictures)),
        (NO_GAZE, ~trials["has_gaze"] & ~trials["has_fixation_table"]),
        (SECOND_VIEWING, ((trials["viewing"] > 1) | (earlier > 0)) & (not settings.keep_second_viewings)),
        *_by_hand(trials, settings.exclusions),
        ("a different picture file", trials["other_version"]),
        ("skipped by the participant", trials["skipped"]),
        ("broken trial", ~trials["completed"] | trials["hidden"]),
        (f"calibration error over {limit_deg:g}°", trials["calibration_error_deg"] > limit_deg),
        (f"loss over {100 * settings.max_loss:g}%", trials["loss"] > settings.max_loss),
        (NO_TIMES, ~trials["has_gaze"] & (settings.window_ms is not None)),
    ]
    return _first_reason(rules)


def rating_reasons(ratings: pd.DataFrame, settings: AnalysisSettings) -> pd.Series:
    """Gaze quality and second viewings never cost a rating."""
    rules: Rules = [
        (PRACTICE, ratings["practice"]),
        *_by_hand(ratings, [item for item in settings.exclusions if not item.keep_ratings]),
        ("a different picture file", ratings["other_version"]),
        ("page not finished", ~ratings["submitted"] & ~ratings["timed_out"]),
        (f"viewed under {settings.min_viewing_s:g} s", ratings["viewing_ms"] < 1000 * settings.min_viewing_s),
    ]
    return _first_reason(rules)


def matches(rows: pd.DataFrame, exclusion: Exclusion) -> pd.Series:
    found = np.logical_and.reduce([rows[column].isin([value]) for column, value in exclusion.target.items()])
    return pd.Series(found, rows.index)


def _by_hand(rows: pd.DataFrame, exclusions: list[Exclusion]) -> Rules:
    return [(f"{BY_HAND}: {item.reason}", matches(rows, item)) for item in exclusions]


def _first_reason(rules: Rules) -> pd.Series:
    reasons = np.full(len(rules[0][1]), "", object)
    for reason, applies in reversed(rules):
        reasons[applies.to_numpy(bool)] = reason
    return pd.Series(reasons, rules[0][1].index)
