"""Rating summaries after Lu et al. (2017), and how well the raters agree."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tracker.session.tables import EMOTIONS, SCALES


def by_rater(ratings: pd.DataFrame) -> pd.DataFrame:
    """One row for each picture and rater, from the pages that count. Someone who rated twice has their mean."""
    kept = ratings[ratings["excluded"] == ""]
    return kept[[*SCALES, *EMOTIONS]].astype(float).groupby([kept["picture"], kept["participant"]]).mean()


def picture_ratings(ratings: pd.DataFrame, min_raters: int) -> pd.DataFrame:
    """Each picture's mean, SD and count on each scale, and how many raters ticked each emotion."""
    answers = by_rater(ratings)
    pictures = answers.groupby("picture")
    columns = {"raters": pictures.size()}
    for scale in SCALES:
        count = pictures[scale].count()
        columns[f"{scale}_mean"] = pictures[scale].mean().where(count >= min_raters)
        columns[f"{scale}_sd"] = pictures[scale].std().where(count >= min_raters)
        columns[f"{scale}_n"] = count
    ticked = (answers[list(EMOTIONS)] > 0).groupby("picture").sum().add_suffix("_count")
    return pd.DataFrame(columns).join(ticked)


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
    counts, total = pictures.size(), len(values)
    if len(counts) < 2 or values.nunique() < 2:
        return None
    df_between, df_within = len(counts) - 1, total - len(counts)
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
    difference = (means - norms).dropna()
    means, norms = means[difference.index], norms[difference.index]
    if len(difference) < 4 or means.nunique() < 2 or norms.nunique() < 2:
        return None
    r = float(means.corr(norms))
    z, half = np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)), 1.959964 / np.sqrt(len(difference) - 3)
    return Agreement(
        len(difference), r, np.tanh(z - half), np.tanh(z + half), difference.mean(), difference.abs().mean()
    )
