"""Choosing the participant's monitor. Users count monitors from 1."""

import os

from PySide6.QtGui import QGuiApplication, QScreen

from app.qt import start_qt
from tracker.errors import FovealError
from tracker.study.screen import Screen


def start_unscaled_qt() -> None:
    """A fractional desktop scale would round the monitor's size. The pages scale with the monitor by themselves."""
    os.environ["QT_ENABLE_HIGHDPI_SCALING"], before = "0", os.environ.get("QT_ENABLE_HIGHDPI_SCALING", "1")
    try:
        start_qt()
    finally:
        os.environ["QT_ENABLE_HIGHDPI_SCALING"] = before  # The console's process scales as usual.


def is_offscreen() -> bool:
    return QGuiApplication.platformName() in ("offscreen", "minimal")


def monitor_px(monitor: QScreen, expected: Screen | None = None) -> tuple[int, int]:
    """In device pixels. Where Qt scales, it knows them only to within a pixel or so, and `expected` settles it."""
    ratio = monitor.devicePixelRatio()
    width = monitor.geometry().width() * ratio
    height = monitor.geometry().height() * ratio
    if expected is not None and max(abs(expected.width_px - width), abs(expected.height_px - height)) < ratio:
        return expected.width_px, expected.height_px
    return round(width), round(height)


def describe_monitors() -> list[str]:
    return [
        "{}: {} ({}x{}, {:.0f} Hz)".format(
            number, monitor.name() or "monitor", *monitor_px(monitor), monitor.refreshRate()
        )
        for number, monitor in enumerate(QGuiApplication.screens(), start=1)
    ]


def choose_monitor(number: int | None, expected: Screen | None = None) -> QScreen:
    """By default the one with the study's pixels, and of those one that is not the experimenter's main monitor."""
    monitors = QGuiApplication.screens()
    if number is None:
        wanted = expected and (expected.width_px, expected.height_px)
        main = QGuiApplication.primaryScreen()
        return max(monitors, key=lambda monitor: (monitor_px(monitor, expected) == wanted, monitor != main))
    if not 1 <= number <= len(monitors):
        raise FovealError(f"There is no monitor {number}. Choose from {'; '.join(describe_monitors())}.")
    return monitors[number - 1]


def other_monitor_index(monitor: QScreen) -> int | None:
    return next((index for index, other in enumerate(QGuiApplication.screens()) if other != monitor), None)
