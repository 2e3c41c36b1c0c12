"""The window's handle on the recorder's process."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tracker.channel import start_process, stop_process
from tracker.devices.base import Scene, Step, StepResult, Tracker, TrackerNotFound, TrackerSpec, local_us
from tracker.devices.registry import make_tracker, with_any_sdk
from tracker.errors import FovealError
from tracker.recorder.rig import Status
from tracker.recorder.serve import CLOSE_WITHIN_S, serve
from tracker.session.info import DeviceInfo, SessionInfo, Source
from tracker.session.recent import RecentGaze
from tracker.session.recovery import recover
from tracker.session.tables import TABLES
from tracker.study.manifest import Manifest
from tracker.study.screen import Point, Screen

RECORDER_DIED = "The recorder stopped unexpectedly. What was recorded until then is safe, and can be resumed."
RECORDER_HANGS = "The recorder is not answering. Wait a moment, or stop the session and resume it."
HANG_S = 5.0
_ANSWER_WITHIN_S = 60.0
_LAST_WORDS_S = 5.0
_CLOCK_STEP_US = 50  # Smaller changes in the measured offset are noise.


class RecorderProcess:
    """A `Rig`. It connects before it returns, or raises FovealError. If this process dies, the session is closed."""

    source: Source
    calibrates: bool
    streams_gaze: bool
    device: DeviceInfo

    def __init__(
        self, spec: TrackerSpec, screen: Screen, build: Callable[[TrackerSpec, Screen], Tracker] = make_tracker
    ) -> None:
        self._recent = RecentGaze()
        self._status = Status()
        self._offset_us: int | None = None
        self._last_now_us = self._step = 0
        self._step_result: StepResult | None = None
        self._answers: set[str] = set()
        self._failure = ""
        self._quiet_since_s = 0.0
        self._path: Path | None = None
        self._closed = False
        with_any_sdk(spec, lambda spec: self._start(partial(build, spec, screen)))

    def _start(self, build: Callable[[], Tracker]) -> None:
        self._failure = ""
        self._answers.clear()
        self._process, self._channel = start_process(serve, build)
        self.pid = self._process.pid
        try:
            self._wait_for("ready")
        except BaseException:
            stop_process(self._process, self._channel, 1.0)
            raise

    def now_us(self) -> int:
        self._last_now_us = max(self._last_now_us, local_us() + (self._offset_us or 0))
        return self._last_now_us

    def poll(self) -> Status:
        self._take_in()
        if self._failure or not self._channel.open:
            return replace(self._status, steady=False, recorder_problem=self._failure or RECORDER_DIED)
        # Counted from the first poll with no news, so that a frozen window is not blamed on the recorder.
        self._quiet_since_s = self._quiet_since_s or time.perf_counter()
        if time.perf_counter() - self._quiet_since_s > HANG_S:
            return replace(self._status, steady=False, tracker_problem=RECORDER_HANGS)
        return self._status

    def recent_gaze(self, start_us: int, end_us: int) -> np.ndarray:
        return self._recent.between(start_us, end_us)

    def begin(self, path: Path, info: SessionInfo, manifest: Manifest) -> None:
        self._channel.send("begin", path, info.model_copy(deep=True), manifest)
        self._wait_for("begun")
        self._path = path

    def stream_gaze(self) -> None:
        """Also send over Lab Streaming Layer whatever gaze is stored."""
        self._channel.send("stream_gaze")
        self._wait_for("streaming")

    def write(self, table: str, rows: np.ndarray) -> None:
        self._channel.send("write", table, rows.copy())

    def set_info(self, info: SessionInfo) -> None:
        self._channel.send("set_info", info.model_copy(deep=True))

    def start_step(self, step: Step) -> None:
        self._step = self._step + 1
        self._step_result = None
        self._channel.send("start_step", step, self._step)

    def step_result(self) -> StepResult | None:
        problem = self.poll().recorder_problem
        return self._step_result or (StepResult(False, problem) if problem else None)

    def show(self, scene: Scene) -> None:
        self._channel.send("show", scene)

    def point(self, position: Point | None, time_us: int) -> None:
        self._channel.send("point", position, time_us)

    def close(self) -> None:
        """Raises FovealError if the end of the session could not be stored."""
        if self._closed:
            return
        self._closed = True
        already_reported = bool(self.poll().recorder_problem)
        self._channel.send("close")
        stop_process(self._process, self._channel, CLOSE_WITHIN_S + 5)
        if self._path is not None:
            recover(self._path)
        self._take_in()
        if self._failure and not already_reported:
            raise FovealError(self._failure)

    def _wait_for(self, answer: str) -> None:
        deadline_s = time.perf_counter() + _ANSWER_WITHIN_S
        while answer not in self._answers:
            if self._failure or not self._channel.open:
                kind = TrackerNotFound if "not found" in self._answers else FovealError
                raise kind(self._failure or RECORDER_DIED)
            if not self._process.is_alive():  # On Windows the pipe stays open if it died before taking its end.
                deadline_s = min(deadline_s, time.perf_counter() + _LAST_WORDS_S)
            if time.perf_counter() > deadline_s:
                raise FovealError("The recorder does not answer. Check the tracker and the disk, then start again.")
            self._take_in(wait_s=0.05)

    def _take_in(self, wait_s: float = 0.0) -> None:
        for name, *values in self._channel.receive(wait_s):
            self._answers.add(name)
            self._quiet_since_s = 0.0
            if name == "live":
                self._status = values[0]
                self._recent.add(np.frombuffer(values[1], TABLES["gaze"].dtype))
            elif name == "clock" and (self._offset_us is None or abs(values[0] - self._offset_us) > _CLOCK_STEP_US):
                self._offset_us = values[0]
            elif name == "step" and values[0] == self._step:
                self._step_result = values[1]
            elif name == "device":
                self.device = values[0]
            elif name == "ready":
                self.source, self.calibrates, self.streams_gaze, self.device = values
            elif name in ("failed", "not found"):
                self._failure = values[0]
