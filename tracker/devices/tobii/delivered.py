"""The rate that a Tobii really delivers. An X2-30 says 40 Hz and gives 30, and a Spark can fall from 60 Hz to 33."""

import math

import numpy as np

from tracker.session.stamps import sampling_rate_hz

_WINDOW_US = 1_000_000
_FEWEST_SAMPLES = 20
_SAME_RATE = 0.1  # As a share. Smaller differences are jitter.
# At half the set rate or less, the stamps cannot tell a slower device from one that omits rows. That counts as loss.
_SLOWEST_SHARE = 0.52


class DeliveredRate:
    def __init__(self, set_hz: float) -> None:
        self.hz = set_hz
        self._set_hz = set_hz
        self._provisional = False  # The second in which the rate changed holds some of both rates.
        self._stamps_us: list[int] = []

    def follow(self, time_us: np.ndarray) -> bool:
        """Take in the latest stamps. True if the rate has changed."""
        self._stamps_us += time_us.tolist()
        if len(self._stamps_us) < _FEWEST_SAMPLES or self._stamps_us[-1] - self._stamps_us[0] < _WINDOW_US:
            return False
        measured_hz = sampling_rate_hz(np.array(self._stamps_us))
        self._stamps_us = []
        if not measured_hz > _SLOWEST_SHARE * self._set_hz:
            return False
        before_hz = self.hz
        changed = not math.isclose(measured_hz, before_hz, rel_tol=_SAME_RATE)
        if math.isclose(measured_hz, self._set_hz, rel_tol=_SAME_RATE):
            self.hz = self._set_hz
        elif changed or self._provisional:
            self.hz = float(round(measured_hz))
        self._provisional = changed
        return self.hz != before_hz
