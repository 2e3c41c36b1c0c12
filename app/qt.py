"""Starting Qt, with a plain message where it cannot start."""

import ctypes
import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.errors import FovealError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

ICON = Path(__file__).with_name("icon.png")
# Debian and Ubuntu name a library's package after its file, but for these.
_ODD_PACKAGES = {"libglib-2.0.so.0": "libglib2.0-0", "libgthread-2.0.so.0": "libglib2.0-0"}


def has_display() -> bool:
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(os.environ.get(name) for name in variables)


def missing_library_message(error: str) -> str:
    match = re.search(r"(lib[\w.+-]+?)\.so\.(\d+)(?=: cannot open)", error)
    if match is None:
        return f"Qt cannot start: {error}. Reinstall PySide6-Essentials."
    stem = match[1].lower()
    version = match[2]
    package = _ODD_PACKAGES.get(match[0], f"{stem}{'-' if stem[-1].isdigit() else ''}{version}")
    return f"Qt needs the system library {match[0]}. On Debian or Ubuntu, run: sudo apt install {package}"


def check_qt() -> None:
    """Qt aborts the whole process if its platform plug-in lacks a library, so load the plug-in first."""
    if not has_display():
        raise FovealError("There is no display to open a window on. Run this from a desktop, or under xvfb-run.")
    try:
        import PySide6.QtWidgets  # noqa: F401

        spec = find_spec("PySide6")
        on_x11 = os.environ.get("QT_QPA_PLATFORM", "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb") == "xcb"
        if sys.platform == "linux" and on_x11 and spec and spec.origin:
            plugin = Path(spec.origin).parent / "Qt/plugins/platforms/libqxcb.so"
            if plugin.exists():
                ctypes.CDLL(str(plugin))
    except (ImportError, OSError) as error:
        raise FovealError(missing_library_message(str(error))) from error


def start_qt() -> "QApplication":
    check_qt()
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication

    existing = QApplication.instance()
    application = existing if isinstance(existing, QApplication) else QApplication(["foveal"])
    application.setOrganizationName("Foveal")
    application.setApplicationName("Foveal")
    application.setWindowIcon(QIcon(str(ICON)))
    return application
