"""Pupil cleaning after Kret and Sjak-Shie (2019), and a subtracted baseline after Mathôt et al. (2018)."""

from typing import NamedTuple

import numpy as np

from analysis.events.runs import ratio
from analysis.events.samples import mean_of_eyes, usual_value
from tracker.session.tables import EYES

RANGE_MM = (1.5, 9.0)
SPEED_MADS = 16
GAP_MS = 75.0
TRIM_MS = 50.0
MAX_BRIDGE_MS = 250.0
LOW_PASS_HZ = 4.0
BASELINE_MS = 200.0
# The pupil takes about a second to answer a picture.
RESPONSE_FROM_MS = 1000.0
CURVE_FROM_MS, CURVE_STEP_MS = -500.0, 50.0
# Gaze this far around a trial is cleaned with it.
MARGIN_MS = 1000.0

_GRID_MS = 10.0
# A Gaussian whose response is 3 dB down at the cut-off. It neither rings nor lags.
_SIGMA_MS = 1000 * np.sqrt(np.log(2)) / (2 * np.pi * LOW_PASS_HZ)
_KERNEL = np.exp(-0.5 * (np.arange(-12, 13) * _GRID_MS / _SIGMA_MS) ** 2)
# Where sizes are rounded, most steps are 0 and so is their MAD. No real dilation is an outlier below this speed.
_MIN_SPEED_LIMIT_MM_MS = 0.01


class TrialPupil(NamedTuple):
    """The cleaned size on an even grid of times from the onset, NaN where there is none."""

    time_ms: np.ndarray
    size_mm: np.ndarray
    baseline_mm: float
    mean_mm: float
    change_mm: float
    loss: float

    def curve(self, duration_ms: float) -> tuple[np.ndarray, np.ndarray]:
        shown = (self.time_ms >= CURVE_FROM_MS) & (self.time_ms <= duration_ms) & (self.time_ms % CURVE_STEP_MS == 0)
        return self.time_ms[shown], self.size_mm[shown]


def pupil_sizes(gaze: np.ndarray) -> list[np.ndarray]:
    """Each eye's diameter in millimetres, NaN where it was not measured."""
    return [np.where(gaze[f"{eye}_pupil_valid"], gaze[f"{eye}_pupil_mm"], np.nan) for eye in EYES]


def reliable_sizes(time_ms: np.ndarray, size_mm: np.ndarray) -> np.ndarray:
    """One eye's sizes, less those out of range, those that change too fast, and those beside a gap."""
    kept = np.full(len(size_mm), np.nan)
    rows = np.flatnonzero((size_mm >= RANGE_MM[0]) & (size_mm <= RANGE_MM[1]))
    if len(rows) < 3:
        return kept
    times, sizes = time_ms[rows], size_mm[rows]
    steps_ms = np.maximum(times[1:] - times[:-1], 0.5)
    change = np.abs(sizes[1:] - sizes[:-1]) / steps_ms
    speed = np.concatenate([change[:1], np.maximum(change[1:], change[:-1]), change[-1:]])
    typical = usual_value(speed)
    steady = speed <= max(typical + SPEED_MADS * usual_value(np.abs(speed - typical)), _MIN_SPEED_LIMIT_MM_MS)
    rows, times = rows[steady], times[steady]
    kept[rows] = size_mm[rows]
    # Some trackers measure the pupil on every few rows only, and their usual step is no gap.
    for gap in np.flatnonzero(times[1:] - times[:-1] > max(GAP_MS, 2 * usual_value(steps_ms))):
        first, last = time_ms.searchsorted([times[gap] - TRIM_MS + 1e-3, times[gap + 1] + TRIM_MS - 1e-3])
        kept[first:last] = np.nan
    return kept


def _smooth(time_ms: np.ndarray, size_mm: np.ndarray, grid_ms: np.ndarray) -> np.ndarray:
    measured = ~np.isnan(size_mm)
    times, sizes = time_ms[measured], size_mm[measured]
    if len(times) < 2:
        return np.full(len(grid_ms), np.nan)
    # Means over each grid step, so that a fast tracker's noise is averaged and not sampled.
    cells = np.rint((times - grid_ms[0]) / _GRID_MS).astype(int)
    counts = np.bincount(cells)
    used = counts > 0
    cell_ms, cell_mm = (np.bincount(cells, values)[used] / counts[used] for values in (times, sizes))
    covered = (grid_ms >= times[0] - _GRID_MS) & (grid_ms <= times[-1] + _GRID_MS)
    for gap in np.flatnonzero(times[1:] - times[:-1] > MAX_BRIDGE_MS):
        covered &= (grid_ms <= times[gap]) | (grid_ms >= times[gap + 1])
    total = np.convolve(np.interp(grid_ms, cell_ms, cell_mm) * covered, _KERNEL, "same")
    return ratio(total, np.convolve(covered, _KERNEL, "same") * covered)


def _mean(size_mm: np.ndarray, min_share: float = 0.0) -> float:
    measured = size_mm[~np.isnan(size_mm)]
    return float(measured.sum() / len(measured)) if len(measured) > min_share * len(size_mm) else np.nan


def trial_pupil(
    time_ms: np.ndarray, left_mm: np.ndarray, right_mm: np.ndarray, duration_ms: float, steady_ms: float
) -> TrialPupil:
    """Clean the sizes within MARGIN_MS of one trial. Times count from its onset.

    `steady_ms` is how long a steady screen stood before the picture. Without one there is no baseline, since the
    pupil is still answering whatever came before.
    """
    size_mm = mean_of_eyes(time_ms, reliable_sizes(time_ms, left_mm), reliable_sizes(time_ms, right_mm))
    grid_ms = np.arange(-MARGIN_MS, duration_ms + MARGIN_MS, _GRID_MS)
    smooth = _smooth(time_ms, size_mm, grid_ms)
    before, onset, response, offset = grid_ms.searchsorted([-BASELINE_MS, 0, RESPONSE_FROM_MS, duration_ms])
    baseline = _mean(smooth[before:onset], min_share=0.5) if steady_ms >= BASELINE_MS else np.nan
    shown = smooth[onset:offset]
    loss = np.count_nonzero(np.isnan(shown)) / len(shown) if len(shown) else np.nan
    return TrialPupil(grid_ms, smooth, baseline, _mean(shown), _mean(smooth[response:offset]) - baseline, loss)
