"""The mix of fixations on a picture, as a kernel mean embedding in random cosines.

Each fixation is a point: where and how long, how the eye came and went, and who else looked there. The mean of a
cosine over these points says how often some of them go together, so nobody has to choose which pairings matter.
"""

from functools import cache

import numpy as np

from analysis.learning.scanpaths import Scanpaths, panels_of
from analysis.learning.viewing import Viewing

PATTERNS = 512
# Each property's usual mean and SD in free viewing. They only set the scale, so they need not fit a study.
_SCALES = {
    "across": (0, 0.16),
    "down": (0, 0.11),
    "from_centre": (0.18, 0.09),
    "duration": (5.4, 0.45),
    "previous_duration": (5.4, 0.45),
    "rank": (1.5, 0.7),
    "step": (-2.1, 0.8),
    "next_step": (-2.3, 1.1),
    "level": (0.2, 0.7),
    "downward": (0, 0.6),
    "onward": (0, 0.8),
    "company_fine": (-3.3, 0.8),
    "company_coarse": (-2, 0.8),
    "early_company": (-2.5, 1.2),
    "revisit": (0.2, 0.3),
}
_EARLY_FIXATIONS = 3
_FEW_PROPERTIES = 3
_BROAD = 0.35


def gaze_patterns(viewing: Viewing) -> np.ndarray:
    frequencies, phases = _waves()
    total = np.zeros(PATTERNS)
    for panel in panels_of(viewing):
        with np.errstate(divide="ignore", invalid="ignore"):
            properties = _properties(panel)
        points = np.column_stack([(properties[name] - mean) / sd for name, (mean, sd) in _SCALES.items()])
        total += np.cos(np.nan_to_num(points).astype(np.float32) @ frequencies + phases).sum(axis=0)
    return total / len(viewing.observer)


def _properties(paths: Scanpaths) -> dict[str, np.ndarray]:
    """A scanpath is taken to start from the picture's centre. What cannot be known is NaN."""
    place = paths.place - paths.centre
    is_first = paths.rank == 0
    step = place - np.where(is_first, 0, np.roll(place, 1))
    next_step = np.where(np.roll(is_first, -1), 0, np.roll(step, -1))
    direction = np.angle(step)
    across = place.real.astype(np.float32)
    down = place.imag.astype(np.float32)
    squared = (across[:, None] - across) ** 2 + (down[:, None] - down) ** 2
    # The far tail is held up, since arithmetic near underflow is slow.
    fine, medium, coarse = (np.exp(np.maximum(squared * (-0.5 / reach**2), -30)) for reach in (0.02, 0.04, 0.06))
    others = paths.who[:, None] != paths.who

    def company(nearness: np.ndarray, among: np.ndarray) -> np.ndarray:
        return np.log((nearness * among).sum(axis=1) / np.count_nonzero(among, axis=1) + 0.01)

    return {
        "across": across,
        "down": down,
        "from_centre": np.abs(place),
        "duration": paths.log_duration,
        "previous_duration": np.where(is_first, np.nan, np.roll(paths.log_duration, 1)),
        "rank": np.log(paths.rank + 1),
        "step": np.log(np.abs(step) + 0.01),
        "next_step": np.log(np.abs(next_step) + 0.01),
        "level": np.cos(2 * direction),
        "downward": np.sin(direction),
        "onward": np.cos(np.angle(next_step) - direction),
        "company_fine": company(fine, others),
        "company_coarse": company(coarse, others),
        "early_company": company(medium, others & (paths.rank < _EARLY_FIXATIONS)),
        "revisit": (medium * (~others & (paths.rank < paths.rank[:, None] - 1))).max(axis=1),
    }


@cache
def _waves() -> tuple[np.ndarray, np.ndarray]:
    """Half are broad in every property, and half are fine in a few. Saved models rest on these very draws."""
    random = np.random.RandomState(0)  # Unlike a Generator, it gives the same numbers in every NumPy.
    shape = len(_SCALES), PATTERNS
    is_among_few = random.random_sample(shape).argsort(axis=0) < _FEW_PROPERTIES
    frequencies = random.normal(size=shape) * np.where(np.arange(PATTERNS) % 2, is_among_few, _BROAD)
    return frequencies.astype(np.float32), random.uniform(0, 2 * np.pi, PATTERNS).astype(np.float32)
