"""Stands in for the whole of TittaPy, which has no Python layer. Its ways follow TittaPy's C++ source."""

import threading
from collections import deque
from enum import IntEnum
from itertools import groupby
from queue import SimpleQueue
from types import ModuleType

import numpy as np

from tests.devices.stand_in import device as world
from tests.devices.stand_in.device import EYES, GAZE, NAN, OPENNESS, STREAM_ERRORS, Status

ENUMS = {
    "calibration_action": "enter collect_data discard_data compute get_calibration_data apply_calibration_data exit",
    "calibration_eye_validity": "invalid_and_not_used valid_but_not_used valid_and_used",
    "calibration_status": "failure success success_left_eye success_right_eye",
    "capability": "has_external_signal has_eye_openness_data can_do_monocular_calibration",
    "external_signal_change_type": "value_changed initial_value connection_restored",
    "license_validation_result": "ok tampered invalid_application_signature nonsigned_application expired",
    "notification_type": "connection_lost connection_restored gaze_output_frequency_changed device_faults "
    "display_area_changed",
    "stream_error": "connection_lost insufficient_license",
}
_ENUMS = {name: IntEnum(name, members, start=0) for name, members in ENUMS.items()}
STREAMS = {
    "gaze": GAZE,
    "external_signal": world.EXTERNAL_SIGNAL,
    "time_sync": world.TIME_SYNC,
    "notification": world.NOTIFICATIONS,
    "positioning": world.POSITION,
    "eye_openness": OPENNESS,
}
_log, _instances = deque(), []


def build_module(name):
    generation, module = int(name[-1]), ModuleType(name)
    vars(module).update(
        _ENUMS,
        EyeTracker=type("EyeTracker", (_EyeTracker,), {"_generation": generation}),
        get_SDK_version=lambda: f"{generation}.0.stand-in",
        get_system_timestamp=world.now_us,
        find_all_eye_trackers=lambda: [_describe(device) for device in world.search(generation)],
        start_logging=lambda: _instances[-1].call("subscribe", STREAM_ERRORS, _log_error),
        get_log=lambda clear_log: [_log.popleft() for _ in range(len(_log))],
    )
    return module


def _describe(device):
    names = {"model": "Stand-in Spectrum", "firmware_version": "1.2.3"}
    return {**names, "serial_number": device.serial_number, "address": device.address}


def _log_error(item):
    _log.append({"system_time_stamp": 0, "level": 2, "message": "An ordinary line of the log"})
    _log.append({**item, "error": _ENUMS["stream_error"][item["error"].removeprefix("stream_error_")]})


def _raising(function, *arguments):
    try:
        return function(*arguments)
    except Status as status:
        raise RuntimeError(f"Titta::cpp: error code {status.args[0]}") from None


def _array(items, key, missing=NAN, dtype=float):
    return np.array([item.get(key, missing) for item in items], dtype)


def _axes(items, key, name, axes):
    values = _array(items, key, (NAN,) * len(axes), np.float32).reshape(-1, len(axes))
    return {f"{name}_{axis}": column for axis, column in zip(axes, values.T, strict=True)}


def _gaze_columns(items, eye):
    flags = {
        "gaze_point_valid": "gaze_point_validity",
        "pupil_valid": "pupil_validity",
        "gaze_origin_valid": "gaze_origin_validity",
        "eye_openness_valid": "eye_validity",
    }
    point, origin = f"{eye}_gaze_point_on_display_area", f"{eye}_gaze_origin_in_user_coordinate"
    return {
        **{f"{eye}_{name}": _array(items, f"{eye}_{key}", 0, bool) for name, key in flags.items()},
        **_axes(items, point, point, "xy"),
        **_axes(items, f"{origin}_system", f"{origin}s", "xyz"),
        f"{eye}_pupil_diameter": _array(items, f"{eye}_pupil_diameter"),
        f"{eye}_eye_openness_diameter": _array(items, f"{eye}_eye_openness_value"),
        f"{eye}_gaze_point_available": np.array([point in item for item in items], bool),
        f"{eye}_eye_openness_available": np.array([f"{eye}_eye_validity" in item for item in items], bool),
    }


