"""From an empty start page to a saved report, through the widgets alone and with real threads."""

import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from tests.workspace.conftest import draw_pictures
from tests.workspace.fixtures import choose, click_row, press


def test_from_the_start_page_to_a_saved_report(window, qtbot, answers, tmp_path):
    window.tasks.synchronous = False
    norms = tmp_path / "norms.csv"
    norms.write_text("picture,valence\na.png,2\nb.png,5\nc.png,8\n")

    def wait(done=lambda: True):
        qtbot.waitUntil(
            lambda: bool(window.banner.message.text() or (not window.tasks.busy() and done())), timeout=250_000
        )
        assert not window.banner.message.text()

    def go_to(step):
        tabs = window.steps.tabs
        QTest.mouseClick(tabs, Qt.MouseButton.LeftButton, pos=tabs.tabRect(window.steps.names.index(step)).center())
        wait()
        return window.steps.pages[step]

    def dialog():
        return next(found for found in window.findChildren(QDialog) if found.isVisible())

    press(window, "New study")
    QTest.keyClicks(dialog().name, "Colours")
    answers.paths.append(draw_pictures(tmp_path / "pictures"))
    press(window, "Browse: Picture folder")
    press(window, "Create")
    wait()

    answers.paths.append(norms)
    press(window, "Add norms…")
    wait()
    choose(window.steps.pages["design"].pictures.norms.scale, "1-9")
    wait()
    press(window, "Use these norms")
    wait()

    record = go_to("record")
    record.people.observers.selectAll()
    QTest.keyClicks(record.people.observers, "3\t")
    press(record, "Simulate observers")
    wait(lambda: len(record.people.rows) == 3)

    review = go_to("review")
    click_row(review.lists.trials, 1)
    wait()
    assert review.replay.subtitle.text() == "sim001, trial 1"
    press(review, "Exclude trial…")
    QTest.keyClicks(dialog().reason, "Looked at the door")
    press(dialog(), "Exclude")
    press(review, "Rectangle")
    QTest.keyClick(review.replay.stage, Qt.Key.Key_Return)

    analyse = go_to("analyse")
    press(analyse, "Save report")
    wait()

    results = tmp_path / "Colours" / "results"
    report = (results / "report.html").read_text(encoding="utf-8")
    assert all(words in report for words in ("Colours", "SIMULATED", "Looked at the door", "Area 1"))
    pictures = pd.read_csv(results / "pictures.csv").set_index("picture")
    assert pictures["valence_class"].to_dict() == {"a.png": "unpleasant", "b.png": "neutral", "c.png": "pleasant"}
    assert pictures.loc[review.replay.trial.backdrop.name, "observers"] == 2
    assert analyse.open_button.isEnabled()
    press(analyse, "Settings")
    assert not analyse.settings.isVisible()
