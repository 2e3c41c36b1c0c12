"""Samples at a fixed rate, as BIDS wants them, so that a row's number tells its time."""

from typing import NamedTuple

import numpy as np

from tracker.session.stamps import missing_rows, sampling_rate_hz


class EvenRows(NamedTuple):
    rate_hz: float
    places: np.ndarray  # Each sample's row. The rows between them are padding.


def even_rows(time_us: np.ndarray) -> EvenRows:
    """After each gap a sample goes to the row that its own time names, so that errors do not add up."""
    numbers = np.arange(len(time_us))
    rate_hz = sampling_rate_hz(time_us)
    if not np.isfinite(rate_hz):
        return EvenRows(rate_hz, numbers)
    elapsed_us = time_us - time_us[0]
    before_gaps, _ = missing_rows(elapsed_us / 1000, 1000 / rate_hz)
    unbroken_us = elapsed_us[-1] - (elapsed_us[before_gaps + 1] - elapsed_us[before_gaps]).sum()
    steps = len(time_us) - 1 - len(before_gaps)
    # The rate of the whole recording, since an error of a thousandth is seconds by the end of an hour.
    rate_hz = float(1e6 * steps / unbroken_us) if unbroken_us > 0 else rate_hz
    padding = np.zeros(len(time_us), np.int64)
    padding[before_gaps + 1] = np.rint(elapsed_us[before_gaps + 1] * (rate_hz / 1e6)) - (before_gaps + 1)
    return EvenRows(rate_hz, numbers + np.maximum.accumulate(padding))
