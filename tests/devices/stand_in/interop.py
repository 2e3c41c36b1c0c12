"""Stands in for tobii-research's native module. Tobii's own Python layer runs unchanged above it."""

from tests.devices.stand_in.device import EYES, Status, device_at, now_us, search

_PLAIN = {
    "get_all_gaze_output_frequencies": "rates",
    "get_gaze_output_frequency": "rate",
    "set_gaze_output_frequency": "set_rate",
    "get_all_eye_tracking_modes": "modes",
    "get_eye_tracking_mode": "mode",
    "set_eye_tracking_mode": "set_mode",
    "calibration_enter_calibration_mode": "enter",
    "calibration_leave_calibration_mode": "leave",
    "screen_based_calibration_collect_data": "collect",
    "screen_based_calibration_discard_data": "discard",
    "calibration_retrieve": "retrieve",
    "calibration_apply": "restore",
}
_POINT_KEYS = ("position", "left_sample_position", "left_validity", "right_sample_position", "right_validity")
_last_points = {}


class _Core:
    """The SDK's handle on a device."""

    def __init__(self, device):
        self.device = device


def startup():
    pass


def cleanup():
    pass


def call_function(name, arguments, done):
    try:
        done((0, _answer(name, *(value.device if isinstance(value, _Core) else value for value in arguments))))
    except Status as status:
        done((status.args[0], None))
    return 0


def _describe(device):
    capabilities = ("has_gaze_data", "can_do_screen_based_calibration", *device.capabilities)
    return {
        "address": device.address,
        "device_name": device.serial_number,
        "serial_number": device.serial_number,
        "model": "Stand-in Spectrum",
        "firmware_version": "1.2.3",
        "runtime_version": "4.5.6",
        "device_capabilities": tuple(f"capability_{name}" for name in capabilities),
        "core_eyetracker": vars(device).setdefault("core", _Core(device)),
    }


def _answer(name, *arguments):
    match name, *arguments:
        case ["terminate"] | ["report_stream_error", *_]:
            return None
        case ["get_sdk_version"]:
            return "2.1.0.stand-in"
        case ["get_system_time_stamp"]:
            return now_us()
        case ["find_all_eyetrackers"]:
            return [_describe(device) for device in search(2)]
        case ["get_device", address]:
            return _describe(device_at(address, 2))
        case ["subscribe_to", stream, device, callback]:
            return device.call("subscribe", stream, callback)
        case ["unsubscribe_from", stream, device]:
            return device.call("unsubscribe", stream)
        case ["apply_licenses", device, licences]:
            return [device.call("apply_licence", licence) for licence in licences]
        case ["get_display_area", device]:
            width, height = device.call("display")
            left = -width / 2
            return {"top_left": (left, height, 0), "top_right": (-left, height, 0), "bottom_left": (left, 0, 0)}
        case ["screen_based_monocular_calibration_collect_data", device, x, y, eye]:
            device.call("collect", x, y, EYES[eye])
            return eye
        case ["screen_based_monocular_calibration_discard_data", device, x, y, _]:
            return device.call("discard", x, y)
        case ["calibration_compute_and_apply" | "monocular_calibration_compute_and_apply", device]:
            eye, _last_points[device.address] = device.call("compute")
            return 2 if eye is None else EYES.index(eye)
        case ["screen_based_calibration_get_calibration_points", device]:
            return [dict(zip(_POINT_KEYS, point, strict=True)) for point in _last_points.get(device.address, [])]
        case [_, device, *rest]:
            return device.call(_PLAIN[name], *rest)
