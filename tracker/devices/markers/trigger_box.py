"""A serial trigger box. The caller's own thread writes each code, as waking another would cost milliseconds."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import serial

from tracker.devices.markers.ports import Box, Marker, serial_ports
from tracker.errors import FovealError

PULSE_MS = 8  # Two samples at 250 Hz, and the length of BioSemi's own pulse.
REST_MS = 2  # With no rest between two pulses, a repeated code would make no second marker.
CHECK_EVERY_S = 0.25
_CLOSE_WITHIN_S = 2.0


class TriggerBox:
    """A `MarkerPort`. A thread ends each pulse, sends codes that came during one, and reopens a box that was lost."""

    def __init__(self, name: str, box: Box, now_us: Callable[[], int]) -> None:
        self.problem = ""
        self._name = name
        self._box = box
        self._now_us = now_us
        self._sent: deque[Marker] = deque()
        self._waiting: deque[tuple[int, str]] = deque()
        self._in_pulse = False
        self._stalled = False
        self._lock = threading.Lock()  # Held only around writes, which never wait.
        self._wake = threading.Event()
        self._closing = False
        try:
            self._port = self._open()
        except (OSError, ValueError) as error:
            raise FovealError(_cannot_open(name, error)) from error
        self._thread = threading.Thread(target=self._run, name="trigger box", daemon=True)
        self._thread.start()

    def is_heard(self, wait_s: float) -> bool:
        return True

    def send(self, code: int, label: str, event_us: int) -> None:
        with self._lock:
            if self.problem or self._closing:
                return
            if self._in_pulse:
                self._waiting.append((code, label))
            else:
                self._start_pulse(code, label)
        self._wake.set()

    def take_sent(self) -> list[Marker]:
        return [self._sent.popleft() for _ in range(len(self._sent))]

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join(_CLOSE_WITHIN_S)

    def _open(self) -> serial.Serial:
        port = serial.Serial(self._name, self._box.baud, timeout=0, write_timeout=0, exclusive=True)
        try:
            if self._box.xid:
                _write_now(port, b"mp" + PULSE_MS.to_bytes(4, "little"))
            elif not self._box.ends_pulse:  # A program that crashed may have left lines raised.
                _write_now(port, b"\0")
        except OSError:
            port.close()
            raise
        time.sleep(PULSE_MS / 1000)
        return port

    def _start_pulse(self, code: int, label: str) -> None:
        time_us = self._now_us()
        self._in_pulse = self._write(b"mh" + code.to_bytes(2, "little") if self._box.xid else bytes([code]))
        if self._in_pulse:
            self._sent.append(Marker(time_us, code, label))

    def _write(self, data: bytes) -> bool:
        with suppress(OSError):
            if not self.problem and _write_now(self._port, data) == len(data):
                return True
        self._fail()
        return False

    def _fail(self) -> None:
        self.problem = f"The trigger box at {self._name} has stopped working. Check its cable; Foveal keeps trying."
        self._waiting.clear()  # A marker that is seconds late is worse than none.

    def _run(self) -> None:
        while not self._closing or self._in_pulse:
            if self._in_pulse:
                self._end_pulse()
            elif self._wake.wait(CHECK_EVERY_S):
                self._wake.clear()
                self._stalled = False
            elif self.problem:
                self._reopen()
            else:
                self._check()
        self._release()

    def _end_pulse(self) -> None:
        time.sleep(PULSE_MS / 1000)
        if not self._box.ends_pulse:
            with self._lock:
                self._write(b"\0")
        time.sleep(REST_MS / 1000)
        with self._lock:
            self._in_pulse = False
            if self._waiting:
                self._start_pulse(*self._waiting.popleft())

    def _check(self) -> None:
        """An unplugged box refuses the question, and a hung one leaves bytes unsent, so no marker has to be lost."""
        with suppress(OSError):
            was_stalled = self._stalled
            self._stalled = self._port.out_waiting > 0
            if not (was_stalled and self._stalled):
                return
        with self._lock:
            self._fail()

    def _reopen(self) -> None:
        self._release()
        with suppress(OSError, ValueError):
            self._port = self._open()
            self._stalled = False
            self.problem = ""

    def _release(self) -> None:
        if self.problem:
            with suppress(Exception):  # On Linux and macOS this raises termios's own error.
                self._port.reset_output_buffer()
        with suppress(OSError):
            self._port.close()


def _write_now(port: serial.Serial, data: bytes) -> int:
    """On Linux and macOS, pyserial's own write would spin for as long as the box takes nothing."""
    return port.write(data) if sys.platform == "win32" else os.write(port.fileno(), data)


def _cannot_open(name: str, error: Exception) -> str:
    ports = serial_ports()
    if name.upper() in map(str.upper, ports) or "lock" in str(error) or "denied" in str(error):
        way_out = "Close any other program that uses it. On Linux, your login must be in the group dialout."
    else:
        way_out = f"Check its cable and the port's name. Ports found: {', '.join(ports) or 'none'}."
    return f"The trigger box at {name} cannot be opened. {way_out}"
