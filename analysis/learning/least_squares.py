"""The default classifier: a least-squares SVM with an RBF kernel.

One eigendecomposition gives the exact leave-one-out error for every penalty, so tuning needs no inner folds and no
picture is thrown away to balance the classes.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from analysis.learning.kernels import Fit, Machine, Training, rbf

PENALTIES = np.logspace(-2, 2, 13)
# The kernel falls to exp(-WIDTH) at the mean squared distance between two pictures.
WIDTH = 2.0
# Past this many pictures, the kernel is spanned by a sample of them (Nyström), and the cost grows linearly.
MAX_BASIS = 1200


class _Spectrum(NamedTuple):
    """The centred kernel is directions × values × directionsᵀ. `to_weights` takes that space to the basis."""

    values: np.ndarray
    directions: np.ndarray
    to_weights: np.ndarray
    basis: np.ndarray
    kernel_mean: np.ndarray


def fit_least_squares(training: Training, rng: np.random.Generator) -> Fit:
    labelling = training.labelling
    count = len(training.vectors)
    gamma = WIDTH / (2 * training.variance())
    spectrum = _exact(training, gamma) if count <= MAX_BASIS else _sampled(training, gamma, rng)
    targets = labelling.targets()
    penalties = PENALTIES * max(spectrum.values.sum() / count, 1e-6)
    kept = spectrum.values / (spectrum.values + penalties[:, None])
    held_out = held_out_scores(spectrum.directions, kept, targets, labelling.groups)
    best = (((held_out - targets) ** 2).sum(axis=1) @ labelling.sizes).argmin()
    along = spectrum.directions.T @ targets / (spectrum.values + penalties[best])[:, None]
    weights = spectrum.to_weights @ along
    machine = Machine(weights, -spectrum.kernel_mean @ weights, spectrum.basis, gamma)
    return Fit(machine, np.arange(count), held_out[best])


def held_out_scores(
    directions: np.ndarray, kept: np.ndarray, targets: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
    """Penalties × pictures × classes: each picture's scores had it, or its whole group, been left out."""
    # The intercept is one more direction, never shrunk. Without it, centring would leak each picture's target.
    directions = np.column_stack([directions, np.full(len(targets), len(targets) ** -0.5)])
    kept = np.column_stack([kept, np.ones(len(kept))])
    along = kept.T[:, :, None] * (directions.T @ targets)[:, None, :]
    residuals = targets - np.tensordot(directions, along, 1).transpose(1, 0, 2)
    if groups is None or groups.min() == groups.max():
        return targets - residuals / (1 - kept @ (directions**2).T)[..., None]
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        # A very large group is left out in parts, which bounds the cost and only affects the choice of penalty.
        for part in np.array_split(rows, -(-len(rows) // 200)):
            leverage = (directions[part] * kept[:, None, :]) @ directions[part].T
            residuals[:, part] = np.linalg.solve(np.eye(len(part)) - leverage, residuals[:, part])
    return targets - residuals


def _exact(training: Training, gamma: float) -> _Spectrum:
    kernel = np.exp(-gamma * training.squared_distances(np.arange(len(training.vectors))))
    mean = kernel.mean(axis=0)
    # Single precision halves the time, and its error is far below the smallest penalty.
    values, directions = _positive_part((kernel - mean - mean[:, None] + mean.mean()).astype(np.float32))
    directions -= directions.mean(axis=0)
    return _Spectrum(values, directions, directions, training.vectors, mean)


def _sampled(training: Training, gamma: float, rng: np.random.Generator) -> _Spectrum:
    basis = training.vectors[rng.permutation(len(training.vectors))[:MAX_BASIS]]
    basis_values, basis_directions = _positive_part(rbf(basis, basis, gamma))
    whitening = basis_directions / np.sqrt(basis_values)
    mapped = rbf(training.vectors, basis, gamma)
    mean = mapped.mean(axis=0)
    mapped -= mean
    mapped = mapped @ whitening
    values, rotation = _positive_part(mapped.T @ mapped)
    return _Spectrum(values, mapped @ (rotation / np.sqrt(values)), whitening @ rotation * np.sqrt(values), basis, mean)


def _positive_part(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, directions = eigh(matrix, driver="evd", check_finite=False, overwrite_a=True)
    return values[values > 1e-8].astype(float), directions[:, values > 1e-8].astype(float)
