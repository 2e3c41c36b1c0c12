"""The adapter for Tobii's own package, tobii-research."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from operator import itemgetter
from typing import Any

import numpy as np

from tracker.devices.tobii.link import Columns, Computed, FoundTobii, Normalised, Stream, notice_columns
from tracker.session.tables import EYES

_SUBSCRIPTIONS: dict[Stream, str] = {
    "notices": "EYETRACKER_STREAM_ERRORS",
    "gaze": "EYETRACKER_GAZE_DATA",
    "position": "EYETRACKER_USER_POSITION_GUIDE",
    "time_sync": "EYETRACKER_TIME_SYNCHRONIZATION_DATA",
    "external_signal": "EYETRACKER_EXTERNAL_SIGNAL",
    "eye_openness": "EYETRACKER_EYE_OPENNESS_DATA",
}
_CAPABILITIES = {
    "external_signal": "CAPABILITY_HAS_EXTERNAL_SIGNAL",
    "eye_openness": "CAPABILITY_HAS_EYE_OPENNESS_DATA",
}
_STAMPS = {"system_time_stamp": "time_us", "device_time_stamp": "device_time_us"}
_SIGNAL_CHANGES = ("value_changed", "initial_value", "connection_restored")


def _each_eye(**keys: str) -> dict[str, str]:
    return {
        f"{eye}_{key}": " ".join(f"{eye}_{column}" for column in columns.split())
        for eye in EYES
        for key, columns in keys.items()
    }


# Tobii's key, and the column or columns that its value fills.
_KEYS: dict[Stream, dict[str, str]] = {
    "gaze": _STAMPS
    | _each_eye(
        gaze_point_on_display_area="x_px y_px",
        gaze_point_validity="gaze_valid",
        pupil_diameter="pupil_mm",
        pupil_validity="pupil_valid",
        gaze_origin_in_user_coordinate_system="eye_x_mm eye_y_mm eye_z_mm",
        gaze_origin_validity="eye_valid",
    ),
    "position": _each_eye(user_position="x y z", user_position_validity="valid"),
    "time_sync": {
        "system_request_time_stamp": "request_us",
        "device_time_stamp": "device_time_us",
        "system_response_time_stamp": "response_us",
    },
    "external_signal": _STAMPS | {"value": "value"},
    "eye_openness": _STAMPS | _each_eye(eye_openness_value="mm", eye_validity="valid"),
}


class ResearchSdk:
    name = "tobii-research"

    def __init__(self) -> None:
        self._api = import_module("tobii_research")  # This starts the native layer.

    def version(self) -> str:
        return str(self._api.__version__)

    def now_us(self) -> int:
        return int(self._api.get_system_time_stamp())

    def find(self) -> list[FoundTobii]:
        return [_identity(device) for device in self._api.find_all_eyetrackers()]

    def open(self, address: str) -> "ResearchLink":
        return ResearchLink(self._api, address)


class ResearchLink:
    def __init__(self, api: Any, address: str) -> None:
        self._api = api
        self._address = address
        self._device = api.EyeTracker(address)
        self._queues: dict[Stream, deque[dict]] = {stream: deque() for stream in _SUBSCRIPTIONS}
        self._calibration: Any = None
        self._eye: tuple[str, ...] = ()

    def identity(self) -> FoundTobii:
        return _identity(self._device)

    def apply_licence(self, licence: bytes) -> str:
        failures = self._device.apply_licenses(licence)
        self._device = self._api.EyeTracker(self._address)  # A licence may add capabilities, which are read only once.
        return ", ".join(failure.validation_result.removeprefix("license_") for failure in failures)

    def rates_hz(self) -> Sequence[float]:
        return self._device.get_all_gaze_output_frequencies()

    def rate_hz(self) -> float:
        return float(self._device.get_gaze_output_frequency())

    def set_rate(self, rate_hz: float) -> None:
        self._device.set_gaze_output_frequency(rate_hz)

    def modes(self) -> Sequence[str]:
        return self._device.get_all_eye_tracking_modes()

    def mode(self) -> str:
        return str(self._device.get_eye_tracking_mode())

    def set_mode(self, mode: str) -> None:
        self._device.set_eye_tracking_mode(mode)

    def display_mm(self) -> tuple[float, float]:
        area = self._device.get_display_area()
        return area.width, area.height

    def offers(self, stream: Stream) -> bool:
        return stream not in _CAPABILITIES or self._can(_CAPABILITIES[stream])

    def start(self, stream: Stream) -> None:
        queue = self._queues[stream]
        for name in self._subscriptions(stream):
            # A slow callback blocks every stream, and an exception in one is never reported. So it only queues.
            self._device.subscribe_to(name, lambda item: queue.append(item), as_dictionary=True)

    def stop(self, stream: Stream) -> None:
        for name in self._subscriptions(stream):
            with suppress(Exception):  # An unplugged device refuses, but the SDK still forgets the subscription.
                self._device.unsubscribe_from(name)

    def take(self, stream: Stream) -> Columns | None:
        queue = self._queues[stream]
        return _columns(stream, [queue.popleft() for _ in range(len(queue))]) if queue else None

    def enter(self, eye: str | None) -> None:
        if eye is not None and self._can("CAPABILITY_CAN_DO_MONOCULAR_CALIBRATION"):
            self._calibration = self._api.ScreenBasedMonocularCalibration(self._device)
            self._eye = (getattr(self._api, f"SELECTED_EYE_{eye.upper()}"),)
        else:
            self._calibration = self._api.ScreenBasedCalibration(self._device)
            self._eye = ()
        self._calibration.enter_calibration_mode()

    def collect(self, target: Normalised) -> bool:
        return self._calibration.collect_data(*target, *self._eye) != self._api.CALIBRATION_STATUS_FAILURE

    def discard(self, target: Normalised) -> None:
        self._calibration.discard_data(*target, *self._eye)

    def compute(self) -> Computed:
        api = self._api
        try:
            result = self._calibration.compute_and_apply()
        except ValueError:  # How a success with no points comes out.
            return Computed(EYES, [])
        eyes = {
            api.CALIBRATION_STATUS_SUCCESS: EYES,
            api.CALIBRATION_STATUS_SUCCESS_LEFT_EYE: ("left",),
            api.CALIBRATION_STATUS_SUCCESS_RIGHT_EYE: ("right",),
        }.get(result.status, ())
        samples = []
        for point in result.calibration_points:
            for eye in EYES:
                measured = (getattr(sample, f"{eye}_eye") for sample in point.calibration_samples)
                used = [one.position_on_display_area for one in measured if one.validity == api.VALIDITY_VALID_AND_USED]
                samples.append((point.position_on_display_area, eye, np.reshape(used, (-1, 2))))
        return Computed(eyes, samples)

    def leave(self) -> None:
        with suppress(self._api.EyeTrackerInvalidOperationError):
            self._api.ScreenBasedCalibration(self._device).leave_calibration_mode()

    def calibration(self) -> bytes:
        return self._device.retrieve_calibration_data() or b""

    def restore(self, calibration: bytes) -> None:
        self._device.apply_calibration_data(calibration)

    def _can(self, capability: str) -> bool:
        return getattr(self._api, capability) in self._device.device_capabilities

    def _subscriptions(self, stream: Stream) -> list[str]:
        names = [_SUBSCRIPTIONS[stream]]
        if stream == "notices":
            names += [name for name in dir(self._api) if name.startswith("EYETRACKER_NOTIFICATION_")]
        return [getattr(self._api, name) for name in names]


def _identity(device: Any) -> FoundTobii:
    return FoundTobii(device.model, device.serial_number, device.firmware_version, device.address)


def _columns(stream: Stream, items: list[dict]) -> Columns:
    if stream == "notices":
        return notice_columns([_notice(dict(item)) for item in items])
    columns: Columns = {}
    for key, names in _KEYS[stream].items():
        values = np.reshape(list(map(itemgetter(key), items)), (len(items), -1))
        columns.update(zip(names.split(), values.T, strict=True))
    if stream == "external_signal":
        codes = {f"external_signal_change_type_{name}": code for code, name in enumerate(_SIGNAL_CHANGES)}
        columns["change_type"] = [codes.get(item["change_type"], -1) for item in items]
    return columns


def _notice(item: dict) -> tuple[int, str, str]:
    time_us = item.pop("system_time_stamp")
    kind = item.pop("notification_type", "stream_error").removeprefix("eyetracker_notification_")
    return time_us, kind, "; ".join(f"{key}: {value}" for key, value in item.items())
