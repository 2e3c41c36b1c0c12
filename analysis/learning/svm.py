"""The papers' classifiers, on classes balanced by resampling and tuned inside the training fold."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.svm import SVC, LinearSVC

from analysis.learning.hinge import hinge_path
from analysis.learning.kernels import Fit, Machine, Training

LINEAR_COSTS = (0.01, 0.1, 1.0, 10.0, 100.0)
INNER_FOLDS = 3
RBF_COSTS = 2.0 ** np.arange(-3, 9)
RBF_WIDTHS = 2.0 ** np.arange(-8, 4)
# Of the pictures outside the test fold, one in eight validates: 70 to 10.
VALIDATION_PARTS = 8
MAX_TUNING_PICTURES = 1500
# With few features or very many pictures, solving for the weights is quicker than working on the Gram matrix.
MAX_PRIMAL_FEATURES = 64
MAX_GRAM_PICTURES = 4000


def fit_linear_svm(training: Training, rng: np.random.Generator) -> Fit:
    """One versus the rest with the squared hinge loss, after Tavakoli et al. (2017)."""
    rows = training.labelling.balanced(rng)
    problem = _LinearProblem(training, rows)
    tuning = np.arange(min(len(rows), MAX_TUNING_PICTURES))
    fold_of = tuning // len(training.labelling.classes) % INNER_FOLDS
    held_out = np.empty((len(LINEAR_COSTS), len(tuning), len(training.labelling.classes)))
    for fold in range(INNER_FOLDS):
        for index, (weights, bias) in enumerate(problem.solve(tuning[fold_of != fold], LINEAR_COSTS)):
            held_out[index, fold_of == fold] = problem.inputs[tuning[fold_of == fold]] @ weights + bias
    best = (held_out.argmax(axis=2) == problem.labels[tuning]).mean(axis=1).argmax()
    machine = problem.machine(*next(problem.solve(np.arange(len(rows)), [LINEAR_COSTS[best]])))
    return Fit(machine, rows[tuning], held_out[best])


class _LinearProblem:
    """Centred pictures of unit variance, as vectors or as a Gram matrix. Either way, scores are inputs @ weights."""

    def __init__(self, training: Training, rows: np.ndarray) -> None:
        self.labels = training.labelling.labels[rows]
        self.class_count = len(training.labelling.classes)
        self.vectors = training.vectors[rows]
        self.scale = np.sqrt(training.variance())
        self.centre = self.vectors.mean(axis=0)
        self.dual = self.vectors.shape[1] > MAX_PRIMAL_FEATURES and len(rows) <= MAX_GRAM_PICTURES
        if self.dual:
            dots = training.dots(rows)
            mean = dots.mean(axis=0)
            self.inputs = (dots - mean - mean[:, None] + mean.mean()) / self.scale**2
        else:
            self.inputs = (self.vectors - self.centre) / self.scale

    def solve(self, rows: np.ndarray, costs: Sequence[float]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Weights and biases for each cost, with a column for each class."""
        return self._solve_dual(rows, costs) if self.dual else (self._solve_primal(rows, cost) for cost in costs)

    def _solve_primal(self, rows: np.ndarray, cost: float) -> tuple[np.ndarray, np.ndarray]:
        svm = LinearSVC(C=cost, dual=False, tol=1e-3).fit(self.inputs[rows], self.labels[rows])
        signs = np.array([-1, 1]) if self.class_count == 2 else 1
        return svm.coef_.T * signs, svm.intercept_ * signs

    def _solve_dual(self, rows: np.ndarray, costs: Sequence[float]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        gram = self.inputs[np.ix_(rows, rows)]
        labels = self.labels[rows]
        paths = [hinge_path(gram, np.where(labels == label, 1.0, -1.0), costs) for label in range(self.class_count)]
        for machines in zip(*paths, strict=True):
            weights = np.zeros((len(self.inputs), self.class_count))
            weights[rows] = np.column_stack([own for own, _ in machines])
            yield weights, np.array([bias for _, bias in machines])

    def machine(self, weights: np.ndarray, bias: np.ndarray) -> Machine:
        if self.dual:  # The dual weights sum to zero, so the vectors need no centring.
            weights = self.vectors.T @ weights / self.scale
        return Machine(weights / self.scale, bias - self.centre @ weights / self.scale)


def fit_rbf_svm(training: Training, rng: np.random.Generator) -> Fit:
    """Two classes, with C and gamma from a 12 × 12 grid, after Lu et al. (2017)."""
    rows = training.labelling.balanced(rng)
    tuning = rows[:MAX_TUNING_PICTURES]
    signs = 2 * training.labelling.labels[tuning] - 1
    split = 2 * max(2, round(len(tuning) / 2 / VALIDATION_PARTS))
    distances = training.squared_distances(tuning)[:, split:]
    gammas = RBF_WIDTHS / (2 * training.variance())
    held_out = np.empty((len(gammas), len(RBF_COSTS), split))
    for row, gamma in enumerate(gammas):
        kernel = np.exp(-gamma * distances)
        for column, cost in enumerate(RBF_COSTS):
            svm = SVC(C=cost, kernel="precomputed", tol=1e-2).fit(kernel[split:], signs[split:])
            held_out[row, column] = kernel[:split, svm.support_] @ svm.dual_coef_[0] + svm.intercept_[0]
            if np.abs(svm.dual_coef_).max() < cost:  # No picture is at its bound, so a larger C changes nothing.
                held_out[row, column:] = held_out[row, column]
                break
    # Accuracy on a tenth of the pictures is mostly ties and luck. A loss that is smooth in the margin is steadier.
    loss = (1 - np.tanh(held_out * signs[:split])).mean(axis=2)
    row, column = np.unravel_index(loss.argmin(), loss.shape)
    svm = SVC(C=RBF_COSTS[column], gamma=gammas[row]).fit(training.vectors[rows], training.labelling.labels[rows])
    both = np.array([-1.0, 1.0])
    machine = Machine(svm.dual_coef_.T * both, svm.intercept_ * both, svm.support_vectors_, float(gammas[row]))
    return Fit(machine, tuning[:split], held_out[row, column][:, None] * both)
