"""A recorded file, played back sample for sample at its own pace."""

import numpy as np

from tracker.devices.base import Clock, TrackerSpec
from tracker.devices.none import NoTracker
from tracker.errors import FovealError
from tracker.session.info import DeviceInfo, Source
from tracker.session.stamps import sampling_rate_hz
from tracker.study.screen import Screen


class ReplayTracker(NoTracker):
    """Stamps are moved to the present as one block. `device_time_us` keeps the file's own."""

    source: Source = "replay"
    streams_gaze = True

    def __init__(self, gaze: np.ndarray | None, clock: Clock | None = None) -> None:
        if gaze is None or not len(gaze):
            raise FovealError("The file to replay has no gaze samples. Choose a recording that has some.")
        super().__init__(clock)
        self._gaze = gaze[np.argsort(gaze["time_us"], kind="stable")]
        self._time_us = np.ascontiguousarray(self._gaze["time_us"])
        self._shift_us: int | None = None
        self._given = 0

    def connect(self) -> DeviceInfo:
        rate_hz = sampling_rate_hz(self._time_us)
        return DeviceInfo(model="Replay", rate_hz=None if np.isnan(rate_hz) else round(rate_hz, 1))

    def begin(self) -> None:
        if self._shift_us is None:
            self._shift_us = self.now_us() - int(self._time_us[0])

    def drain(self) -> dict[str, np.ndarray]:
        if self._shift_us is None:
            return {}
        due = int(np.searchsorted(self._time_us, self.now_us() - self._shift_us, side="right"))
        rows = self._gaze[self._given : due].copy()
        self._given = due
        rows["device_time_us"] = rows["time_us"]
        rows["time_us"] += self._shift_us
        return {"gaze": rows}

    def ended(self) -> bool:
        return self._given == len(self._gaze)


def build(spec: TrackerSpec, screen: Screen, clock: Clock | None) -> ReplayTracker:
    return ReplayTracker(spec.replay, clock)
