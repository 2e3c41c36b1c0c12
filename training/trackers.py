"""What trackers, good and bad, make of known eye movements."""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from analysis.events.network import DISTURBED
from training.eyes import Truth, complex_normal, eye_movements, log_uniform

MAX_SWAY_DEG = 0.25


class Example(NamedTuple):
    time_ms: np.ndarray
    position: np.ndarray
    labels: np.ndarray
    midpoints: np.ndarray


def _coloured(rng: np.random.Generator, count: int, memory: float) -> np.ndarray:
    """Noise of unit variance that forgets itself over `memory` samples."""
    keep = np.exp(-1 / memory)
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], complex_normal(rng, count))


def _smooth(rng: np.random.Generator, count: int, memory: float) -> np.ndarray:
    """The same, filtered twice, so that its speed is smooth too."""
    keep = np.exp(-1 / memory)
    gain = np.sqrt((1 - keep**2) ** 3 / (1 + keep**2))
    return lfilter([gain], [1, -2 * keep, keep**2], complex_normal(rng, count))


def _sway(rng: np.random.Generator, count: int, period_ms: float) -> np.ndarray:
    """Slow errors, as the pupil changes shape and the head moves. They come and go."""
    sway = np.zeros(count, complex)
    for _ in range(rng.integers(0, 4)):
        memory_ms = log_uniform(rng, 4, 100)
        size_deg = log_uniform(rng, 0.1, 1) * MAX_SWAY_DEG * (memory_ms / 100) ** 0.35
        swell = np.exp(_smooth(rng, count, 100 / period_ms).real * rng.uniform(0, 0.6))
        sway += size_deg * swell * _smooth(rng, count, memory_ms / period_ms)
    return sway


def _noise(rng: np.random.Generator, truth: Truth, period_ms: float) -> np.ndarray:
    """Noise that is white or filtered, differs between the axes, and changes with time and with where the eye looks."""
    count = len(truth.labels)
    level = (
        log_uniform(rng, 0.008, 0.15) if rng.random() < (0.35 if period_ms > 6 else 0.6) else log_uniform(rng, 0.1, 1)
    )
    if rng.random() < 0.02:
        return np.zeros(count, complex)
    noise = complex_normal(rng, count)
    if rng.random() < 0.4:
        return level * noise
    if rng.random() < 0.5:
        filtered = _coloured if rng.random() < 0.5 else _smooth
        noise = filtered(rng, count, rng.uniform(0.3, max(1.0, 4 / period_ms)))
    if rng.random() < 0.3:
        noise /= np.sqrt(rng.gamma(2.5, 0.4, count))
    noise += _coloured(rng, count, log_uniform(rng, 10, 100) / period_ms) * rng.uniform(0, 0.6)
    by_place = rng.lognormal(0, rng.uniform(0, 0.5), truth.rest[-1] + 1)[truth.rest]
    by_time = np.exp(_coloured(rng, count, log_uniform(rng, 50, 600) / period_ms).real * rng.uniform(0, 0.5))
    stretch = rng.lognormal(0.1, 0.25)
    return level * by_place * by_time * (noise.real / stretch + 1j * noise.imag * stretch)


def _bursts(rng: np.random.Generator, count: int, share: np.ndarray | float, longest: int) -> np.ndarray:
    """A mask that covers about this share of the rows, in runs up to `longest`."""
    starts = rng.integers(count, size=rng.poisson(share * count * 2 / (1 + longest)))
    stops = np.minimum(starts + rng.integers(1, longest + 1, len(starts)), count)
    return np.cumsum(np.bincount(starts, minlength=count + 1) - np.bincount(stops, minlength=count + 1))[:count] > 0


def _glitches(rng: np.random.Generator, count: int, period_ms: float) -> np.ndarray:
    """Spikes of a few samples, and spells in which the tracker flips between two readings."""
    offsets = np.zeros(count, complex)
    if rng.random() < 0.35:
        spikes = _bursts(rng, count, log_uniform(rng, 0.001, 0.03), 1 + int(7 / period_ms))
        offsets += spikes * _coloured(rng, count, rng.uniform(0.3, 4)) * log_uniform(rng, 0.1, 3)
    if rng.random() < 0.25:
        spell = _bursts(rng, count, rng.uniform(0.05, 0.4), int(500 / period_ms))
        flipped = _bursts(rng, count, rng.uniform(0.1, 0.5), 1 + int(8 / period_ms))
        other = complex_normal(rng, 1) + rng.uniform(0, 0.7) * complex_normal(rng, count)
        offsets += spell * flipped * other * log_uniform(rng, 0.1, 1.2)
    return offsets


def _lose_track(rng: np.random.Generator, truth: Truth, period_ms: float) -> np.ndarray:
    """Which rows are lost. Gaze beside a gap may be off, and scraps of it inside a long gap are worthless."""
    count = len(truth.labels)
    lost = truth.hidden.copy()
    if rng.random() < 0.6:
        longest = max(1, round(log_uniform(rng, 10, 160) / period_ms))
        lost |= _bursts(rng, count, log_uniform(rng, 0.01, 0.15 if rng.random() < 0.8 else 0.8), longest)
    if rng.random() < 0.3:
        away = _bursts(rng, count, rng.uniform(0.03, 0.3), int(1200 / period_ms))
        scraps = away & _bursts(rng, count, rng.uniform(0, 0.25) * (rng.random() < 0.5), 1 + int(40 / period_ms))
        truth.position[:] += scraps * _coloured(rng, count, 30 / period_ms) * log_uniform(rng, 0.5, 6)
        truth.labels[scraps] = DISTURBED
        lost |= away & ~scraps
    if rng.random() < 0.3:
        beside = np.roll(lost, 1) | np.roll(lost, -1)
        truth.position[:] += beside * complex_normal(rng, count) * log_uniform(rng, 0.05, 1)
    if rng.random() < 0.3:  # The recording begins or ends here.
        edge = rng.integers(count // 3)
        lost[slice(edge) if rng.random() < 0.5 else slice(count - edge, count)] = True
    return lost


def simulate_example(rng: np.random.Generator, rate_hz: float, count: int) -> Example:
    period_ms = 1000 / rate_hz
    steady_ms = np.arange(count) * period_ms
    stray = np.clip(rng.normal(0, rng.uniform(0, 0.2), count), -0.45, 0.45) * period_ms * (rng.random() < 0.5)
    stamps_ms = steady_ms + stray
    # An unsteady stamp may be the truth, or only the time at which a steady sample arrived.
    truth = eye_movements(rng, stamps_ms if rng.random() < 0.7 else steady_ms)
    lost = _lose_track(rng, truth, period_ms)
    position = truth.position + _noise(rng, truth, period_ms) + _glitches(rng, count, period_ms)
    position += _sway(rng, count, period_ms)
    if rng.random() < 0.1:
        pixel_deg = rng.uniform(0.015, 0.05)
        position = np.round(position / pixel_deg) * pixel_deg
    position[lost] = np.nan
    return Example(stamps_ms, position.astype(np.complex64), truth.labels, truth.midpoints)
