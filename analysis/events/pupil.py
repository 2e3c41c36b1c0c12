"""Pupil cleaning after Kret and Sjak-Shie (2019), and a subtracted baseline after Mathôt et al. (2018)."""

from itertools import pairwise

import numpy as np

from analysis.events.measures import Columns
from analysis.events.runs import ratio, run_counts, run_means, run_rows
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
# Trials are laid end to end and cleaned together, this far apart so that none affects another.
_APART_MS = 2000.0
# A Gaussian whose response is 3 dB down at the cut-off. It neither rings nor lags.
_SIGMA_MS = 1000 * np.sqrt(np.log(2)) / (2 * np.pi * LOW_PASS_HZ)
_KERNEL = np.exp(-0.5 * (np.arange(-12, 13) * _GRID_MS / _SIGMA_MS) ** 2)
# Where sizes are rounded, most steps are 0 and so is their MAD. No real dilation is an outlier below this speed.
_MIN_SPEED_LIMIT_MM_MS = 0.01


def pupil_sizes(gaze: np.ndarray) -> list[np.ndarray]:
    """Each eye's diameter in millimetres, NaN where it was not measured."""
    return [np.where(gaze[f"{eye}_pupil_valid"], gaze[f"{eye}_pupil_mm"], np.nan) for eye in EYES]


