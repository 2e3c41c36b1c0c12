"""The adapter for TittaPy, which wraps both generations of Tobii's C SDK for every recent Python."""

import time
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from tracker.devices.tobii.link import Columns, Computed, FoundTobii, Normalised, Stream, notice_columns
from tracker.session.tables import EYES

_STREAMS: dict[Stream, str] = {"notices": "notification", "position": "positioning"}
_BUFFER_ROWS = 4096  # The buffers grow as needed. By default they start with room for a million samples.
_OPERATION_FAILED = 214
_RESULT_POLL_S = 0.005
_FLUSH_S = 0.1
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
        self._api, self._device = api, api.EyeTracker(address)
        self._eye: str | None = None
        self._turn = 0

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
        if stream == "eye_openness":
            time.sleep(_FLUSH_S)  # Gaze that was held back to be paired with openness comes out with the next sample.

    def take(self) -> dict[Stream, Columns]:
        taken: dict[Stream, Columns] = {}
        paired = self._device.consume_N("gaze")  # Gaze and openness share one buffer, and a row may hold only one.
        for stream, keys in KEYS.items():
            if stream in ("gaze", "eye_openness"):
                source = paired
                present = paired["left_gaze_point_available" if stream == "gaze" else "left_eye_openness_available"]
            else:
                source = self._device.consume_N(_STREAMS.get(stream, stream))
                present = np.ones(len(source[next(iter(keys.values()))]), bool)
            if present.any():
                if stream == "external_signal":
                    source["change_type"] = np.array([int(change) for change in source["change_type"]])
                taken[stream] = {column: source[key][present] for column, key in keys.items()}
        if notices := self._notices():
            taken["notices"] = notice_columns(notices)
        return taken

    def enter(self, eye: str | None) -> None:
        can = self._api.capability.can_do_monocular_calibration in self._device.capabilities
        self._eye = eye if can else None
        self._device.enter_calibration_mode(self._eye is not None)
        self._result_of("enter")

    def collect(self, target: Normalised) -> bool:
        self._device.calibration_collect_data(target, self._eye)
        return self._result_of("collect_data", may_fail=True)["status"] == 0

    def discard(self, target: Normalised) -> None:
        self._device.calibration_discard_data(target, self._eye)
        self._result_of("discard_data")

    def compute(self) -> Computed:
        self._device.calibration_compute_and_apply()
        done = self._result_of("compute", may_fail=True)
        if done["status"] != 0:
            return Computed((), [])
        result, samples = done["calibration_result"], []
        eyes = {"success": EYES, "success_left_eye": ("left",), "success_right_eye": ("right",)}
        for point in result["points"]:
            target = point["position_on_display_area_x"], point["position_on_display_area_y"]
            for eye in EYES:
                positions = np.column_stack([point[f"samples_{eye}_position_on_display_area_{axis}"] for axis in "xy"])
                used = np.array([state.name == "valid_and_used" for state in point[f"samples_{eye}_validity"]], bool)
                samples.append((target, eye, positions[used]))
        return Computed(eyes.get(result["status"].name, ()), samples)

    def leave(self) -> None:
        self._turn += 1
        self._device.leave_calibration_mode(True)
        while self._device.calibration_retrieve_result() is not None:
            pass

    def calibration(self) -> bytes:
        return bytes(self._in_calibration_mode("calibration_get_data", "get").get("calibration_data", b""))

    def restore(self, calibration: bytes) -> None:
        self._in_calibration_mode("calibration_apply_data", "apply", list(calibration))

    def _in_calibration_mode(self, method: str, verb: str, *arguments: object) -> dict:
        """TittaPy moves calibrations only in that mode."""
        outside = not self._device.is_in_calibration_mode()
        try:
            if outside:
                self.enter(None)
            getattr(self._device, method)(*arguments)
            return self._result_of(f"{verb}_calibration_data")
        finally:
            if outside:
                self.leave()

    def _result_of(self, action: str, may_fail: bool = False) -> dict:
        self._turn = turn = self._turn + 1
        while turn == self._turn:  # A wait that was abandoned must not take a later step's result.
            done = self._device.calibration_retrieve_result()
            if done is None:
                time.sleep(_RESULT_POLL_S)
            elif done["work_item"]["action"].name == action:
                if done["status"] == 0 or (may_fail and done["status"] == _OPERATION_FAILED):
                    return done
                raise RuntimeError(done["status_string"])
        raise TimeoutError

    def _notices(self) -> list[tuple[int, str, str]]:
        told = self._device.consume_N("notification")
        details = zip(told["output_frequency"], told["errors_or_warnings"], strict=True)
        return [
            (time_us, kind.name, "; ".join(str(part) for part in detail if part is not None))
            for time_us, kind, detail in zip(told["system_time_stamp"], told["notification_type"], details, strict=True)
        ] + [
            (entry["system_time_stamp"], "stream_error", f"error: {entry['error'].name}; message: {entry['message']}")
            for entry in self._api.get_log(True)
            if "error" in entry
        ]
