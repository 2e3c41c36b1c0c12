"""A made-up Tobii, as the native SDK would present it. The simulated observer sits in front of it."""

import math
import threading
import time
from dataclasses import dataclass, field, replace

import numpy as np

from tracker.devices.base import Step, TrackerSpec, local_us
from tracker.devices.simulated.settings import Faults
from tracker.devices.simulated.tracker import SimulatedTracker
from tracker.study.screen import Screen

GAZE, EXTERNAL_SIGNAL, TIME_SYNC, STREAM_ERRORS, NOTIFICATIONS, POSITION, OPENNESS = 1, 2, 3, 4, 5, 7, 8
LICENCE, UNSUPPORTED, CONNECTION, TIMEOUT, CALIBRATING, NOT_CALIBRATING, FAILED, BUSY = (
    201, 202, 204, 205, 210, 211, 214, 216,
)  # fmt: skip
EYES = ("left", "right")
GOOD_LICENCE = b"a good licence"
NAN = math.nan


class Status(Exception):
    """A native call's failure status."""


@dataclass
class Device:
    serial_number: str = "TPSP1-0101"
    address: str = "tobii-prp://TPSP1-0101"
    generations: tuple = (1, 2)
    rate_hz: float = 120.0
    rates_hz: tuple = (60.0, 120.0, 600.0, 1200.0)
    display_mm: tuple = (528.0, 297.0)
    capabilities: tuple = ("has_external_signal", "has_eye_openness_data", "can_do_monocular_calibration")
    profile: str = "standard"
    faults: dict = field(default_factory=dict)  # The simulator's.
    needs_licence: bool = False
    mute: tuple = ()  # Streams that accept a subscription and send nothing.
    calibration: bytes = b""
    entering_clears: bool = True  # Whether entering calibration mode drops the calibration.
    quick: bool = False  # A target is measured at once, and exactly.
    calibrating: bool = False
    mode: str = "human"
    modes: tuple = ("human", "monkey")
    delivered_share: float = 1.0  # An X2-30 reports 40 Hz and delivers 30.
    calibrating_hz: float | None = None  # A Spark falls to 33 Hz at each target, and stays there.
    keeps_rate: str = ""  # `calibrating` or `fallen`: while it is that, it ignores a new rate.

    def __post_init__(self):
        self.screen = Screen(
            width_px=1920, height_px=1080, width_mm=self.display_mm[0], height_mm=self.display_mm[1], distance_mm=650
        )
        self.plugged = True
        self.calls = []
        self.crashes = []  # What would have ended the process.
        self.statuses = {}  # A call's name, or (name, stream), to the statuses that its next uses return.
        self.holds = {}  # A call's name to an Event that it waits for.
        self.alter_points = self.alter_sample = lambda given: given
        self.subscribers, self.sent = {}, []
        self._collected, self._eye, self._collecting, self._computed = [], None, False, 0
        self._lock, self._stopping, self._pump, self._observer = threading.RLock(), threading.Event(), None, None

    def call(self, name, *arguments):
        self.calls.append((name, *(value for value in arguments if not callable(value))))
        if not self.plugged:
            raise Status(CONNECTION)
        if name == "collect":
            self._collecting = True
        try:
            if name in self.holds:
                self.holds[name].wait(60)
            if statuses := self.statuses.get(self.calls[-1]) or self.statuses.get(name):
                raise Status(statuses.pop(0))
            if name in ("collect", "discard", "compute", "leave") and not self.calibrating:
                raise Status(NOT_CALIBRATING)
            return getattr(self, f"_{name}")(*arguments)
        finally:
            self._collecting &= name != "collect"

    def emit(self, stream, item):
        if (callback := self.subscribers.get(stream)) and stream not in self.mute:
            if stream == GAZE:
                self.sent.append(item)
            callback(item)

    def notify(self, kind, **details):
        kind = f"eyetracker_notification_{kind}"
        self.emit(NOTIFICATIONS, {"notification_type": kind, "system_time_stamp": now_us(), **details})

    def unplug(self):
        """Losing power, it forgets its streams, rate and calibration."""
        self.notify("connection_lost")
        self.plugged, self.calibrating, self.calibration, self.rate_hz = False, False, b"", self.rates_hz[0]
        self.subscribers.clear()

    def show(self, scene, screen):
        """A real participant needs no telling."""
        across, down = self.screen.width_px / screen.width_px, self.screen.height_px / screen.height_px
        if scene.target is not None:
            scene = replace(scene, target=(scene.target[0] * across, scene.target[1] * down))
        pictures = []
        for picture in scene.pictures:
            box = np.multiply(picture.placement[:4], (across, down, across, down))
            pictures.append(picture._replace(placement=type(picture.placement)(*box, *picture.placement[4:])))
        scene = replace(scene, pictures=tuple(pictures))
        with self._lock:
            if self._observer is not None:
                self._observer.show(scene)

    def switch_off(self):
        self._stopping.set()
        for hold in self.holds.values():
            hold.set()
        if self._pump is not None:
            self._pump.join()
            self._observer.close()

    def _open(self):
        return self

    def _apply_licence(self, licence):
        self.needs_licence &= licence != GOOD_LICENCE
        return 0 if licence == GOOD_LICENCE else 4  # Expired.

    def _rates(self):
        return self.rates_hz

    def _rate(self):
        return self.rate_hz

    def _set_rate(self, rate_hz):
        states = {"calibrating": self.calibrating, "fallen": self.rate_hz == self.calibrating_hz}
        if not states.get(self.keeps_rate):
            self.rate_hz = rate_hz

    def _modes(self):
        return self.modes

    def _mode(self):
        return self.mode

    def _set_mode(self, mode):
        self.mode = mode

    def _display(self):
        return self.display_mm

    def _subscribe(self, stream, callback):
        if stream == GAZE and self.needs_licence:
            error = {"error": "stream_error_insufficient_license", "source": "stream_error_source_user", "message": ""}
            self.emit(STREAM_ERRORS, {"system_time_stamp": now_us(), **error})
            return
        self.subscribers[stream] = callback
        stamps = {"system_time_stamp": now_us(), "device_time_stamp": 5}
        if stream == EXTERNAL_SIGNAL:
            self.emit(stream, {**stamps, "value": 255, "change_type": "external_signal_change_type_initial_value"})
        if stream in (GAZE, OPENNESS) and self._pump is None:
            faults = Faults(**self.faults, clock_offset_us=CLOCK["offset_us"])
            self._first_hz = self.rate_hz
            spec = TrackerSpec("simulated", self.rate_hz * self.delivered_share, profile=self.profile, faults=faults)
            self._observer = SimulatedTracker(spec, self.screen)
            self._observer.connect()
            self._pump = threading.Thread(target=self._stream, daemon=True)
            self._pump.start()

    def _unsubscribe(self, stream):
        self.subscribers.pop(stream, None)

    def _enter(self):
        if self.calibrating:
            raise Status(CALIBRATING)
        self.calibrating, self._collected, self._eye = True, [], None
        if self.entering_clears:
            self.calibration = b""
        self._step(Step("enter"))

    def _leave(self):
        if self._collecting:
            raise Status(BUSY)
        self.calibrating = False

    def _collect(self, x, y, eye=None):
        self._eye = eye
        self.rate_hz = self.calibrating_hz or self.rate_hz
        if not self._step(Step("collect", self._to_px(x, y))):
            raise Status(FAILED)
        self._collected.append((x, y))

    def _discard(self, x, y):
        self._step(Step("discard", self._to_px(x, y)))
        self._collected = [target for target in self._collected if target != (x, y)]

    def _compute(self):
        """The eyes that succeeded, and for each sample: target, then each eye's position and validity."""
        if not self._collected or not self._step(Step("compute")):
            raise Status(FAILED)
        self._computed += 1
        self.calibration = f"calibration {self._computed}".encode()
        used = [
            1 if self._eye in (None, eye) and self.profile != f"{other}-eye" else -1
            for eye, other in (EYES, EYES[::-1])
        ]
        targets = [tuple(np.float32(target).tolist()) for target in self._collected]
        return self._eye, self.alter_points([(one, one, used[0], one, used[1]) for one in targets for _ in range(3)])

    def _retrieve(self):
        return self.calibration

    def _restore(self, calibration):
        self.calibration = calibration

    def _to_px(self, x, y):
        return x * self.screen.width_px, y * self.screen.height_px

    def _step(self, step):
        if self.quick or self._observer is None:
            return True
        with self._lock:
            self._observer.start_step(step)
        while not self._stopping.wait(0.005):
            with self._lock:
                if (result := self._observer.step_result()) is not None:
                    return result.ok
        return False

    def _at_present_rate(self, rows):
        """The observer keeps its first rate, so a slower one takes its latest sample at each tick."""
        if self.rate_hz != self.calibrating_hz or not len(rows):
            return rows
        period_us = 1e6 / self.rate_hz
        ticks = rows["time_us"] // period_us
        new = ticks > (rows["time_us"] - 1e6 / self._first_hz) // period_us
        slower = rows[new]
        shift_us = slower["time_us"] - np.round(ticks[new] * period_us).astype(np.int64)
        slower["time_us"] -= shift_us
        slower["device_time_us"] -= shift_us
        return slower

    def _stream(self):
        next_sync_s = 0.0
        while not self._stopping.wait(0.008):
            with self._lock:
                rows, head = self._observer.drain()["gaze"], self._observer.head()
            for values in self._at_present_rate(rows).tolist():
                self._send_sample(dict(zip(rows.dtype.names, values, strict=True)))
            position = {}
            for eye, place in zip(EYES, head, strict=True):
                position[f"{eye}_user_position"] = (1 - place[0], *place[1:]) if place else (NAN, NAN, NAN)
                position[f"{eye}_user_position_validity"] = int(place is not None)
            self.emit(POSITION, position)
            if time.perf_counter() > next_sync_s:
                next_sync_s = time.perf_counter() + 0.1
                asked = {"system_request_time_stamp": now_us(), "device_time_stamp": 7}
                self.emit(TIME_SYNC, {**asked, "system_response_time_stamp": now_us()})

    def _send_sample(self, row):
        gaze = {"system_time_stamp": row["time_us"], "device_time_stamp": row["device_time_us"]}
        openness = dict(gaze)
        for eye in EYES:
            point = row[f"{eye}_x_px"] / self.screen.width_px, row[f"{eye}_y_px"] / self.screen.height_px
            gaze |= {
                f"{eye}_gaze_point_on_display_area": point,
                f"{eye}_gaze_point_in_user_coordinate_system": (NAN, NAN, NAN),
                f"{eye}_gaze_point_validity": int(row[f"{eye}_gaze_valid"]),
                f"{eye}_pupil_diameter": row[f"{eye}_pupil_mm"],
                f"{eye}_pupil_validity": int(row[f"{eye}_pupil_valid"]),
                f"{eye}_gaze_origin_in_user_coordinate_system": tuple(row[f"{eye}_eye_{axis}_mm"] for axis in "xyz"),
                f"{eye}_gaze_origin_validity": int(row[f"{eye}_eye_valid"]),
            }
            openness |= {f"{eye}_eye_openness_value": 11.0, f"{eye}_eye_validity": int(row[f"{eye}_eye_valid"])}
        self.emit(GAZE, self.alter_sample(gaze))
        self.emit(OPENNESS, openness)


SPARK = {"rate_hz": 60.0, "rates_hz": (33.0, 60.0), "calibrating_hz": 33.0, "capabilities": ()}
X2_30 = {"rate_hz": 40.0, "rates_hz": (40.0,), "delivered_share": 0.75, "capabilities": ()}

# The made-up computer that the stand-ins share.
DEVICES = []
SEARCHES = []
CLOCK = {"offset_us": 86_400_000_000}  # As on Windows, the SDK's clock is not the host's.


def now_us():
    return local_us() + CLOCK["offset_us"]


def search(generation):
    SEARCHES.append(generation)
    return [device for device in DEVICES if device.plugged and generation in device.generations]


def device_at(address, generation):
    for device in DEVICES:
        if device.address == address and generation in device.generations:
            return device.call("open")
    raise Status(CONNECTION)
