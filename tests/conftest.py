"""Fixtures that every part's tests share."""

import gc
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from app.cli.main import run
from app.qt import check_qt
from tests.devices.stand_in import hook
from tests.needs import missing
from tracker.errors import FovealError
from tracker.study.screen import Screen

ROOT = Path(__file__).resolve().parents[1]

# Tobii's discovery broadcasts on the network, so no test, nor any process it starts, may reach the real SDK.
hook.install()
# Tests never put windows on the user's desktop. Those that need a real one start Xvfb.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # There Qt's offscreen platform finds no fonts by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
settings.register_profile("foveal", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("foveal")


class SkipQt:
    """Skips whatever imports Qt, with the message that names the missing package."""

    def __init__(self, reason):
        self.reason = reason

    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] in ("PySide6", "pyqtgraph"):
            missing(f"Qt. {self.reason}")


def pytest_addoption(parser, pluginmanager):
    """The last moment before pytest-qt would fail on a machine without Qt's system libraries."""
    try:
        check_qt()
    except FovealError as error:
        pluginmanager.set_blocked("pytest-qt")
        for name in [name for name in sys.modules if name.startswith("PySide6")]:
            del sys.modules[name]
        sys.meta_path.insert(0, SkipQt(str(error)))


def pytest_runtest_setup(item):
    if {"qapp", "qtbot"} & set(item.fixturenames):
        import PySide6  # noqa: F401


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """As in the program, only the main thread collects garbage: a worker that frees a widget crashes Qt."""
    if "qapp" not in item.fixturenames:
        return (yield)
    gc.disable()
    try:
        return (yield)
    finally:
        gc.collect(0)
        gc.enable()


@pytest.fixture(autouse=True, scope="session")
def private_home(tmp_path_factory):
    """Keep the log and the window's settings out of the user's own."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOVEAL_LOG", str(home / "foveal.log"))
        patch.setenv("FOVEAL_SETTINGS", str(home / "settings.ini"))
        yield


@pytest.fixture(autouse=True, scope="session")
def one_process():
    """Or a slow machine would move work to processes, which a test's stand-ins do not reach."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tracker.parallel.WORTH_PROCESSES_S", float("inf"))
        yield


@pytest.fixture
def many_processes(monkeypatch):
    """Work goes to two processes, at the latest from its second item."""
    monkeypatch.setattr("tracker.parallel.THREADS", 2)
    monkeypatch.setattr("tracker.parallel.WORTH_PROCESSES_S", 0)


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings and pictures."""
    folder = Path(os.environ.get("FOVEAL_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        missing("the public data sets: set FOVEAL_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def screen():
    return Screen(width_px=1920, height_px=1080, width_mm=528, height_mm=297, distance_mm=650)


@pytest.fixture
def foveal(capsys):
    """Run a command in this process: `foveal("check", path)` has `.status`, `.out` and `.err`."""

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
