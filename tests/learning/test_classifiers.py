import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import LinearSVC

from analysis.learning import least_squares, svm
from analysis.learning.hinge import hinge_path
from analysis.learning.kernels import Training, rbf
from analysis.learning.labelling import Labelling, NotEnoughData, make_folds
from analysis.learning.predictors import Predictors
from analysis.learning.schemes import SCHEMES
from analysis.learning.training import Trainer
from analysis.learning.validation import cross_validate, score_experiment
from tests.learning.helpers import even_labelling
from tracker.progress import Cancelled


def blobs(labelling, features, rng, distance=1.0):
    centres = rng.normal(size=(3, features)) * distance
    return centres[labelling.labels] + rng.normal(size=(len(labelling.labels), features))


@pytest.mark.parametrize("groups", [None, np.arange(24) // 4])
def test_closed_form_held_out_scores_equal_refitting(groups):
    rng = np.random.default_rng(0)
    labelling, vectors = even_labelling(24), rng.normal(size=(24, 3))
    spectrum, kernel, targets = (
        least_squares._exact(Training(vectors, labelling), 0.3),
        rbf(vectors, vectors, 0.3),
        labelling.targets(),
    )
    kept = spectrum.values / (spectrum.values + 0.1)
    found = least_squares.held_out_scores(spectrum.directions, kept[None], targets, groups)[0]
    units = np.arange(24) if groups is None else groups
    for unit in np.unique(units):
        rest = np.flatnonzero(units != unit)
        ones = np.ones((len(rest), 1))
        system = np.block([[kernel[np.ix_(rest, rest)] + 0.1 * np.eye(len(rest)), ones], [ones.T, np.zeros((1, 1))]])
        solution = np.linalg.solve(system, np.vstack([targets[rest], np.zeros(3)]))
        expected = kernel[units == unit][:, rest] @ solution[:-1] + solution[-1]
        np.testing.assert_allclose(found[units == unit], expected, atol=1e-4)


def test_a_sampled_basis_predicts_like_the_whole_kernel(monkeypatch):
    rng, labelling = np.random.default_rng(0), even_labelling(300)
    vectors = blobs(labelling, 3, rng)
    exact = least_squares.fit_least_squares(Training(vectors, labelling), rng).machine
    monkeypatch.setattr(least_squares, "MAX_BASIS", 120)
    sampled = least_squares.fit_least_squares(Training(vectors, labelling), rng).machine
    assert len(sampled.basis) == 120
    assert np.abs(sampled.scores(vectors) - exact.scores(vectors)).mean() < 0.03


def test_the_gram_matrix_gives_liblinears_machine():
    rng, labelling = np.random.default_rng(0), even_labelling(90)
    vectors = blobs(labelling, 200, rng, 0.2) + 5
    problem = svm._LinearProblem(Training(vectors, labelling), np.arange(90))
    assert problem.dual
    machine = problem.machine(*next(problem.solve(np.arange(90), [1.0])))
    scaled = (vectors - problem.centre) / problem.scale
    expected = (
        LinearSVC(dual=False, intercept_scaling=30, tol=1e-8).fit(scaled, labelling.labels).decision_function(scaled)
    )
    np.testing.assert_allclose(machine.scores(vectors), expected, atol=0.02)


@given(st.integers(0, 10**6), st.integers(4, 60), st.sampled_from([1, 3, 100]), st.sampled_from([0, 1, 10]))
def test_newtons_steps_reach_the_optimum_at_every_cost(seed, count, features, distance):
    rng, signs = np.random.default_rng(seed), np.where(np.arange(count) % 3, -1.0, 1.0)
    vectors = (rng.normal(size=(count, features)) + distance * signs[:, None]).round() / np.sqrt(features)
    gram = vectors @ vectors.T
    for cost, (weights, bias) in zip(svm.LINEAR_COSTS, hinge_path(gram, signs, svm.LINEAR_COSTS), strict=True):
        slack = np.maximum(0, 1 - signs * (gram @ weights + bias))
        np.testing.assert_allclose(weights / (2 * cost), signs * slack, atol=1e-6)  # The gradient is zero.
        assert weights.sum() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_rare_class_is_learnt_as_well_as_a_common_one(scheme):
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], [20, 140])
    labelling = Labelling(("low", "high"), (5.0,), labels, 2.0 + 6 * labels)
    predictors = Predictors(2.5 * labels[:, None] + rng.normal(size=(160, 1)))
    score = score_experiment(Trainer({"a": predictors}, SCHEMES[scheme]), ("a",), labelling, 1)
    assert min(np.diag(score.confusion)) >= 0.7


