"""Fixtures for any test of a page. A conftest takes them with `from tests.workspace.fixtures import *`."""

import gc
import threading
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

from app.workspace.widgets import dialogs
from app.workspace.window import Window

__all__ = ["answers", "open_page", "window"]
PATIENCE_MS = 120_000  # Only a failing test waits this long, however busy the machine.


def press(parent, text):
    """Click the one visible button with this text or accessible name."""
    found = [
        b for b in parent.findChildren(QAbstractButton) if b.isVisible() and text in (b.text(), b.accessibleName())
    ]
    assert len(found) == 1, f"{len(found)} visible buttons are called {text!r}"
    assert found[0].isEnabled(), f"{text!r} is disabled"
    spot = found[0].rect().center()
    spot.setX(min(spot.x(), 8))  # A check box does not answer across its whole width.
    QTest.mouseClick(found[0], Qt.MouseButton.LeftButton, pos=spot)


def choose(choice, value):
    """Pick from a drop-down list as a user does."""
    choice.setCurrentIndex(choice.values.index(value))
    choice.activated.emit(choice.currentIndex())


def click_row(table, place, modifier=Qt.KeyboardModifier.NoModifier):
    index = table.model.index(place, 0)
    table.view.scrollTo(index)
    QTest.mouseClick(table.view.viewport(), Qt.MouseButton.LeftButton, modifier, table.view.visualRect(index).center())


def _settle():
    for _ in range(2):
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        QApplication.processEvents()


@pytest.fixture
def window(qapp, qtbot, tmp_path, monkeypatch):
    """The window with tasks run at once. Set `window.tasks.synchronous = False` for real threads.

    The test fails if it leaves an error in the banner (read it, then `window.banner.dismiss()`), or leaks a
    thread, a running timer or a widget.
    """
    monkeypatch.setenv("FOVEAL_SETTINGS", str(tmp_path / "settings.ini"))
    threads, widgets = set(threading.enumerate()), set(QApplication.topLevelWidgets())
    made = Window(synchronous=True)
    made.preferences.setValue("studies", str(tmp_path))
    made.resize(1366, 740)
    made.show()
    yield made
    error = made.banner.message.text()
    closed = made.close()
    _settle()
    timers = [timer for timer in made.findChildren(QTimer) if timer.isActive() and not timer.isSingleShot()]
    made.deleteLater()
    _settle()
    if any(widget not in widgets for widget in QApplication.topLevelWidgets()):
        gc.collect()
        _settle()
    assert not error
    assert closed
    assert not timers
    assert not [thread for thread in threading.enumerate() if thread not in threads and not thread.daemon]
    assert not [widget for widget in QApplication.topLevelWidgets() if widget not in widgets and widget.isVisible()]


@pytest.fixture
def open_page(window):
    """`open_page(study, "design")` shows that step and returns its page."""

    def show(study, step):
        window.show_study(study, step=step)
        QApplication.processEvents()
        assert step in window.steps.pages, window.steps.waiting.text.text()
        return window.steps.pages[step]

    return show


@pytest.fixture
def answers(monkeypatch):
    """Answers to dialogs: append a path or a list of paths to `answers.paths`, and set `answers.confirm`."""
    given = SimpleNamespace(paths=[], confirm=True)

    def ask(*_):
        answer = given.paths.pop(0)
        return answer if isinstance(answer, list) else [answer]

    monkeypatch.setattr(dialogs, "_ask", ask)
    monkeypatch.setattr(dialogs, "confirm", lambda *_: given.confirm)
    return given
