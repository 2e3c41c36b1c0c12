"""Everything that is fitted, in one place, from training pictures alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from analysis.learning.kernels import Fit, Training
from analysis.learning.labelling import Labelling
from analysis.learning.predictors import Parameters, Predictors
from analysis.learning.schemes import Scheme

MAX_SHARED_GRAM = 5000  # Pictures. The matrix then takes 200 MB.


@dataclass(frozen=True)
class Member:
    """One classifier, with what each of its sets learnt about encoding and scaling."""

    states: dict[str, Parameters]
    fit: Fit


class Trainer:
    """Trains on any rows of these pictures. Sets that need no fitting share their vectors and one Gram matrix."""

    def __init__(self, predictor_sets: Mapping[str, Predictors], scheme: Scheme) -> None:
        self.predictor_sets = predictor_sets
        self.scheme = scheme
        norm = scheme.row_norm
        self._fixed = {
            name: predictors.vectors({}, norm)
            for name, predictors in predictor_sets.items()
            if predictors.is_fixed(norm)
        }
        self._grams = {name: each @ each.T for name, each in self._fixed.items() if len(each) <= MAX_SHARED_GRAM}

    def train(self, names: tuple[str, ...], rows: np.ndarray, labelling: Labelling, seed: Sequence[int]) -> Member:
        """`task` describes `rows` only. Members with one seed resample alike, so their held-out scores line up."""
        states = {}
        blocks = []
        for name in names:
            if name in self._fixed:
                states[name] = dict[str, np.ndarray]()
                vectors = self._fixed[name][rows]
            else:
                rng = np.random.default_rng([*seed, 1])
                states[name], vectors = (
                    self.predictor_sets[name].take(rows).learn(labelling.labels, self.scheme.row_norm, rng)
                )
            blocks.append(vectors)
        gram = self._grams[names[0]][np.ix_(rows, rows)] if len(names) == 1 and names[0] in self._grams else None
        training = Training(blocks[0] if len(blocks) == 1 else np.hstack(blocks), labelling, gram)
        return Member(states, self.scheme.fit(training, np.random.default_rng([*seed, 2])))

    def vectors(self, states: Mapping[str, Parameters], rows: np.ndarray) -> np.ndarray:
        norm = self.scheme.row_norm
        return np.hstack([self.predictor_sets[name].take(rows).vectors(state, norm) for name, state in states.items()])

    def fusion_weights(self, members: Sequence[Member], labelling: Labelling) -> np.ndarray:
        """Non-negative weights, summing to 1, under which the members' held-out scores best fit the classes.

        A set that was fitted to the labels flatters itself on training pictures, so it gets an even share instead.
        """
        weights = np.full(len(members), 1 / len(members))
        fair = [index for index, member in enumerate(members) if not any(map(self._uses_labels, member.states))]
        if len(fair) > 1:
            rows = members[0].fit.rows
            tables = [*(members[index].fit.held_out for index in fair), labelling.take(rows).targets()]
            *scores, targets = ((table - table.mean(axis=1, keepdims=True)).ravel() for table in tables)
            found = nnls(np.column_stack(scores), targets, maxiter=1000)[0]
            if found.sum() > 0:
                weights[fair] = found / found.sum() * len(fair) / len(members)
        return weights

    def _uses_labels(self, name: str) -> bool:
        encoder = self.predictor_sets[name].encoder
        return encoder is not None and encoder.uses_labels
