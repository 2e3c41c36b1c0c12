"""The slow parts of a simulated observer: pupil, head, drift, and the spells in which an eye is lost."""

import math
from bisect import bisect_right

import numpy as np

_WANDER_HZ = 50
_WANDER_STEPS = 2**14
# Each wandering signal's column, and the highest frequency in it.
DRIFT_X, DRIFT_Y, HEAD_X, HEAD_Y, HEAD_Z, HIPPUS, LEFT_LOST, RIGHT_LOST = range(8)
_BANDS_HZ = (0.7, 0.7, 0.04, 0.04, 0.04, 0.25, 1.5, 1.5)


class Wander:
    """Smooth random signals of SD 1. They are looked up by time, so they do not depend on when they are asked for."""

    def __init__(self, rng: np.random.Generator) -> None:
        spectrum = np.fft.rfft(rng.standard_normal((len(_BANDS_HZ), _WANDER_STEPS)))
        gain = np.exp(-((np.fft.rfftfreq(_WANDER_STEPS, 1 / _WANDER_HZ) / np.array(_BANDS_HZ)[:, None]) ** 2))
        signals = np.fft.irfft(spectrum * gain)
        signals[RIGHT_LOST] += 2 * signals[LEFT_LOST]  # The eyes tend to be lost together.
        signals = (signals - signals.mean(axis=1, keepdims=True)) / signals.std(axis=1, keepdims=True)
        self._values = signals
        self._slopes = np.roll(signals, -1, axis=1) - signals

    def at(self, time_s: np.ndarray) -> np.ndarray:
        steps = time_s * _WANDER_HZ
        whole = steps.astype(np.int64)
        return self._values.take(whole % _WANDER_STEPS, 1) + self._slopes.take(whole % _WANDER_STEPS, 1) * (
            steps - whole
        )


class Approach:
    """A value that closes in on a goal, exponentially, and whose goal changes from time to time."""

    def __init__(self, value: float, rise_s: float, fall_s: float) -> None:
        self._rise_s = rise_s
        self._fall_s = fall_s
        self._legs = [(-1.0, value, 0.0, 1.0)]  # Start, goal, the gap to it at the start, time constant.

    def aim(self, time_s: float, goal: float) -> None:
        start_s, old_goal, gap, constant_s = self._legs[-1]
        if goal != old_goal:
            time_s = max(time_s, start_s)
            value = old_goal + gap * math.exp((start_s - time_s) / constant_s)
            self._legs.append((time_s, goal, value - goal, self._rise_s if goal > value else self._fall_s))

    def at(self, time_s: np.ndarray) -> np.ndarray:
        first = bisect_right(self._legs, time_s[0], key=lambda leg: leg[0]) - 1
        legs = np.array(self._legs[first:])
        start_s, goal, gap, constant_s = legs[np.searchsorted(legs[:, 0], time_s, side="right") - 1].T
        return goal + gap * np.exp((start_s - time_s) / constant_s)


def light_adapted_pupil_mm(luminance: float) -> float:
    """Moon and Spencer's (1944) formula, for a 120 cd/m² screen in a dim room."""
    return 4.9 - 3 * math.tanh(0.4 * math.log10(2 + 120 * luminance))
