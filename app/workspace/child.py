"""A `foveal` command in a process of its own, which lives on if the workspace does not."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

import app

_CHECK_MS = 200


class Child(QObject):
    finished = Signal(str, str)  # What it printed, and its error message if it failed.

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._process: subprocess.Popen | None = None
        self._timer = QTimer(self, interval=_CHECK_MS)
        self._timer.timeout.connect(self._check)

    @property
    def running(self) -> bool:
        return self._process is not None

    def start(self, arguments: list[str]) -> None:
        """Paths must be absolute."""
        # Files, not pipes: a full or broken pipe would stop a recording.
        self._out, self._errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-m", "app", *arguments],
            cwd=Path(app.__file__).parents[1],  # Elsewhere, `app` might be a folder of the user's.
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=self._out,
            stderr=self._errors,
        )
        self._timer.start()

    def _check(self) -> None:
        if self._process is None or (status := self._process.poll()) is None:
            return
        self._timer.stop()
        self._process = None
        texts = []
        for file in (self._out, self._errors):
            with file:
                file.seek(0)
                texts.append(file.read().decode(errors="replace").strip())
        output = texts[0]
        error = texts[1].partition("Error: ")[2]
        if status and not error and not output:  # A check that finds a problem says so in its output.
            error = f"Foveal's other window ended unexpectedly (status {status}). What it recorded is safe."
        self.finished.emit(output, error)
