"""What only Windows does."""

import sys

import pytest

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
