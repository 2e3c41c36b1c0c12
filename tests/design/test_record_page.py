import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication

from tests.workspace.fixtures import press
from tracker.session.info import SessionInfo
from tracker.session.tables import make_row
from tracker.session.writer import whole_session
from tracker.study.folder import open_study
from tracker.study.new import create_study
from tracker.study.planning.plan import make_plan


@pytest.fixture
def study(tmp_path, screen):
    (tmp_path / "pictures").mkdir()
    for number in range(3):
        Image.new("L", (320, 240), 80 * number).save(tmp_path / f"pictures/{number}.png")
    return create_study(tmp_path / "study", pictures=tmp_path / "pictures", screen=screen)[0]


def test_the_placeholder_consent_blocks_all_but_a_pilot(open_page, study):
    page = open_page(study, "record")
    assert page.setup.participant.text().startswith("p01-") and not page.start.isEnabled()
    page.setup.pilot.setChecked(True)
    assert page.start.isEnabled()


def test_pictures_that_have_moved_can_be_located_from_the_checks(open_page, study, answers, tmp_path):
    answers.paths.append((tmp_path / "pictures").rename(tmp_path / "moved"))
    page = open_page(open_study(study.folder), "record")
    QApplication.processEvents()
    press(page, "Locate pictures…")
    assert {check.name: check.level for check in page.checks}["Pictures"] == "ok"


def test_simulated_observers_are_listed_with_their_quality_and_can_be_withdrawn(open_page, study, answers):
    page = open_page(study, "record")
    page.people.observers.setValue(2)
    press(page, "Simulate observers")
    rows = page.people.rows
    assert rows[["kind", "status", "trials"]].to_numpy().tolist() == [["simulated", "Done", 3]] * 2
    assert rows["accuracy_deg"].between(0.05, 1).all() and rows["loss"].between(0, 0.25).all()
    page.setup.tracker.set_value("simulated")
    page.setup.participant.setText("SIM001")
    assert not page.start.isEnabled() and "taken" in page.hint.text()
    page.people.table.view.selectRow(0)
    press(page, "Withdraw…")
    assert page.people.rows["participant"].tolist() == ["sim002"]


def test_choosing_an_interrupted_participant_offers_to_resume(open_page, study):
    plan = {"plan": [list(planned) for planned in make_plan(study.manifest, 0).trials]}
    info = SessionInfo(participant="--pilot", source="mouse", details=plan)
    with whole_session(study.sessions_dir / "a.h5", info, study.manifest) as store:
        store.append("trials", make_row("trials", picture="0.png"))
    page = open_page(study, "record")
    page.people.table.view.selectRow(0)
    assert (page.start.text(), page.people.rows["status"][0]) == ("Resume", "2 to go")
    assert page.setup.record_arguments() == ["--participant=--pilot", "--language=en", "--tracker=mouse"]


def test_a_missing_tobii_comes_back_as_a_message(open_page, study, window, qtbot):
    page = open_page(study, "record")
    page.setup.pilot.setChecked(True)
    with qtbot.waitSignal(page.child.finished, timeout=120_000):
        press(page, "Start")
        assert not page.can_close()
    assert "Tobii" in window.banner.message.text() or "tracker" in window.banner.message.text()
    assert not study.session_paths()
    window.banner.dismiss()


def test_a_check_that_fails_leads_to_its_place_in_design(open_page, study, window):
    press(open_page(study, "record"), "Open in Design")
    tabs = window.steps.pages["design"].tabs
    assert tabs.isVisible() and tabs.tabText(tabs.currentIndex()) == "Text"
