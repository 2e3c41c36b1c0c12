import threading

import pytest

from app.workspace.tasks import Tasks
from tests.workspace.fixtures import PATIENCE_MS
from tracker.errors import FovealError


@pytest.fixture
def tasks(qapp):
    made = Tasks()
    yield made
    made.abandon()
    made.join()


def until_stopped(progress):
    while True:
        progress("Counting", 3, 10)
        threading.Event().wait(0.002)


def test_work_runs_on_a_thread_and_returns_on_the_ui_thread(tasks, qtbot):
    seen = []
    tasks.run(
        "a", lambda _: threading.current_thread(), lambda worker: seen.extend([worker, threading.current_thread()])
    )
    qtbot.waitUntil(lambda: not tasks.busy(), timeout=PATIENCE_MS)
    assert [thread is threading.main_thread() for thread in seen] == [False, True]


def test_only_the_newest_request_is_answered_and_none_overlap(tasks, qtbot):
    gate, ran, answers = threading.Event(), [], []
    tasks.run("a", lambda _: gate.wait() and ran.append(1), answers.append, cancelled=lambda: answers.append("cancel"))
    for number in (2, 3):
        tasks.run("a", lambda _, number=number: ran.append(number) or number, answers.append)
    gate.set()
    qtbot.waitUntil(lambda: not tasks.busy(), timeout=PATIENCE_MS)
    assert (ran, answers) == ([1, 3], [3])


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (FovealError("x.h5 is empty."), "x.h5 is empty."),
        (KeyError("k"), "fault of its own"),
        (OSError(28, "Full", "f"), "f: Full"),
    ],
)
def test_errors_arrive_in_plain_words(tasks, qtbot, error, words):
    def fail(_):
        raise error

    with qtbot.waitSignal(tasks.failed, timeout=PATIENCE_MS) as caught:
        tasks.run("a", fail)
    assert words in caught.args[0]


def test_the_status_bar_shows_progress_and_cancels(window, qtbot):
    window.tasks.synchronous, outcomes = False, []
    window.tasks.run("a", until_stopped, outcomes.append, "Working", cancelled=lambda: outcomes.append("cancelled"))
    qtbot.waitUntil(lambda: window.task_bar.label.text() == "Counting (3 of 10)", timeout=PATIENCE_MS)
    window.task_bar.cancel.click()
    qtbot.waitUntil(lambda: not window.tasks.busy(), timeout=PATIENCE_MS)
    assert outcomes == ["cancelled"]
    assert not window.task_bar.isVisible()


def test_closing_the_window_stops_its_work(window):
    window.tasks.synchronous = False
    window.tasks.run("endless", until_stopped)
    window.close()
    assert "endless" not in [thread.name for thread in threading.enumerate()]
