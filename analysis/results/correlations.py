"""How the constructs go with the pictures' ratings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from analysis.pictures.sets import CONSTRUCTS
from analysis.statistics.anova import ALPHA, holm

RATINGS = ("valence", "arousal", "dominance", "liking")
MIN_PICTURES = 5


def correlations(pictures: pd.DataFrame) -> pd.DataFrame:
    """Pearson's r across pictures with Fisher's 95% interval, for each construct and each rating that varies."""
    columns = ["construct", "rating", "pictures", "r", "low", "high", "p", "spearman"]
    table = pd.DataFrame(list(_rows(pictures)), columns=columns)
    table["p_holm"] = holm(list(table["p"])) if len(table) else np.nan
    return table


def _rows(pictures: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    for construct in CONSTRUCTS:
        for rating in pictures.columns.intersection(list(RATINGS)):
            pair = pictures[[construct, rating]].astype(float).dropna()
            if len(pair) < MIN_PICTURES or pair.std().min() < 1e-9:
                continue
            r = np.clip(pair.corr().to_numpy()[0, 1], -1 + 1e-15, 1 - 1e-15)
            df = len(pair) - 2
            low, high = np.tanh(np.arctanh(r) + np.array([-1, 1]) * ndtri(1 - ALPHA / 2) / np.sqrt(df - 1))
            p = 2 * stdtr(df, -abs(r) * np.sqrt(df / (1 - r * r)))
            yield construct, rating, len(pair), r, low, high, p, pair.rank().corr().to_numpy()[0, 1]
