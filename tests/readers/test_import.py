"""`foveal import` and `foveal check`."""

import json
import os
import random
import subprocess
import sys
import tempfile

import h5py
import pytest

from analysis.readers.importing.importer import import_files, read_files
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from tests.readers.tables import (
    FIXATIONS,
    FLAGS,
    SAMPLES,
    as_text,
    contents,
    draw_pictures,
    pro_lab_rows,
    sdk_dictionaries,
    without,
)
from tracker.errors import FovealError
from tracker.progress import Cancelled
from tracker.session.reader import Session
from tracker.study.folder import open_study
from tracker.study.new import add_pictures, create_study
from tracker.study.screen import Placement


def test_samples_become_a_session_on_the_studys_screen(study, write, foveal, screen):
    assert foveal("import", study.folder, write(SAMPLES, "p7.csv")).status == 0
    session = Session(study.sessions_dir / "p7.h5")
    assert (session.info.source, session.info.eyes, session.info.screen) == ("imported", "combined", screen)
    facts = json.loads(foveal("check", session.path, "--json").out)
    assert [facts[key] for key in ("samples", "rate_hz", "trials", "complete")] == [30, 100, 0, True]


def test_fixations_need_no_screen_and_teach_the_study_its_pictures(tmp_path, write):
    study, _ = create_study(tmp_path / "published", picture_px=(800, 600))
    result = import_files(study, [write(FIXATIONS + "s1,A.JPG,1,2,100\n")])
    assert [path.name for path in result.sessions] == ["s1.h5", "s2.h5"]
    session = Session(result.sessions[0])
    columns = ["picture", "viewing", "picture_width_px"]
    assert session.trials[columns].tolist() == [(b"a.jpg", 1, 800), (b"b.jpg", 1, 800), (b"a.jpg", 2, 800)]
    assert session.info.screen is None and len(session.table("fixations")) == 4
    assert [picture.name for picture in open_study(study.folder).manifest.pictures] == ["a.jpg", "b.jpg"]


def test_the_same_data_under_another_name_or_dialect_is_not_imported_again(study, write):
    lab = as_text(pro_lab_rows())
    files = [write(SAMPLES, "a.csv"), write(FIXATIONS, "f.csv"), write(lab, "lab.tsv")]
    assert len(import_files(study, files).sessions) == 4
    before = contents(study.folder)
    copies = [
        write(SAMPLES.replace(",", ";"), "copy.csv"),
        write(as_text(without(pro_lab_rows(), "right")), "again.tsv"),
    ]
    result = import_files(study, files + copies)
    assert (result.sessions, len(result.skipped)) == ([], 6)
    assert contents(study.folder) == before


def test_files_that_differ_in_one_value_are_both_imported(study, write):
    files = [write(SAMPLES, "a.csv"), write(SAMPLES.replace("205.25", "205.5"), "b.csv")]
    assert len(import_files(study, files).sessions) == 2


def test_a_second_recording_is_a_second_sitting(study, write):
    result = import_files(study, [write(as_text(pro_lab_rows("P1", "Rec1") + pro_lab_rows("P1", "Rec2")))])
    assert [(path.name, Session(path).info.sitting) for path in result.sessions] == [("P1.h5", 1), ("P1_2.h5", 2)]


def test_unnamed_files_of_one_name_are_not_taken_for_one_person(study, write, tmp_path):
    (tmp_path / "other").mkdir()
    files = [write(SAMPLES, "gaze.csv"), write(SAMPLES.replace(".25", ".5"), "other/gaze.csv")]
    with pytest.raises(FovealError, match="taken for one person"):
        import_files(study, files)
    assert "several sittings (1): Kim" in import_files(study, files, options=ReadOptions(participant="Kim")).notes[-1]


def test_one_participants_messages_are_never_lent_to_another(write):
    gaze = as_text(sdk_dictionaries())
    messages = write("system_time_stamp\tmsg\n7050000\tonset_a.jpg\n", "p1_msg.tsv")
    files = [write(gaze, "p1.tsv"), write(gaze, "p2.tsv"), messages]
    assert [len(each.trials) for each in read_files(files, ReadOptions())] == [1, 0]
    assert [len(each.trials) for each in read_files(files[1:], ReadOptions())] == [1]


def test_many_files_wait_in_one_temporary_file(write, monkeypatch):
    opened, real = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: opened.append(1) or real())
    files = [write(f"time_ms,x,y\n0,{x},9\n", f"{x}.csv") for x in range(5)]
    assert [each.gaze["left_x_px"][0] for each in read_files(files, ReadOptions())] == [0, 1, 2, 3, 4]
    assert len(opened) <= 1


def test_a_corrected_fixation_table_does_not_double_its_participant(study, write):
    import_files(study, [write(FIXATIONS)])
    with pytest.raises(FovealError, match=r"other fixations of 's1' on a.jpg"):
        import_files(study, [write(FIXATIONS.replace("10.5", "11.5"))])


def test_one_bad_file_stops_them_all(study, write):
    before = contents(study.folder)
    with pytest.raises(FovealError, match=r"bad.csv"):
        import_files(study, [write(FIXATIONS), write(SAMPLES + "5,1,1\n", "bad.csv")])
    assert contents(study.folder) == before


