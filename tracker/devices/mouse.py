"""The pointer as a stand-in for gaze, so that anyone can try a session."""

import math

import numpy as np

from tracker.devices.base import Clock, TrackerSpec
from tracker.devices.none import NoTracker
from tracker.errors import FovealError
from tracker.session.info import DeviceInfo, Source
from tracker.session.tables import EYES, blank_rows
from tracker.study.screen import Point, Screen

DEFAULT_RATE_HZ = 60
MAX_RATE_HZ = 1200
_WAIT_FOR_WINDOW_US = 30_000  # Positions come from another process, a little after their stamps.
_NOWHERE = (math.nan, math.nan)


class MouseTracker(NoTracker):
    """Samples the latest pointer position at a steady rate, under both eyes. It measures no pupil or head."""

    source: Source = "mouse"
    streams_gaze = True

    def __init__(self, rate_hz: float | None = None, clock: Clock | None = None) -> None:
        super().__init__(clock)
        self._rate_hz = DEFAULT_RATE_HZ if rate_hz is None else rate_hz
        if not 1 <= self._rate_hz <= MAX_RATE_HZ:
            raise FovealError(f"The mouse cannot be sampled at {self._rate_hz:g} Hz. Choose 1 to {MAX_RATE_HZ} Hz.")
        self._start_us = self.now_us()
        self._given = 0
        self._times_us = [self._start_us]
        self._positions = [_NOWHERE]

    def connect(self) -> DeviceInfo:
        return DeviceInfo(model="Mouse", rate_hz=self._rate_hz)

    def point(self, position: Point | None, time_us: int) -> None:
        """None means that the pointer has left the window."""
        self._times_us.append(max(time_us, self._times_us[-1]))
        self._positions.append(position or _NOWHERE)

    def drain(self) -> dict[str, np.ndarray]:
        due = math.floor((self.now_us() - _WAIT_FOR_WINDOW_US - self._start_us) * self._rate_hz / 1e6)
        if due <= self._given:
            return {}
        rows = blank_rows("gaze", due - self._given)
        rows["device_time_us"] = np.round(np.arange(self._given + 1, due + 1) * 1e6 / self._rate_hz)
        rows["time_us"] = rows["device_time_us"] + self._start_us
        latest = np.searchsorted(self._times_us, rows["time_us"], side="right") - 1
        x_px, y_px = np.array(self._positions)[latest].T
        for eye in EYES:
            rows[f"{eye}_x_px"], rows[f"{eye}_y_px"], rows[f"{eye}_gaze_valid"] = x_px, y_px, np.isfinite(x_px + y_px)
        del self._times_us[: latest[-1]], self._positions[: latest[-1]]
        self._given = due
        return {"gaze": rows}


def build(spec: TrackerSpec, screen: Screen, clock: Clock | None) -> MouseTracker:
    return MouseTracker(spec.rate_hz, clock)
