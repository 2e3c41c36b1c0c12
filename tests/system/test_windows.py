"""What only Windows does."""

import ctypes
import sys

import pytest

from app.cli.main import run
from app.participant import keyboard
from tracker.devices.base import TrackerSpec
from tracker.errors import FovealError
from tracker.recorder import process

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="only for Windows")


def test_a_recorder_that_dies_as_it_starts_is_not_waited_for(screen, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os; os._exit(1)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(process, "_ANSWER_WITHIN_S", float("inf"))
    monkeypatch.setattr(process, "_LAST_WORDS_S", 0)
    with pytest.raises(FovealError, match="The recorder"):
        process.RecorderProcess(TrackerSpec("mouse"), screen)


def test_with_no_terminal_an_error_comes_in_a_box(tmp_path, monkeypatch):
    shown = []
    monkeypatch.setattr(ctypes.windll.user32, "MessageBoxW", lambda owner, text, title, style: shown.append(text))
    monkeypatch.setattr(sys, "stderr", None)
    assert run(["check", str(tmp_path / "absent.h5")]) == 1
    assert "absent.h5" in shown[0]


def test_windows_itself_is_asked_who_has_the_keyboard(monkeypatch):
    monkeypatch.setattr(keyboard.QGuiApplication, "platformName", lambda: "windows")
    assert keyboard.keys_go_elsewhere()  # The tests have no window on the desktop.
