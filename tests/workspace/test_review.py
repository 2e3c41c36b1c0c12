import threading

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from analysis.dataset.dataset import load_dataset
from analysis.dataset.settings import load_settings
from app.workspace.review import loader
from app.workspace.review.edits import ExcludeDialog
from app.workspace.review.traces import envelope
from tests.workspace.conftest import STOPS, write_session
from tests.workspace.fixtures import PATIENCE_MS, choose, click_row, press
from tracker.files import sha256_of

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def page(open_page, study):
    return open_page(study, "review")


def spot(stage, x, y):
    return stage.view.point(x, y).toPoint()


def colour_at(stage, x, y):
    return stage.grab().toImage().pixelColor(spot(stage, x, y) * stage.devicePixelRatio())


def drag(stage, start, end):
    QTest.mousePress(stage, LEFT, pos=spot(stage, *start))
    QTest.mouseMove(stage, spot(stage, *end))
    QTest.mouseRelease(stage, LEFT, pos=spot(stage, *end))


def exclude(page, button, reason):
    press(page, button)
    dialog = next(found for found in page.findChildren(ExcludeDialog) if found.isVisible())
    QTest.keyClicks(dialog.reason, reason)
    press(dialog, "Exclude")


def badges(table):
    return table.model.frame["badge"].tolist()


def test_the_first_trial_shows_its_fixations_where_they_were(page):
    replay = page.replay
    assert (replay.title.text(), replay.subtitle.text()) == ("a.png", "P2, trial 0")
    assert replay.trial.fixations[["x", "y"]].to_numpy() == pytest.approx(np.array(STOPS), abs=1)
    assert colour_at(replay.stage, 200, 280) == QColor(200, 30, 30)
    assert colour_at(replay.stage, 357, 255).blue() > 130


def test_badges_follow_the_loss(page):
    assert badges(page.lists.trials) == ["Good", "Fair", "Poor"]
    assert badges(page.lists.sessions) == ["Poor", "Good"]
    assert page.lists.trials.model.frame["note"].tolist() == ["", "", "loss over 25%"]


def test_another_participant_opens_on_the_same_picture(page):
    click_row(page.lists.trials, 1)
    click_row(page.lists.sessions, 1)
    assert (page.replay.title.text(), page.replay.subtitle.text()) == ("b.png", "P10, trial 1")


def test_one_playhead_drives_the_picture_the_traces_and_the_slider(page):
    replay, traces = page.replay, page.replay.traces
    QTest.mouseClick(traces, LEFT, pos=QPoint(int(traces.x_at(600)), 30))
    assert replay.playhead.time_ms == pytest.approx(600, abs=10)
    assert replay.transport.slider.value() == round(replay.playhead.time_ms)
    assert colour_at(replay.stage, 357, 255) == QColor(200, 30, 30)  # The third fixation is still to come.
    replay.transport.slider.setValue(0)
    replay.transport.slider.setValue(600)
    press(page, "Next sample")
    assert replay.playhead.time_ms == 604
    press(page, "Next fixation")
    assert replay.playhead.time_ms == pytest.approx(800, abs=30)


def test_space_plays_from_the_start_and_stops_at_the_end(page, qtbot):
    playhead = page.replay.playhead
    choose(page.replay.transport.speed, 4.0)
    QTest.keyClick(page.lists.trials.view, Qt.Key.Key_Space)
    assert (playhead.playing, playhead.time_ms) == (True, 0)
    qtbot.waitUntil(lambda: not playhead.playing, timeout=PATIENCE_MS)
    assert playhead.time_ms == 2000


def test_the_shading_is_the_shown_trials_own(page):
    def shade():
        traces = page.replay.traces
        at = QPoint(int(traces.x_at(1400)), traces.height() - 30)
        return traces.grab().toImage().pixelColor(at * traces.devicePixelRatio())

    fixation = shade()
    click_row(page.lists.trials, 2)
    lost = shade()
    assert fixation.blue() - fixation.red() > 15
    assert lost.blue() == lost.red()


