"""Data quality for each participant, and the counts of what was excluded."""

import pandas as pd

from analysis.dataset import exclusions
from analysis.dataset.dataset import Dataset
from analysis.results.gaze_measures import valence_classes
from tracker.study.manifest import VALENCE_CLASSES


def candidate_trials(dataset: Dataset) -> pd.DataFrame:
    """The trials that were meant to be analysed, whether or not they passed."""
    return dataset.trials[~dataset.trials["excluded"].isin(exclusions.BY_DESIGN)]


def participant_quality(dataset: Dataset) -> pd.DataFrame:
    """A row for each participant, over all their sittings. Excluded trials count, or quality would look too good."""
    sessions = dataset.sessions[dataset.sessions["left_out"] == ""].groupby("participant")
    trials = candidate_trials(dataset).groupby("participant")
    ratings = dataset.ratings
    counts = {
        "sittings": sessions.size(),
        "trials_shown": trials.size(),
        "trials_analysed": dataset.analysed.groupby("participant").size(),
        "ratings_analysed": ratings[ratings["excluded"] == ""].groupby("participant").size(),
    }
    return (
        pd.DataFrame(counts)
        .fillna(0)
        .astype(int)
        .join(trials[["rate_hz", "rms_deg", "sd_deg", "bcea_deg2"]].median())
        .join(trials[["calibration_error_deg", "loss"]].mean())
        .join(sessions["closing_error_deg"].mean())
        .assign(overridden=sessions["overridden"].any())
        .rename_axis("participant")
    )


def exclusion_counts(dataset: Dataset) -> pd.DataFrame:
    """How many trials, ratings and keys each reason took, in each valence class. `analysed` is what remains."""
    keys = [name for name, question in dataset.questions.items() if question.kind == "key"]
    tables = {
        "gaze": dataset.trials,
        "ratings": dataset.ratings,
        "keys": dataset.responses[dataset.responses["question"].isin(keys)],
    }
    parts = [
        pd.DataFrame(
            {
                "data": data,
                "reason": rows["excluded"].replace("", "analysed"),
                "valence_class": valence_classes(dataset, rows),
            },
            dtype=object,
        )
        for data, rows in tables.items()
    ]
    rows = pd.concat(parts)
    return rows.where(rows.notna(), "").groupby(list(rows.columns)).size().reset_index(name="count")


def excluded_shares(dataset: Dataset) -> pd.Series:
    """Of each valence class's trials. Unlike shares could bias a comparison of the classes."""
    trials = candidate_trials(dataset)
    shares = trials["excluded"].ne("").groupby(valence_classes(dataset, trials)).mean()
    return shares.reindex(VALENCE_CLASSES).dropna()


def measured_distance_mm(dataset: Dataset) -> float:
    """The median, or NaN. Where a tracker gives no eye position, trials carry the distance that was typed in."""
    trials = candidate_trials(dataset)
    typed = dataset.sessions.set_index("session").reindex(columns=["screen_distance_mm"])["screen_distance_mm"]
    is_measured = (trials["distance_mm"] - trials["session"].map(typed).astype(float)).abs().gt(0.01)
    distances = trials.loc[is_measured.groupby(trials["session"]).transform("any"), "distance_mm"].dropna()
    return float(distances.median()) if len(distances) else float("nan")
