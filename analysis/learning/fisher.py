"""Fisher kernel learning (van der Maaten, ICML 2011) over fixation sequences.

A chain of hidden states gives a sequence the log-likelihood

    log Σ_z exp(start[z_1] + Σ_t transition[z_t-1, z_t] + Σ_t emission[z_t] · (x_t, x_t², 1)),

whose emissions are Gaussians in their natural parameters. A sequence's Fisher score is the gradient of that, and a
picture's is the mean over its observers. The chain and a diagonal metric are trained together, so that a picture's
soft nearest neighbours are of its own class.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

STATES = 10
ITERATIONS = 15
MAX_LENGTH = 40
# The objective compares all pairs of pictures, so it is trained on a sample of the training fold.
MAX_PICTURES = 120
MAX_OBSERVERS = 10
ENCODED_AT_ONCE = 100
_LEAST_LOG = -30  # Smaller evidence counts for nothing, and arithmetic near underflow is slow.

Sequences = Sequence[np.ndarray]  # One picture's: an array of steps × inputs for each observer.


class Batch:
    """Sequences padded to one length, longest first, so that those still running at a step are a slice."""

    def __init__(
        self, pictures: Sequence[Sequences], centre: np.ndarray, scale: np.ndarray, kind: type = float
    ) -> None:
        sequences = [sequence[:MAX_LENGTH] for picture in pictures for sequence in picture]
        lengths = np.array([len(sequence) for sequence in sequences])
        order = np.argsort(-lengths, kind="stable")
        inputs = ((np.concatenate([sequences[index] for index in order]) - centre) / scale).clip(-5, 5)
        running = np.arange(lengths.max()) < lengths[order, None]
        terms: np.ndarray = np.zeros((*running.shape, 2 * len(centre) + 1), kind)
        terms[running] = np.column_stack([inputs, inputs**2, np.ones(len(inputs))])
        self.terms = terms  # Sequences × steps × emission terms.
        self.running = running.sum(axis=0)
        counts = np.array([len(picture) for picture in pictures])
        owner = np.repeat(np.arange(len(pictures)), counts)[order]
        self.pooling = ((owner == np.arange(len(pictures))[:, None]) / counts[:, None]).astype(kind)


def _parts(chain: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Start, transition and emission parameters, as views. Leading axes are kept."""
    start, transition, emission = np.split(chain, [STATES, STATES + STATES**2], axis=-1)
    lead = chain.shape[:-1]
    return start, transition.reshape(*lead, STATES, STATES), emission.reshape(*lead, STATES, -1)


class Posterior:
    """The scaled forward-backward pass. Arrays are steps × sequences × states, and zero past a sequence's end."""

    def __init__(self, chain: np.ndarray, batch: Batch) -> None:
        kind = batch.terms.dtype
        start, transition, emission = _parts(chain.astype(kind))
        self.batch = batch
        self.moves = np.exp(transition)
        shape = (len(batch.running), len(batch.terms), STATES)
        self.evidence = np.zeros(shape, kind)
        self.forward = np.zeros(shape, kind)
        self.backward = np.ones(shape, kind)
        self.log_likelihood = np.zeros(len(batch.terms))
        for step, count in enumerate(batch.running):
            # States first, as NumPy is slow along a short last axis.
            log_evidence = emission @ batch.terms[:count, step].T
            peak = log_evidence.max(axis=0)
            evidence = np.exp(np.maximum(log_evidence - peak, _LEAST_LOG))
            joint = evidence * (self.moves.T @ self.forward[step - 1, :count].T if step else np.exp(start)[:, None])
            total = joint.sum(axis=0)
            self.forward[step, :count] = (joint / total).T
            self.evidence[step, :count] = (evidence / total).T
            self.log_likelihood[:count] += np.log(total) + peak
        for step in range(len(batch.running) - 1, 0, -1):
            count = batch.running[step]
            self.backward[step - 1, :count] = (self.evidence[step, :count] * self.backward[step, :count]) @ self.moves.T
        self.message = self.evidence * self.backward
        self.occupancy = self.forward * self.backward
        self.pairs = self.forward[:-1].transpose(1, 2, 0) @ self.message[1:].transpose(1, 0, 2) * self.moves
        emitted = self.occupancy.transpose(1, 2, 0) @ batch.terms
        self.scores = np.hstack([part.reshape(shape[1], -1) for part in (self.occupancy[0], self.pairs, emitted)])

    def pull_back(self, directions: np.ndarray) -> np.ndarray:
        """The gradient of Σ scores · directions by the chain.

        The scores' Jacobian is a Hessian and so symmetric: this is the scores' derivative along each sequence's own
        direction, which one more forward-backward pass carries along.
        """
        start, transition, emission = _parts(directions)
        running = self.batch.running
        terms = self.batch.terms
        d_moves = transition * self.moves
        d_log_evidence = (terms @ emission.transpose(0, 2, 1)).transpose(1, 0, 2)
        d_forward = self.forward * d_log_evidence
        d_forward[0] += self.forward[0] * start
        pushed = (self.forward.transpose(1, 0, 2) @ d_moves).transpose(1, 0, 2)
        for step in range(1, len(running)):
            d_forward[step] += (d_forward[step - 1] @ self.moves + pushed[step - 1]) * self.evidence[step]
        d_message = self.message * d_log_evidence
        d_backward = np.zeros_like(d_forward)
        pulled = (self.message.transpose(1, 0, 2) @ d_moves.transpose(0, 2, 1)).transpose(1, 0, 2)
        for step in range(len(running) - 1, 0, -1):
            d_message[step] += self.evidence[step] * d_backward[step]
            d_backward[step - 1] = d_message[step] @ self.moves.T + pulled[step]
        d_likelihood = np.vecdot(self.scores, directions)
        d_occupancy = d_forward * self.backward + self.forward * d_backward - self.occupancy * d_likelihood[:, None]
        over = ([0, 1], [0, 1])
        d_pairs = self.moves * (
            np.tensordot(d_forward[:-1], self.message[1:], over) + np.tensordot(self.forward[:-1], d_message[1:], over)
        ) + (self.pairs * (transition - d_likelihood[:, None, None])).sum(axis=0)
        d_emitted = (d_occupancy.transpose(0, 2, 1) @ terms.transpose(1, 0, 2)).sum(axis=0)
        return np.concatenate([d_occupancy[0].sum(axis=0), d_pairs.ravel(), d_emitted.ravel()])


