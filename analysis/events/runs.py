"""Sample labels, and arithmetic on runs of samples. A run is a start and an exclusive stop."""

import numpy as np

UNKNOWN, FIXATION, SACCADE, PSO, BLINK, LOSS = range(6)
TYPE_NAMES = np.array(["unknown", "fixation", "saccade", "pso", "blink", "loss"], dtype=object)

Runs = tuple[np.ndarray, np.ndarray]


def true_runs(mask: np.ndarray) -> Runs:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def label_runs(labels: np.ndarray) -> Runs:
    if not len(labels):
        return np.zeros(0, int), np.zeros(0, int)
    edges = np.flatnonzero(labels[1:] != labels[:-1]) + 1
    return np.concatenate([[0], edges]), np.concatenate([edges, [len(labels)]])


def run_rows(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The rows of all the runs, one run after another."""
    counts = stops - starts
    return np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)


def ranks(groups: np.ndarray) -> np.ndarray:
    """0, 1, 2... within each group of a sorted array."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def relabel(
    labels: np.ndarray, starts: np.ndarray, stops: np.ndarray, chosen: np.ndarray, new: np.ndarray | int
) -> None:
    """Give the chosen runs a new label, in place: one for all, or one for each run."""
    counts = (stops - starts)[chosen]
    labels[run_rows(starts[chosen], stops[chosen])] = np.repeat(np.broadcast_to(new, len(starts))[chosen], counts)


def reduce_runs(ufunc: np.ufunc, values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """A reduction of each run, as floats. An empty run gives NaN. Runs should be in order, and may overlap."""
    result = np.full(len(starts), np.nan)
    some = stops > starts
    if some.any():
        bounds: np.ndarray = np.column_stack([starts[some], stops[some]]).ravel()
        if bounds[:-1].max() == len(values):  # The end itself is no index.
            values = np.append(values, values[-1:])
        elif bounds[-1] == len(values):
            bounds = bounds[:-1]
        result[some] = ufunc.reduceat(values.astype(float, copy=False) if ufunc is np.add else values, bounds)[::2]
    return result


def run_counts(mask: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(mask)
    return np.searchsorted(rows, stops) - np.searchsorted(rows, starts)


def run_means(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The mean of each run's measured values, or NaN."""
    lost = np.flatnonzero(np.isnan(values))
    summed = values.astype(float)
    summed[lost] = 0
    counts = stops - starts - (np.searchsorted(lost, stops) - np.searchsorted(lost, starts))
    return ratio(reduce_runs(np.add, summed, starts, stops), counts)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """NaN where the bottom is not positive."""
    return top / np.where(bottom > 0, bottom, np.nan)


def moving_sum(values: np.ndarray, before: int, after: int) -> np.ndarray:
    """The sum over each row, the `before` rows before it and the `after` rows after it."""
    total = np.zeros(len(values) + before + after + 1)
    np.cumsum(values, dtype=float, out=total[before + 1 : before + 1 + len(values)])
    total[before + 1 + len(values) :] = total[before + len(values)]
    return total[before + after + 1 :] - total[: len(values)]


def interpolate(time_ms: np.ndarray, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A copy with straight lines drawn through `rows`, which are lost, from the measured values around them."""
    filled = values.copy()
    near = np.clip(np.concatenate([rows - 1, rows + 1]), 0, len(values) - 1)
    near = np.sort(near[~np.isnan(values[near])])
    if len(near):
        filled[rows] = np.interp(time_ms[rows], time_ms[near], values[near])
    return filled
