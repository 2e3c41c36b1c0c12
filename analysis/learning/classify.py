"""Classify a study's pictures as a request says, and store the result."""

from pathlib import Path

import numpy as np

from analysis.learning.archive import check_model_path
from analysis.learning.content_groups import ContentGroups, content_groups, content_only_votes, named_groups
from analysis.learning.experiments import Evaluation, checked_labelling, correct_table, make_evaluation
from analysis.learning.inference import score_votes
from analysis.learning.inputs import Inputs
from analysis.learning.labelling import NotEnoughData
from analysis.learning.model import save_model
from analysis.learning.papers import lu_table, require_a_score, tavakoli_table
from analysis.learning.request import Request
from analysis.learning.runs import Experiment, Prediction, Run
from analysis.learning.store import store_run
from analysis.learning.validation import score_experiment
from tracker.errors import FovealError
from tracker.locks import locked
from tracker.participants.identity import load_identities, require_unchanged
from tracker.progress import Progress, no_progress
from tracker.study.folder import Study


def classify(study: Study, request: Request, progress: Progress = no_progress) -> Run:
    identities = load_identities(study)
    inputs = Inputs(study, progress)
    if request.group_by:
        named_groups(study, request.group_by)  # A misspelt column fails before any slow work.
    if request.paper:
        run = (tavakoli_table if request.paper == "tavakoli" else lu_table)(inputs, request)
        require_a_score(run, inputs)
    else:
        run = _chosen_sets(inputs, request)
    correct_table([experiment for experiment in run.experiments if experiment.observers is None])
    correct_table([experiment for experiment in run.experiments if experiment.observers is not None])
    scored = [experiment for experiment in run.experiments if experiment.usual]
    run.simulated = any(inputs.is_simulated(each.features, each.target) for each in scored)
    run.notes = inputs.notes
    run.fingerprint = inputs.fingerprint(run)
    with locked(study.folder):
        require_unchanged(study, identities)
        store_run(study, run)
    return run


def train_and_save(study: Study, request: Request, path: Path, progress: Progress = no_progress) -> None:
    """Train on every picture, with the request's sets together."""
    if request.paper:
        raise FovealError("A paper's table holds many classifiers. To save one, name its sets with --features.")
    check_model_path(path)
    save_model(_evaluation(Inputs(study, progress), request), path)


def _evaluation(inputs: Inputs, request: Request) -> Evaluation:
    """Every set is scored on the same pictures, so that the scores can be compared."""
    try:
        labelled = inputs.labelled(request, request.target)
        checked_labelling(inputs, request, request.target, labelled)
        inputs.measure_together(request.features)
        pictures = inputs.having(request.features, labelled)
        if len(pictures) < len(labelled):
            inputs.notes.append(
                f"{len(labelled) - len(pictures)} of {len(labelled)} rated pictures are left out, "
                "as they have no analysed gaze or no readable file."
            )
        return make_evaluation(inputs, request, request.target, request.features, pictures)
    except NotEnoughData as error:
        raise NotEnoughData(" ".join([f"{inputs.study.folder}: {error}", *inputs.notes[-1:]])) from None


def _chosen_sets(inputs: Inputs, request: Request) -> Run:
    evaluation = _evaluation(inputs, request)
    together = tuple(request.features)
    rows = dict.fromkeys([together, *((name,) for name in together)])
    experiments = [Experiment(features=features, target=request.target) for features in rows]
    groups = content_groups(inputs, request.group_by)
    if request.group_by and groups:
        try:
            votes = evaluation.score(experiments, groups, f"Classifying, holding out each {groups.name}")
        except NotEnoughData as error:
            raise NotEnoughData(f"{inputs.study.folder}: {error} Group by another column.") from None
        evaluation.score(experiments, None, "Classifying")
    else:
        votes = evaluation.score(experiments, None, "Classifying")
        if groups:
            evaluation.score_grouped_if_possible(experiments, groups, "Classifying")
    run = Run(request=request, experiments=experiments, predictions=_predictions(evaluation, votes[together]))
    if groups:
        run.groups = groups.name
        run.content_only = score_votes(
            evaluation.labelling, content_only_votes(evaluation.labelling, groups.codes(evaluation.pictures)), 1
        )
    if request.permutations:
        run.permutation_p = _permutation_p(evaluation, groups if request.group_by else None, run.headline.mean_accuracy)
    return run


def _predictions(evaluation: Evaluation, votes: np.ndarray) -> list[Prediction]:
    classes = evaluation.labelling.classes
    return [
        Prediction(picture=name, actual=classes[label], predicted=classes[row.argmax()], share_correct=row[label])
        for name, label, row in zip(evaluation.pictures, evaluation.labelling.labels, votes, strict=True)
    ]


def _permutation_p(evaluation: Evaluation, groups: ContentGroups | None, accuracy: float) -> float:
    """The share of label shuffles, the real order included, on which the whole procedure does at least as well."""
    request = evaluation.request
    labelling = evaluation.labelling if groups is None else evaluation.grouped_labelling(groups)
    rng = np.random.default_rng([request.seed, 3])
    as_good = 1
    for done in range(request.permutations):
        evaluation.inputs.progress("Shuffling labels", done, request.permutations)
        score = score_experiment(
            evaluation.trainer, tuple(request.features), labelling.shuffled(rng), evaluation.repeats, request.seed
        )
        as_good += score.mean_accuracy >= accuracy - 1e-12
    return as_good / (request.permutations + 1)
