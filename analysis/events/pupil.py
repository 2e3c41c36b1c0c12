"""Pupil cleaning after Kret and Sjak-Shie (2019)."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from analysis.events.runs import ratio, run_counts, run_means, run_rows
from analysis.events.samples import mean_of_eyes, middle_value
from tracker.session.tables import EYES

RANGE_MM = (1.5, 9.0)
# A size in arbitrary units, which may be an area, is cleaned as if its median were 4 mm, but within wider limits.
_NOMINAL_MM = 4.0
_NOMINAL_RANGE_MM = (0.4, 40.0)
SPEED_MADS = 16
GAP_MS = 75.0
TRIM_MS = 50.0
MAX_BRIDGE_MS = 250.0
LOW_PASS_HZ = 4.0
# Gaze this far around a slide is cleaned with it.
MARGIN_MS = 1000.0

_GRID_MS = 10.0
_SPANS_AT_ONCE = 200  # Means are taken on a copy in double precision.
_MARGIN_STEPS = round(MARGIN_MS / _GRID_MS)
# Slides are laid end to end and cleaned together, this far apart so that none affects another.
_APART_MS = 2000.0
# A Gaussian whose response is 3 dB down at the cut-off. It neither rings nor lags.
_SIGMA_MS = 1000 * np.sqrt(np.log(2)) / (2 * np.pi * LOW_PASS_HZ)
_KERNEL = np.exp(-0.5 * (np.arange(-12, 13) * _GRID_MS / _SIGMA_MS) ** 2)
# Where sizes are rounded, most steps are 0 and so is their MAD. No real dilation is an outlier below this speed.
_MIN_SPEED_LIMIT_MM_MS = 0.01


def pupil_sizes(gaze: np.ndarray) -> list[np.ndarray]:
    """Each eye's size, NaN where it was not measured."""
    return [np.where(gaze[f"{eye}_pupil_valid"], gaze[f"{eye}_pupil_mm"], np.nan) for eye in EYES]


