"""A short listen to a tracker, judged. No gaze is stored."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from tracker.devices.base import Scene, Step, Tracker
from tracker.devices.calibrated import NO_EYES
from tracker.devices.display_area import display_area_problem
from tracker.session.info import DeviceInfo
from tracker.session.recent import join_gaze
from tracker.study.screen import Screen

Level = Literal["ok", "warning", "problem", "skipped"]

_POLL_S = 0.005
_LONGEST_BURST_US = 300_000
_EXTRA_STREAMS = ("time_sync", "eye_openness", "external_signal")
_SETTLE_S = 0.5
_SLOW_STEP_S = 3.0
_BAD_NOTICES = (
    "stream_error",
    "stream_unreadable",
    "connection_lost",
    "device_faults",
    "device_warnings",
    "stream_buffer_overflow",
)


class Finding(NamedTuple):
    name: str
    level: Level
    detail: str


def _graded(value: float, warning_above: float, problem_above: float) -> Level:
    return "problem" if value > problem_above else "warning" if value > warning_above else "ok"


def listen(
    tracker: Tracker,
    device: DeviceInfo,
    screen: Screen | None,
    seconds: float,
    sleep: Callable[[float], None] = time.sleep,
) -> list[Finding]:
    """Of a tracker that is connected."""
    tables: defaultdict[str, list[np.ndarray]] = defaultdict(list)
    delays_us = []
    for name, rows in tracker.drain().items():
        if name != "gaze":  # These samples waited while the device was set up.
            tables[name].append(rows)
    start_us = tracker.now_us()
    while tracker.now_us() < start_us + seconds * 1e6:
        sleep(_POLL_S)
        for name, rows in tracker.drain().items():
            tables[name].append(rows)
            if name == "gaze" and len(rows):
                delays_us.append(tracker.now_us() - rows["time_us"][-1])
    gaze = join_gaze(tables["gaze"])
    firmware = device.firmware and f"firmware {device.firmware}"
    mode = device.tracking_mode and f"tracking mode {device.tracking_mode}"
    findings = [Finding("device", "ok", ", ".join(filter(None, (device.model, firmware, mode, device.sdk))))]
    if len(gaze) < 3:
        findings.append(Finding("rate", "problem", f"{len(gaze)} samples came in {seconds:g} s. Check the cable."))
    else:
        silent_us = max(0.0, tracker.now_us() - gaze["time_us"][-1] - max(delays_us) - _LONGEST_BURST_US)
        delivered_hz = getattr(tracker, "delivered_hz", lambda: device.rate_hz)()
        findings += [
            _rate(gaze, device.rate_hz, delivered_hz, silent_us),
            _clock(gaze, np.array(delays_us)),
            _eyes(gaze),
        ]
    return [*findings, _streams(tables), _display_area(device, screen)]


def rehearse_calibration(tracker: Tracker, screen: Screen, sleep: Callable[[float], None] = time.sleep) -> Finding:
    """Every step of a calibration, on one target in the middle of the screen. It replaces the device's own."""
    middle = screen.width_px / 2, screen.height_px / 2
    tracker.show(Scene("target", tracker.now_us(), middle))
    sleep(_SETTLE_S)
    failures: dict[str, str] = {}
    slowest_s = 0.0
    for step in (Step("enter"), Step("collect", middle), Step("compute"), Step("leave")):
        if failures and step.action != "leave":
            continue
        start_us = tracker.now_us()
        tracker.start_step(step)
        while (result := tracker.step_result()) is None:
            sleep(_POLL_S)
        slowest_s = max(slowest_s, (tracker.now_us() - start_us) / 1e6)
        if not result.ok:
            failures[step.action] = result.detail
    if list(failures.values()) == [NO_EYES.detail]:
        return Finding("calibration", "warning", "No eyes were seen. Look at the middle of the screen, and try again.")
    if failures:
        return Finding("calibration", "problem", " ".join(failures.values()))
    notices = tracker.drain().get("notices", ())
    restored = dict.fromkeys(row["detail"].decode() for row in notices if row["kind"] == b"rate_restored")
    detail = " ".join([f"Every step worked; the slowest took {slowest_s:.1f} s.", *restored])
    return Finding("calibration", "warning" if slowest_s > _SLOW_STEP_S else "ok", detail)


