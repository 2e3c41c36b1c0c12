"""The checks behind `foveal doctor`. Their text is meant to be pasted in public, so it names no path or serial."""

import os
import platform
import re
import sys
import tempfile
import time
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from tracker import VERSION
from tracker.channel import Channel, start_process, stop_process
from tracker.devices.base import TrackerNotFound, TrackerSpec
from tracker.devices.checkup import Finding, listen, rehearse_calibration
from tracker.devices.drivers import DEFAULT_DRIVER, DRIVERS
from tracker.devices.registry import make_tracker, with_any_sdk
from tracker.errors import FovealError
from tracker.files import sync_descriptor
from tracker.session.disk import free_bytes, space_problem
from tracker.study.geometry import TYPICAL_SCREEN
from tracker.study.screen import Screen

CONNECT_LIMIT_S = 45.0
REHEARSAL_LIMIT_S = 90.0
_EXIT_LIMIT_S = 2.0
_HOUR_S = 3600
_FASTEST_HZ = 1200
_TEST_WRITES = 10
_TEST_WRITE_BYTES = 200_000


def check_system() -> Finding:
    system = f"{platform.system()} {platform.release()} {platform.machine()}"
    return Finding(
        "system", "ok", f"Foveal {VERSION}, Python {platform.python_version()}, {system}, {os.cpu_count()} cores"
    )


def check_sdk(spec: TrackerSpec | None) -> Finding:
    """Of the chosen tracker, or else of the default one. Loads no SDK."""
    driver = DRIVERS[spec.source] if spec else DEFAULT_DRIVER
    try:
        return Finding("sdk", "ok", driver.describe_sdk(spec.sdk if spec else None))
    except FovealError as error:
        return Finding("sdk", "problem" if spec else "warning", str(error))


def check_tracker(spec: TrackerSpec, screen: Screen | None, seconds: float, rehearse: bool = False) -> list[Finding]:
    try:
        return with_any_sdk(
            replace(spec, keeps_calibration=True), lambda spec: _check_apart(spec, screen, seconds, rehearse)
        )
    except TrackerNotFound as error:
        return [Finding("device", "problem", str(error))]


def _check_apart(spec: TrackerSpec, screen: Screen | None, seconds: float, rehearse: bool) -> list[Finding]:
    """In a process of its own, as in a session, so that an SDK that hangs or crashes is only a finding."""
    process, channel = start_process(_check_in_process, spec, screen, seconds, rehearse)
    try:
        deadline_s = time.perf_counter() + CONNECT_LIMIT_S + seconds + REHEARSAL_LIMIT_S * rehearse
        while time.perf_counter() < deadline_s:
            for found, findings in channel.receive(0.1):
                if not found:
                    raise TrackerNotFound(findings[0].detail)
                return findings
            if not channel.open:
                return [Finding("device", "problem", "The SDK crashed. Try another with --sdk, or reinstall it.")]
        return [Finding("device", "problem", "The SDK does not answer. Unplug the tracker, then plug it in again.")]
    finally:
        stop_process(process, channel, _EXIT_LIMIT_S)


def check_disk(folder: Path) -> Finding:
    """Whether an hour at the fastest rate fits, and how long the disk takes to make a write safe."""
    slowest_s = 0.0
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            for _ in range(_TEST_WRITES):
                start_s = time.perf_counter()
                file.write(bytes(_TEST_WRITE_BYTES))
                file.flush()
                sync_descriptor(file.fileno())
                slowest_s = max(slowest_s, time.perf_counter() - start_s)
    except OSError as error:
        return Finding("disk", "problem", f"The folder cannot be written to: {error.strerror}. Choose another.")
    if problem := space_problem(folder, _HOUR_S, _FASTEST_HZ):
        detail = f"{problem} That is for an hour at {_FASTEST_HZ} Hz."
        return Finding("disk", "problem" if space_problem(folder) else "warning", detail)
    detail = (
        f"{free_bytes(folder) / 1e9:.1f} GB free; the slowest of {_TEST_WRITES} writes took {slowest_s * 1000:.0f} ms."
    )
    if slowest_s > 0.5:
        return Finding("disk", "warning", f"{detail} Record to a local disk, not a network or synced folder.")
    return Finding("disk", "ok", detail)


def without_personal_details(text: str, *secrets: object) -> str:
    """Hide the given paths and names, and whatever looks like a serial number, an address or a path."""
    text = re.sub(r"[\w-]+://[^\s\"']+", "[address]", text)
    known = {str(secret) for secret in (*secrets, Path.home(), sys.prefix) if secret}
    for secret in sorted(known - {"/"}, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)[^\s:,)]*", "[hidden]", text, flags=re.IGNORECASE)
    text = re.sub(r"(?<=\(serial )[^)]+", "[hidden]", text)
    return re.sub(r"(?<!\w)(?:[A-Za-z]:\\|\\\\|/)[^\s:]+", "[hidden]", text)


def _check_in_process(
    connection: Connection, spec: TrackerSpec, screen: Screen | None, seconds: float, rehearse: bool
) -> None:
    channel = Channel(connection)
    serial_number = ""
    found = True
    try:
        used = screen or TYPICAL_SCREEN
        tracker = make_tracker(spec, used)
        try:
            device = tracker.connect()
            serial_number = device.serial_number
            rehearsal = [rehearse_calibration(tracker, used)] if rehearse else []
            findings = listen(tracker, device, screen, seconds) + rehearsal  # The rate is that after calibrating.
        finally:
            tracker.close()
    except Exception as error:
        cause = str(error) if isinstance(error, FovealError) else f"{type(error).__name__}: {error}"
        findings = [Finding("device", "problem", cause)]
        found = not isinstance(error, TrackerNotFound)
    secrets = spec.licence, spec.device, serial_number
    channel.send(found, [one._replace(detail=without_personal_details(one.detail, *secrets)) for one in findings])
    channel.finish_sending()
    os._exit(0)  # The SDK's own shutdown has no time limit.
