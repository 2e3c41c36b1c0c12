"""Rating summaries after Lu et al. (2017), and how well the raters agree."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.long_tables import free_name
from analysis.dataset.questions import Question, ticked

_ABOUT = ["participant", "session", "visit", "trial", "trial_row", "picture", "viewing", "practice", "excluded"]


class Ratings(NamedTuple):
    """The answers to forms within trials, side by side."""

    table: pd.DataFrame  # A row for each trial and rated picture.
    scales: dict[str, Question]  # By column.
    ticks: list[str]  # The columns that say whether an option was chosen.


def wide_ratings(responses: pd.DataFrame, questions: dict[str, Question]) -> Ratings:
    forms = {name: question for name, question in questions.items() if question.kind not in ("key", "text")}
    rows = responses[(responses["trial_row"] >= 0) & responses["question"].isin(list(forms))]
    rows = rows.assign(page=rows.groupby(["trial_row", "picture", "excluded"], sort=False).ngroup())
    table = rows.drop_duplicates("page").set_index("page")[[*_ABOUT, "viewing_ms"]].rename_axis(None)
    table["timed_out"] = rows["ended_by"].eq("limit").groupby(rows["page"]).any()
    outside_trials = set(responses["question"]) - set(rows["question"])
    scales = {}
    ticks = []
    for name, question in forms.items():
        if name in outside_trials or rows.empty:
            continue
        answers = rows[rows["question"] == name].groupby("page")
        if question.is_numeric:
            column = free_name(name, table.columns, "answer")
            table[column] = answers["value"].mean()
            scales[column] = question
        else:
            chosen = [ticked(answer) for answer in answers["answer"].last().reindex(table.index, fill_value="")]
            for option in question.options:
                ticks.append(free_name(option, {*table.columns, *forms}, name))
                table[ticks[-1]] = np.array([option in options for options in chosen], bool)
        table[f"{name}_latency_ms"] = answers["latency_ms"].first()
    return Ratings(table, scales, ticks)


def by_rater(ratings: pd.DataFrame) -> pd.DataFrame:
    """One row for each picture and rater, from the pages that count. Someone who rated twice has their mean."""
    kept = ratings[ratings["excluded"].eq("") & ratings["picture"].ne("")]
    return kept.drop(columns=_ABOUT).astype(float).groupby([kept["picture"], kept["participant"]]).mean()


def picture_ratings(ratings: Ratings, min_raters: int) -> pd.DataFrame:
    """Each picture's mean, SD and count on each scale, and how many raters chose each option."""
    answers = by_rater(ratings.table)
    pictures = answers.groupby("picture")
    columns = {"raters": pictures.size()}
    for scale in ratings.scales:
        count = pictures[scale].count()
        columns[f"{scale}_mean"] = pictures[scale].mean().where(count >= min_raters)
        columns[f"{scale}_sd"] = pictures[scale].std().where(count >= min_raters)
        columns[f"{scale}_n"] = count
    counts = (answers[ratings.ticks] > 0).groupby("picture").sum().add_suffix("_count")
    return pd.DataFrame(columns).join(counts)


class Reliability(NamedTuple):
    pictures: int
    raters_each: float
    single: float  # ICC(1,1): how far one rater can be trusted.
    single_low: float
    single_high: float
    mean: float  # ICC(1,k): how far a picture's mean can be.
    alpha: float  # Krippendorff's, for interval data.


def reliability(values: pd.Series) -> Reliability | None:
    """Agreement on one scale, from ratings indexed by picture. None if there is too little to tell.

    The one-way model (Shrout and Fleiss 1979) needs no rater to have rated every picture.
    """
    from scipy.special import fdtri

    values = values.dropna()
    values = values[values.groupby("picture").transform("size") > 1]
    pictures = values.groupby("picture")
    counts = pictures.size()
    total = len(values)
    if len(counts) < 2 or values.nunique() < 2:
        return None
    df_between = len(counts) - 1
    df_within = total - len(counts)
    between = (counts * (pictures.mean() - values.mean()) ** 2).sum() / df_between
    within = (pictures.var() * (counts - 1)).sum() / df_within
    raters = (total - (counts**2).sum() / total) / df_between

    def icc(scaled_between: float) -> float:
        return float((scaled_between - within) / (scaled_between + (raters - 1) * within))

    return Reliability(
        pictures=len(counts),
        raters_each=float(raters),
        single=icc(between),
        single_low=icc(between / fdtri(df_between, df_within, 0.975)),
        single_high=icc(between * fdtri(df_within, df_between, 0.975)),
        mean=float(1 - within / between) if between > 0 else np.nan,
        alpha=float(1 - (pictures.var() * counts).sum() / total / values.var()),
    )


class Agreement(NamedTuple):
    pictures: int
    r: float
    low: float
    high: float
    difference: float
    absolute_difference: float


def norms_agreement(means: pd.Series, norms: pd.Series) -> Agreement | None:
    """Pearson's r with Fisher's 95% interval, and how far the study's means lie from the norms."""
    from scipy.stats import pearsonr

    difference = (means - norms).dropna()
    means = means[difference.index]
    norms = norms[difference.index]
    if len(difference) < 4 or means.nunique() < 2 or norms.nunique() < 2:
        return None
    found = pearsonr(means, norms)
    with np.errstate(divide="ignore"):  # Of a perfect correlation.
        low, high = found.confidence_interval()
    return Agreement(len(difference), float(found.statistic), low, high, difference.mean(), difference.abs().mean())
