"""An SVM with the squared hinge loss on a Gram matrix, by Newton's method (Keerthi and DeCoste 2005, Chapelle 2007).

Once it is known which pictures lie inside the margin, the answer is one linear system. A few such steps find them.
libsvm reaches the same machine, but needs many times as long where the classes overlap and the cost is high.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg.lapack import dposv

MAX_STEPS = 100
_STEP_SIZES = 0.5 ** np.arange(20)


def hinge_path(gram: np.ndarray, signs: np.ndarray, costs: Sequence[float]) -> Iterator[tuple[np.ndarray, float]]:
    """For each cost, weights and a bias such that the scores are gram @ weights + bias. Each starts from the last."""
    weights = np.zeros(len(signs))
    bias = 0.0
    scores = np.zeros(len(signs))
    for cost in costs:
        for _ in range(MAX_STEPS):
            inside = signs * scores < 1
            aim, aim_bias = _least_squares(gram, signs, inside, cost) if inside.any() else (0 * weights, bias)
            aim_scores = gram @ aim + aim_bias
            if np.array_equal(signs * aim_scores < 1, inside):
                weights = aim
                bias = aim_bias
                scores = aim_scores
                break
            # Whole steps can go round in a circle, so the step is the one that lowers the objective most.
            sizes = _STEP_SIZES[:, None]
            tried = weights + sizes * (aim - weights)
            tried_scores = scores + sizes * (aim_scores - scores)
            biases = bias + sizes * (aim_bias - bias)
            penalty = (tried * (tried_scores - biases)).sum(axis=1) / 2
            best = (penalty + cost * (np.maximum(0, 1 - signs * tried_scores) ** 2).sum(axis=1)).argmin()
            weights = tried[best]
            bias = float(biases[best, 0])
            scores = tried_scores[best]
        yield weights, bias


def _least_squares(gram: np.ndarray, signs: np.ndarray, inside: np.ndarray, cost: float) -> tuple[np.ndarray, float]:
    """The optimum if just these pictures lie inside the margin. The bias is free, so the weights sum to zero."""
    system = gram[inside][:, inside]
    system.flat[:: len(system) + 1] += 1 / (2 * cost)
    for_signs, for_ones = dposv(system.T, np.array([signs[inside], np.ones(len(system))]).T, overwrite_a=True)[1].T
    weights = np.zeros(len(signs))
    bias = float(for_signs.sum() / for_ones.sum())
    weights[inside] = for_signs - bias * for_ones
    return weights, bias