def test_a_spike_of_one_sample_survives_downsampling():
    values = np.zeros(7200)
    values[1234], values[3000:4000] = 9, np.nan
    _, drawn = envelope(np.arange(7200.0), values, 600)
    assert (len(drawn), np.nanmax(drawn)) == (1200, 9)
    assert np.isnan(drawn).sum() == 2 * 83


def test_spotlight_and_heat_map_mark_where_the_eyes_were(page):
    for layer in ("Scanpath", "Raw gaze", "Spotlight"):
        press(page, layer)
    assert colour_at(page.replay.stage, 350, 50).red() > 190
    assert colour_at(page.replay.stage, 200, 20).red() < 40
    press(page, "Heat map")
    assert colour_at(page.replay.stage, 350, 50).green() > 150


def test_the_detector_changes_the_trial_and_the_study(page, study):
    before = page.replay.trial
    page.replay.playhead.seek(700)
    choose(page.replay.sidebar.detector, "idt")
    assert load_settings(study).detector == "idt"
    assert page.replay.trial is not before
    assert page.replay.playhead.time_ms == 700


def test_exclusions_reach_the_analysis_can_be_undone_and_leave_sessions_alone(page, study):
    hashes = [sha256_of(path) for path in study.session_paths()]
    press(page, "All observers")
    assert len(page.replay.stage.drawing.crowd.x) == 10
    exclude(page, "Exclude trial…", "Sneezed")
    assert badges(page.lists.trials)[0] == "Excluded"
    assert len(page.replay.stage.drawing.crowd.x) == 5
    assert load_dataset(study).trials["excluded"].tolist().count("by hand: Sneezed") == 1
    press(page, "Undo")
    assert load_settings(study).exclusions == []
    exclude(page, "Exclude participant…", "Asleep")
    assert badges(page.lists.sessions) == ["Excluded", "Good"]
    press(page, "Include participant")
    assert badges(page.lists.trials) == ["Good", "Fair", "Poor"]
    assert hashes == [sha256_of(path) for path in study.session_paths()]


def test_excluding_a_pilot_spares_the_real_participant_with_that_id(open_page, study):
    write_session(study, "P10", pilot=True)
    page = open_page(study, "review")
    page.lists.sessions.select(kind="pilot")
    exclude(page, "Exclude participant…", "Only a test")
    assert [item.target for item in load_settings(study).exclusions] == [{"session": "P10-pilot.h5"}]


def test_an_area_is_drawn_moved_reshaped_renamed_and_undone(page, study):
    stage, sidebar = page.replay.stage, page.replay.sidebar

    def corners():
        return pytest.approx(np.array(load_settings(study).areas["a.png"][0].points), abs=2)

    press(page, "Rectangle")
    drag(stage, (380, 100), (300, 20))
    assert np.array([(300, 20), (380, 100)]) == corners()
    assert sidebar.hint.text().startswith("100% of 2 observers")
    drag(stage, (340, 60), (140, 60))
    assert np.array([(100, 20), (180, 100)]) == corners()
    assert sidebar.hint.text().startswith("0% of 2 observers")
    drag(stage, (100, 100), (-10, 120))
    assert np.array([(0, 20), (180, 120)]) == corners()
    sidebar.areas.item(0).setText("<b>Face</b>")
    assert load_settings(study).areas["a.png"][0].name == "<b>Face</b>"
    QTest.keyClick(stage, Qt.Key.Key_Delete)
    assert load_settings(study).areas == {}
    for _ in range(4):
        press(page, "Undo")
    press(page, "Redo")
    assert np.array([(100, 20), (180, 100)]) == corners()