class _EyeTracker:
    def __init__(self, address):
        self._device = _raising(world.device_at, address, self._generation)
        _instances[:] = [self._device]
        self._buffers = {stream: deque() for stream in STREAMS}
        self._recording, self._unpaired = set(), []
        self._work, self._results, self._worker = SimpleQueue(), deque(), None

    model = property(lambda self: _describe(self._device)["model"])
    firmware_version = property(lambda self: _describe(self._device)["firmware_version"])
    serial_number = property(lambda self: self._device.serial_number)
    address = property(lambda self: self._device.address)
    capabilities = property(lambda self: [_ENUMS["capability"][name] for name in self._device.capabilities])
    supported_frequencies = property(lambda self: list(self._call("rates")))
    frequency = property(lambda self: self._call("rate"), lambda self, rate: self._call("set_rate", rate))
    supported_modes = property(lambda self: list(self._call("modes")))
    tracking_mode = property(lambda self: self._call("mode"), lambda self, mode: self._call("set_mode", mode))
    display_area = property(lambda self: dict(zip(("width", "height"), self._call("display"), strict=True)))

    def apply_licenses(self, licenses):
        return [_ENUMS["license_validation_result"](self._call("apply_licence", bytes(one))) for one in licenses]

    def has_stream(self, stream):
        needs = {"external_signal": "has_external_signal", "eye_openness": "has_eye_openness_data"}
        return stream in STREAMS and (stream not in needs or needs[stream] in self._device.capabilities)

    def start(self, stream, initial_buffer_size=None):
        self._call("subscribe", STREAMS[stream], lambda item: self._receive(stream, item))
        self._recording.add(stream)
        return True

    def stop(self, stream, clear_buffer=None):
        self._recording.discard(stream)
        self._device.subscribers.pop(STREAMS[stream], None)
        return self._device.plugged

    def consume_N(self, stream, N_samples=2**63):
        buffer = self._buffers[stream]
        items = [buffer.popleft() for _ in range(min(N_samples, len(buffer)))]
        stamps = ["device_time_stamp", "system_time_stamp", "system_request_time_stamp", "system_response_time_stamp"]
        columns = {key: _array(items, key, 0, np.int64) for key in stamps}
        for eye in EYES:
            if stream == "gaze":
                columns |= _gaze_columns(items, eye)
            elif stream == "positioning":
                place = f"{eye}_user_position"
                columns |= _axes(items, place, place, "xyz")
                columns[f"{place}_valid"] = _array(items, f"{place}_validity", 0, bool)
        if stream == "external_signal":
            changes = [item["change_type"].removeprefix("external_signal_change_type_") for item in items]
            columns["value"] = _array(items, "value", 0, np.uint32)
            columns["change_type"] = [_ENUMS["external_signal_change_type"][change] for change in changes]
        if stream == "notification":
            kinds = [item["notification_type"].removeprefix("eyetracker_notification_") for item in items]
            if "display_area_changed" in kinds:
                raise TypeError("Unable to convert function return value to a Python type!")
            columns["notification_type"] = [_ENUMS["notification_type"][kind] for kind in kinds]
            columns["output_frequency"] = [item.get("gaze_output_frequency") for item in items]
            columns["errors_or_warnings"] = [item.get("faults") for item in items]
        return columns

    def enter_calibration_mode(self, do_monocular):
        if self._worker is not None:
            return False
        self._worker = threading.Thread(target=self._calibrate, daemon=True)
        self._worker.start()
        self._queue("enter", "enter")
        return True

    def is_in_calibration_mode(self):
        return self._worker is not None

    def leave_calibration_mode(self, force=False):
        if force:
            self._attempt("leave")
        if self._worker is not None:
            self._queue("exit", "leave")
            self._worker.join()
            self._worker = None

    def calibration_collect_data(self, coordinates, eye=None):
        self._queue("collect_data", "collect", *coordinates, *([eye] if eye else []))

    def calibration_discard_data(self, coordinates, eye=None):
        self._queue("discard_data", "discard", *coordinates)

    def calibration_compute_and_apply(self):
        self._queue("compute", "compute")

    def calibration_get_data(self):
        self._queue("get_calibration_data", "retrieve")

    def calibration_apply_data(self, cal_data):
        self._queue("apply_calibration_data", "restore", bytes(cal_data))

    def calibration_retrieve_result(self):
        return self._results.popleft() if self._results else None

    def _call(self, *call):
        return _raising(self._device.call, *call)

    def _attempt(self, *call):
        try:
            return 0, self._device.call(*call)
        except Status as status:
            return status.args[0], None

    def _queue(self, action, *call):
        if self._worker is None:
            raise RuntimeError("Titta::cpp::isInCalibrationMode: you have not entered calibration mode")
        self._work.put((action, call))

    def _receive(self, stream, item):
        """While both streams run, a sample is held back until its other half has come, which may be never."""
        if stream not in ("gaze", "eye_openness"):
            self._buffers[stream].append(item)
        elif stream == "eye_openness" and self._unpaired and "gaze" in self._recording:
            self._buffers["gaze"].extend([*self._unpaired[:-1], item | self._unpaired[-1]])
            self._unpaired = []
        elif stream == "gaze" and "eye_openness" in self._recording:
            self._unpaired.append(item)
        else:
            self._buffers["gaze"].append(item)

    def _calibrate(self):
        action = None
        while action != "exit":
            action, call = self._work.get()
            status, value = self._attempt(*call)
            if status and action == "get_calibration_data":
                self._device.crashes.append(action)  # It goes on to read through a pointer that was never set.
            item = {"action": _ENUMS["calibration_action"][action]}
            result = {"work_item": item, "status": status, "status_string": f"Tobii SDK code: {status}"}
            if value and action == "compute":
                result["calibration_result"] = _calibration_result(*value)
            if value and action == "get_calibration_data":
                result["calibration_data"] = list(value)
            self._results.append(result)


def _calibration_result(eye, samples):
    points = []
    for (x, y), group in groupby(samples, key=lambda sample: sample[0]):
        _, *columns = zip(*group, strict=True)
        point = {"position_on_display_area_x": x, "position_on_display_area_y": y}
        for side, positions, validities in zip(EYES, columns[::2], columns[1::2], strict=True):
            for axis, values in zip("xy", np.transpose(positions), strict=True):
                point[f"samples_{side}_position_on_display_area_{axis}"] = values
            point[f"samples_{side}_validity"] = [_ENUMS["calibration_eye_validity"](one + 1) for one in validities]
        points.append(point)
    return {"points": points, "status": _ENUMS["calibration_status"][f"success_{eye}_eye" if eye else "success"]}
