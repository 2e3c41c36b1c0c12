import json
import re
from pathlib import Path

import h5py
import numpy as np
import pytest

from tests.session.counting import INFO, numbered_gaze
from tracker.errors import FovealError
from tracker.session.reader import Session
from tracker.session.tables import TABLES, make_row
from tracker.session.writer import whole_session
from tracker.study.manifest import Manifest
from tracker.study.session_files import unused_session_path

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def path(tmp_path):
    with whole_session(tmp_path / "p01.h5", INFO, Manifest()) as store:
        store.append("gaze", numbered_gaze(range(3000)))
        store.append("trials", make_row("trials", picture="smörgås.jpg", onset_us=1_000_000))
        store.append("trials", make_row("trials", picture="smörgås.jpg", onset_us=1_000_000, offset_us=2_000_000))
    return tmp_path / "p01.h5"


def test_plain_h5py_reads_a_session_as_the_docs_show(path, monkeypatch):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/files.md").read_text(encoding="utf-8"), re.S)[1]
    names = {}
    exec(example.replace("my-study/sessions/p01.h5", path.as_posix()), names)
    assert names["during"]["device_time_us"].tolist() == list(range(1000, 2000))
    assert names["picture"] == "smörgås.jpg"
    assert names["info"]["participant"] == "p01"


def test_every_table_explains_itself_and_empty_streams_are_valid(path):
    with h5py.File(path) as file:
        assert file["gaze"]["time_us"].dtype == np.int64
        assert (len(file["trials"]), len(file["eye_openness"]), file.attrs["simulated"]) == (1, 0, True)
        for name in TABLES:
            assert list(json.loads(file[name].attrs["units"])) == list(file[name].dtype.names)
            assert file[name].compression is None and not file[name].dtype.hasobject


@pytest.mark.parametrize(
    ("start_us", "end_us", "numbers"),
    [(1000, 3000, [1, 2]), (1001, 3001, [2, 3]), (-5, 1, [0]), (2_999_000, None, [2999]), (9000, 2000, [])],
)
def test_gaze_is_cut_by_stamp_with_the_end_excluded(path, start_us, end_us, numbers):
    assert Session(path).gaze(start_us, end_us)["device_time_us"].tolist() == numbers


def edit(change):
    def apply(path):
        with h5py.File(path, "r+") as file:
            change(file)

    return apply


def link_out(file):
    del file["gaze"]
    file["gaze"] = h5py.ExternalLink("other.h5", "gaze")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_text("time_ms,x,y"), "not an HDF5 file"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "cut off"),
        (lambda path: path.unlink(), "does not exist"),
        (lambda path: h5py.File(path, "w").close(), "not a Foveal session"),
        (edit(lambda file: file.attrs.modify("format_version", 99)), "format version 99"),
        (edit(link_out), "links to other files"),
        (edit(lambda file: file.create_dataset("x", (1,), "u1", external=[("raw", 0, 1)])), "links to other files"),
        (edit(lambda file: file.pop("trials")), "`trials` is missing"),
        (edit(lambda file: file["gaze"].resize((10**11,))), "more rows than the file holds"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(path, spoil, cause):
    spoil(path)
    with pytest.raises(FovealError, match=cause) as error:
        Session(path)
    assert path.name in str(error.value)


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    with pytest.raises(KeyError), whole_session(tmp_path / "p01.h5", INFO):
        raise KeyError
    assert not list(tmp_path.iterdir())


def test_hdf5_is_never_given_a_write_that_would_not_fit(tmp_path, monkeypatch):
    monkeypatch.setattr("tracker.session.disk.free_bytes", lambda folder: 5_000_000)
    with pytest.raises(OSError, match="disk is full"), whole_session(tmp_path / "p01.h5", INFO) as store:
        store.append("gaze", numbered_gaze(range(20_000)))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("participant", ["../x", "..", "a/b\\c", "CON", "=1+1", "<b>", "é" * 200, ".hidden"])
def test_any_participant_id_gives_a_visible_file_in_the_folder(tmp_path, participant):
    path = unused_session_path(tmp_path, participant)
    path.touch()
    assert path.parent == tmp_path and not path.name.startswith(".") and path.stem != "CON"
    assert unused_session_path(tmp_path, participant.upper()).name.casefold() != path.name.casefold()


def test_long_text_is_cut_between_characters():
    assert make_row("notices", detail="x" + "é" * 400)["detail"][0].decode() == "x" + "é" * 239
