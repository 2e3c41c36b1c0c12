"""Data quality during trials. Precision follows ETDQualitizer's definitions, taken within fixations."""

import numpy as np

from analysis.events.measures import Columns
from analysis.events.runs import ratio, run_counts, run_means
from analysis.events.samples import Samples, angle_deg

# The 68% contour of a bivariate normal encloses this many times the product of its principal SDs.
_BCEA_FACTOR = -2 * np.pi * np.log(1 - 0.68)


def loss(measured: np.ndarray, starts: np.ndarray, stops: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return 1 - ratio(run_counts(measured, starts, stops), expected)


def fixation_precision(samples: Samples, starts: np.ndarray, stops: np.ndarray) -> Columns:
    """RMS sample-to-sample, SD and BCEA of each fixation. A step across a lost row is no step."""
    x = samples.x_deg.astype(float)
    y = samples.y_deg.astype(float)
    steps = angle_deg(x[:-1], y[:-1], x[1:], y[1:])
    mean_x, mean_y, xx, yy, xy = (run_means(values, starts, stops) for values in (x, y, x * x, y * y, x * y))
    var_x = xx - mean_x**2
    var_y = yy - mean_y**2
    covariance = xy - mean_x * mean_y
    return {
        "rms_deg": np.sqrt(run_means(steps * steps, starts, stops - 1)),
        "sd_deg": np.sqrt(np.maximum(var_x + var_y, 0)),
        "bcea_deg2": _BCEA_FACTOR * np.sqrt(np.maximum(var_x * var_y - covariance**2, 0)),
    }


def group_medians(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The median of each group's measured values, or NaN. Groups are numbered from 0."""
    measured = ~np.isnan(values)
    values = values[measured]
    groups = groups[measured]
    ordered = np.append(values[np.lexsort((values, groups))], np.nan)
    sizes = np.bincount(groups, minlength=count)
    first = np.cumsum(sizes) - sizes
    return np.where(sizes > 0, (ordered[first + (sizes - 1) // 2] + ordered[first + sizes // 2]) / 2, np.nan)
