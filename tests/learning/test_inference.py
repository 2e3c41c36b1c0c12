import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.learning.content_groups import content_only_votes, content_share
from analysis.learning.inference import correct_for_number, score_votes
from analysis.learning.labelling import Labelling
from analysis.learning.predictors import Predictors
from analysis.learning.schemes import SCHEMES
from analysis.learning.training import Trainer
from analysis.learning.validation import score_experiment
from tests.learning.helpers import even_labelling


def test_accuracy_is_the_mean_of_the_class_recalls():
    labels = np.repeat([0, 1], [90, 10])
    score = score_votes(Labelling(("a", "b"), (5.0,), labels, labels), np.tile([1.0, 0.0], (100, 1)), 1)
    assert score.mean_accuracy == 0.5
    assert score.confusion == [[1, 0], [1, 0]]
    assert (score.p_value, score.mcnemar_p) == pytest.approx((0.5, 1))


def test_more_repeats_of_the_same_answers_are_no_more_evidence():
    labelling = even_labelling(60)
    votes = np.eye(3)[np.where(np.arange(60) < 30, labelling.labels, (labelling.labels + 1) % 3)]
    once, often = score_votes(labelling, votes, 1), score_votes(labelling, votes, 100)
    assert (once.p_value, once.interval) == (often.p_value, often.interval)
    # Half right: 20 pictures that only the classifier gets, and 10 that only a guesser does. χ² = 81 / 30.
    assert once.mcnemar_p == pytest.approx(0.1003, abs=1e-4)


@given(st.lists(st.integers(0, 2), min_size=30, max_size=30))
def test_the_interval_holds_the_estimate_and_never_collapses(predicted):
    score = score_votes(even_labelling(30), np.eye(3)[predicted], 1)
    low, high = score.interval
    assert 0 <= low <= score.mean_accuracy + 1e-12 <= high + 2e-12 <= 1 + 2e-12
    assert high - low > 0.1


def test_holm_correction():
    template = score_votes(even_labelling(30), np.eye(3)[np.arange(30) % 3], 1)
    scores = [template.model_copy(update={"p_value": p}) for p in (0.04, 0.01, 0.03, 0.9)]
    correct_for_number(scores)
    assert [score.p_corrected for score in scores] == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_shuffled_labels_centre_on_chance_and_seldom_pass():
    rng, labelling = np.random.default_rng(0), even_labelling(45)
    trainer = Trainer({"a": Predictors(rng.normal(size=(45, 20)) + labelling.labels[:, None])}, SCHEMES["default"])
    scores = [score_experiment(trainer, ("a",), labelling.shuffled(rng), 2, seed) for seed in range(100)]
    assert np.mean([score.mean_accuracy for score in scores]) == pytest.approx(1 / 3, abs=0.025)
    assert sum(score.p_value < 0.05 for score in scores) <= 10
    assert sum(score.interval[0] <= 1 / 3 <= score.interval[1] for score in scores) >= 90


def test_a_result_that_is_only_content_vanishes_on_unseen_groups():
    rng, groups = np.random.default_rng(0), np.arange(150) % 30
    predictors = Predictors(3 * rng.normal(size=(30, 40))[groups] + rng.normal(size=(150, 40)))
    trainer = Trainer({"a": predictors}, SCHEMES["default"])
    usual, grouped = (score_experiment(trainer, ("a",), even_labelling(150, each), 1) for each in (None, groups))
    assert usual.mean_accuracy > 0.95
    assert grouped.p_value > 0.05
    assert content_share(usual, grouped) > 0.8
    assert score_votes(even_labelling(150), content_only_votes(even_labelling(150), groups), 1).mean_accuracy == 1


def test_a_picture_alone_in_its_group_gets_no_hint_from_its_own_label():
    assert content_only_votes(even_labelling(30), np.arange(30)) == pytest.approx(np.full((30, 3), 1 / 3))
