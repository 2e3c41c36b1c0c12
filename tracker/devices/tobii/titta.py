"""The adapter for TittaPy, which wraps both generations of Tobii's C SDK for every recent Python."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from tracker.devices.tobii.link import Columns, Computed, FoundTobii, Normalised, Stream, notice_columns
from tracker.errors import FovealError
from tracker.session.tables import EYES

_STREAMS: dict[Stream, str] = {"notices": "notification", "position": "positioning"}
_BUFFER_ROWS = 4096  # The buffers grow as needed. By default they start with room for a million samples.
_OPERATION_FAILED = 214
_RESULT_POLL_S = 0.005
_MOST_NOTICES = 100  # At one time.
_NO_COPY = "TittaPy cannot hand a calibration over safely."
_STAMPS = {"time_us": "system_time_stamp", "device_time_us": "device_time_stamp"}


def _each_eye(**keys: str) -> dict[str, str]:
    return {f"{eye}_{column}": f"{eye}_{key}" for eye in EYES for column, key in keys.items()}


# Each column, and TittaPy's key for it.
KEYS: dict[Stream, dict[str, str]] = {
    "gaze": _STAMPS
    | _each_eye(
        **{f"{axis}_px": f"gaze_point_on_display_area_{axis}" for axis in "xy"},
        **{f"eye_{axis}_mm": f"gaze_origin_in_user_coordinates_{axis}" for axis in "xyz"},
        gaze_valid="gaze_point_valid",
        pupil_mm="pupil_diameter",
        pupil_valid="pupil_valid",
        eye_valid="gaze_origin_valid",
    ),
    "eye_openness": _STAMPS | _each_eye(mm="eye_openness_diameter", valid="eye_openness_valid"),
    "position": _each_eye(**{axis: f"user_position_{axis}" for axis in "xyz"}, valid="user_position_valid"),
    "time_sync": {
        "request_us": "system_request_time_stamp",
        "device_time_us": "device_time_stamp",
        "response_us": "system_response_time_stamp",
    },
    "external_signal": _STAMPS | {"value": "value", "change_type": "change_type"},
}


class TittaSdk:
    def __init__(self, generation: int) -> None:
        self.name = f"titta-v{generation}"
        self._api = import_module(f"TittaPy_v{generation}")

    def version(self) -> str:
        return str(self._api.get_SDK_version())

    def now_us(self) -> int:
        return int(self._api.get_system_timestamp())

    def find(self) -> list[FoundTobii]:
        return [
            FoundTobii(found["model"], found["serial_number"], found["firmware_version"], found["address"])
            for found in self._api.find_all_eye_trackers()
        ]

    def open(self, address: str) -> "TittaLink":
        return TittaLink(self._api, address)


class TittaLink:
    def __init__(self, api: Any, address: str) -> None:
        self._api = api
        self._device = api.EyeTracker(address)
        self._eye: str | None = None
        self._paired: dict = {}  # Taken for their gaze, and still to be taken for their eye openness.
        self._lock = threading.Lock()
        self._awaited: deque[list[dict]] = deque()  # Where each reply goes. They come in the order of their requests.

    def identity(self) -> FoundTobii:
        device = self._device
        return FoundTobii(device.model, device.serial_number, device.firmware_version, device.address)

    def apply_licence(self, licence: bytes) -> str:
        return ", ".join(result.name for result in self._device.apply_licenses([list(licence)]) if result.name != "ok")

    def rates_hz(self) -> Sequence[float]:
        return self._device.supported_frequencies

    def rate_hz(self) -> float:
        return float(self._device.frequency)

    def set_rate(self, rate_hz: float) -> None:
        self._device.frequency = rate_hz

    def modes(self) -> Sequence[str]:
        return self._device.supported_modes

    def mode(self) -> str:
        return str(self._device.tracking_mode)

    def set_mode(self, mode: str) -> None:
        self._device.tracking_mode = mode

    def display_mm(self) -> tuple[float, float]:
        area = self._device.display_area
        return area["width"], area["height"]

    def offers(self, stream: Stream) -> bool:
        return self._device.has_stream(_STREAMS.get(stream, stream))

    def start(self, stream: Stream) -> None:
        if stream == "notices":
            self._api.start_logging()  # Stream errors come only through the log.
        self._device.start(_STREAMS.get(stream, stream), _BUFFER_ROWS)

    def stop(self, stream: Stream) -> None:
        self._device.stop(_STREAMS.get(stream, stream), False)

    def take(self, stream: Stream) -> Columns | None:
        if stream == "notices":
            notices = self._notifications() + self._stream_errors()
            return notice_columns(notices) if notices else None
        if stream == "gaze":  # Gaze and openness share one buffer, and a row may hold only one.
            source = self._paired = self._device.consume_N("gaze")
            present = source["left_gaze_point_available"]
        elif stream == "eye_openness":
            source = self._paired
            self._paired = {}
            present = source.get("left_eye_openness_available", np.zeros(0, bool))
        else:
            source = self._device.consume_N(_STREAMS.get(stream, stream))
            present = np.ones(len(source[next(iter(KEYS[stream].values()))]), bool)
        if not present.any():
            return None
        if stream == "external_signal":
            source["change_type"] = np.array([int(change) for change in source["change_type"]])
        return {column: source[key][present] for column, key in KEYS[stream].items()}

    def enter(self, eye: str | None) -> None:
        can = self._api.capability.can_do_monocular_calibration in self._device.capabilities
        self._eye = eye if can else None
        self._ask(self._device.enter_calibration_mode, self._eye is not None)

    def collect(self, target: Normalised) -> bool:
        return self._ask(self._device.calibration_collect_data, target, self._eye, may_fail=True)["status"] == 0

    def discard(self, target: Normalised) -> None:
        self._ask(self._device.calibration_discard_data, target, self._eye)

    def compute(self) -> Computed:
        done = self._ask(self._device.calibration_compute_and_apply, may_fail=True)
        if done["status"] != 0:
            return Computed((), [])
        result = done["calibration_result"]
        samples = []
        eyes = {"success": EYES, "success_left_eye": ("left",), "success_right_eye": ("right",)}
        for point in result["points"]:
            target = point["position_on_display_area_x"], point["position_on_display_area_y"]
            for eye in EYES:
                positions = np.column_stack([point[f"samples_{eye}_position_on_display_area_{axis}"] for axis in "xy"])
                used = np.array([state.name == "valid_and_used" for state in point[f"samples_{eye}_validity"]], bool)
                samples.append((target, eye, positions[used]))
        return Computed(eyes.get(result["status"].name, ()), samples)

    def leave(self) -> None:
        self._device.leave_calibration_mode(True)
        with self._lock:
            while self._device.calibration_retrieve_result() is not None:
                pass
            while self._awaited:
                self._awaited.popleft().append({"status": None, "status_string": "calibration mode was left"})

    def calibration(self) -> bytes:
        """After a call that fails, TittaPy would read through a pointer that it never set, and end the process."""
        raise FovealError(_NO_COPY)

    def restore(self, calibration: bytes) -> None:
        raise FovealError(_NO_COPY)

    def _ask(self, request: Callable[..., object], *arguments: object, may_fail: bool = False) -> dict:
        """The reply to this very request, even if an earlier one was given up on and is answered late."""
        reply: list[dict] = []
        with self._lock:
            if request(*arguments) is False:
                raise RuntimeError("it is in calibration mode already")
            self._awaited.append(reply)
        while not reply:
            time.sleep(_RESULT_POLL_S)
            with self._lock:
                while self._awaited and (done := self._device.calibration_retrieve_result()) is not None:
                    self._awaited.popleft().append(done)
        status = reply[0]["status"]
        if status == 0 or (may_fail and status == _OPERATION_FAILED):
            return reply[0]
        raise RuntimeError(reply[0]["status_string"])

    def _notifications(self) -> list[tuple[int, str, str]]:
        """One at a time, as TittaPy 2.0 cannot convert a change of display area, and drops all that it took with it."""
        notices = []
        for _ in range(_MOST_NOTICES):
            try:
                told = self._device.consume_N("notification", 1)
            except (TypeError, RuntimeError):
                now_us = int(self._api.get_system_timestamp())
                notices.append((now_us, "notification_unreadable", "The tracker's display area may have changed."))
                continue
            if not len(told["system_time_stamp"]):
                break
            details = told["output_frequency"][0], told["errors_or_warnings"][0]
            detail = "; ".join(str(part) for part in details if part is not None)
            notices.append((told["system_time_stamp"][0], told["notification_type"][0].name, detail))
        return notices

    def _stream_errors(self) -> list[tuple[int, str, str]]:
        return [
            (entry["system_time_stamp"], "stream_error", f"error: {entry['error'].name}; message: {entry['message']}")
            for entry in self._api.get_log(True)
            if "error" in entry
        ]
