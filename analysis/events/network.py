"""The default detector's two small convolutional networks, run with NumPy. `training/` makes their weights."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

WEIGHTS = Path(__file__).with_name("weights")
CHANNELS = 32
# The outputs: four classes of sample, then whether a saccade's midpoint is at this sample, and whether one is near.
OUTPUTS = STILL, MOVING, SETTLING, DISTURBED, MIDPOINT, NEARBY = range(6)
# Samples at a time, few enough to stay in the processor's cache.
_BLOCK = 4096


class Design(NamedTuple):
    name: str
    rates_hz: tuple[float, float]
    """The rates that it is trained on."""
    widths: tuple[int, ...]
    dilations: tuple[int, ...]

    @property
    def path(self) -> Path:
        return WEIGHTS / f"{self.name}.npz"


SLOW = Design("slow", (25, 170), (2, 4, 8), (1, 2, 4, 1, 8, 2, 1))
FAST = Design("fast", (140, 680), (3, 9, 27), (1, 3, 9, 27, 2, 6, 18, 1))


def design_for(rate_hz: float) -> Design:
    return SLOW if rate_hz < 155 else FAST


def nearby_rows(period_ms: float) -> int:
    """How far "near" reaches. In noise, a small saccade's place is known to about 20 ms."""
    return max(1, round(20 / period_ms))


@cache
def _weights(design: Design) -> dict[str, np.ndarray]:
    """Each layer's three taps and its bias stand side by side, so that the layer is one product of matrices."""
    with np.load(design.path) as stored:
        weights = dict(stored)
    layers = zip(weights["layers"], weights["layer_biases"], strict=True)
    return weights | {"layers": np.array([np.column_stack([*taps, bias]) for taps, bias in layers])}


def network_scores(features: np.ndarray, design: Design) -> np.ndarray:
    """Logits, one column a sample. The features must run on for the sum of the dilations beyond both ends."""
    weights = _weights(design)
    reach = 2 * sum(design.dilations)
    scores = np.empty((len(OUTPUTS), features.shape[1] - reach), np.float32)
    inputs = np.ones((3 * CHANNELS + 1, min(features.shape[1], _BLOCK + reach)), np.float32)
    zeros = np.zeros(inputs.shape[1], np.float32)  # NumPy compares with an array three times as fast as with 0.
    for start in range(0, scores.shape[1], _BLOCK):
        state = weights["entry"] @ features[:, start : start + _BLOCK + reach]
        state += weights["entry_bias"][:, None]
        for layer, gap in zip(weights["layers"], design.dilations, strict=True):
            count = state.shape[1] - 2 * gap  # Every layer uses up its dilation at both ends.
            for tap in range(3):
                shifted = state[:, tap * gap : tap * gap + count]
                np.maximum(shifted, zeros[:count], out=inputs[tap * CHANNELS : (tap + 1) * CHANNELS, :count])
            change = layer @ inputs[:, :count]
            state = np.add(change, state[:, gap:-gap], out=change)
        scores[:, start : start + _BLOCK] = weights["exit"] @ np.maximum(state, zeros[:count], out=state)
    scores += weights["exit_bias"][:, None]
    return scores
