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
_BLOCK = 1024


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
    """Matrices are turned for a state with one row a sample, whose shifted slices are contiguous."""
    with np.load(design.path) as stored:
        return {name: array if "bias" in name else array.mT.copy() for name, array in stored.items()}


def _block_scores(features: np.ndarray, design: Design) -> np.ndarray:
    """Residual layers of three taps each. Every layer uses up its dilation at both ends."""
    weights = _weights(design)
    state = features.T @ weights["entry"] + weights["entry_bias"]
    for taps, bias, gap in zip(weights["layers"], weights["layer_biases"], design.dilations, strict=True):
        active, state = np.maximum(state, 0), state[gap:-gap]
        state += bias
        for tap, matrix in enumerate(taps):
            state += active[tap * gap : tap * gap + len(state)] @ matrix
    return weights["exit"].T @ np.maximum(state, 0).T + weights["exit_bias"][:, None]


def network_scores(features: np.ndarray, design: Design) -> np.ndarray:
    """Logits, one column a sample. The features must run on for the sum of the dilations beyond both ends."""
    reach = 2 * sum(design.dilations)
    blocks = range(0, features.shape[1] - reach, _BLOCK)
    return np.hstack([_block_scores(features[:, start : start + _BLOCK + reach], design) for start in blocks])
