"""The import dialog."""

import pytest
from PySide6.QtCore import Qt

from app.workspace.importing.dialog import ImportDialog
from tests.readers import trackers
from tests.readers.tables import SAMPLES
from tracker.session.reader import Session
from tracker.study.new import create_study


@pytest.fixture
def open_dialog(qtbot):
    dialogs = []

    def open_dialog(study, *paths):
        dialogs.append(dialog := ImportDialog(study, paths))
        qtbot.addWidget(dialog)
        dialog.show()
        qtbot.waitUntil(lambda: bool(dialog.message.text()) and not dialog.tasks.busy(), timeout=60_000)
        return dialog

    yield open_dialog
    for dialog in dialogs:
        dialog.reject()


def choose(choice, value):
    choice.set_value(value)
    choice.activated.emit(choice.currentIndex())


def marked(controls):
    return [name for name, control in controls.items() if control.property("invalid")]


def import_and_wait(qtbot, dialog):
    qtbot.waitUntil(dialog.start.isEnabled, timeout=60_000)
    qtbot.mouseClick(dialog.start, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: dialog.imported is not None, timeout=60_000)
    return Session(dialog.imported.sessions[0])


def test_it_previews_and_asks_for_the_screen(qtbot, open_dialog, write, tmp_path):
    study, _ = create_study(tmp_path / "s")
    dialog = open_dialog(study, write(SAMPLES, "p1.csv"))
    assert "30 samples at 100.0 Hz" in dialog.summary.text() and dialog.rows.item(0, 1).text() == "100.5"
    assert not dialog.start.isEnabled() and len(marked(dialog.answers.numbers)) == 5
    for edit, text in zip(dialog.answers.numbers.values(), ["800", "600", "400,5", "300", "600"], strict=True):
        qtbot.keyClicks(edit, text)
    assert study.session_paths() == []
    assert import_and_wait(qtbot, dialog).info.screen.width_mm == 400.5
    assert "Imported 1 session: p1.h5" in dialog.message.text()


def test_unknown_columns_are_mapped(qtbot, open_dialog, write, study):
    dialog = open_dialog(study, write(SAMPLES.replace("time_ms,x,y", "<b>when,across,down")))
    assert marked(dialog.answers.columns) == ["time", "x", "y"]
    for role, name in (("time", "<b>when"), ("x", "across"), ("y", "down")):
        choose(dialog.answers.columns[role], name)
    qtbot.waitUntil(lambda: marked(dialog.answers.choices) == ["position_unit", "origin"], timeout=60_000)
    choose(dialog.answers.choices["position_unit"], "px")
    choose(dialog.answers.choices["origin"], "centre")
    assert import_and_wait(qtbot, dialog).gaze()["left_x_px"][0] == 960 + 100.5


def test_a_bad_file_is_explained_and_can_be_removed(qtbot, open_dialog, write, study):
    dialog = open_dialog(study, write("", "empty.csv"), write(SAMPLES))
    assert dialog.message.text().startswith("empty.csv is empty") and not dialog.start.isEnabled()
    qtbot.mouseClick(dialog.remove, Qt.MouseButton.LeftButton)
    assert import_and_wait(qtbot, dialog).sample_count == 30


def test_an_experiment_is_described_in_the_window(qtbot, open_dialog, study, write):
    run = next(run for run in map(trackers.experiment, range(99)) if run.period_ms == 20)
    text = trackers.asc(run, before=lambda trial: [(300, f"Bild {run.pictures[trial]}")])
    dialog = open_dialog(study, write(text, "p1.asc"))
    assert dialog.kind.text() == "EyeLink ASC"
    assert dialog.answers.ticks["conditions"].text() == "cue  ▾"
    choose(dialog.answers.messages["trial_start"], "Bild")
    next(action for action in dialog.answers.ticks["conditions"].names.actions() if action.text() == "age").trigger()
    import_and_wait(qtbot, dialog)
    assert [dialog.trials.item(0, column).text() for column in (1, 4, 5, 6)] == [run.pictures[0], "0.300", "look", "31"]
    assert set(Session(*dialog.imported.sessions).table("conditions")["name"]) == {b"cue", b"age"}


def test_a_doubt_holds_the_import_until_it_is_answered(qtbot, open_dialog, study, write):
    dialog = open_dialog(study, write("time_ms,x,y\n" + "".join(f"{10 * i},{-300 - i},50\n" for i in range(40))))
    assert "outside the screen" in dialog.message.text()
    assert not dialog.start.isEnabled()
    assert "origin" in marked(dialog.answers.choices)
    dialog.answers.as_is.click()
    import_and_wait(qtbot, dialog)
    assert len(dialog.imported.sessions) == 1


def test_pictures_with_no_file_are_given_a_size(qtbot, open_dialog, write, tmp_path):
    study, _ = create_study(tmp_path / "s")
    dialog = open_dialog(study, write("participant,picture,x,y,duration_ms\np1,a.jpg,10,20,200\n"))
    for edit, text in zip(dialog.answers.picture_px, ["800", "600"], strict=True):
        qtbot.keyClicks(edit, text)
    trials = import_and_wait(qtbot, dialog).trials
    assert trials[["picture_width_px", "picture_height_px"]].tolist() == [(800, 600)]
