"""Where a simulated observer looks. Positions are complex numbers: degrees right plus i times degrees down."""

import math
import random
from bisect import bisect_right
from typing import Literal, NamedTuple

import numpy as np

WOBBLE_S = 0.03
_WOBBLE_DECAY_S = 0.012
_LID_S = 0.025  # How long an eyelid takes to cover the pupil.
_LID_PULL_DEG = 1.5
_SHORTEST_FIXATION_S = 0.08
_CANDIDATES = 10


class Move(NamedTuple):
    """A saccade or a blink. The eyes rest at `end` until the next move."""

    start_s: float
    duration_s: float
    origin: complex
    end: complex
    blink: bool

    @property
    def settled_s(self) -> float:
        return self.start_s + self.duration_s + (0.0 if self.blink else WOBBLE_S)


class TrueEvent(NamedTuple):
    type: Literal["fixation", "saccade", "pso", "blink"]
    start_us: int
    end_us: int
    x_px: float  # Where the eyes are at its end.
    y_px: float
    amplitude_deg: float  # 0 but for saccades.


class EyeMovements:
    """Plans one move at a time, only as far as it is asked, so that a new scene can change the plan."""

    def __init__(self, seed: int) -> None:
        self._random = rng = random.Random(seed)
        self._own_fixation_s = 0.26 * rng.lognormvariate(0, 0.1)
        self._own_length_deg = 5.0 * rng.lognormvariate(0, 0.1)
        self._blinks_per_s = 0.18 * rng.lognormvariate(0, 0.3)
        self.moves = [Move(-1.0, 0.02, 0j, 0j, False)]
        self._planned_s = 0.0
        self._next_s = 0.3
        self._places: list[complex] = [0j]
        self._fixation_s = self._own_fixation_s
        self._length_deg = self._own_length_deg
        self._reacting = False

    def react(self, time_s: float, places: list[complex], duration_gain: float = 1.0, length_gain: float = 1.0) -> None:
        """A new scene appears. The eyes roam among many places, and hold still on a single one."""
        self.reconsider(time_s, places)
        self._fixation_s = self._own_fixation_s * duration_gain
        self._length_deg = self._own_length_deg * length_gain
        if not self._reacting:
            latency_s = self._random.uniform(0.15, 0.23)
            self._next_s = max(time_s + latency_s, self._planned_s, self.moves[-1].settled_s + _SHORTEST_FIXATION_S)
            self._reacting = True

    def reconsider(self, time_s: float, places: list[complex]) -> None:
        self.plan_until(time_s)
        self._places = places

    def plan_until(self, time_s: float) -> None:
        while self._next_s <= time_s:
            move = self._hold() if len(self._places) == 1 else self._roam()
            self.moves.append(move)
            self._reacting = False
        self._planned_s = max(self._planned_s, time_s)

    def at(self, time_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The eyes' direction, and how far the lids are shut from 0 to 1, at rising times."""
        self.plan_until(time_s[-1])
        first, last = (bisect_right(self.moves, time, key=lambda move: move.start_s) for time in time_s[[0, -1]])
        start_s, duration_s, origin, end, blink = map(np.array, zip(*self.moves[first - 1 : last], strict=True))
        which = np.searchsorted(start_s, time_s, side="right") - 1
        direction = end[which]
        shut = np.zeros(len(time_s))
        elapsed_s = time_s - start_s[which]
        moving = np.flatnonzero(elapsed_s < duration_s[which] + WOBBLE_S)
        if len(moving):
            which = which[moving]
            elapsed_s = elapsed_s[moving]
            step = (end - origin)[which]
            left_s = duration_s[which] - elapsed_s
            blinking = blink[which]
            done = np.minimum(elapsed_s / duration_s[which], 1)
            minimum_jerk = done**3 * (10 - 15 * done + 6 * done**2)
            after_s = np.maximum(-left_s, 0)
            wobble = np.sin(2 * np.pi * after_s / WOBBLE_S) * np.exp(-after_s / _WOBBLE_DECAY_S) * ~blinking
            shut[moving] = lids = np.clip(np.minimum(elapsed_s, left_s) / _LID_S, 0, 1) * blinking
            direction[moving] += step * (minimum_jerk - 1 + wobble * 0.9 / (abs(step) + 6)) + 1j * _LID_PULL_DEG * lids
        return direction, shut

    def _hold(self) -> Move:
        rng = self._random
        here = self.moves[-1].end
        target = self._places[0]
        goal = target + complex(rng.gauss(0, 0.1), rng.gauss(0, 0.1))
        far = abs(goal - here) > 12  # A long saccade falls short, and a small one corrects it.
        move = self._move(goal + (here - goal) * 0.06 * far, blink=not self._reacting and abs(target - here) < 0.5)
        self._next_s = move.settled_s + (0.1 if far else 1.0 + rng.expovariate(self._blinks_per_s / 3))
        return move

    def _roam(self) -> Move:
        rng = self._random
        here = self.moves[-1].end
        # Lengths and durations are gamma variates, drawn as logs of products, which is several times quicker.
        wanted_deg = 1.0 - math.log((1 - rng.random()) * (1 - rng.random())) * (self._length_deg - 1) / 2
        rest = -math.log((1 - rng.random()) * (1 - rng.random()) * (1 - rng.random())) / 3
        first = int(rng.random() * max(1, len(self._places) - _CANDIDATES))
        goal = self._places[first]
        least_misfit = math.inf
        for place in self._places[first : first + _CANDIDATES]:
            # People favour a length, and the horizontal. A step too small to see is the last choice.
            length_deg = abs(step := place - here)
            if length_deg > 0.8 and (misfit := abs(length_deg - wanted_deg) + 0.25 * abs(step.imag)) < least_misfit:
                goal = place
                least_misfit = misfit
        move = self._move(goal, blink=rng.random() < self._blinks_per_s * 0.3)
        self._next_s = move.settled_s + _SHORTEST_FIXATION_S + rest * (self._fixation_s - _SHORTEST_FIXATION_S)
        return move

    def _move(self, goal: complex, blink: bool) -> Move:
        """A saccade lasts 21 ms plus 2.2 ms a degree: Carpenter's main sequence."""
        here = self.moves[-1].end
        usual_s = 0.17 if blink else 0.021 + 0.0022 * abs(goal - here)
        return Move(self._next_s, usual_s * math.exp(self._random.gauss(0, 0.2 if blink else 0.06)), here, goal, blink)
