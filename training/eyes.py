"""Eye movements with known labels. Each recording draws its own observer from deliberately wide ranges.

Times are milliseconds. Positions are complex numbers, degrees right plus i times degrees down.
"""

from typing import NamedTuple

import numpy as np

from analysis.events.network import DISTURBED, MOVING, SETTLING, STILL

# What the labels mean. A smaller saccade is part of its fixation, and a slower movement is rest.
SMALLEST_SACCADE_DEG = 0.3
SETTLED_DEG_S = 10.0
# The median observer's overshoot at the end of a long saccade.
OVERSHOOT_DEG = 0.4


class Truth(NamedTuple):
    position: np.ndarray
    labels: np.ndarray
    midpoints: np.ndarray
    hidden: np.ndarray
    """The lid covers the pupil."""
    rest: np.ndarray
    """Which period between saccades each sample is in."""


def log_uniform(rng: np.random.Generator, low: float, high: float, size: int | None = None) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def complex_normal(rng: np.random.Generator, size: int) -> np.ndarray:
    return rng.standard_normal(2 * size).view(complex)


class Saccades:
    """A train of saccades on the main sequence, each with its overshoot, ringing and slow glide."""

    def __init__(self, rng: np.random.Generator, span_ms: float) -> None:
        count = int(span_ms / 110) + 6
        size = log_uniform(rng, 2.5, 8) * rng.lognormal(0, rng.uniform(0.55, 0.85), count)
        small = rng.random(count) < rng.uniform(0.02, 0.25)
        size = np.where(small, log_uniform(rng, 0.12, 1.5, count), np.minimum(size, rng.uniform(22, 40, count)))
        angle = np.where(rng.random(count) < 0.35, rng.normal(0, 0.2, count), rng.uniform(0, np.pi, count))
        heading = np.exp(1j * angle) * rng.choice([-1, 1], count)
        self.size = size
        self.step = size * heading

        usual_ms = 21 * size / (size + 0.3) + 2.2 * size + 3
        self.duration = usual_ms * rng.uniform(0.85, 1.35) * rng.lognormal(0, 0.18, count)
        self.skew = np.clip(rng.normal(0.95 - 0.008 * size, 0.12), 0.6, 1.3)
        self.softness = np.clip(rng.uniform(0, 0.8) + rng.normal(0, 0.2, count), 0, 1)
        self.bend = 1j * self.step * rng.normal(0, 0.06, count)
        # No saccade is a textbook one: some falter on the way, and the lens wobbles as the eye speeds up.
        self.falter = np.minimum(size, 6) * heading * complex_normal(rng, count) * log_uniform(rng, 0.005, 0.06, count)
        self.falter_turns = np.pi * rng.uniform(2, 5, count)

        overshoot = OVERSHOOT_DEG * rng.lognormal(0, 0.7) * (rng.random() > 0.08) * size / (size + 1.5)
        overshoot *= rng.lognormal(0, 0.55, count) * (rng.random(count) > 0.1)
        self.overshoot = np.minimum(overshoot, 0.8 * size) * heading * np.exp(1j * rng.normal(0, 0.5, count))
        self.turn = 2 * np.pi / (rng.uniform(22, 50) * rng.lognormal(0, 0.2, count))
        self.decay = rng.uniform(5, 14) * rng.lognormal(0, 0.3, count)
        self.sideways = 1j * self.overshoot * rng.normal(0, 0.35, count)
        self.glide = complex_normal(rng, count) * log_uniform(rng, 0.01, 0.12) * np.sqrt(size)
        self.glide_ms = log_uniform(rng, 25, 120, count)
        if rng.random() < 0.02:  # A mouse, or a tracker that reports only where the eye has come to rest.
            self.duration = np.full(count, log_uniform(rng, 0.5, 40))
            self.overshoot = self.sideways = self.glide = np.zeros(count, complex)

        ringing_deg_s = 1000 * np.abs(self.overshoot) * self.turn
        self.settling = self.decay * np.log(np.maximum(ringing_deg_s / SETTLED_DEG_S, 1))
        self.settling[self.settling < 6] = 0

        rest_ms = log_uniform(rng, 190, 480 if rng.random() < 0.92 else 2500) * rng.lognormal(0, 0.5, count)
        hasty = rng.random(count) < np.where(np.roll(size, -1) < 0.3 * size, 0.3, 0.04)  # A correction comes soon.
        rest_ms = np.where(hasty, rng.uniform(40, 160, count), rest_ms)
        cycle = self.duration + self.settling + rest_ms
        self.start = np.cumsum(cycle) - cycle - rng.uniform(0, 1) * cycle[0] - 200

        self.drift = complex_normal(rng, count) * log_uniform(rng, 0.05, 1.0) * rng.lognormal(0, 0.4, count) / 1000
        self.pursuit = (rng.random(count) < 0.3) & (rng.random() < 0.03)
        self.drift[self.pursuit] = (log_uniform(rng, SETTLED_DEG_S, 30, count) * np.roll(heading, 2) / 1000)[
            self.pursuit
        ]
        self.origin = np.cumsum(self.step + self.drift * cycle) - self.step - self.drift * cycle

    def current(self, time_ms: np.ndarray) -> np.ndarray:
        return np.maximum(np.searchsorted(self.start, time_ms, side="right") - 1, 0)

    def position(self, time_ms: np.ndarray) -> np.ndarray:
        k = self.current(time_ms)
        elapsed = time_ms - self.start[k]
        done = np.clip(elapsed / self.duration[k], 0, 1) ** self.skew[k]
        cosine = (1 - np.cos(np.pi * done)) / 2
        minimum_jerk = done**3 * (10 - 15 * done + 6 * done**2)
        progress = cosine + self.softness[k] * (minimum_jerk - cosine)
        after = np.maximum(elapsed - self.duration[k], 0)
        turn = self.turn[k]
        decay = self.decay[k]
        fade = np.exp(-after / decay)
        sine = np.sin(turn * after)
        ring = self.overshoot[k] * fade * (np.cos(turn * after) + sine / (turn * decay))
        glide = self.glide[k] * np.exp(-after / self.glide_ms[k])
        earlier = np.maximum(k - 1, 0)
        since_earlier = np.maximum(time_ms - self.start[earlier] - self.duration[earlier], 0)
        unfinished = self.glide[earlier] * np.exp(-since_earlier / self.glide_ms[earlier])
        detour = self.bend[k] + self.falter[k] * np.sin(self.falter_turns[k] * done)
        path = (self.step[k] + ring + glide) * progress + detour * 4 * progress * (1 - progress)
        return self.origin[k] + path + self.sideways[k] * fade * sine + unfinished + self.drift[k] * elapsed

    def labels(self, time_ms: np.ndarray) -> np.ndarray:
        k = self.current(time_ms)
        after = time_ms - self.start[k] - self.duration[k]
        counted = self.size[k] >= SMALLEST_SACCADE_DEG
        rest = np.where(self.pursuit[k], DISTURBED, STILL)
        return np.where(counted & (after < 0), MOVING, np.where(counted & (after < self.settling[k]), SETTLING, rest))


