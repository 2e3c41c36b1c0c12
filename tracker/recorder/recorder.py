"""The recorder: it owns the device, stores all that the device gives, and says when a session must pause."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from tracker.devices.base import Scene, Step, StepResult, Tracker
from tracker.devices.markers.lsl import LslGaze
from tracker.errors import FovealError
from tracker.recorder.rig import Status
from tracker.recorder.spool import Spool
from tracker.session.disk import space_problem
from tracker.session.info import SessionInfo
from tracker.session.recent import RecentGaze
from tracker.session.recovery import TIMED_TABLES, close_broken
from tracker.session.tables import make_row
from tracker.session.writer import SessionWriter
from tracker.study.manifest import Manifest
from tracker.study.screen import Point

SILENCE_US = 1_000_000
RECONNECT_EVERY_US = 2_000_000
TRACKER_SILENT = "The eye tracker has stopped sending data. Check its cable; Foveal keeps trying to reconnect."
_EYE_TABLES = ("gaze", "eye_openness")
_UNTIL_TOLD = 2**62
_HEALTH_WINDOW_US = 1_000_000
_HEALTH_EVERY_US = 100_000
_STEADY_SHARE = 0.7  # Of the device's rate. Cheap trackers are unsteady by nature, and some omit rows in a blink.
# At the end, wait for late samples for as long as they keep coming.
_WAIT_S = 0.01
_QUIET_WAITS = 50
_MOST_WAITS = 2000


class Recorder:
    """A `Rig`. On a virtual clock, `sleep` moves that clock on."""

    def __init__(self, tracker: Tracker, sleep: Callable[[float], None] = time.sleep) -> None:
        self._tracker = tracker
        self._sleep = sleep
        self.source = tracker.source
        self.calibrates = tracker.calibrates
        self.streams_gaze = tracker.streams_gaze
        try:
            self.device = tracker.connect()
        except BaseException:
            tracker.close()
            raise
        self.on_gaze: Callable[[np.ndarray], None] | None = None
        self._recent = RecentGaze()
        self._spool: Spool | None = None
        self._last_timed: dict[str, np.ndarray] = {}
        self._withheld_us = (0, 0)
        self._info: SessionInfo | None = None
        self._lsl: LslGaze | None = None
        self._health = (0.0, 0.0)
        self._health_us: int | None = None
        self._quiet_since_us: int | None = None
        self._silent = self._stepping = self._closed = False
        self._disk_problem = ""
        self._reconnecting: threading.Thread | None = None
        self._next_reconnect_us = 0

    def now_us(self) -> int:
        return self._tracker.now_us()

    def poll(self) -> Status:
        if self._device_is_busy():
            return Status(
                self._recent.last_us, loss=1.0, tracker_problem=TRACKER_SILENT, disk_problem=self._disk_problem
            )
        self._watch_tracker(arrived=self._take_in())
        self._watch_rate()
        self._watch_disk()
        rate_hz, loss = self._measure_health()
        flowing = rate_hz > _STEADY_SHARE * (self.device.rate_hz or 0)
        return Status(
            last_sample_us=self._recent.last_us,
            rate_hz=rate_hz,
            loss=loss,
            steady=flowing or not self.calibrates,
            head=self._tracker.head(),
            ended=self._tracker.ended(),
            tracker_problem=TRACKER_SILENT if self._silent else "",
            disk_problem=self._disk_problem,
        )

    def recent_gaze(self, start_us: int, end_us: int) -> np.ndarray:
        return self._recent.between(start_us, end_us)

    def begin(self, path: Path, info: SessionInfo, manifest: Manifest) -> None:
        if problem := space_problem(path.parent):
            raise FovealError(f"{path} cannot be started. {problem}")
        if not self._device_is_busy():
            self._take_in()  # These samples are from before consent, so they are not stored.
        self._info = self._with_true_rate(info)
        self._spool = Spool(SessionWriter(path, self._info, manifest))
        self._tracker.begin()

    def stream_gaze(self) -> None:
        """Also send over Lab Streaming Layer whatever gaze is stored."""
        self._lsl = LslGaze(self.now_us, self.device.rate_hz)

    def write(self, table: str, rows: np.ndarray) -> None:
        if self._spool is not None and len(rows):
            self._spool.append(table, rows.copy())
            if table in TIMED_TABLES:
                self._last_timed[table] = rows[-1:].copy()
            if table == "gaze":
                self._stream(rows)

    def set_info(self, info: SessionInfo) -> None:
        if self._spool is not None:
            self._info = self._with_true_rate(info)
            self._spool.set_info(self._info)

    def notice(self, kind: str, detail: str, time_us: int | None = None) -> None:
        time_us = self.now_us() if time_us is None else time_us
        self.write("notices", make_row("notices", time_us=time_us, kind=kind, detail=detail))

    def start_step(self, step: Step) -> None:
        self._stepping = not self._device_is_busy()
        if self._stepping:
            self._tracker.start_step(step)

    def step_result(self) -> StepResult | None:
        if not self._stepping:
            return StepResult(False, TRACKER_SILENT) if self._silent else None
        result = self._tracker.step_result()
        self._stepping = result is None
        return result

    def show(self, scene: Scene) -> None:
        start_us, end_us = self._withheld_us
        if scene.private and end_us != _UNTIL_TOLD:
            self._withheld_us = (scene.time_us, _UNTIL_TOLD)
        elif not scene.private and end_us == _UNTIL_TOLD:
            self._withheld_us = (start_us, scene.time_us)
        self._tracker.show(scene)

    def point(self, position: Point | None, time_us: int) -> None:
        if follow := getattr(self._tracker, "point", None):
            follow(position, time_us)

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        try:
            if self._spool is not None:
                self._store_the_end()
        finally:
            try:
                if self._spool is not None:
                    self._spool.close()
            finally:
                if self._reconnecting is not None:
                    self._reconnecting.join()
                self._tracker.close()
                if self._lsl is not None:
                    self._lsl.close()

    def _store_the_end(self) -> None:
        """Samples arrive late, and the last trial keeps its tail."""
        end_us = self.now_us()
        quiet_waits = 0
        for _ in range(0 if self._device_is_busy() else _MOST_WAITS):
            quiet_waits = 0 if self._take_in() else quiet_waits + 1
            caught_up = not self.streams_gaze or self._tracker.ended() or (self._recent.last_us or 0) >= end_us
            if caught_up or quiet_waits > _QUIET_WAITS:
                break
            self._sleep(_WAIT_S)
        for table, row in list(self._last_timed.items()):
            self.write(table, close_broken(table, row, end_us))

    def _take_in(self) -> bool:
        arrived = False
        for table, rows in self._tracker.drain().items():
            self.write(table, self._without_withheld(rows) if table in _EYE_TABLES else rows)
            if table == "gaze" and len(rows):
                arrived = True
                self._recent.add(rows)
                if self.on_gaze is not None:
                    self.on_gaze(rows)
        return arrived

    def _without_withheld(self, rows: np.ndarray) -> np.ndarray:
        """Gaze on a private form would show which answer was chosen."""
        start_us, end_us = self._withheld_us
        withheld = (rows["time_us"] >= start_us) & (rows["time_us"] < end_us)
        return rows[~withheld] if withheld.any() else rows

    def _stream(self, gaze: np.ndarray) -> None:
        try:
            if self._lsl is not None:
                self._lsl.send(gaze)
        except Exception as error:  # The recording matters more than its copy.
            self._lsl = None
            self.notice("lsl_failed", f"Gaze is no longer streamed: {error}")

    def _watch_rate(self) -> None:
        delivered_hz = getattr(self._tracker, "delivered_hz", None)
        if delivered_hz is not None and delivered_hz() != self.device.rate_hz:
            self.device = self.device.model_copy(update={"rate_hz": delivered_hz()})
            if self._info is not None:
                self.set_info(self._info)

    def _with_true_rate(self, info: SessionInfo) -> SessionInfo:
        """The window's copy of the device may be out of date."""
        return info.model_copy(update={"device": self.device}, deep=True)

    def _measure_health(self) -> tuple[float, float]:
        """Rate and loss over the second up to the latest sample, which is late but not lost."""
        now_us = self.now_us()
        last_us = self._recent.last_us
        if last_us is None or self._silent:
            return 0.0, float(self.streams_gaze)
        if self._health_us is None or now_us - self._health_us >= _HEALTH_EVERY_US:
            rows = self._recent.between(last_us - _HEALTH_WINDOW_US + 1, last_us + 1)
            window_s = _HEALTH_WINDOW_US / 1e6
            expected = max(len(rows), (self.device.rate_hz or 0) * window_s - 1)
            valid = np.count_nonzero(rows["left_gaze_valid"] | rows["right_gaze_valid"])
            self._health = (len(rows) / window_s, 1 - valid / expected)
            self._health_us = now_us
        return self._health

    def _watch_tracker(self, arrived: bool) -> None:
        # A replay has gaps of its own, and a device may hold its stream back during a calibration step.
        if arrived or self._stepping or not self.calibrates:
            if arrived and self._silent:
                self.notice("tracker_back", "Samples are arriving again.")
                self._silent = False
                self._health_us = None
            self._quiet_since_us = None
            return
        now_us = self.now_us()
        # Counted from the first empty poll, so that a stall of this process is not blamed on the device.
        if self._quiet_since_us is None:
            self._quiet_since_us = now_us
        if now_us - self._quiet_since_us < SILENCE_US:
            return
        if not self._silent:
            self._silent = True
            self.notice("tracker_silent", "No samples since this time.", self._recent.last_us)
        if now_us >= self._next_reconnect_us:
            self._reconnecting = threading.Thread(target=self._reconnect, daemon=True)
            self._reconnecting.start()

    def _reconnect(self) -> None:
        with suppress(FovealError):
            self._tracker.connect()
        self._next_reconnect_us = self.now_us() + RECONNECT_EVERY_US

    def _device_is_busy(self) -> bool:
        return self._reconnecting is not None and self._reconnecting.is_alive()

    def _watch_disk(self) -> None:
        problem = self._spool.problem if self._spool is not None else ""
        if bool(problem) != bool(self._disk_problem):
            self.notice("disk_problem" if problem else "disk_ok", problem or "The disk takes data again.")
        self._disk_problem = problem