def objective(parameters: np.ndarray, batch: Batch, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The chance that a picture's soft nearest neighbour is of another class, and its gradient.

    `parameters` holds the chain, then the logarithm of the metric.
    """
    chain, log_metric = np.split(parameters, 2)
    posterior = Posterior(chain, batch)
    metric = np.exp(log_metric)
    points = batch.pooling @ posterior.scores * metric
    closeness = 2 * points @ points.T - (points**2).sum(axis=1)
    np.fill_diagonal(closeness, -np.inf)
    neighbour = softmax(closeness, axis=1)
    wrong = neighbour * (labels[:, None] != labels)
    d_closeness = (wrong - neighbour * wrong.sum(axis=1, keepdims=True)) / len(labels)
    both = d_closeness + d_closeness.T
    d_points = 2 * (both @ points - both.sum(axis=1, keepdims=True) * points)
    d_chain = posterior.pull_back(batch.pooling.T @ (d_points * metric).astype(batch.terms.dtype))
    return wrong.sum() / len(labels), np.concatenate([d_chain, (d_points * points).sum(axis=0)])


def initial_parameters(batch: Batch, rng: np.random.Generator) -> np.ndarray:
    """States centred on random fixations, even transitions, and the plain Fisher kernel's diagonal metric."""
    terms = batch.terms[batch.terms[..., -1] == 1]
    means = terms[rng.choice(len(terms), STATES), : terms.shape[1] // 2]
    emission = np.column_stack([means, np.full_like(means, -0.5), -0.5 * (means**2).sum(axis=1)])
    chain = np.concatenate([np.zeros(STATES + STATES**2), emission.ravel()])
    spread = (batch.pooling @ Posterior(chain, batch).scores).std(axis=0)
    return np.concatenate([chain, -np.log((spread + 0.1 * spread.mean() + 1e-6) * np.sqrt(len(chain)) / 2)])


def learn_fisher(pictures: Sequence[Sequences], labels: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    each = min(MAX_PICTURES // len(members), *map(len, members))
    chosen = np.concatenate([rng.permutation(rows)[:each] for rows in members])
    sample = [[pictures[row][i] for i in rng.permutation(len(pictures[row]))[:MAX_OBSERVERS]] for row in chosen]
    inputs = np.concatenate([sequence for picture in pictures for sequence in picture])
    centre = inputs.mean(axis=0)
    scale = inputs.std(axis=0) + 1e-6
    batch = Batch(sample, centre, scale, np.float32)  # Twice as fast, and a few steps downhill need no more.
    start = initial_parameters(batch, rng)
    # Bounds keep the exponentials finite, and each emission a Gaussian: its x² weights stay negative.
    low = start - 3
    high = start + 3
    _parts(high[: len(start) // 2])[2][:, len(centre) : -1] = -0.05
    found = minimize(
        objective,
        start,
        args=(batch, labels[chosen]),
        jac=True,
        method="L-BFGS-B",
        bounds=np.column_stack([low, high]),
        options={"maxiter": ITERATIONS, "maxfun": 2 * ITERATIONS},
    )
    chain, log_metric = np.split(found.x, 2)
    return {"centre": centre, "scale": scale, "chain": chain, "metric": np.exp(log_metric)}


def encode_fisher(pictures: Sequence[Sequences], state: dict[str, np.ndarray]) -> np.ndarray:
    blocks = []
    for first in range(0, len(pictures), ENCODED_AT_ONCE):
        batch = Batch(pictures[first : first + ENCODED_AT_ONCE], state["centre"], state["scale"])
        blocks.append(batch.pooling @ Posterior(state["chain"], batch).scores)
    return np.vstack(blocks) * state["metric"]
