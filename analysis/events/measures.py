"""What is measured of each fixation and saccade, in screen pixels and degrees."""

import numpy as np

from analysis.events.runs import FIXATION, PSO, label_runs, ratio, reduce_runs, run_counts, run_means, run_rows
from analysis.events.samples import Samples, angle_deg, speed_deg_s

Columns = dict[str, np.ndarray]

# Peak speed is taken over this long a window, or one step if that is longer. A shorter one would measure noise.
SPEED_WINDOW_MS = 8.0
# A saccade's ends are the mean of this much of the fixations beside it.
_END_POINT_MS = 50.0


def fixation_measures(samples: Samples, starts: np.ndarray, stops: np.ndarray) -> Columns:
    """The mean position, and the dispersion: width plus height."""
    width, height = (
        reduce_runs(np.fmax, axis, starts, stops) - reduce_runs(np.fmin, axis, starts, stops)
        for axis in (samples.x_deg, samples.y_deg)
    )
    x, y = (run_means(axis, starts, stops) for axis in (samples.x, samples.y))
    return {"x": x, "y": y, "dispersion_deg": width + height}


def direction_and_slope(dx: np.ndarray, dy: np.ndarray) -> Columns:
    """Anticlockwise from rightward as the viewer sees it, so 90 is up. A step of no length has neither."""
    direction = np.where((dx == 0) & (dy == 0), np.nan, np.degrees(np.arctan2(-dy, dx)).round(9) % 360)
    return {"direction_deg": direction, "slope_deg": direction % 180}


def _end_points(samples: Samples, starts: np.ndarray, stops: np.ndarray, fallback: np.ndarray) -> list[np.ndarray]:
    """x, y, x_deg and y_deg: the mean of each run's measured rows, or else the fallback row's."""
    rows = run_rows(starts, stops)
    owner = np.repeat(np.arange(len(starts)), stops - starts)
    seen = samples.valid[rows]
    rows = rows[seen]
    owner = owner[seen]
    counts = np.bincount(owner, minlength=len(starts))
    points = []
    for axis in (samples.x, samples.y, samples.x_deg, samples.y_deg):
        mean = ratio(np.bincount(owner, axis[rows], len(starts)), counts)
        points.append(np.where(np.isnan(mean), axis[fallback], mean))
    return points


def saccade_measures(samples: Samples, labels: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> Columns:
    """From where the eye rested before to where it came to rest, so slow trackers do not shorten saccades."""
    run_starts, run_stops = label_runs(labels)
    last_run = len(run_starts) - 1
    own = np.searchsorted(run_starts, starts)
    before = np.maximum(own - 1, 0)
    after = np.minimum(own + 1, last_run)
    after = np.minimum(after + (labels[run_starts[after]] == PSO), last_run)
    # The sample next to a saccade may still be on its way, so it is passed over where the fixation has others.
    reach = max(2, samples.rows_in(_END_POINT_MS))
    lengths = run_stops - run_starts
    rests = labels[run_starts] == FIXATION
    leaving = starts - (lengths[before] > 2)
    landed = run_starts[after] + (lengths[after] > 2)
    rest_start = np.where(rests[before], np.maximum(run_starts[before], leaving - reach), leaving)
    rest_stop = np.where(rests[after], np.minimum(run_stops[after], landed + reach), landed)

    seen = np.flatnonzero(samples.valid)
    first_seen = seen[np.maximum(np.searchsorted(seen, starts, side="right") - 1, 0)]
    last_seen = seen[np.minimum(np.searchsorted(seen, stops - 1), len(seen) - 1)]
    x1, y1, x1_deg, y1_deg = _end_points(samples, rest_start, leaving, first_seen)
    x2, y2, x2_deg, y2_deg = _end_points(samples, landed, rest_stop, last_seen)

    speed = speed_deg_s(samples, samples.x_deg, samples.y_deg, SPEED_WINDOW_MS)
    peak = reduce_runs(np.fmax, speed, starts, np.minimum(stops + 1, len(samples)))
    peak[2 * run_counts(~samples.valid, starts, stops) >= stops - starts] = np.nan
    return {
        "start_x": x1,
        "start_y": y1,
        "end_x": x2,
        "end_y": y2,
        "amplitude_deg": angle_deg(x1_deg, y1_deg, x2_deg, y2_deg),
        **direction_and_slope(x2 - x1, y2 - y1),
        "peak_velocity_deg_s": peak,
    }