@pytest.mark.parametrize("scheme", ["default", "tavakoli"])
def test_features_that_never_vary_score_chance(scheme):
    predictors = Predictors(np.column_stack([np.full(36, 0.1), np.full(36, np.nan)]))
    score = score_experiment(Trainer({"a": predictors}, SCHEMES[scheme]), ("a",), even_labelling(36), 1)
    assert score.mean_accuracy == pytest.approx(1 / 3, abs=0.12)
    assert score.p_value > 0.2


@pytest.mark.parametrize("scheme", ["default", "tavakoli"])
def test_fusion_leans_on_the_set_that_knows(scheme):
    rng, labelling = np.random.default_rng(0), even_labelling(90)
    predictor_sets = {"good": Predictors(blobs(labelling, 5, rng, 2)), "noise": Predictors(rng.normal(size=(90, 5)))}
    trainer = Trainer(predictor_sets, SCHEMES[scheme])
    members = [trainer.train((name,), np.arange(90), labelling, [0]) for name in predictor_sets]
    assert trainer.fusion_weights(members, labelling)[0] > 0.6


def test_a_sets_score_does_not_depend_on_the_rest_of_the_table():
    rng, labelling = np.random.default_rng(0), even_labelling(45)
    trainer = Trainer({name: Predictors(blobs(labelling, 4, rng, 0.5)) for name in "ab"}, SCHEMES["tavakoli"])
    alone, among = (cross_validate(trainer, rows, labelling, 1)["b",] for rows in ([("b",)], [("a", "b"), ("b",)]))
    np.testing.assert_array_equal(alone, among)


def test_folds_test_each_picture_once_and_keep_groups_whole():
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 25, 90)
    folds = make_folds(even_labelling(90, groups), 10, rng)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(90))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)
    assert all(np.bincount(test % 3).tolist() == [3, 3, 3] for _, test in make_folds(even_labelling(90), 10, rng))


def test_processes_give_the_same_votes(request):
    labelling = even_labelling(45)
    trainer = Trainer({"a": Predictors(blobs(labelling, 80, np.random.default_rng(0), 0.2))}, SCHEMES["tavakoli"])
    alone = cross_validate(trainer, [("a",)], labelling, 2)
    request.getfixturevalue("many_processes")
    np.testing.assert_array_equal(cross_validate(trainer, [("a",)], labelling, 2)["a",], alone["a",])


def test_no_seed_refuses_groups_that_can_be_split():
    labelling = even_labelling(36, np.arange(36) % 6)
    assert all(len(make_folds(labelling, 2, np.random.default_rng(seed))) == 2 for seed in range(20))


def test_a_class_that_is_one_group_is_refused():
    with pytest.raises(NotEnoughData, match="too few groups"):
        make_folds(even_labelling(36, np.arange(36) % 3), 10, np.random.default_rng(0))


def test_a_shuffle_keeps_class_sizes_and_groups_of_one_class():
    labelling = even_labelling(60, np.arange(60) % 12)
    shuffled = labelling.shuffled(np.random.default_rng(0))
    assert shuffled.sizes.tolist() == [20, 20, 20]
    assert (shuffled.labels != labelling.labels).any()
    assert all(len(set(shuffled.labels[labelling.groups == group])) == 1 for group in range(12))


def test_cancelling_stops_between_folds():
    def stop(stage, done, total):
        if done == 1:
            raise Cancelled

    trainer = Trainer({"a": Predictors(np.random.default_rng(0).normal(size=(210, 2)))}, SCHEMES["default"])
    with pytest.raises(Cancelled):
        cross_validate(trainer, [("a",)], even_labelling(210), 100, progress=stop)
