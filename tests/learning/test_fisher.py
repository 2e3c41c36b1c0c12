from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

from analysis.learning import fisher
from analysis.learning.fisher import STATES, Batch, Posterior, encode_fisher, learn_fisher, objective


def setting(seed, longest=6):
    rng = np.random.default_rng(seed)
    pictures = [[rng.normal(size=(rng.integers(1, longest + 1), 2)) for _ in range(1 + i % 3)] for i in range(8)]
    batch = Batch(pictures, np.zeros(2), np.ones(2))
    parameters = fisher.initial_parameters(batch, rng)
    return batch, parameters + rng.normal(0, 0.2, len(parameters))


def slopes(function, at, step=1e-5):
    return np.array([(function(at + nudge) - function(at - nudge)) / (2 * step) for nudge in step * np.eye(len(at))])


def test_likelihood_is_the_sum_over_every_path_of_states():
    rng = np.random.default_rng(0)
    sequence, chain = rng.normal(size=(3, 1)), rng.normal(size=STATES + STATES**2 + 3 * STATES)
    start, transition, emission = chain[:10], chain[10:110].reshape(10, 10), chain[110:].reshape(10, 3)
    emitted = np.column_stack([sequence, sequence**2, np.ones(3)]) @ emission.T
    paths = [
        start[a] + transition[a, b] + transition[b, c] + emitted[0, a] + emitted[1, b] + emitted[2, c]
        for a, b, c in product(range(STATES), repeat=3)
    ]
    found = Posterior(chain, Batch([[sequence]], np.zeros(1), np.ones(1))).log_likelihood
    assert found == pytest.approx([logsumexp(paths)])


def test_scores_are_the_numerical_gradient_of_the_likelihood():
    batch, parameters = setting(1)
    chain = np.split(parameters, 2)[0]
    expected = slopes(lambda at: Posterior(at, batch).log_likelihood, chain).T
    np.testing.assert_allclose(Posterior(chain, batch).scores, expected, atol=1e-7)


@pytest.mark.parametrize("longest", [1, 6])
def test_the_objective_has_its_numerical_gradient(longest):
    (batch, parameters), labels = setting(2, longest), np.arange(8) % 3
    expected = slopes(lambda at: objective(at, batch, labels)[0], parameters)
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(objective(parameters, batch, labels)[1], expected, atol=1e-8)


def test_learning_finds_classes_that_differ_only_in_order():
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    sides = np.array([[-1, -1, -1, 1, 1, 1], [-1, 1, -1, 1, -1, 1]])

    def sequence(label):
        return np.column_stack([sides[label] * rng.choice([-1, 1]) + rng.normal(0, 0.4, 6), rng.normal(size=6)])

    pictures = [[sequence(label) for _ in range(2)] for label in labels]
    points = encode_fisher(pictures, learn_fisher(pictures[:40], labels[:40], rng))
    nearest = np.linalg.norm(points[40:, None] - points[:40], axis=2).argmin(axis=1)
    assert (labels[nearest] == labels[40:]).mean() >= 0.9
