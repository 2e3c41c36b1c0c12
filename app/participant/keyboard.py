"""Which key was pressed, under any layout, and when."""

import ctypes
import os
import sys
from collections import deque

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QInputEvent, QKeyEvent

from tracker.devices.base import Clock

_NAMED = {
    Qt.Key.Key_Space: "Space",
    Qt.Key.Key_Return: "Enter",
    Qt.Key.Key_Enter: "Enter",
    Qt.Key.Key_Left: "Left",
    Qt.Key.Key_Right: "Right",
    Qt.Key.Key_Up: "Up",
    Qt.Key.Key_Down: "Down",
}
# What a US keyboard has at each of the PC's scan codes, which Linux gives with 8 added.
_ROWS = {2: "1234567890", 16: "QWERTYUIOP", 30: "ASDFGHJKL", 44: "ZXCVBNM"}
_AT_SCAN_CODE = {first + at: key for first, row in _ROWS.items() for at, key in enumerate(row)}
_AT_MAC_CODE = dict(enumerate("ASDFHGZXCV BQWERYT123465 97 80 OU IP LJ K    NM"))


def key_names(event: QKeyEvent) -> list[str]:
    """The key by its label, if that is a Latin letter or a digit, and then by its position."""
    if event.key() in _NAMED:
        return [_NAMED[Qt.Key(event.key())]]
    label = chr(event.key()) if event.key() < 128 else ""
    if event.text().isdecimal():
        label = str(int(event.text()))
    if sys.platform == "darwin":
        position = _AT_MAC_CODE.get(event.nativeVirtualKey(), "") if event.nativeScanCode() else ""
    else:
        position = _AT_SCAN_CODE.get(event.nativeScanCode() - 8 * (sys.platform != "win32"), "")
    return list(dict.fromkeys(name for name in (label, position) if name.isalnum()))


def digit_of(event: QKeyEvent) -> str:
    """Empty for any other key."""
    return next((name for name in key_names(event) if name.isdecimal()), "")


def keys_go_elsewhere() -> bool:
    """On Windows, Qt can call a window active once it has asked for the keyboard, even if that was refused."""
    if sys.platform == "win32" and QGuiApplication.platformName() == "windows":
        owner = ctypes.c_ulong()
        ctypes.windll.user32.GetWindowThreadProcessId(ctypes.windll.user32.GetForegroundWindow(), ctypes.byref(owner))
        return owner.value != os.getpid()
    return False


class InputClock:
    """Puts a key's or a click's own time, which the system counts in milliseconds, on the tracker's clock.

    An event that came while a frame was being drawn is then stamped when it came, and not when it was heard.
    """

    def __init__(self, now_us: Clock) -> None:
        self._now_us = now_us
        self._offsets_us: deque[int] = deque(maxlen=64)
        self._listening_since_us = self._heard_until_us = self._listened_before_us = now_us()

    def start_listening(self) -> None:
        """All that came before the previous call has been heard by now."""
        self._heard_until_us = self._listened_before_us
        self._listened_before_us = self._listening_since_us
        self._listening_since_us = self._now_us()

    def stamp(self, event: QInputEvent) -> int:
        arrival_us = self._now_us()
        # Windows counts in steps of 16 ms, which is worse than the arrival of an event that was waited for.
        if sys.platform == "win32" and arrival_us - self._listening_since_us > 1000:
            return arrival_us
        self._offsets_us.append(arrival_us - 1000 * event.timestamp())
        return max(self._heard_until_us, 1000 * event.timestamp() + min(self._offsets_us))
