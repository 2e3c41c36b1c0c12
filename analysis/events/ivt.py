"""I-VT, in the stages of Olsen (2012), "The Tobii I-VT Fixation Filter"."""

import numpy as np

from analysis.events.runs import FIXATION, SACCADE, UNKNOWN, interpolate, run_means, run_rows, true_runs
from analysis.events.samples import Samples, angle_deg, speed_deg_s


def _median_of_three(values: np.ndarray) -> np.ndarray:
    """A sample beside a gap stays as it is."""
    before = values[:-2]
    middle = values[1:-1]
    after = values[2:]
    median = np.maximum(np.minimum(before, middle), np.minimum(np.maximum(before, middle), after))
    smooth = values.copy()
    np.copyto(smooth[1:-1], median, where=~np.isnan(median))
    return smooth


def ivt(
    samples: Samples,
    max_gap_ms: float = 75,
    window_ms: float = 20,
    threshold_deg_s: float = 30,
    merge_ms: float = 75,
    merge_deg: float = 0.5,
    min_fixation_ms: float = 60,
) -> np.ndarray:
    """Fill in gaps, take a moving median, classify by speed, merge close fixations, and discard short ones."""
    filled = run_rows(*samples.short_gaps(max_gap_ms))
    x, y = (_median_of_three(interpolate(samples.time_ms, axis, filled)) for axis in (samples.x_deg, samples.y_deg))
    speed = speed_deg_s(samples, x, y, window_ms)
    speed[np.isnan(x)] = np.nan
    labels = np.where(speed >= threshold_deg_s, np.int8(SACCADE), np.int8(UNKNOWN))

    starts, stops = true_runs(speed < threshold_deg_s)
    centre_x = run_means(x, starts, stops)
    centre_y = run_means(y, starts, stops)
    close = angle_deg(centre_x[:-1], centre_y[:-1], centre_x[1:], centre_y[1:]) <= merge_deg
    merged = np.flatnonzero(close & (samples.duration_ms(stops[:-1], starts[1:]) <= merge_ms))
    starts = np.delete(starts, merged + 1)
    stops = np.delete(stops, merged)

    long = samples.duration_ms(starts, stops) >= min_fixation_ms - 1e-3
    labels[run_rows(starts[long], stops[long])] = FIXATION
    return labels
