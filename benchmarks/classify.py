"""Tuned cross-validation on 4096 features, against a plain GridSearchCV over LinearSVC on the same folds.

With no argument the features are generated: sparse, non-negative and correlated, like a network's last layer.
`python -m benchmarks.classify STUDY` uses that study's `vgg16` set.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import LinearSVC

from analysis.learning.experiments import make_evaluation
from analysis.learning.inference import score_votes
from analysis.learning.inputs import VALENCE_BOUNDARIES, Inputs
from analysis.learning.labelling import Labelling
from analysis.learning.predictors import Predictors
from analysis.learning.request import Request
from analysis.learning.schemes import SCHEMES
from analysis.learning.svm import INNER_FOLDS, LINEAR_COSTS
from analysis.learning.training import Trainer
from analysis.learning.validation import repeated_folds, score_experiment
from tracker.study.folder import open_study
from tracker.study.manifest import VALENCE_CLASSES

REPEATS = 1  # Time grows in step with the repeats on both sides, and the baseline is slow.


def generated(count: int, rng: np.random.Generator, features: int = 4096) -> tuple[Predictors, Labelling]:
    ratings = rng.uniform(2, 8, count)
    causes = np.column_stack([0.8 * (ratings - 5), rng.normal(size=(count, 60))])
    layer = (causes @ rng.normal(size=(61, features)) + 4 * rng.normal(size=(count, features)) - 6).clip(0)
    return Predictors(layer, "rows"), Labelling(
        VALENCE_CLASSES, VALENCE_BOUNDARIES, np.digitize(ratings, (4, 6)), ratings
    )


def of_study(folder: Path) -> tuple[Predictors, Labelling]:
    inputs, request = Inputs(open_study(folder)), Request(features=["vgg16"])
    evaluation = make_evaluation(
        inputs, request, "valence", ["vgg16"], inputs.having(["vgg16"], inputs.labelled(request, "valence"))
    )
    return evaluation.trainer.predictor_sets["vgg16"], evaluation.labelling


def plain_grid_search(predictors: Predictors, labelling: Labelling) -> float:
    """The same folds, balanced samples, scaling and grid as the `tavakoli` scheme."""
    vectors, votes = predictors.vectors({}, 1), np.zeros((len(labelling.labels), 3))
    for index, (train, test) in enumerate(repeated_folds(labelling, 10, REPEATS, 0)):
        rows = train[labelling.take(train).balanced(np.random.default_rng([0, index, 2]))]
        scaled = (vectors - vectors[rows].mean(axis=0)) / np.sqrt(vectors[train].var(axis=0).sum())
        inner = PredefinedSplit(np.arange(len(rows)) // 3 % INNER_FOLDS)
        search = GridSearchCV(LinearSVC(random_state=0), {"C": LINEAR_COSTS}, cv=inner)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            votes[test, search.fit(scaled[rows], labelling.labels[rows]).predict(scaled[test])] += 1 / REPEATS
    return score_votes(labelling, votes, REPEATS).mean_accuracy


def foveal(predictors: Predictors, labelling: Labelling, scheme: str) -> float:
    return score_experiment(Trainer({"set": predictors}, SCHEMES[scheme]), ("set",), labelling, REPEATS).mean_accuracy


def main() -> None:
    predictors, labelling = (
        of_study(Path(sys.argv[1])) if len(sys.argv) > 1 else generated(400, np.random.default_rng(0))
    )
    print(f"{len(labelling.labels)} pictures, 4096 features, {REPEATS} × 10 folds.\n")
    print("| Method | Seconds | CPU seconds | Speed-up in CPU time | Accuracy |\n|---|---|---|---|---|")
    baseline_s = 0.0
    for name, work in {
        "GridSearchCV over LinearSVC": lambda: plain_grid_search(predictors, labelling),
        "Foveal, `--scheme tavakoli`": lambda: foveal(predictors, labelling, "tavakoli"),
        "Foveal, default scheme": lambda: foveal(predictors, labelling, "default"),
    }.items():
        start, cpu_start = time.perf_counter(), time.process_time()
        accuracy = work()
        seconds, cpu_s = time.perf_counter() - start, time.process_time() - cpu_start
        baseline_s = baseline_s or cpu_s
        print(f"| {name} | {seconds:.1f} | {cpu_s:.1f} | {baseline_s / cpu_s:.0f}× | {accuracy:.1%} |", flush=True)


if __name__ == "__main__":
    main()