def _usual_in_trial(values: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """For each value, the middle one of its trial."""
    bounds = np.flatnonzero(np.diff(owner, prepend=-1, append=-1)).tolist()
    return np.repeat([usual_value(values[start:stop]) for start, stop in pairwise(bounds)], np.diff(bounds))


def _reliable_sizes(time_ms: np.ndarray, size_mm: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """One eye's sizes, less those out of range, those that change too fast, and those beside a gap."""
    kept = np.full(len(size_mm), np.nan)
    rows = np.flatnonzero((size_mm >= RANGE_MM[0]) & (size_mm <= RANGE_MM[1]))
    if not len(rows):
        return kept
    owner, sizes = owner[rows], size_mm[rows]
    steps_ms = np.maximum(np.diff(time_ms[rows], append=np.inf), 0.5)
    steps_ms[np.diff(owner, append=-1) != 0] = np.nan
    change = np.abs(np.diff(sizes, append=0)) / steps_ms
    speed = np.fmax(change, np.roll(change, 1))
    typical = _usual_in_trial(speed, owner)
    limit = typical + SPEED_MADS * _usual_in_trial(np.abs(speed - typical), owner)
    steady = speed <= np.maximum(limit, _MIN_SPEED_LIMIT_MM_MS)
    # Some trackers measure the pupil on every few rows only, and their usual step is no gap.
    gap_ms = np.maximum(GAP_MS, 2 * _usual_in_trial(steps_ms, owner))[steady][:-1] + 1e-3
    rows, owner = rows[steady], owner[steady]
    kept[rows], times = size_mm[rows], time_ms[rows]
    gaps = np.flatnonzero((np.diff(times) > gap_ms) & (np.diff(owner) == 0))
    kept[run_rows(*time_ms.searchsorted([times[gaps] - TRIM_MS + 1e-4, times[gaps + 1] + TRIM_MS - 1e-4]))] = np.nan
    return kept


def _smooth(time_ms: np.ndarray, size_mm: np.ndarray, grid_ms: np.ndarray) -> np.ndarray:
    measured = ~np.isnan(size_mm)
    times, sizes = time_ms[measured], size_mm[measured]
    if not len(times):
        return np.full(len(grid_ms), np.nan)
    # Means over each grid step, so that a fast tracker's noise is averaged and not sampled.
    cells = ((times + _GRID_MS / 2 + 1e-4) // _GRID_MS).astype(int)
    counts = np.bincount(cells)
    used = counts > 0
    cell_ms, cell_mm = (np.bincount(cells, values)[used] / counts[used] for values in (times, sizes))
    bounds = np.concatenate([[-np.inf], times, [np.inf]])
    gaps = np.flatnonzero(np.diff(bounds) > MAX_BRIDGE_MS + 1e-4)
    covered = np.ones(len(grid_ms))
    covered[run_rows(*grid_ms.searchsorted([bounds[gaps] + 1e-4, bounds[gaps + 1] - 1e-4]))] = 0
    total = np.convolve(np.interp(grid_ms, cell_ms, cell_mm) * covered, _KERNEL, "same")
    return ratio(total, np.convolve(covered, _KERNEL, "same") * covered)


class Pupils:
    """The cleaned pupil size around each of some trials."""

    def __init__(self, trials: np.ndarray, gaze: np.ndarray) -> None:
        self._trials = trials
        onset_us, time_us = trials["onset_us"], np.ascontiguousarray(gaze["time_us"])
        length_us, margin_us = np.maximum(trials["offset_us"] - onset_us, 0), round(MARGIN_MS * 1000)
        starts, stops = time_us.searchsorted([onset_us - margin_us, onset_us + length_us + margin_us])
        left, right = pupil_sizes(gaze)
        self._measured = run_counts(~np.isnan(np.fmax(left, right)), starts, stops) > 0
        stops = np.where(self._measured, stops, starts)
        self._length_ms = np.where(self._measured, length_us / 1000, 0)
        slots_ms = np.ceil((self._length_ms + 2 * MARGIN_MS + _APART_MS) / CURVE_STEP_MS) * CURVE_STEP_MS
        self._onset_ms = np.cumsum(slots_ms) - slots_ms + MARGIN_MS

        rows, owner = run_rows(starts, stops), np.repeat(np.arange(len(trials)), stops - starts)
        time_ms = (time_us[rows] - onset_us[owner]) / 1000 + self._onset_ms[owner]
        left, right = (_reliable_sizes(time_ms, size_mm[rows], owner) for size_mm in (left, right))
        half = _usual_in_trial(left - right, owner) / 2 if len(rows) else 0
        self._grid_ms = np.arange(0, slots_ms.sum(), _GRID_MS)
        self._size_mm = _smooth(time_ms, mean_of_eyes(time_ms, left - half, right + half, 0), self._grid_ms)

        # Without a steady screen the pupil is still answering whatever came before, so there is no baseline.
        # A stamp of 0 is a column that was never filled in, unless the clock really began about then.
        stamped = (trials["baseline_onset_us"] != 0) | (onset_us < 10 * margin_us)
        steady = stamped & (onset_us - trials["baseline_onset_us"] >= 1000 * BASELINE_MS)
        baseline_mm, lost = self._mean_and_loss(-BASELINE_MS, 0)
        self._baseline_mm = np.where(steady & (lost < 0.5), baseline_mm, np.nan)

    def _mean_and_loss(self, from_ms: np.ndarray | float, to_ms: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        starts, stops = self._grid_ms.searchsorted([self._onset_ms + from_ms, self._onset_ms + to_ms])
        lost = run_counts(np.isnan(self._size_mm), starts, stops)
        return run_means(self._size_mm, starts, stops), ratio(lost, stops - starts)

    def summary(self) -> Columns:
        mean_mm, lost = self._mean_and_loss(0, self._length_ms)
        response_mm, _ = self._mean_and_loss(RESPONSE_FROM_MS, self._length_ms)
        return {
            "pupil_baseline_mm": self._baseline_mm,
            "pupil_mm": mean_mm,
            "pupil_change_mm": response_mm - self._baseline_mm,
            "pupil_loss": lost,
        }

    def curves(self) -> Columns:
        counts = (((self._length_ms - CURVE_FROM_MS) // CURVE_STEP_MS + 1) * self._measured).astype(int)
        owner = np.repeat(np.arange(len(counts)), counts)
        time_ms = CURVE_FROM_MS + CURVE_STEP_MS * run_rows(0 * counts, counts)
        size_mm = self._size_mm[self._grid_ms.searchsorted(self._onset_ms[owner] + time_ms)]
        change_mm = size_mm - self._baseline_mm[owner]
        return {"trial": self._trials["trial"][owner], "time_ms": time_ms, "pupil_mm": size_mm, "change_mm": change_mm}

    def first_trial_mm(self, time_ms: np.ndarray) -> np.ndarray:
        """The size at these times from the first trial's onset."""
        return np.interp(time_ms + self._onset_ms[0], self._grid_ms, self._size_mm)
