"""How often shuffled labels give p < 0.05, and how often the interval holds chance.

`python -m benchmarks.classify_calibration [RUNS]`. The features are generated, and each run draws new ones.
"""

import sys
from dataclasses import replace

import numpy as np

from analysis.learning.labelling import Labelling
from analysis.learning.predictors import Predictors
from analysis.learning.schemes import SCHEMES
from analysis.learning.training import Trainer
from analysis.learning.validation import score_experiment
from analysis.statistics.anova import ALPHA
from benchmarks.classify import generated

# Scheme, pictures, features, and pictures in each group that shares its features and its label.
CASES = [
    ("default", 60, 2, 1),
    ("default", 60, 500, 1),
    ("default", 120, 50, 3),
    ("tavakoli", 60, 30, 1),
]


def null_case(count: int, features: int, group_size: int, rng: np.random.Generator) -> tuple[Predictors, Labelling]:
    predictors, labelling = generated(count // group_size, rng, features)
    while labelling.sizes.min() * group_size < 15:
        predictors, labelling = generated(count // group_size, rng, features)
    group = np.arange(count) // group_size
    items = predictors.items[group] + rng.normal(size=(count, features))
    return Predictors(items), replace(labelling.shuffled(rng).take(group), groups=group if group_size > 1 else None)


def main() -> None:
    runs, rng = int(sys.argv[1]) if len(sys.argv) > 1 else 100, np.random.default_rng(0)
    print(f"| Scheme | Pictures | Features | Mean accuracy | p < 0.05, of {runs} | Interval holds chance |")
    print("|---|---|---|---|---|---|")
    for name, count, features, group_size in CASES:
        scheme, scores = SCHEMES[name], []
        for seed in range(runs):
            predictors, labelling = null_case(count, features, group_size, rng)
            scores.append(
                score_experiment(Trainer({"set": predictors}, scheme), ("set",), labelling, scheme.repeats, seed)
            )
        accuracy = np.mean([score.mean_accuracy for score in scores])
        alarms = sum(score.p_value < ALPHA for score in scores)
        held = sum(score.interval[0] <= score.chance <= score.interval[1] for score in scores)
        pictures = f"{count} in groups of {group_size}" if group_size > 1 else count
        print(f"| {name} | {pictures} | {features} | {accuracy:.1%} | {alarms} | {held} |", flush=True)


if __name__ == "__main__":
    main()
