"""From cross-validated predictions to a score, an interval and a p-value, with the picture as the unit.

Repeats test the same pictures again, so they are averaged for each picture and never counted as new evidence.
Pictures are not independent either: A helps to predict B, and B helps to predict A. For a classifier that weighs
its training pictures symmetrically, this doubles the variance of the accuracy when there is nothing to learn, so
both the test and the interval use twice the variance that independent pictures would give.
"""

import numpy as np
from scipy import stats

from analysis.learning.labelling import Labelling
from analysis.statistics.anova import ALPHA, holm
from tracker.models import Model

VARIANCE_INFLATION = 2.0


class Score(Model):
    mean_accuracy: float
    """The mean of the class recalls, 0 to 1."""
    interval: tuple[float, float]
    p_value: float
    """One-sided, against chance."""
    p_corrected: float
    """By Holm's method, over the table that the score stands in."""
    mcnemar_p: float
    chance: float
    classes: list[str]
    class_sizes: list[int]
    confusion: list[list[float]]
    """Rows are true classes, and each sums to 1."""
    repeats: int


def score_votes(labelling: Labelling, votes: np.ndarray, repeats: int) -> Score:
    """`votes` is pictures × classes: the share of repeats in which each class was predicted."""
    count, classes = votes.shape
    truth = np.eye(classes)[labelling.labels]
    confusion = truth.T @ votes / labelling.sizes[:, None]
    accuracy = float(np.diag(confusion).mean())
    chance = 1 / classes
    weights = 1 / (classes * labelling.sizes[labelling.labels])
    correct = (votes * truth).sum(axis=1)

    units = np.arange(count) if labelling.groups is None else np.unique(labelling.groups, return_inverse=True)[1]
    errors = np.bincount(units, weights * (correct - np.diag(confusion)[labelling.labels]))
    freedom = len(errors) - 1
    variance = (errors**2).sum() * len(errors) / freedom
    # The exact variance of the accuracy over all ways to deal these labels to these predictions.
    null_variance = (votes.var(axis=0, ddof=1) / labelling.sizes).sum() / classes**2
    spread = np.sqrt(VARIANCE_INFLATION * max(variance, null_variance, 1e-12))
    p_value = float(stats.t.sf((accuracy - chance) / spread, freedom))

    balanced_count = 1 / (weights**2).sum()
    effective = accuracy * (1 - accuracy) / (VARIANCE_INFLATION * variance) if variance > 1e-12 else np.inf
    return Score(
        mean_accuracy=accuracy,
        interval=_wilson(accuracy, min(effective, balanced_count), stats.t.isf(ALPHA / 2, freedom)),
        p_value=p_value,
        p_corrected=p_value,
        mcnemar_p=_mcnemar(accuracy, chance, balanced_count),
        chance=chance,
        classes=list(labelling.classes),
        class_sizes=labelling.sizes.tolist(),
        confusion=confusion.tolist(),
        repeats=repeats,
    )


def correct_for_number(scores: list[Score]) -> None:
    """Holm's step-down correction, which holds however the scores depend on each other."""
    for score, corrected in zip(scores, holm([score.p_value for score in scores]), strict=True):
        score.p_corrected = float(corrected)


def _wilson(share: float, count: float, quantile: float) -> tuple[float, float]:
    extra = quantile**2 / count
    half = np.sqrt(extra * max(share * (1 - share), 0) + extra**2 / 4)
    low, high = np.clip((share + extra / 2 + np.array([-half, half])) / (1 + extra), 0, 1)
    return float(low), float(high)


def _mcnemar(accuracy: float, chance: float, count: float) -> float:
    """Two-sided, against a guesser. Expected counts stand in for one random run of guesses."""
    only_classifier = count * accuracy * (1 - chance)
    only_guesser = count * (1 - accuracy) * chance
    statistic = max(abs(only_classifier - only_guesser) - 1, 0) ** 2 / (only_classifier + only_guesser)
    return float(stats.chi2.sf(statistic, 1))
