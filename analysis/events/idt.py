"""I-DT, after Salvucci and Goldberg (2000), "Identifying fixations and saccades in eye-tracking protocols"."""

import numpy as np

from analysis.events.runs import FIXATION, SACCADE, UNKNOWN, interpolate, run_rows
from analysis.events.samples import Samples


def _window_ranges(values: np.ndarray, width: int) -> np.ndarray:
    """Maximum minus minimum of the window that starts at each row, by doubling. NaN if it holds a lost row."""
    high = values
    low = values
    covered = 1
    while covered < width:
        step = min(covered, width - covered)
        high = np.maximum(high[:-step], high[step:])
        low = np.minimum(low[:-step], low[step:])
        covered += step
    return high - low


def _window_end(points: np.ndarray, start: int, reach: int, threshold_deg: float) -> int:
    """The first row that takes the window from `start` over the threshold, or is lost."""
    while True:
        window = points[:, start : start + reach]
        ranges = np.maximum.accumulate(window, axis=1) - np.minimum.accumulate(window, axis=1)
        inside = np.count_nonzero(ranges[0] + ranges[1] <= threshold_deg)
        if inside < reach:
            return start + int(inside)
        reach *= 4


def idt(
    samples: Samples, threshold_deg: float = 1.0, min_fixation_ms: float = 100, max_gap_ms: float = 75
) -> np.ndarray:
    """Grow a window for as long as its width plus its height stays within the threshold."""
    filled = run_rows(*samples.short_gaps(max_gap_ms))
    points = np.stack([interpolate(samples.time_ms, axis, filled) for axis in (samples.x_deg, samples.y_deg)])
    labels = np.where(np.isnan(points[0]), np.int8(UNKNOWN), np.int8(SACCADE))
    width = max(2, samples.rows_in(min_fixation_ms))
    openings = np.flatnonzero(_window_ranges(points[0], width) + _window_ranges(points[1], width) <= threshold_deg)
    index = 0
    while index < len(openings):
        stop = _window_end(points, openings[index], 4 * width, threshold_deg)
        labels[openings[index] : stop] = FIXATION
        index = int(openings.searchsorted(stop + 1))  # The row that broke the window is the step to the next.
    return labels
