"""Who is who: one rule for recording, import and renaming."""

import pytest

from analysis.dataset.settings import load_settings
from tests.lab.people import add_session, bring, copy_in, gaze_file, mentions, who
from tests.lab.test_withdrawal import exclude, withdraw
from tracker.errors import FovealError
from tracker.participants.details import change_details, details_of
from tracker.participants.history import find_attendance, read_history
from tracker.participants.identity import read_register
from tracker.participants.ids import propose_id
from tracker.participants.ownership import private_answers

with_and_without_tokens = pytest.mark.parametrize("tokens", [("a" * 32, "b" * 32), ("", "")])


def rename(foveal, study, participant, to, *flags):
    return foveal("rename", study.folder, "--participant", participant, "--to", to, *flags)


@with_and_without_tokens
def test_two_stations_people_stay_apart_and_can_be_renamed(study, other_station, foveal, tokens):
    add_session(study, "p01", tokens[0], shown=(0,))
    add_session(study, "p01", tokens[0], shown=(1, 2), sitting=2)
    add_session(other_station, "P01", tokens[1], shown=(0, 1, 2))
    copy_in(other_station, study)
    register = read_register(study)
    assert who(study) == [("P01", ["P01 (2).h5"]), ("p01", ["p01.h5", "p01_2.h5"])]
    assert "2 different people have the same ID" in register.notes()[0]
    assert len({person.label.lower() for person in register.people}) == 2
    with pytest.raises(FovealError, match="same ID"):
        find_attendance(read_history(study), "p01", "real")

    raw = {path: path.read_bytes() for path in study.session_paths()}
    assert rename(foveal, study, "p01", "p02").status
    assert rename(foveal, study, "P01 (2).h5", "p02").status == 0
    register = read_register(study)
    assert [person.label for person in register.people] == ["p01", "p02"] and not register.notes()
    assert [path.name for path in private_answers(register)[register.people[1]]] == ["P01 (2).json"]
    assert raw == {path: path.read_bytes() for path in study.session_paths()}


@with_and_without_tokens
def test_a_session_can_be_given_to_somebody_else_and_back(study, foveal, tokens):
    for sitting in (1, 2, 3):
        add_session(study, "p01", tokens[0], shown=(sitting,), sitting=sitting)
    assert rename(foveal, study, "p01", "p02", "--only", "p01.h5").status == 0
    assert who(study) == [("p01", ["p01_2.h5", "p01_3.h5"]), ("p02", ["p01.h5"])]
    assert "--same-person" in rename(foveal, study, "p02", "P01").err
    assert rename(foveal, study, "p02", "P01", "--same-person").status == 0
    assert who(study) == [("p01", ["p01.h5", "p01_2.h5", "p01_3.h5"])]
    rename(foveal, study, "p01", "p02", "--only", "p01.h5")
    withdraw(foveal, study, "p01")
    assert who(study) == [("p02", ["p01.h5"])]
    assert [path.name for path in study.private_dir.iterdir()] == ["p01.json"]


def test_exclusions_groups_and_details_follow_a_new_id(study, foveal):
    add_session(study, "p01")
    exclude(study, "P01")
    change_details(study, True, lambda _: {"p01": {"arm": "a"}})
    rename(foveal, study, "p01", "s7")
    settings = load_settings(study)
    assert (settings.groups, settings.exclusions[0].participant) == ({"s7": "a"}, "s7")
    assert list(details_of(read_register(study), True).values()) == [{"arm": "a"}]
    withdraw(foveal, study, "s7")
    assert mentions(study.folder, "s7") == mentions(study.folder, "p01") == []


def test_stations_propose_different_ids_and_never_a_used_one(study, other_station, foveal):
    first = propose_id(read_register(study))
    assert first.startswith("p01-") and first != propose_id(read_register(other_station))
    add_session(study, first)
    withdraw(foveal, study, first)
    assert propose_id(read_register(study)) == first.replace("01", "02")
    add_session(study, "P07")
    assert propose_id(read_register(study)) == first.replace("01", "08")


def test_letter_case_makes_no_second_person_in_an_import(study, foveal, tmp_path):
    bring(foveal, study, gaze_file(tmp_path / "a.csv", 900), "--participant", "P01")
    bring(foveal, study, gaze_file(tmp_path / "b.csv", 950), "--participant", "p01")
    assert who(study) == [("P01", ["P01.h5", "P01_2.h5"])]
    withdraw(foveal, study, "p01")
    assert not study.session_paths()


def test_files_of_one_name_are_not_taken_for_one_person(study, foveal, tmp_path):
    bring(foveal, study, gaze_file(tmp_path / "s1/gaze.csv", 900))
    refused = bring(foveal, study, gaze_file(tmp_path / "s2/gaze.csv", 950))
    assert refused.status and "taken for one person" in refused.err
    assert who(study) == [("gaze", ["gaze.h5"])]


def test_those_that_were_imported_so_earlier_are_told_apart(study):
    for sitting in (1, 2):
        details = {"file": "gaze.csv", "fingerprint": str(sitting)}
        add_session(study, "gaze", "", source="imported", sitting=sitting, details=details)
    assert who(study) == [("gaze", ["gaze.h5"]), ("gaze", ["gaze_2.h5"])]


def test_a_source_files_name_stays_out_of_the_study(study, foveal, tmp_path):
    file = gaze_file(tmp_path / "Ann Example 1999.csv", 900)
    assert bring(foveal, study, file, "--participant", "P01").status == 0
    assert mentions(study.folder, "Ann Example") == []


def test_a_recording_that_two_stations_imported_counts_once(study, other_station, foveal, tmp_path):
    file = gaze_file(tmp_path / "p01.csv", 900)
    bring(foveal, study, file)
    bring(foveal, other_station, file, "--participant", "Other")
    copy_in(other_station, study)
    (person,) = read_register(study).people
    assert [session.path.name for session in person.originals] == ["p01.h5"]