def test_polygons_are_clicked_out_and_areas_work_by_keyboard(page, study):
    stage = page.replay.stage
    press(page, "Polygon")
    for corner in [(10, 10), (120, 10), (60, 110), (10, 10)]:
        QTest.mouseClick(stage, LEFT, pos=spot(stage, *corner))
    press(page, "Ellipse")
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Right):
        QTest.keyClick(stage, key)
    QTest.keyClick(stage, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    polygon, ellipse = load_settings(study).areas["a.png"]
    assert np.array(polygon.points) == pytest.approx(np.array([(10, 10), (120, 10), (60, 110)]), abs=2)
    assert (ellipse.name, ellipse.points) == ("Area 2", [(142, 105), (262, 197)])


def test_a_damaged_session_says_so_and_the_others_still_show(open_page, study):
    (study.sessions_dir / "P1.h5").write_bytes(b"")
    page = open_page(study, "review")
    assert "P1.h5 is empty" in page.message.text.text()
    click_row(page.lists.sessions, 1)
    assert page.replay.isVisible()


def test_unreadable_settings_are_named_and_never_written_over(open_page, study):
    (study.folder / "analysis.json").write_text("{")
    assert "analysis.json" in open_page(study, "review").message.text.text()
    assert "analysis.json" in open_page(study, "analyse").message.text.text()
    assert (study.folder / "analysis.json").read_text() == "{"


def test_a_changed_picture_is_pointed_out(open_page, study):
    Image.new("RGB", (400, 300)).save(study.folder / "pictures" / "a.png")
    assert "not the one that was shown" in open_page(study, "review").replay.problem.text()


def test_gaze_with_no_trials_shows_on_the_bare_screen(window, study):
    window.open(write_session(study, "<b>Q", with_trials=False))
    replay = window.steps.pages["review"].replay
    assert (replay.subtitle.text(), replay.trial.size, len(replay.trial.fixations)) == ("<b>Q, part 0", (1000, 800), 15)


def test_calibration_ratings_and_saved_files_of_a_simulated_session(open_page, simulated, answers, tmp_path):
    page = open_page(simulated, "review")
    assert page.badge.text() == "Simulated data"
    click_row(page.lists.trials, 4)
    assert "of 9" in page.replay.sidebar.facts.text()
    names = ["picture.png", "picture.svg", "traces.png", "traces.svg", "fixations.csv", "saccades.csv", "samples.csv"]
    for action, name in zip(page.replay.save_button.menu().actions(), names, strict=False):
        answers.paths.append(tmp_path / name)
        action.trigger()
    with Image.open(tmp_path / "picture.png") as image:
        assert image.size == (1600, 1200)
    assert all(
        "Simulated data" in (tmp_path / name).read_text(encoding="utf-8") for name in ("picture.svg", "traces.svg")
    )
    assert set(pd.read_csv(tmp_path / "fixations.csv")["kind"]) == {"simulated"}
    page.tabs.setCurrentIndex(1)
    assert page.calibration.calibration.table.model.rowCount() == 9
    assert page.calibration.validation.summary.text().startswith("Mean error: left eye")


def test_the_trial_under_the_pointer_is_read_before_it_is_clicked(page, qtbot):
    table = page.lists.sessions
    table.view.entered.emit(table.model.index(1, 0))
    qtbot.waitUntil(lambda: ("P10.h5", 0) in page.loader.cache, timeout=PATIENCE_MS)
    assert page.recording.name == "P2.h5"
    read = page.loader.cache["P10.h5", 0]
    click_row(table, 1)
    assert page.replay.trial is read


def test_a_trial_that_is_being_read_ahead_is_not_read_again(page, qtbot, monkeypatch):
    numbers, gate, load_trial = [], threading.Event(), loader.load_trial

    def slow(study, recording, number, *rest):
        numbers.append(number)
        gate.wait(60)
        return load_trial(study, recording, number, *rest)

    monkeypatch.setattr(loader, "load_trial", slow)
    page.tasks.synchronous = False
    page.loader.read_ahead(loader.TrialRequest("P2.h5", 2))
    qtbot.waitUntil(lambda: numbers == [2], timeout=PATIENCE_MS)
    click_row(page.lists.trials, 2)
    gate.set()
    qtbot.waitUntil(lambda: page.replay.trial.number == 2, timeout=PATIENCE_MS)
    assert numbers.count(2) == 1


def test_another_participant_opens_in_the_same_task_and_saved_lists_say_simulated(
    open_page, simulated, answers, tmp_path
):
    page = open_page(simulated, "review")
    click_row(page.lists.trials, 4)
    picture = page.replay.title.text()
    click_row(page.lists.sessions, 1)
    assert (page.recording.name, page.replay.title.text(), page.replay.trial.task) == ("sim002.h5", picture, "sam")
    for table in (page.lists.sessions, page.lists.trials):
        answers.paths.append(tmp_path / "list.csv")
        table.save()
        assert set(pd.read_csv(tmp_path / "list.csv")["kind"]) == {"simulated"}


def choose_action(button, text):
    button.menu().aboutToShow.emit()
    next(action for action in button.menu().actions() if action.text() == text).trigger()


def test_areas_are_copied_imported_and_undone_in_one_step(page, study, answers, tmp_path):
    more = page.replay.sidebar.more
    press(page, "Rectangle")
    drag(page.replay.stage, (380, 100), (300, 20))
    choose_action(more, "Copy")
    click_row(page.lists.trials, 1)
    choose_action(more, "Paste onto this picture")
    assert load_settings(study).areas["b.png"] == load_settings(study).areas["a.png"]
    choose_action(more, "Copy to all pictures")
    assert len(load_settings(study).areas) == 3
    press(page, "Undo")
    assert len(load_settings(study).areas) == 2
    Image.new("L", (400, 300), 255).save(tmp_path / "b_all.png")
    answers.paths.append(tmp_path / "b_all.png")
    choose_action(more, "Import masks…")
    assert [area.name for area in page.replay.stage.editor.areas] == ["Area 1", "all"]


def test_a_replay_is_saved_as_a_film_and_all_heat_maps_at_once(page, answers, tmp_path):
    choose(page.replay.transport.speed, 4.0)
    answers.paths += [tmp_path / "film.mp4", tmp_path]
    choose_action(page.replay.save_button, "Replay as a film…")
    with av.open(tmp_path / "film.mp4") as film:
        frames = [frame.to_ndarray(format="rgb24") for frame in film.decode(video=0)]
    assert (len(frames), frames[0].shape) == (15 + 30, (960, 1280, 3))
    third_fixation = round(250 * 3.2), round(354 * 3.2)
    assert frames[0][third_fixation] == pytest.approx((200, 30, 30), abs=6)
    assert frames[-1][third_fixation][2] > 130
    choose_action(page.replay.save_button, "Heat maps of all pictures…")
    assert sorted(path.name for path in (tmp_path / "heat maps").iterdir()) == ["a.png", "b.png", "c.png"]
    with Image.open(tmp_path / "heat maps" / "a.png") as image:
        assert image.getpixel((350, 50))[1] > 150 and image.getpixel((200, 20)) == (200, 30, 30)


def test_a_person_is_listed_once_with_the_trials_of_all_their_sittings(open_page, study):
    write_session(study, "P2", visit=2)
    page = open_page(study, "review")
    assert page.lists.sessions.model.frame["participant"].tolist() == ["P2", "P10"]
    assert page.lists.trials.model.frame["visit"].tolist() == [1, 1, 1, 2, 2, 2]
    click_row(page.lists.trials, 4)
    assert (page.recording.session.info.visit, page.replay.subtitle.text()) == (2, "P2, trial 1")
    assert page.lists.trials.view.currentIndex().row() == 4
    exclude(page, "Exclude participant…", "Asleep")
    assert set(badges(page.lists.trials)) == {"Excluded"}
