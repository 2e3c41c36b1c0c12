"""Record's list of people."""

import pytest
from PySide6.QtTest import QTest

from app.workspace.preferences import Preferences
from app.workspace.record.people import People
from app.workspace.record.person_dialogs import DetailsDialog, RenameDialog
from app.workspace.widgets import dialogs
from tests.lab.people import add_session, who
from tests.lab.test_details import CLEAN, details
from tests.workspace.fixtures import *  # noqa: F403
from tests.workspace.fixtures import press


@pytest.fixture
def fill_in(monkeypatch):
    def answer(kind, act):
        monkeypatch.setattr(kind, "exec", lambda dialog: (dialog.show(), act(dialog), dialog.result())[-1])

    return answer


def choose_row(page, session):
    page.people.table.view.selectRow(page.people.rows["session"].tolist().index(session))


def test_two_people_with_one_id_are_pointed_out_and_renamed(open_page, study, fill_in):
    for _ in range(2):
        add_session(study, "p01")
    page = open_page(study, "record")
    assert "2 different people" in page.people.notes.text() and page.people.rows["participant"].is_unique

    def rename(dialog):
        QTest.keyClicks(dialog.new_id, "P01")
        assert not dialog.go.isEnabled() and dialog.same_person.isVisible()
        QTest.keyClicks(dialog.new_id, "b")
        press(dialog, "Rename")

    fill_in(RenameDialog, rename)
    choose_row(page, "p01_2.h5")
    press(page, "Rename…")
    assert page.people.rows["participant"].tolist() == ["p01", "P01b"] and not page.people.notes.isVisible()


def test_withdrawing_a_try_out_lists_its_files_and_spares_the_real_one(open_page, study, monkeypatch):
    add_session(study, "p01")
    add_session(study, "p01", pilot=True)
    asked = []
    monkeypatch.setattr(dialogs, "confirm", lambda _, question, action: not asked.append(question))
    page = open_page(study, "record")
    choose_row(page, "p01_2.h5")
    press(page, "Withdraw…")
    assert "p01_2.h5" in asked[0] and "p01_2.json" in asked[0] and "p01.h5" not in asked[0]
    assert who(study) == [("p01", ["p01.h5"])]


def test_details_are_imported_with_the_ticked_columns_shared(open_page, study, answers, fill_in, tmp_path):
    add_session(study, "p01")
    (tmp_path / "people.csv").write_text(CLEAN)
    answers.paths.append(tmp_path / "people.csv")
    fill_in(DetailsDialog, lambda dialog: (press(dialog, "arm"), press(dialog, "Import")))
    page = open_page(study, "record")
    press(page, "Import details…")
    assert details(study, False) == {"p01": {"arm": "A"}} and "3 participants" in page.output.toPlainText()


def test_the_list_does_not_claim_to_be_empty_while_it_loads(open_page, study, monkeypatch):
    monkeypatch.setattr(People, "refresh", lambda _: None)
    assert open_page(study, "record").people.empty.title.text() == "Reading the sessions…"


def test_the_simulator_is_not_carried_into_another_study(open_page, study):
    Preferences().setValue("record/tracker", "simulated")
    assert open_page(study, "record").setup.tracker.value() == "tobii"


def test_resuming_takes_away_the_crashs_banner(open_page, study, window, monkeypatch):
    page = open_page(study, "record")
    page.setup.tracker.set_value("mouse")
    page.child.finished.emit("", "It ended unexpectedly.")
    assert window.banner.isVisible()
    monkeypatch.setattr(page.child, "start", lambda _: None)
    press(page, "Start")
    assert not window.banner.isVisible()
