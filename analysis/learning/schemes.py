"""The three ways to train and test: Foveal's own, and each paper's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis.learning.kernels import Fit, Training
from analysis.learning.least_squares import fit_least_squares
from analysis.learning.svm import fit_linear_svm, fit_rbf_svm

# Repeats only average out the luck of a split, and a large study has little of that.
TESTS_WANTED = 4000


@dataclass(frozen=True)
class Scheme:
    classifier: str
    fit: Callable[[Training, np.random.Generator], Fit]
    folds: int
    repeats: int
    row_norm: int | None  # How histograms and embeddings are normalised. With None, they are scaled by column.
    concatenates: bool = False  # Otherwise each set gets a classifier of its own, and their scores are fused.

    def repeats_for(self, pictures: int) -> int:
        return max(1, min(self.repeats, TESTS_WANTED // pictures))

    def members(self, features: tuple[str, ...]) -> list[tuple[str, ...]]:
        """The sets behind each of an experiment's classifiers."""
        return [features] if self.concatenates else [(name,) for name in features]


SCHEMES = {
    "default": Scheme("least-squares SVM with an RBF kernel", fit_least_squares, folds=10, repeats=5, row_norm=2),
    "tavakoli": Scheme("one-versus-rest linear SVM", fit_linear_svm, folds=10, repeats=3, row_norm=1),
    "lu": Scheme("RBF SVM with a 12 × 12 grid", fit_rbf_svm, folds=5, repeats=2, row_norm=None, concatenates=True),
}
