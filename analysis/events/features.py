"""What the default detector sees: movement at several scales, relative to the noise nearby.

Positions are complex numbers, degrees right plus i times degrees down. Apart from one feature for the eyelid,
nothing depends on where the gaze is or which way it moves.
"""

import numpy as np

from analysis.events.runs import interpolate, moving_sum, run_rows, true_runs

FEATURE_COUNT = 22
# Movement is followed across gaps up to this long. Whether an event may span one is decided later.
_FOLLOWED_MS = 125.0
_NOISE_ROWS = 24
_NOISE_FLOOR_DEG = 0.004


def _local_noise(step_deg: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """The typical step nearby: a geometric mean, taken again with saccades clipped to twice the first."""
    count = moving_sum(measured, _NOISE_ROWS, _NOISE_ROWS).astype(np.float32) + np.float32(0.01)
    log_step = np.log(step_deg + np.float32(_NOISE_FLOOR_DEG))
    rough = moving_sum(log_step * measured, _NOISE_ROWS, _NOISE_ROWS).astype(np.float32) / count
    clipped = np.minimum(log_step, rough + np.float32(0.7))
    return np.exp(moving_sum(clipped * measured, _NOISE_ROWS, _NOISE_ROWS).astype(np.float32) / count)


def _means_around(step: np.ndarray, widths: tuple[int, ...]) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each width, the mean position of that many rows before each row, and after it, seen from that row."""
    count = len(step)
    pad = max(widths) + 1
    position = np.cumsum(np.pad(step, pad), dtype=complex)
    total = np.cumsum(position)
    here = position[pad:-pad]

    def upto(shift: int) -> np.ndarray:
        return total[pad + shift : pad + shift + count]

    return [
        (
            ((upto(-1) - upto(-1 - width)) * (1 / width) - here).astype(np.complex64),
            ((upto(width) - upto(0)) * (1 / width) - here).astype(np.complex64),
        )
        for width in widths
    ]


def _signed_log(values: np.ndarray) -> np.ndarray:
    return np.copysign(np.log(1 + np.abs(values)), values)


def gaze_features(time_ms: np.ndarray, position: np.ndarray, period_ms: float, widths: tuple[int, ...]) -> np.ndarray:
    """An array of FEATURE_COUNT rows and one column a sample. `widths` are three window lengths, in samples."""
    valid = ~np.isnan(position)
    starts, stops = true_runs(~valid)
    short = ((stops - starts) * period_ms <= _FOLLOWED_MS) & (starts > 0) & (stops < len(valid))
    path = interpolate(time_ms, position, run_rows(starts[short], stops[short]))
    step = np.diff(path, prepend=path[:1])
    step[np.isnan(step)] = 0
    size = np.abs(step)
    measured = valid & np.append(False, valid[:-1])
    noise = _local_noise(size, measured)
    per_noise = 1 / noise
    means = _means_around(step, widths)
    shift = means[1][1] - means[1][0]
    aligned = step * shift.conj() * (per_noise / (np.abs(shift) + noise))
    previous = np.append(np.complex64(0), step[:-1])
    lateness = np.diff(time_ms, prepend=time_ms[:1] - period_ms) / period_ms - 1

    features = np.empty((FEATURE_COUNT, len(valid)), np.float32)
    rows = [
        valid,
        np.isnan(path),
        np.log(period_ms / 8),
        3 * np.clip(lateness, -1, 1),
        (np.log(noise) + 2) / 1.5,
        np.log(1 + size * np.float32(100 / period_ms)) - 1,
        np.log(1 + 3 * np.abs(shift)) - 1,
        np.log(1 + size * per_noise) - 1,
        np.log(1 + np.abs(step - previous) * per_noise) - 1,
        _signed_log(aligned.real),
        np.log(1 + np.abs(aligned.imag)),
        _signed_log(step.imag * per_noise) / 2,
        (step * previous.conj()).real / ((size + noise) * (np.abs(previous) + noise)) * 2,
    ]
    for before, after in means:
        rows += [np.log(1 + np.abs(offset) * per_noise) - 1 for offset in (before, after, after - before)]
    for feature, values in zip(features, rows, strict=True):
        feature[:] = values
    return features
