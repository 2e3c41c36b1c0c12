"""Telling blinks from tracking loss."""

import numpy as np

from analysis.events.runs import BLINK, LOSS, UNKNOWN, run_counts, run_rows, true_runs
from analysis.events.samples import Samples

# How long the lids hide the pupil in a blink. Shorter and longer gaps are the tracker's, or closed eyes.
BLINK_MS = (70.0, 500.0)


def name_gaps(samples: Samples, labels: np.ndarray) -> None:
    """Label each gap that no event bridges as a blink or as loss, in place.

    A detector may have marked rows as BLINK where a moving lid drags the gaze point. They join the blink beside them.
    A gap is no blink if the pupil was seen through it, or if its rows never came and no lid was seen to move.
    """
    lost = ~samples.valid
    lid = (labels == BLINK) & samples.valid
    open_gap = lost & ((labels == UNKNOWN) | (labels == BLINK))
    starts, stops = true_runs(lid | open_gap)
    lid_rows = run_counts(lid, starts, stops)
    lost_rows = stops - starts - lid_rows
    hidden_ms = samples.duration_ms(starts, stops) - lid_rows * samples.period_ms
    blink = (hidden_ms >= np.where(lid_rows > 0, BLINK_MS[0] / 2, BLINK_MS[0])) & (hidden_ms <= BLINK_MS[1] + 1)
    blink &= 2 * run_counts(lost & samples.pupil_seen, starts, stops) < lost_rows
    blink &= (lid_rows > 0) | (2 * run_counts(~samples.delivered, starts, stops) < lost_rows)
    labels[lid] = UNKNOWN
    labels[open_gap] = LOSS
    labels[run_rows(starts[blink], stops[blink])] = BLINK
