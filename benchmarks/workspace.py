"""How quickly the window answers: `python -m benchmarks.workspace`.

It draws the real window at 1366x740, off screen unless QT_QPA_PLATFORM says otherwise. Each figure is given by the
wall clock and in processor time (for a pause, the UI thread's own). On a busy machine only the second means much.
"""

import os
import tempfile
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer

from app.qt import start_qt
from app.workspace.launch import keep_responsive
from app.workspace.widgets.table import DataTable
from app.workspace.window import Window
from benchmarks.workspace_studies import OBSERVERS, large_study, minute_and_hour

Row = tuple[str, np.ndarray, str]


def clocks() -> np.ndarray:
    """Wall and processor time in milliseconds."""
    return 1000 * np.array([time.perf_counter(), time.process_time()])


def ui_clocks() -> np.ndarray:
    return 1000 * np.array([time.perf_counter(), time.thread_time()])


def wait(done: Callable[[], object], least_ms: int = 0) -> np.ndarray:
    """Run the event loop until `done`, and return its longest pause."""
    loop, timer = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    start = last = ui_clocks()
    longest = np.zeros(2)

    def tick() -> None:
        nonlocal last, longest
        now = ui_clocks()
        longest, last = np.maximum(longest, now - last), now
        if (now - start)[0] >= least_ms and done():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return longest


def timed(action: Callable[[], object], done: Callable[[], object] | None = None) -> np.ndarray:
    """From an action until its result is painted."""
    start = clocks()
    action()
    if done and not done():
        wait(done)
    start_qt().processEvents()
    return clocks() - start


def shown_trial(window: Window) -> int | None:
    page = window.steps and window.steps.pages.get("review")
    return page.replay.trial.number if page and page.replay.trial else None


def settle(window: Window) -> np.ndarray:
    from app.workspace.widgets.sections import SectionView

    views = window.findChildren(SectionView)
    return wait(lambda: not window.tasks.busy() and not any(view.building for view in views), 100)


def first_trial(window: Window, path: Path) -> np.ndarray:
    window.close_study()
    wait(lambda: not window.tasks.busy(), 50)
    return timed(lambda: window.open(path), lambda: shown_trial(window) is not None)


def changes(window: Window, table: DataTable, places: Iterable[int], unread: bool = False) -> np.ndarray:
    """The median time from choosing a row of one of Review's lists until its trial is painted."""
    page, times = window.steps.pages["review"], []
    table.view.setFocus()
    for place in places:
        if unread:  # All but the trial in view is forgotten.
            page.loader.cache = OrderedDict(item for item in page.loader.cache.items() if item[1] is page.replay.trial)
        times.append(
            timed(partial(table.view.selectRow, place), lambda was=page.replay.trial: page.replay.trial is not was)
        )
        settle(window)
    return np.median(times, axis=0)


def replay_rows(window: Window, minute: Path, hour: Path) -> Iterator[Row]:
    first_trial(window, minute)  # Loads the modules.
    long, short = (np.min([first_trial(window, path) for _ in range(3)], axis=0) for path in (hour, minute))
    yield "First trial of a one-minute 1200 Hz session", short, ""
    yield "First trial of an hour-long one", long, f"under twice that ({long[0] / short[0]:.2f} times)"
    settle(window)
    page = window.steps.pages["review"]
    trials = page.lists.trials
    yield "Change to the next trial, median", changes(window, trials, range(1, 10)), "under 50 ms"
    yield "Change to a trial not yet read, median", changes(window, trials, [7, 4, 1, 8, 5, 2] * 2, True), "under 50 ms"
    replay = page.replay
    replay.sidebar.layers["heat"].setChecked(True)
    swings = [1.1] * 30 + [1 / 1.1] * 30
    for name, action, steps in (
        ("Replay", replay.playhead.seek, np.arange(0, 6000, 33.0)),
        ("Zoom the traces", lambda factor: replay.traces.zoom(factor, 5990), swings),
        ("Zoom the picture", lambda factor: replay.stage.zoom(factor**0.5), swings),
    ):
        frames = [timed(lambda step=step, action=action: action(step)) for step in steps]
        yield f"{name}: median frame, 6 s at 1200 Hz", np.median(frames, axis=0), "under 16 ms"
    first_trial(window, minute.parent)
    settle(window)
    sessions = window.steps.pages["review"].lists.sessions
    yield "Change to the next participant, median", changes(window, sessions, range(1, OBSERVERS)), "under 50 ms"
    yield "Change to a participant not yet read, median", changes(window, sessions, [0, 2, 4] * 2, True), ""


def pauses(window: Window, study: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Go through the steps as an analyst would, and give each step's longest pause of the event loop."""

    def step(action: Callable[[], object]) -> np.ndarray:
        QTimer.singleShot(0, action)
        return settle(window)

    window.close_study()
    settle(window)
    yield "opening", step(lambda: window.open(study))
    review = window.steps.pages["review"]
    yield "all observers", step(lambda: review.show_picture("0007.jpg"))
    yield "another trial", step(lambda: review.step(1))
    yield "another participant", step(lambda: review.lists.sessions.view.selectRow(3))
    from analysis.dataset.settings import Exclusion

    yield "excluding", step(lambda: review.edits.exclude([Exclusion(reason="test", participant="P1")]))
    yield "analysing", step(lambda: window.go_to("analyse"))
    analyse = window.steps.pages["analyse"]
    for place in range(analyse.nav.count()):
        yield analyse.nav.item(place).text(), step(lambda place=place: analyse.nav.setCurrentRow(place))
    analyse.tables.choice.set_value("fixations")
    yield "the fixation table", step(lambda: analyse.tables.choice.activated.emit(0))
    yield (
        "sorting it",
        step(lambda: analyse.tables.table.view.horizontalHeader().setSortIndicator(5, Qt.SortOrder.DescendingOrder)),
    )
    yield "filtering it", step(lambda: analyse.tables.table.filter.setText("P3"))
    for name in ("design", "record", "features", "classify"):
        yield name.capitalize(), step(lambda name=name: window.go_to(name))
        tabs = getattr(window.steps.pages[name], "tabs", None)
        for place in range(1, tabs.count() if tabs else 0):
            yield tabs.tabText(place), step(partial(tabs.setCurrentIndex, place))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ["FOVEAL_SETTINGS"] = str(folder / "settings.ini")
        start_qt()
        window = Window()
        keep_responsive(window)
        window.resize(1366, 740)
        window.show()
        rows = list(replay_rows(window, *minute_and_hour(folder / "replay")))
        for observers, pictures in ((20, 400), (200, 400)):
            steps = dict(pauses(window, large_study(folder / f"{observers}x{pictures}", observers, pictures)))
            worst = max(steps, key=lambda name: steps[name][0])
            what = f"Longest pause, {observers} observers and {pictures} pictures ({worst})"
            rows.append((what, np.max(list(steps.values()), axis=0), "under 100 ms"))
        error = window.banner.message.text()
        window.close()
    if error:
        raise SystemExit(error)
    print("| What | Wall (ms) | Processor (ms) | Target |\n|---|--:|--:|---|")
    for what, (wall, processor), target in rows:
        print(f"| {what} | {wall:.1f} | {processor:.1f} | {target} |")


if __name__ == "__main__":
    main()
