"""The default detector: a network trained on simulated gaze scores each sample, and a few rules make events of that."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from analysis.events.features import gaze_features
from analysis.events.network import (
    DISTURBED,
    FAST,
    MIDPOINT,
    MOVING,
    NEARBY,
    SETTLING,
    STILL,
    design_for,
    network_scores,
)
from analysis.events.runs import (
    BLINK,
    FIXATION,
    PSO,
    SACCADE,
    UNKNOWN,
    Runs,
    label_runs,
    ratio,
    reduce_runs,
    relabel,
    run_counts,
    run_means,
    run_rows,
    true_runs,
)
from analysis.events.samples import Samples, angle_deg

MAX_BRIDGED_MS = 100.0
MIN_FIXATION_MS = 40.0
MIN_SACCADE_DEG = 0.3
# How probable fixation must be at a sample, and a saccade somewhere near it for that to part two fixations.
FIXATION_PROBABILITY = 0.5
PARTING_PROBABILITY = 0.5
# A fast tracker reveals shifts that hide within its noise, and coders leave those in the fixation. A shift counts if
# it is this many times the error of the two fixations' means, or this many times the usual step between means of
# _SMOOTHED_MS, or else this large.
VISIBLE_ERRORS = 12.0
VISIBLE_STEPS = 4.0
VISIBLE_DEG = 1.0
# Likewise it follows an oscillation further into its tail than coders do, so that class's odds are cut to this share.
FAST_SETTLING_ODDS = 0.5

# How much of two fixations is averaged to see whether the eye has moved between them.
_COMPARED_MS = 100.0
_SMOOTHED_MS = 10.0
# Faster trackers than the networks know are averaged over steps of this length.
_BIN_MS = 2.5


def _probabilities(time_ms: np.ndarray, position: np.ndarray, period_ms: float) -> np.ndarray:
    """One row for each of the network's outputs. Beyond the recording's ends, gaze counts as lost."""
    design = design_for(1000 / period_ms)
    beyond_ms = np.arange(1, sum(design.dilations) + 1) * period_ms
    time_ms = np.concatenate([time_ms[0] - beyond_ms[::-1], time_ms, time_ms[-1] + beyond_ms])
    position = np.pad(position, len(beyond_ms), constant_values=np.nan)
    scores = network_scores(gaze_features(time_ms, position, period_ms, design.widths), design)
    if design is FAST:
        scores[SETTLING] += np.log(FAST_SETTLING_ODDS)
    scores[:MIDPOINT] -= scores[:MIDPOINT].max(axis=0)
    odds = np.exp(np.clip(scores, -30, 30))
    odds[:MIDPOINT] /= odds[:MIDPOINT].sum(axis=0)
    odds[MIDPOINT:] /= 1 + odds[MIDPOINT:]
    return odds


def _likeliest_labels(probability: np.ndarray) -> np.ndarray:
    """BLINK stands for any disturbance here."""
    labels = np.where(probability[MOVING] > probability[SETTLING], np.int8(SACCADE), np.int8(PSO))
    labels[probability[DISTURBED] > probability[MOVING] + probability[SETTLING]] = BLINK
    labels[probability[STILL] > FIXATION_PROBABILITY] = FIXATION
    return labels


def _before(labels: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return labels[np.maximum(starts - 1, 0)]


def _after(labels: np.ndarray, stops: np.ndarray) -> np.ndarray:
    return labels[np.minimum(stops, len(labels) - 1)]


def _settle_saccades(labels: np.ndarray, midpoint: np.ndarray, nearby: np.ndarray) -> None:
    """Decide each saccade as a whole, in place: its samples can all be in doubt while the saccade itself is not."""
    starts, stops = true_runs((labels == SACCADE) | (labels == PSO))
    doubtful = reduce_runs(np.maximum, nearby, starts, stops) < PARTING_PROBABILITY
    by_lid = (_before(labels, starts) == BLINK) | (_after(labels, stops) == BLINK)
    relabel(labels, starts, stops, doubtful, np.where(by_lid, BLINK, FIXATION))

    # A saccade may fall between two samples. The nearest then stands for it.
    starts, stops = true_runs(nearby >= PARTING_PROBABILITY)
    unmarked = run_counts((labels == SACCADE) | (labels == BLINK), starts, stops) == 0
    starts = starts[unmarked]
    stops = stops[unmarked]
    rows = run_rows(starts, stops)
    counts = stops - starts
    order = np.lexsort((-midpoint[rows], np.repeat(np.arange(len(starts)), counts)))
    labels[rows[order[np.cumsum(counts) - counts]]] = SACCADE

    # An oscillation follows a saccade. Anywhere else it is only a sample that was hard to call.
    starts, stops = true_runs(labels == PSO)
    before = _before(labels, starts)
    relabel(labels, starts, stops, before != SACCADE, np.where(before == BLINK, BLINK, FIXATION))


def _mean_step_deg(traces: np.ndarray, width: int) -> np.ndarray:
    """For each trace, the mean distance from the mean of `width` samples to that of the next `width`."""
    lagged = traces[:, width:] - traces[:, :-width]
    steps = np.abs(sliding_window_view(lagged, width, axis=1).mean(axis=2))
    return ratio(np.nansum(steps, axis=1), np.count_nonzero(~np.isnan(steps), axis=1))


def _least_visible_deg(samples: Samples, sides: list[Runs], reach: int) -> np.ndarray:
    """The smallest shift that stands out between two stretches of gaze. A faster tracker's means are more exact."""
    variance = np.zeros(len(sides[0][0]))
    smoothed_step = np.full(len(variance), np.nan)
    for starts, stops in sides:
        rows = starts[:, None] + np.arange(reach)
        inside = rows < stops[:, None]
        traces = np.where(inside, samples.x_deg[rows * inside] + 1j * samples.y_deg[rows * inside], np.nan)
        variance += np.nan_to_num(ratio(_mean_step_deg(traces, 1) ** 2, np.count_nonzero(~np.isnan(traces), axis=1)))
        smoothed_step = np.fmax(smoothed_step, _mean_step_deg(traces, samples.rows_in(_SMOOTHED_MS)))
    return np.fmin(VISIBLE_ERRORS * np.sqrt(variance), VISIBLE_STEPS * smoothed_step)


