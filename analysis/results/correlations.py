"""How the constructs go with the pictures' ratings."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.dataset.dataset import load_pictures
from analysis.pictures.extraction.extract import cached_features
from analysis.pictures.extraction.settings import load_feature_settings
from analysis.pictures.sets import CONSTRUCTS, shapeless
from analysis.results.observations import picture_themes
from analysis.statistics.anova import holm
from analysis.statistics.estimates import NoTest, Outcome
from analysis.statistics.mixed import compare
from tracker.study.folder import Study

MIN_PICTURES = 5
_COLUMNS = ["construct", "rating", "pictures", "themes", "r", "spearman", "estimate", "low", "high", "p"]


@dataclass
class Scores:
    pictures: pd.DataFrame  # The constructs and the ratings.
    correlations: pd.DataFrame
    own: list[str]  # The ratings that are this study's, and not the norms.
    kind: str  # Of the sessions behind those.
    unmeasured: int
    shapeless: int | None  # How many were left out as that, if any are to be.


def load_scores(study: Study, pictures: pd.DataFrame | None = None, kind: str | None = None) -> Scores | None:
    """From what has been measured for the pictures as they now are, so never stale. None if nothing has been."""
    measured = cached_features(study, "constructs")
    if measured is None:
        return None
    pictures = load_pictures(study) if pictures is None else pictures
    ratings = picture_ratings(pictures)
    joined = ratings.assign(valence_class=pictures["valence_class"], theme=picture_themes(pictures))
    joined = joined.drop(columns=list(CONSTRUCTS), errors="ignore").join(measured[list(CONSTRUCTS)], how="inner")
    unmeasured = len(pictures) - len(joined)
    dropped = None
    if load_feature_settings(study).drop_shapeless:
        dropped = int(shapeless(joined).sum())
        joined = joined[~shapeless(joined)]
    table = correlations(joined)
    own = [name for name in table["rating"].unique() if ratings[name].equals(pictures.get(f"{name}_mean"))]
    return Scores(joined, table, own, (own and (kind or pictures.attrs.get("kind"))) or "real", unmeasured, dropped)


def picture_ratings(pictures: pd.DataFrame) -> pd.DataFrame:
    """A column for each thing that pictures were rated on, by the norms' raters or by the study's own."""
    normed = [name for name in pictures if f"norm_{name}" in pictures]
    rated = [name.removesuffix("_mean") for name in pictures if name.endswith("_mean")]
    own = {name: pictures[f"{name}_mean"] for name in rated if f"{name}_n" in pictures and name not in normed}
    return pictures[normed].assign(**own)


def correlations(pictures: pd.DataFrame) -> pd.DataFrame:
    """For each construct and each other column of numbers that varies.

    `estimate` is Pearson's r. Where pictures share themes it is the same slope in SDs from a model with an intercept
    for each theme, and the interval and p are that model's.
    """
    table = pd.DataFrame(list(_rows(pictures)), columns=_COLUMNS)
    table["p_holm"] = holm(list(table["p"])) if len(table) else np.nan
    return table


def _rows(pictures: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    from scipy.stats import pearsonr

    ratings = pictures.select_dtypes("number").columns.difference([*CONSTRUCTS, "theme"], sort=False)
    for construct in CONSTRUCTS:
        for rating in ratings:
            pair = pictures[[construct, rating]].astype(float).dropna()
            if len(pair) < MIN_PICTURES or pair.std().min() < 1e-9:
                continue
            plain = pearsonr(pair[construct], pair[rating])
            themes = pictures.reindex(pair.index, columns=["theme"])["theme"]
            count = themes.nunique() + int(themes.isna().sum())
            if 1 < count < len(pair):
                tested = _by_theme(pair, themes)
            else:
                with np.errstate(divide="ignore"):  # Of a perfect correlation.
                    tested = (plain.statistic, *plain.confidence_interval(), plain.pvalue)
            if tested:
                spearman = pair.rank().corr().iloc[0, 1]
                yield (
                    construct,
                    rating,
                    len(pair),
                    count if count > 1 else len(pair),
                    plain.statistic,
                    spearman,
                    *tested,
                )


def _by_theme(pair: pd.DataFrame, themes: pd.Series) -> tuple[float, ...] | None:
    rows = ((pair - pair.mean()) / pair.std()).set_axis(["construct", "rating"], axis=1).assign(theme=themes)
    test = compare(rows, [Outcome("construct", "linear")], ["rating"])["construct"]
    return None if isinstance(test, NoTest) else (test.trends[0].slope, test.trends[0].low, test.trends[0].high, test.p)