def _rate(gaze: np.ndarray, set_hz: float | None, delivered_hz: float | None, silent_us: float) -> Finding:
    steps_us = np.diff(gaze["time_us"])
    rate_hz = len(steps_us) * 1e6 / max(1, steps_us.sum() + silent_us)
    error = abs(rate_hz / (delivered_hz or rate_hz) - 1)
    detail = (
        f"{rate_hz:.1f} Hz measured, {set_hz or rate_hz:g} Hz set; longest gap "
        f"{max(steps_us.max(), silent_us) / 1000:.1f} ms."
    )
    level = _graded(error, 0.02, 0.1)
    if level == "ok" and delivered_hz != set_hz:
        return Finding("rate", "warning", f"{detail} Sessions will store {delivered_hz:g} Hz, and judge loss by it.")
    advice = "" if level == "ok" else " Try another port or cable, with no hub, and close other programs."
    return Finding("rate", level, detail + advice)


def _clock(gaze: np.ndarray, delays_us: np.ndarray) -> Finding:
    system_us, device_us = (gaze[name] - gaze[name][0] for name in ("time_us", "device_time_us"))
    if (np.diff(system_us) <= 0).any() or (np.diff(device_us) <= 0).any():
        return Finding("clock", "problem", "Stamps repeat or run backward. Restart the tracker and the computer.")
    delay_ms = np.median(delays_us) / 1000
    drift_ppm = (np.polyfit(system_us, device_us, 1)[0] - 1) * 1e6
    detail = f"Samples arrive {delay_ms:.1f} ms after their stamps; the two clocks drift {round(drift_ppm):+d} ppm."
    level = "problem" if delay_ms < -1 else _graded(max(delay_ms / 100, abs(drift_ppm) / 1000), 1, 5)
    advice = "" if level == "ok" else " Gaze and pictures may not line up. Restart the tracker and the computer."
    return Finding("clock", level, detail + advice)


def _eyes(gaze: np.ndarray) -> Finding:
    left = gaze["left_gaze_valid"].mean()
    right = gaze["right_gaze_valid"].mean()
    detail = f"The left eye was seen {left:.0%} of the time, the right {right:.0%}."
    if min(left, right) > 0.75:
        return Finding("eyes", "ok", detail)
    return Finding("eyes", "warning", f"{detail} Sit in front of the tracker and look at the screen.")


def _streams(tables: dict[str, list[np.ndarray]]) -> Finding:
    came = ", ".join(
        name.replace("_", " ") for name in ("gaze", *_EXTRA_STREAMS) if any(map(len, tables.get(name, ())))
    )
    notices = [(row["kind"].decode(), row["detail"].decode()) for rows in tables.get("notices", ()) for row in rows]
    bad = dict.fromkeys(f"{kind} {detail}".strip() for kind, detail in notices if kind in _BAD_NOTICES)
    reported = f" The tracker reported: {'; '.join(bad)}." if bad else ""
    return Finding("streams", "warning" if bad else "ok", f"Received: {came or 'nothing'}.{reported}")


def _display_area(device: DeviceInfo, screen: Screen | None) -> Finding:
    if screen is not None and (problem := display_area_problem(device, screen)):
        return Finding("display area", "problem", problem)
    size = "unknown" if device.display_mm is None else "{:.0f} x {:.0f} mm".format(*device.display_mm)
    if screen is None:
        return Finding("display area", "skipped", f"The tracker's is {size}. Name a study to compare its screen.")
    return Finding("display area", "ok", f"{size}, as in the study.")
