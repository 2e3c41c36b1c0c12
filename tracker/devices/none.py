"""No tracker, for sessions of ratings only. The trackers that need no calibration build on it."""

import numpy as np

from tracker.devices.base import Clock, Head, Scene, Step, StepResult, TrackerSpec, local_us
from tracker.session.info import DeviceInfo, Source
from tracker.study.screen import Screen


class NoTracker:
    source: Source = "none"
    calibrates = streams_gaze = False

    def __init__(self, clock: Clock | None = None) -> None:
        self._clock = clock or local_us
        self._step_result: StepResult | None = None

    def connect(self) -> DeviceInfo:
        return DeviceInfo(model="No tracker")

    def now_us(self) -> int:
        return self._clock()

    def begin(self) -> None:
        pass

    def drain(self) -> dict[str, np.ndarray]:
        return {}

    def head(self) -> Head:
        return Head()

    def ended(self) -> bool:
        return False

    def start_step(self, step: Step) -> None:
        self._step_result = StepResult(False, "This tracker has no calibration.")

    def step_result(self) -> StepResult | None:
        result = self._step_result
        self._step_result = None
        return result

    def show(self, scene: Scene) -> None:
        pass

    def close(self) -> None:
        pass


def build(spec: TrackerSpec, screen: Screen, clock: Clock | None) -> NoTracker:
    return NoTracker(clock)