def _join_fixations(samples: Samples, labels: np.ndarray) -> None:
    """A brief interruption after which the eye is as good as where it was belongs to the fixation. In place."""
    starts, stops = true_runs(labels == FIXATION)
    left = stops[:-1]
    resumed = starts[1:]
    reach = max(2, samples.rows_in(_COMPARED_MS))
    sides = (np.maximum(starts[:-1], left - reach), left), (resumed, np.minimum(stops[1:], resumed + reach))
    moved_deg = angle_deg(*(run_means(axis, *side) for side in sides for axis in (samples.x_deg, samples.y_deg)))
    stays = moved_deg < MIN_SACCADE_DEG
    if design_for(1000 / samples.period_ms) is FAST:
        small = ~stays & (moved_deg < VISIBLE_DEG)
        around = [(first[small], last[small]) for first, last in sides]
        stays[small] = moved_deg[small] < _least_visible_deg(samples, around, reach)
    brief = (samples.duration_ms(left, resumed) <= MAX_BRIDGED_MS) & (run_counts(labels == UNKNOWN, left, resumed) == 0)
    relabel(labels, left, resumed, brief & stays, FIXATION)


def _drop_unsupported(samples: Samples, labels: np.ndarray) -> None:
    """Clear the events that too few samples speak for, in place."""
    starts, stops = true_runs((labels == BLINK) | (labels == UNKNOWN))
    gapped = run_counts(~samples.valid, starts, stops) > 0
    relabel(labels, starts, stops, ~gapped, UNKNOWN)
    hidden = np.zeros(len(labels) + 2, bool)
    hidden[[0, -1]] = hidden[run_rows(starts[gapped], stops[gapped]) + 1] = True

    starts, stops = label_runs(labels)
    kinds = labels[starts]
    # A saccade that runs into or out of a gap or a blink has no amplitude, and may be the lid's doing.
    blind = (kinds == SACCADE) & (hidden[starts] | hidden[stops + 1])
    blind |= (kinds == PSO) & (hidden[starts] | np.append(False, blind[:-1]))
    brief = (samples.duration_ms(starts, stops) < MIN_FIXATION_MS) | (run_counts(samples.valid, starts, stops) < 2)
    by_lid = (_before(labels, starts) == BLINK) | (_after(labels, stops) == BLINK)
    relabel(labels, starts, stops, blind | ((kinds == FIXATION) & brief), np.where(by_lid, BLINK, UNKNOWN))


def _binned(samples: Samples, position: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean times and positions of bins that are fixed on the clock, and the number of rows in each."""
    starts, stops = label_runs(np.floor((samples.time_ms + 0.2) / _BIN_MS))  # Round stamps stay off the bins' edges.
    counts = stops - starts
    total = np.add.reduceat(np.where(samples.valid, position, 0), starts)
    share = ratio(np.ones(1, np.float32), np.add.reduceat(samples.valid, starts, dtype=np.float32))
    return np.add.reduceat(samples.time_ms, starts) / counts, total * share, counts


def default_detector(samples: Samples) -> np.ndarray:
    time_ms = samples.time_ms
    period_ms = samples.period_ms
    counts = None
    position = samples.x_deg + np.complex64(1j) * samples.y_deg
    if 1000 / period_ms > FAST.rates_hz[1]:
        time_ms, position, counts = _binned(samples, position)
        period_ms = _BIN_MS
    probability = _probabilities(time_ms, position, period_ms)
    labels = _likeliest_labels(probability)
    _settle_saccades(labels, probability[MIDPOINT], probability[NEARBY])
    if counts is not None:
        labels = np.repeat(labels, counts)
    unbridged = ~samples.valid
    unbridged[run_rows(*samples.short_gaps(MAX_BRIDGED_MS))] = False
    labels[unbridged] = UNKNOWN
    _join_fixations(samples, labels)
    _drop_unsupported(samples, labels)
    return labels