def _add_blinks(rng: np.random.Generator, time_ms: np.ndarray, truth: Truth) -> None:
    """A closing lid drags the measured gaze, mostly downward, and lets go of it more slowly as it opens."""
    drag_deg = log_uniform(rng, 0.5, 15) * (rng.random() > 0.2)
    for _ in range(rng.poisson(log_uniform(rng, 0.05, 0.6) * (time_ms[-1] - time_ms[0]) / 1000)):
        shut = rng.uniform(time_ms[0] - 100, time_ms[-1])
        reopen = shut + rng.lognormal(np.log(120), 0.6) * (rng.random() > 0.05)
        closing_ms = rng.uniform(12, 60)
        opening_ms = log_uniform(rng, 8, 60)
        drag = drag_deg * rng.lognormal(0, 0.4) * 1j * np.exp(1j * rng.normal(0, 0.35)) * rng.choice([1, 1, 1, -1])
        release = drag * (rng.lognormal(0, 0.5) * rng.choice([1, 1, 1, 1, -0.5, 0]) if reopen > shut else 1)
        closing = np.clip((time_ms - shut) / closing_ms + 1, 0, 1) ** rng.uniform(1, 3)
        since_ms = np.maximum(time_ms - reopen, 0)
        if rng.random() < 0.75:
            opening = np.exp(-since_ms / opening_ms)
            settled = reopen + opening_ms * np.log(max(1, 1000 * abs(release) / opening_ms / SETTLED_DEG_S))
        else:
            opening = np.maximum(1 - since_ms / opening_ms, 0) ** rng.uniform(1, 2)
            settled = reopen + opening_ms * (release != 0)
        lid = np.where(time_ms < shut, drag * closing, release * opening)
        truth.position[:] += lid * (1 + log_uniform(rng, 0.005, 0.15) * complex_normal(rng, len(lid)))
        covered = (time_ms >= shut - closing_ms * (drag_deg > 0)) & (time_ms < settled)
        truth.labels[covered], truth.midpoints[covered] = DISTURBED, False
        truth.hidden[(time_ms >= shut) & (time_ms < reopen)] = True


def eye_movements(rng: np.random.Generator, time_ms: np.ndarray) -> Truth:
    """What the eye does at these rising times, which start near 0."""
    saccades = Saccades(rng, time_ms[-1])
    position = saccades.position(time_ms)
    if rng.random() < 0.2:  # The camera's exposure, or the tracker's own filter, blurs the movement.
        blur_ms = min(12, rng.uniform(0.2, 1) * (time_ms[-1] - time_ms[0]) / len(time_ms))
        position = (position + saccades.position(time_ms - blur_ms) + saccades.position(time_ms + blur_ms)) / 3
    wander = np.sqrt(np.diff(time_ms, prepend=time_ms[0]) / 1000) * log_uniform(rng, 0.02, 0.3)
    position += np.cumsum(wander * complex_normal(rng, len(time_ms))) * (rng.random() > 0.05)

    middle_ms = (saccades.start + saccades.duration / 2)[saccades.size >= SMALLEST_SACCADE_DEG]
    middle_ms = middle_ms[(middle_ms > time_ms[0]) & (middle_ms < time_ms[-1])]
    midpoints = np.zeros(len(time_ms), bool)
    midpoints[np.searchsorted((time_ms[1:] + time_ms[:-1]) / 2, middle_ms)] = True
    truth = Truth(position, saccades.labels(time_ms), midpoints, np.zeros_like(midpoints), saccades.current(time_ms))
    _add_blinks(rng, time_ms, truth)
    return truth
