"""Whatever is fitted sees only the training fold: replace the test pictures and labels, and nothing fitted changes."""

from functools import cache

import numpy as np
import pytest

from analysis.learning import fisher, validation
from analysis.learning.gaze_features import gaze_predictors
from analysis.learning.labelling import Labelling
from analysis.learning.predictors import Predictors
from analysis.learning.request import GAZE_SETS
from analysis.learning.schemes import SCHEMES
from analysis.learning.training import Trainer
from tests.learning.helpers import random_viewing

TRAIN, TEST = np.arange(24), np.arange(24, 30)


class Watched(Trainer):
    """Keeps every number that cross-validation fits."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.fitted = []

    def train(self, *arguments):
        member = super().train(*arguments)
        self.fitted += [value for state in member.states.values() for value in state.values()]
        self.fitted += [member.fit.held_out, *(each for each in vars(member.fit.machine).values() if each is not None)]
        return member

    def fusion_weights(self, *arguments):
        self.fitted.append(super().fusion_weights(*arguments))
        return self.fitted[-1]


@cache
def sources_and_labels(replaced):
    rng, other = np.random.default_rng(0), np.random.default_rng(1)
    viewings, table, labels = [random_viewing(rng) for _ in range(30)], rng.random((30, 80)), np.arange(30) % 2
    for row in replaced:
        viewings[row], labels[row] = random_viewing(other, 6, 9, 5000), 1 - labels[row]
        table[row] = 1000 * other.random(80)
    predictor_sets = {name: gaze_predictors(name, viewings) for name in GAZE_SETS}
    return predictor_sets | {"measures": Predictors(table), "embedding": Predictors(table, "rows")}, labels


def fitted(scheme, replaced):
    predictor_sets, labels = sources_and_labels(tuple(replaced))
    trainer = Watched(predictor_sets, SCHEMES[scheme])
    labelling = Labelling(("low", "high"), (5.0,), labels, 3.0 + 4 * labels)
    validation.cross_validate(trainer, [tuple(trainer.predictor_sets)], labelling, 1)
    return np.concatenate([np.ravel(each) for each in trainer.fitted])


@pytest.fixture(autouse=True)
def one_fold(monkeypatch):
    monkeypatch.setattr(validation, "repeated_folds", lambda *_: [(TRAIN, TEST)])
    monkeypatch.setattr(fisher, "ITERATIONS", 2)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_nothing_fitted_depends_on_the_test_fold(scheme):
    np.testing.assert_array_equal(fitted(scheme, TEST), fitted(scheme, []))


def test_the_check_notices_a_change_to_one_training_picture():
    assert not np.array_equal(fitted("default", [0]), fitted("default", []))
