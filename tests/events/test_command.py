import errno

import pandas as pd
import pytest

from analysis.readers.files import read_recordings
from tests.events.recordings import STOPS, during, lose, scanpath, write_session

SCREEN = "--screen-px", "1920x1080", "--screen-mm", "528x297", "--distance-mm", "650"


def write_table(path, start_ms=0):
    gaze = scanpath(120)
    gaze = lose(gaze, during(gaze, 2600, 2800))
    path.parent.mkdir(exist_ok=True)
    table = {"time_ms": gaze["time_us"] / 1000 + start_ms, "x": gaze["left_x_px"], "y": gaze["left_y_px"]}
    pd.DataFrame(table).to_csv(path, index=False)
    return path


def test_events_of_several_files_are_on_their_own_clocks(foveal, tmp_path):
    files = write_table(tmp_path / "a.csv"), write_table(tmp_path / "b.csv", 86_400_000)
    result = foveal("events", *files, "--out", tmp_path / "new" / "events.csv", *SCREEN)
    assert result.status == 0
    assert "fixations: 12, saccades: 8, blinks: 2" in result.out
    events = pd.read_csv(tmp_path / "new" / "events.csv")
    assert events.groupby("recording").start_ms.min().to_dict() == {"a": 0, "b": 86_400_000}
    assert not events.simulated.any()


def test_a_session_brings_its_screen_and_says_if_it_is_simulated(foveal, screen, tmp_path):
    write_session(tmp_path / "s.h5", screen, scanpath(60), [], simulated=True)
    assert foveal("events", tmp_path / "s.h5", "--out", tmp_path / "e.csv", "--detector", "idt").status == 0
    events = pd.read_csv(tmp_path / "e.csv")
    assert (events.type == "fixation").sum() == len(STOPS)
    assert events.simulated.all()


def test_files_that_share_a_stem_stay_apart(foveal, tmp_path):
    files = [write_table(tmp_path / folder / "gaze.csv") for folder in "ab"]
    assert foveal("events", *files, files[0], "--out", tmp_path / "e.csv", *SCREEN).status == 0
    assert pd.read_csv(tmp_path / "e.csv").recording.unique().tolist() == [file.as_posix() for file in files]


@pytest.mark.parametrize(
    ("out", "flags", "message"),
    [
        ("e.csv", (), "--screen-px"),
        ("e.csv", (*SCREEN, "--detector", "best"), "default, ivt, idt"),
        ("a.csv", SCREEN, "would be overwritten"),
        (".", SCREEN, "is a folder"),
    ],
)
def test_a_refusal_names_the_way_out_and_writes_nothing(foveal, tmp_path, out, flags, message):
    before = {path: path.read_bytes() for path in [write_table(tmp_path / "a.csv")]}
    result = foveal("events", tmp_path / "a.csv", "--out", tmp_path / out, *flags)
    assert result.status == 1
    assert message in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_fixation_table_is_refused(foveal, tmp_path):
    (tmp_path / "f.csv").write_text("participant,picture,x,y,duration_ms\n1,a.png,3,4,200\n", encoding="utf-8")
    assert "holds no gaze samples" in foveal("events", tmp_path / "f.csv", "--out", tmp_path / "e.csv", *SCREEN).err


def test_a_later_file_that_cannot_be_read_is_named_and_the_old_table_stays(foveal, tmp_path, monkeypatch):
    def locked(path, *arguments):
        if path.stem == "b":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return read_recordings(path, *arguments)

    monkeypatch.setattr("analysis.exports.events.read_recordings", locked)
    files = [write_table(tmp_path / name) for name in ("a.csv", "b.csv", "e.csv")]
    files[2].write_text("recording,type,start_ms\n")
    before = {path: path.read_bytes() for path in files}
    assert "b.csv: Permission denied" in foveal("events", *files[:2], "--out", files[2], *SCREEN).err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_file_of_raw_gaze_is_never_written_over(foveal, tmp_path):
    raw = "time_ms,x,y\n0,1,1\n"
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(raw)
    result = foveal("events", "--out", tmp_path / "a.csv", tmp_path / "b.csv")
    assert result.status != 0 and "Foveal did not write it" in result.err
    assert (tmp_path / "a.csv").read_text() == raw
