"""Inner products of training pictures, and the form that every trained classifier takes."""

from dataclasses import dataclass

import numpy as np

from analysis.learning.labelling import Labelling


@dataclass(frozen=True)
class Training:
    """All that a classifier may see: one fold's training pictures."""

    vectors: np.ndarray
    labelling: Labelling
    gram: np.ndarray | None = None  # Their block of a Gram matrix that all folds share.

    def dots(self, rows: np.ndarray) -> np.ndarray:
        if self.gram is not None:
            return self.gram[np.ix_(rows, rows)]
        vectors = self.vectors[rows]
        return vectors @ vectors.T

    def squared_distances(self, rows: np.ndarray) -> np.ndarray:
        dots = self.dots(rows)
        return (np.diag(dots)[:, None] + np.diag(dots) - 2 * dots).clip(0)

    def variance(self) -> float:
        """The mean squared distance from the centre. Grids of C and gamma are in this unit, so they suit any set."""
        if self.gram is not None:
            total = np.diag(self.gram).mean() - self.gram.mean()
        else:
            total = self.vectors.var(axis=0).sum()
        return float(total) if total > 1e-14 else 1.0


@dataclass(frozen=True)
class Machine:
    """One score for each class. Linear in the vectors or, with a `basis`, in their RBF kernel with its rows."""

    weights: np.ndarray
    bias: np.ndarray
    basis: np.ndarray | None = None
    gamma: float = 0.0

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        inputs = vectors if self.basis is None else rbf(vectors, self.basis, self.gamma)
        return inputs @ self.weights + self.bias


@dataclass(frozen=True)
class Fit:
    """`held_out` has scores for the training `rows`, each from a machine that was trained without it."""

    machine: Machine
    rows: np.ndarray
    held_out: np.ndarray


def rbf(a: np.ndarray, b: np.ndarray, gamma: float) -> np.ndarray:
    kernel = a @ b.T
    kernel -= 0.5 * np.einsum("ij,ij->i", a, a)[:, None]
    kernel -= 0.5 * np.einsum("ij,ij->i", b, b)
    kernel *= 2 * gamma
    return np.exp(kernel, out=kernel)
