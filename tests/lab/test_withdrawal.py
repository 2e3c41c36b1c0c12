"""A withdrawal deletes one person, all of them, and for good."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from analysis.dataset.settings import AnalysisSettings, Exclusion, load_settings, settings_path
from analysis.pictures.extraction.cache import cache_path
from analysis.pictures.extraction.extract import picture_features
from analysis.withdrawal import plan_withdrawal
from app.log import explain, log_path
from tests.lab.people import add_session, bring, copy_in, gaze_file, mentions, who
from tracker.errors import FovealError
from tracker.files import write_text
from tracker.participants.details import change_details
from tracker.participants.identity import read_register
from tracker.session.info import SessionInfo
from tracker.session.writer import SessionWriter
from tracker.simulation.simulate import simulate_study

LEAVER = "../leaver"


def exclude(study, participant):
    settings = AnalysisSettings(groups={participant: "a"}, exclusions=[Exclusion(reason="x", participant=participant)])
    write_text(settings_path(study), settings.model_dump_json())


@pytest.fixture
def full(study):
    add_session(study, LEAVER, "a")
    add_session(study, LEAVER, "a", sitting=2)
    add_session(study, "stayer")
    exclude(study, LEAVER.upper())
    for private in (False, True):
        change_details(study, private, lambda _: {LEAVER: {"arm": "a"}, "stayer": {"arm": "b"}})
    for path in ("results/fixations.csv", "results/cache/events", "private/results/groups.csv"):
        write_text(study.folder / path, LEAVER)
    return study


def withdraw(foveal, study, participant, *flags):
    return foveal("withdraw", study.folder, "--participant", participant, "--yes", *flags)


def test_nothing_of_a_withdrawn_participant_is_left(full, foveal):
    picture_features(full, ["luminance"])
    for path in ("sessions/.half-rebuilt.tmp", f".{'0' * 32}.tmp", ".importing-killed/0.h5"):
        write_text(full.folder / path, LEAVER)
    log_path().write_text(f"WARNING {LEAVER} is taken\nWARNING Something else\n")
    done = withdraw(foveal, full, LEAVER)
    assert done.status == 0 and done.out.count(".h5") == done.out.count(".json") == 2
    assert mentions(full.folder, "leaver") == mentions(full.folder, "LEAVER") == []
    assert mentions(full.folder, "stayer") == ["participants.json", "participants.json", "stayer.h5", "stayer.json"]
    assert cache_path(full).exists()
    assert log_path().read_text() == "WARNING Something else\n"


def test_the_log_is_never_told_an_id(caplog):
    for error in (FovealError(f"{LEAVER} is taken"), KeyError(LEAVER)):
        assert LEAVER in explain(error)
    assert "KeyError" in caplog.text and "leaver" not in caplog.text


def test_an_unknown_or_live_participant_deletes_nothing(full, foveal):
    before = mentions(full.folder, "leaver")
    assert "no participant 'leaver'" in withdraw(foveal, full, "leaver").err
    info = SessionInfo(participant=LEAVER, person="a", source="none", sitting=3)
    writer = SessionWriter(full.sessions_dir / "third.h5", info, full.manifest)
    assert "still being recorded" in withdraw(foveal, full, LEAVER).err
    writer.close()
    assert mentions(full.folder, "leaver") == sorted([*before, "third.h5"])


@pytest.mark.parametrize("token", [None, ""])
def test_a_try_out_goes_without_the_real_participant(study, foveal, token):
    add_session(study, "p01", token, pilot=True)
    add_session(study, "p01", token)
    exclude(study, "p01")
    refused = withdraw(foveal, study, "p01")
    assert refused.status and "(pilot, p01.h5)" in refused.err and "(real, p01_2.h5)" in refused.err
    assert withdraw(foveal, study, "p01", "--kind", "pilot").status == 0
    assert mentions(study.folder, "p01") == ["analysis.json", "p01_2.h5", "p01_2.json"]
    assert "no pilot participant" in withdraw(foveal, study, "p01", "--kind", "pilot").err
    assert load_settings(study).exclusions


@pytest.mark.parametrize("token", [None, ""])
def test_one_of_two_people_with_one_id_goes_alone(study, other_station, foveal, token):
    add_session(study, "p01", token)
    add_session(other_station, "p01", token)
    copy_in(other_station, study)
    assert withdraw(foveal, study, "p01").status
    assert withdraw(foveal, study, read_register(study).whose("p01.h5").label).status == 0
    assert mentions(study.folder, "p01") == ["p01 (2).h5", "p01 (2).json"]


def close_private_folder(study, monkeypatch):
    iterdir = Path.iterdir

    def closed(folder):
        if folder.is_relative_to(study.private_dir):
            raise PermissionError(errno.EACCES, "Permission denied")
        return iterdir(folder)

    monkeypatch.setattr(Path, "iterdir", closed)


def test_a_closed_private_folder_stops_it_before_anything_goes(full, foveal, monkeypatch):
    close_private_folder(full, monkeypatch)
    refused = withdraw(foveal, full, LEAVER)
    assert refused.status and "cannot be read" in refused.err and "Deleted" not in refused.out
    assert len(full.session_paths()) == 3


@pytest.mark.parametrize("held", ["fixations.csv", "*leaver.h5", "*leaver.json"])
def test_a_file_that_is_open_elsewhere_is_named_and_goes_next_time(full, foveal, monkeypatch, held):
    unlink = Path.unlink

    def refusing(path, missing_ok=False):
        if path.match(held):
            raise PermissionError(errno.EACCES, "Sharing violation", str(path))
        unlink(path, missing_ok)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", refusing)
        stopped = withdraw(foveal, full, LEAVER)
    (left,) = mentions(full.folder, "leaver")
    assert stopped.status and f"{left}: it is open in another program" in stopped.err
    assert who(full) == [("stayer", ["stayer.h5"])]
    assert withdraw(foveal, full, LEAVER).status == 0
    assert mentions(full.folder, "leaver") == []


def test_a_read_only_session_goes(full, foveal, monkeypatch):
    unlink = Path.unlink

    def as_on_windows(path, missing_ok=False):
        if path.exists() and not path.stat().st_mode & 0o200:
            raise PermissionError(errno.EACCES, "Access is denied", str(path))
        unlink(path, missing_ok)

    if os.name != "nt":
        monkeypatch.setattr(Path, "unlink", as_on_windows)
    for path in full.session_paths():
        path.chmod(0o444)
    assert withdraw(foveal, full, LEAVER).status == 0
    assert mentions(full.folder, "leaver") == []


@pytest.mark.parametrize("token", [None, ""])
def test_a_copy_from_a_backup_counts_nowhere(study, other_station, foveal, token):
    add_session(other_station, "p01", token)
    add_session(study, "p02")
    copy_in(other_station, study)
    withdraw(foveal, study, "p01")
    copy_in(other_station, study, " restored")
    register = read_register(study)
    assert [person.id for person in register.people] == ["p02"] and "has withdrawn" in register.notes()[0]
    assert foveal("withdraw", study.folder, "--yes").status == 0
    assert mentions(study.folder, "p01") == [] and who(study) == [("p02", ["p02.h5"])]


def test_importing_the_same_files_again_does_not_bring_them_back(study, foveal, tmp_path):
    files = [gaze_file(tmp_path / "p01.csv", 900), gaze_file(tmp_path / "p02.csv", 950)]
    bring(foveal, study, *files)
    withdraw(foveal, study, "p01")
    assert "Withdrawn from the study, and left out (1): p01" in bring(foveal, study, *files).out
    assert who(study) == [("p02", ["p02.h5"])]
    bring(foveal, study, *files, "--again")
    assert who(study) == [("p01", ["p01.h5"]), ("p02", ["p02.h5"])]


def test_only_the_person_who_was_shown_is_deleted(study):
    add_session(study, "p01")
    plan = plan_withdrawal(study, "p01")
    shutil.rmtree(study.sessions_dir)
    add_session(study, "p01")
    with pytest.raises(FovealError, match="no participant"):
        plan.carry_out()
    assert who(study) == [("p01", ["p01.h5"])]


def test_an_analysis_that_cannot_read_the_private_answers_says_so(study, foveal, monkeypatch):
    simulate_study(study, 1, 60)
    close_private_folder(study, monkeypatch)
    done = foveal("analyze", study.folder)
    assert "private" in done.err + done.out and "cannot be read" in done.err + done.out