@pytest.mark.parametrize("failure", [Cancelled, OSError])
def test_an_import_that_stops_while_writing_leaves_nothing(study, write, failure):
    def progress(stage, done, total):
        if stage == "Writing sessions" and done == 1:
            raise failure

    before = contents(study.folder)
    with pytest.raises(failure):
        import_files(study, [write(FIXATIONS)], progress=progress)
    assert contents(study.folder) == before and not study.manifest.pictures


def test_a_failure_at_the_last_step_takes_the_sessions_back(study, write, monkeypatch):
    def refuse(self):
        raise OSError("disk full")

    monkeypatch.setattr(type(study), "save", refuse)
    with pytest.raises(OSError, match="disk full"):
        import_files(study, [write(FIXATIONS)])
    assert study.session_paths() == []


def test_the_studys_monitor_is_not_assumed_for_a_file_from_another(study, write, foveal):
    path = write(as_text([row | {"Recording resolution width": 1280} for row in pro_lab_rows()]))
    result = foveal("import", study.folder, path)
    assert result.status == 1 and "1280x1080" in result.err and "--screen-mm WxH --distance-mm D" in result.err
    assert foveal("import", study.folder, path, *FLAGS).status == 0
    assert Session(study.session_paths()[0]).info.screen.width_px == 1280


@pytest.mark.parametrize(
    ("rule", "rectangle"),
    [("own-size", (920, 510, 80, 60)), ("fit", (240, 0, 1440, 1080)), ("stretch", (0, 0, 1920, 1080))],
)
def test_where_a_known_picture_stood_is_asked_for(study, write, tmp_path, rule, rectangle):
    add_pictures(study, draw_pictures(tmp_path / "pictures", "Cat.png"))
    path = write(as_text(without(pro_lab_rows(), "Media")))
    with pytest.raises(NeedsAnswer, match="--placement"):
        import_files(study, [path])
    (trial,) = Session(import_files(study, [path], options=ReadOptions(placement=rule)).sessions[0]).trials
    assert (trial["picture"], Placement.of_trial(trial)) == (b"Cat.png", (*rectangle, 80, 60))


def test_ids_stay_text_and_sessions_stay_in_their_folder(study, write):
    ids = ["../x", "=1+1", "<b>", "007", "CON", "a/b", "a_b", "NA"]
    table = "participant,picture,x,y,duration_ms\n" + "".join(f"{name},a.jpg,5,6,70\n" for name in ids)
    result = import_files(study, [write(table)])
    assert [Session(path).info.participant for path in result.sessions] == ids
    assert sorted(result.sessions) == study.session_paths()


BAD = {
    "is empty": b"",
    "binary file": random.Random(0).randbytes(3000),
    "a binary file": bytes(3000),
    "no gaze samples": "time_ms,x,y\n",
    "cut off in the middle of line 31": SAMPLES[:-10],
    "cut off in the middle of line 5": FIXATIONS[:-7],
    "cut off in the middle of line 31.": SAMPLES + "\0" * 9,
    "time runs backwards at line 32, from 290 to 15": SAMPLES + "15,1,1\n",
    "line 3, column 'x': 'oops' is not a number": SAMPLES.replace("101.5", "oops"),
    "line 2, has 4 cells": SAMPLES.replace("100.5", "100,5"),
    "line 2, has no usable value for 'duration_ms'": FIXATIONS.replace("200", "-200"),
    "differ only in letter case": FIXATIONS.replace("s2", "S1"),
    "2 columns called 'x'": "time_ms,x,y,X\n0,1,2,3\n",
    "table of norms": "picture,valence\na.jpg,5\n",
    "table of messages": "system_time_stamp\tmsg\n1\thello\n",
    "lost their last digits": "time_us,x,y\n" + "1.56467E+15,1,2\n" * 30,
    "not a gaze file": "Dear colleague,\nhere are the data.\n",
    "not a readable workbook": b"PK\x03\x04" + bytes(100),
    "cannot be unpacked": b"\x1f\x8b\x08" + bytes(9),
    "damaged": b"\x89HDF\r\n\x1a\n" + bytes(50),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_gets_one_message_with_the_file_and_the_cause(study, write, foveal, cause):
    path = write(BAD[cause], "bad.dat")
    for result in (foveal("check", path, "--json"), foveal("import", study.folder, path)):
        assert (result.status, result.out) == (1, "")
        assert cause in result.err and "bad.dat" in result.err
    assert study.session_paths() == []


def test_a_line_number_is_right_deep_in_a_file(write, foveal, small_blocks):
    rows = "".join(f"{10 * i if i != 900 else 5},1,2\r\n" + "\r\n" * (i == 500) for i in range(1000))
    assert "line 904" in foveal("check", write("A title\r\ntime_ms,x,y\r\n" + rows)).err


def test_a_foreign_hdf5_file_is_named_as_such(study, tmp_path, foveal):
    with h5py.File(path := tmp_path / "other.h5", "w") as file:
        file["gaze"] = h5py.ExternalLink("elsewhere.h5", "/gaze")
    assert "not a Foveal session" in foveal("check", path).err
    assert "not a Foveal session" in foveal("import", study.folder, path).err


def test_check_loads_nothing_heavy(write):
    code = "import sys; from app.cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "check", os.fspath(write(SAMPLES))]
    words = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "samples" in words and not words & {"PySide6", "sklearn", "scipy", "pandas", "h5py", "PIL"}
