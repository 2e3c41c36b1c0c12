"""A tracker whose samples are numbered, so that any loss, repeat or swap shows."""

import numpy as np

from tracker.devices.base import Head, StepResult, local_us
from tracker.errors import FovealError
from tracker.session.info import DeviceInfo, SessionInfo
from tracker.session.tables import blank_rows

INFO = SessionInfo(participant="p01", source="simulated", simulated=True)


class VirtualClock:
    def __init__(self):
        self.us = 1_000_000

    def __call__(self):
        return self.us

    def sleep(self, seconds):
        self.us += round(seconds * 1e6)


class CountingTracker:
    """`device_time_us` is the sample's number."""

    source, calibrates, streams_gaze = "simulated", True, True

    def __init__(self, rate_hz=1000, clock=None, offset_us=0, late_us=0, keep=None):
        self.rate_hz, self.offset_us, self.late_us, self.keep = rate_hz, offset_us, late_us, keep
        self.clock = clock or local_us
        self.start_us, self.count = self.now_us(), 0
        self.plugged = self.streaming = True
        self.closed = False

    def connect(self):
        if not self.plugged:
            raise FovealError("No tracker is connected.")
        self.streaming = True
        return DeviceInfo(model="counter", rate_hz=self.rate_hz)

    def now_us(self):
        return self.clock() + self.offset_us

    def drain(self):
        due = max(self.count, int((self.now_us() - self.late_us - self.start_us) * self.rate_hz / 1e6))
        numbers, self.count = np.arange(self.count, due), due
        if self.keep:
            numbers = numbers[self.keep(numbers)]
        rows = numbered_gaze(numbers, self.start_us, self.rate_hz)
        return {"gaze": rows} if self.streaming else {}

    def head(self):
        return Head((0.45, 0.5, 0.5), (0.55, 0.5, 0.5))

    def ended(self):
        return False

    def begin(self):
        pass

    def show(self, scene):
        pass

    def start_step(self, step):
        self.step = step

    def step_result(self):
        return StepResult(True, self.step.action)

    def close(self):
        self.closed = True


def numbered_gaze(numbers, start_us=0, rate_hz=1000):
    rows = blank_rows("gaze", len(numbers))
    rows["device_time_us"] = numbers
    rows["time_us"] = start_us + np.round(np.asarray(numbers) * 1e6 / rate_hz)
    rows["left_x_px"] = rows["left_y_px"] = 500
    rows["left_gaze_valid"] = True
    return rows


def build_counter(spec, screen):
    """For RecorderProcess. The seed doubles as the distance of the tracker's clock from the host's."""
    return CountingTracker(spec.rate_hz, offset_us=spec.seed)


def each_once_in_order(gaze):
    return len(gaze) > 0 and bool((np.diff(gaze["device_time_us"]) == 1).all())