def _middle_in_span(values: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """For each value, the middle one of its span."""
    bounds = np.flatnonzero(np.diff(owner, prepend=-1, append=-1)).tolist()
    return np.repeat([middle_value(values[start:stop]) for start, stop in pairwise(bounds)], np.diff(bounds))


def _reliable_sizes(
    time_ms: np.ndarray, size_mm: np.ndarray, owner: np.ndarray, limits: tuple[float, float]
) -> np.ndarray:
    """One eye's sizes, less those out of range, those that change too fast, and those beside a gap."""
    kept = np.full(len(size_mm), np.nan)
    rows = np.flatnonzero((size_mm >= limits[0]) & (size_mm <= limits[1]))
    if not len(rows):
        return kept
    owner = owner[rows]
    sizes = size_mm[rows]
    steps_ms = np.maximum(np.diff(time_ms[rows], append=np.inf), 0.5)
    steps_ms[np.diff(owner, append=-1) != 0] = np.nan
    change = np.abs(np.diff(sizes, append=0)) / steps_ms
    speed = np.fmax(change, np.roll(change, 1))
    typical = _middle_in_span(speed, owner)
    limit = typical + SPEED_MADS * _middle_in_span(np.abs(speed - typical), owner)
    steady = speed <= np.maximum(limit, _MIN_SPEED_LIMIT_MM_MS)
    # Some trackers measure the pupil on every few rows only, and their usual step is no gap.
    gap_ms = np.maximum(GAP_MS, 2 * _middle_in_span(steps_ms, owner))[steady][:-1] + 1e-3
    rows = rows[steady]
    owner = owner[steady]
    kept[rows], times = size_mm[rows], time_ms[rows]
    gaps = np.flatnonzero((np.diff(times) > gap_ms) & (np.diff(owner) == 0))
    kept[run_rows(*time_ms.searchsorted([times[gaps] - TRIM_MS + 1e-4, times[gaps + 1] + TRIM_MS - 1e-4]))] = np.nan
    return kept


def _smooth(time_ms: np.ndarray, size_mm: np.ndarray, grid_ms: np.ndarray) -> np.ndarray:
    measured = ~np.isnan(size_mm)
    times = time_ms[measured]
    sizes = size_mm[measured]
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


@dataclass(frozen=True)
class PupilTraces:
    """The cleaned size every 10 ms, from a second before each of some spans to a second after, laid end to end."""

    sizes: np.ndarray
    length_ms: np.ndarray  # 0 where no pupil was measured.

    @classmethod
    def empty(cls, count: int) -> "PupilTraces":
        return cls(np.zeros(0, np.float32), np.zeros(count))

    @classmethod
    def joined(cls, parts: list["PupilTraces"]) -> "PupilTraces":
        return cls(np.concatenate([part.sizes for part in parts]), np.concatenate([part.length_ms for part in parts]))

    @cached_property
    def _onsets(self) -> np.ndarray:
        steps = _steps(self.length_ms)
        return np.cumsum(steps) - steps + _MARGIN_STEPS

    def of_spans(self, at: np.ndarray) -> "PupilTraces":
        """Those at these positions, where -1 stands for one with no pupil."""
        length_ms = np.append(self.length_ms, 0)[at]
        starts = np.append(self._onsets - _MARGIN_STEPS, 0)[at]
        return PupilTraces(_pieces(self.sizes, starts, length_ms), length_ms)

    def mean_and_loss(self, from_ms: float, to_ms: float) -> tuple[np.ndarray, np.ndarray]:
        """Over a window from each onset, which ends with the span at the latest."""
        first, last = (np.ceil(np.minimum(ms, self.length_ms) / _GRID_MS).astype(int) for ms in (from_ms, to_ms))
        bounds = self._onsets + np.where(self.length_ms > 0, [first, last], -_MARGIN_STEPS)
        mean, loss = np.empty((2, len(first)))
        for at in range(0, len(first), _SPANS_AT_ONCE):
            some = slice(at, at + _SPANS_AT_ONCE)
            offset = bounds[:, some].min()
            starts, stops = bounds[:, some] - offset
            sizes = self.sizes[offset : offset + stops.max()]
            mean[some] = run_means(sizes, starts, stops)
            loss[some] = ratio(run_counts(np.isnan(sizes), starts, stops), stops - starts)
        return mean, loss

    def at(self, times_ms: np.ndarray) -> np.ndarray:
        """A row for each span and a column for each time from its onset. Times after its end are NaN."""
        length_ms = self.length_ms[:, None]
        known = (times_ms <= length_ms) & (length_ms > 0)
        sizes = np.full(known.shape, np.nan, np.float32)
        sizes[known] = self.sizes[(self._onsets[:, None] + np.rint(times_ms / _GRID_MS).astype(int))[known]]
        return sizes

    def first_at(self, times_ms: np.ndarray) -> np.ndarray:
        """The size at any times from the first span's onset."""
        sizes = self.sizes[: _steps(self.length_ms)[0]]
        if not len(sizes):
            return np.full(len(times_ms), np.nan)
        return np.interp(times_ms, np.arange(len(sizes)) * _GRID_MS - MARGIN_MS, sizes)


def _steps(length_ms: np.ndarray) -> np.ndarray:
    return np.where(length_ms > 0, np.ceil(length_ms / _GRID_MS).astype(int) + 2 * _MARGIN_STEPS, 0)


def _pieces(sizes: np.ndarray, starts: np.ndarray, length_ms: np.ndarray) -> np.ndarray:
    stops = starts + _steps(length_ms)
    return np.concatenate([sizes[:0], *(sizes[start:stop] for start, stop in zip(starts, stops, strict=True))])


def clean_pupil(onset_us: np.ndarray, offset_us: np.ndarray, gaze: np.ndarray, in_mm: bool) -> PupilTraces:
    """The mean of the eyes around each span, in the unit that it was recorded in."""
    time_us = np.ascontiguousarray(gaze["time_us"])
    length_us = np.maximum(offset_us - onset_us, 0)
    margin_us = round(MARGIN_MS * 1000)
    starts, stops = time_us.searchsorted([onset_us - margin_us, onset_us + length_us + margin_us])
    eyes = pupil_sizes(gaze)
    either = np.fmax(*eyes)
    measured = run_counts(~np.isnan(either), starts, stops) > 0
    stops = np.where(measured, stops, starts)
    length_ms = np.where(measured, length_us / 1000, 0)
    room_ms = np.ceil((length_ms + 2 * MARGIN_MS + _APART_MS) / _GRID_MS) * _GRID_MS
    begin_ms = np.cumsum(room_ms) - room_ms

    rows = run_rows(starts, stops)
    owner = np.repeat(np.arange(len(onset_us)), stops - starts)
    time_ms = (time_us[rows] - onset_us[owner]) / 1000 + (begin_ms + MARGIN_MS)[owner]
    scale = 1.0 if in_mm else _NOMINAL_MM / middle_value(either[either > 0], _NOMINAL_MM)
    limits = RANGE_MM if in_mm else _NOMINAL_RANGE_MM
    left, right = (_reliable_sizes(time_ms, scale * sizes[rows], owner, limits) for sizes in eyes)
    half = _middle_in_span(left - right, owner) / 2 if len(rows) else 0
    grid_ms = np.arange(0, room_ms.sum(), _GRID_MS)
    sizes = _smooth(time_ms, mean_of_eyes(time_ms, left - half, right + half, 0), grid_ms) / scale
    first = np.rint(begin_ms / _GRID_MS).astype(int)
    return PupilTraces(_pieces(sizes, first, length_ms).astype(np.float32), length_ms)
