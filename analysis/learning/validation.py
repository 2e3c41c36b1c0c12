"""Repeated cross-validation of several experiments on the same folds."""

from collections.abc import Sequence

import numpy as np
from sklearn import config_context
from threadpoolctl import threadpool_limits

from analysis.learning.inference import Score, score_votes
from analysis.learning.labelling import Fold, Labelling, make_folds
from analysis.learning.training import Trainer
from tracker.parallel import in_processes
from tracker.progress import Progress, no_progress

Features = tuple[str, ...]


def repeated_folds(labelling: Labelling, folds: int, repeats: int, seed: int) -> list[Fold]:
    rng = np.random.default_rng(seed)
    return [fold for _ in range(repeats) for fold in make_folds(labelling, folds, rng)]


def cross_validate(
    trainer: Trainer,
    experiments: Sequence[Features],
    labelling: Labelling,
    repeats: int,
    seed: int = 0,
    progress: Progress = no_progress,
    stage: str = "Cross-validating",
) -> dict[Features, np.ndarray]:
    """For each experiment, pictures × classes: the share of repeats in which that class was predicted.

    A set that serves several experiments is trained once a fold.
    """
    folds = repeated_folds(labelling, trainer.scheme.folds, repeats, seed)
    votes = {features: np.zeros((len(labelling.labels), len(labelling.classes))) for features in experiments}

    def predict(index: int) -> dict[Features, np.ndarray]:
        return _predict(trainer, experiments, labelling.take(folds[index][0]), folds[index], (seed, index))

    with threadpool_limits(1):  # A fold's matrices are too small to share among cores.
        predictions = in_processes(predict, range(len(folds)), stage, progress)
    for (_, test), by_experiment in zip(folds, predictions, strict=True):
        for features, predicted in by_experiment.items():
            votes[features][test, predicted] += 1
    return {features: counts / repeats for features, counts in votes.items()}


def score_experiment(trainer: Trainer, features: Features, labelling: Labelling, repeats: int, seed: int = 0) -> Score:
    return score_votes(labelling, cross_validate(trainer, [features], labelling, repeats, seed)[features], repeats)


def _predict(
    trainer: Trainer, experiments: Sequence[Features], training_task: Labelling, fold: Fold, seed: Sequence[int]
) -> dict[Features, np.ndarray]:
    """The test pictures' labels never get here."""
    (train, test) = fold
    members = {}
    scores = {}
    predicted = {}
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for features in experiments:
            needed = trainer.scheme.members(features)
            for names in needed:
                if names not in members:
                    member = members[names] = trainer.train(names, train, training_task, seed)
                    scores[names] = member.fit.machine.scores(trainer.vectors(member.states, test))
            weights = trainer.fusion_weights([members[names] for names in needed], training_task)
            predicted[features] = np.tensordot(weights, [scores[names] for names in needed], 1).argmax(axis=1)
    return predicted
