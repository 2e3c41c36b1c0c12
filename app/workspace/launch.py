"""Running the window as a program."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from app.log import explain
from app.qt import start_qt
from app.workspace.window import Window

# The UI thread gives up the interpreter at each call into Qt, and by default waits 5 ms to get it back from a worker.
SWITCH_INTERVAL_S = 0.0002
COLLECT_INTERVAL_MS = 500


def keep_responsive(owner: QObject) -> None:
    """Share the interpreter finely, and collect garbage on the UI thread only: a worker must never free a widget."""

    modules = 0

    def collect() -> None:
        nonlocal modules
        young, middle, old = gc.get_count()
        if len(sys.modules) > modules + 100:  # Walking through SciPy's objects again would take a tenth of a second.
            modules = len(sys.modules)
            gc.freeze()
        elif young > 2000:
            gc.collect(2 if old > 20 else 1 if middle > 5 else 0)

    sys.setswitchinterval(SWITCH_INTERVAL_S)
    gc.disable()
    timer = QTimer(owner, interval=COLLECT_INTERVAL_MS)
    timer.timeout.connect(collect)
    timer.start()


def open_window(path: Path | None = None) -> None:
    """Show the window, on a study or a session file if given, until the user closes it."""
    application = start_qt()
    window = Window()
    keep_responsive(window)
    sys.excepthook = lambda _kind, error, _trace: window.banner.say(explain(error))
    window.show()
    if path is not None:
        window.open(path)
    interrupt = signal.signal(signal.SIGINT, lambda *_: window.close())
    try:
        application.exec()
    finally:
        signal.signal(signal.SIGINT, interrupt)
        sys.excepthook = sys.__excepthook__
        gc.enable()
