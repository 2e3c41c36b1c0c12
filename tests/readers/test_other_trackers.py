"""EyeLink, Data Viewer, Gazepoint, PyGaze, E-Prime, ioHub and Titta files."""

import gzip
import json
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.readers.files import read_recordings
from analysis.readers.importing.importer import import_files
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from tests.readers import trackers
from tests.readers.tables import SCREEN
from tracker.errors import FovealError
from tracker.session.reader import Session
from tracker.study.new import create_study

TEXTS = {
    "both eyes": trackers.asc,
    "remote": partial(trackers.asc, eyes=("LEFT",), remote=True),
    "gazepoint": trackers.gazepoint,
    "pygaze": trackers.pygaze,
    "eyetribe": trackers.eyetribe,
    "e-prime": trackers.eprime,
    "e-prime pro": partial(trackers.eprime, pro=True),
    "sample report": trackers.sample_report,
}
HDF5 = {
    "iohub": trackers.iohub,
    "iohub monocular": partial(trackers.iohub, monocular=True, unit="height"),
    "titta": trackers.titta,
}
SAVINGS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "unicode": lambda text: text.encode("utf-16"),
    "marked": lambda text: (text + "\n\n").encode("utf-8-sig"),
    "packed": lambda text: gzip.compress(text.encode()),
}


def assert_is(recording, run, on_its_clock=True):
    gaze = recording.gaze
    assert gaze["left_gaze_valid"].tolist() == run.valid.tolist()
    np.testing.assert_allclose(gaze["left_x_px"][run.valid], run.x[run.valid], atol=0.01)
    np.testing.assert_allclose(gaze["left_y_px"][run.valid], run.y[run.valid], atol=0.01)
    scale = 1 if recording.pupil_unit == "mm" else 1000
    np.testing.assert_allclose(gaze["left_pupil_mm"], np.where(run.valid, run.pupil * scale, np.nan), rtol=1e-5)
    assert recording.rate_hz == pytest.approx(1000 / run.period_ms)
    assert recording.loss == pytest.approx(1 - run.valid.mean())
    assert [name.decode() for name in recording.trials["picture"]] == run.pictures
    spans_us = 1000 * np.array([run.span_ms(trial) for trial in run.trials])
    assert (recording.trials["offset_us"] - recording.trials["onset_us"]).tolist() == np.diff(spans_us)[:, 0].tolist()
    assert recording.trials["completed"].all()
    if on_its_clock:
        assert gaze["time_us"].tolist() == (1000 * run.time_ms).tolist()
        assert recording.trials["onset_us"].tolist() == spans_us[:, 0].tolist()


@pytest.mark.parametrize("kind", [*TEXTS, *HDF5])
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), saving=st.sampled_from(list(SAVINGS)))
def test_any_experiment_comes_back_as_it_was(kind, seed, saving, tmp_path_factory):
    run = trackers.experiment(seed)
    path = tmp_path_factory.mktemp("other") / "no extension"
    if kind in HDF5:
        HDF5[kind](run, path)
    else:
        path.write_bytes(SAVINGS[saving](TEXTS[kind](run)))
    (recording,) = read_recordings(path, SCREEN)
    assert_is(recording, run, on_its_clock=kind != "gazepoint")


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), saving=st.sampled_from(list(SAVINGS)))
def test_any_fixation_report_comes_back_as_it_was(seed, saving, tmp_path_factory):
    run = trackers.experiment(seed)
    path = tmp_path_factory.mktemp("other") / "report.xls"
    path.write_bytes(SAVINGS[saving](trackers.fixation_report(run)))
    (recording,) = read_recordings(path)
    fixations = recording.tables["fixations"]
    assert [name.decode() for name in recording.trials["picture"]] == run.pictures
    assert fixations[["trial", "x_px", "y_px"]].tolist() == [row[1:4] for row in run.rows()]
    assert fixations["start_ms"].tolist() == [time - run.span_ms(trial)[0] for time, trial, *_ in run.rows()]


@pytest.mark.parametrize("kind", TEXTS)
def test_a_file_is_the_same_in_many_blocks(kind, write, request):
    run = trackers.experiment(1)
    path = write(TEXTS[kind](run))
    (whole,) = read_recordings(path)
    request.getfixturevalue("small_blocks")
    (recording,) = read_recordings(path, SCREEN)
    assert_is(recording, run, on_its_clock=kind != "gazepoint")
    assert recording.fingerprint == whole.fingerprint


@pytest.mark.parametrize("change", [("\t", " "), (".5", ",5"), ("\n", "\r"), ("EFIX", "2 lines in a message\nEFIX")])
def test_an_untidy_asc_file_is_the_same(change, write):
    run = trackers.experiment(2)
    assert_is(*read_recordings(write(trackers.asc(run).replace(*change))), run)


def test_an_asc_file_at_2000_hz_with_areas_and_a_change_of_eye(write):
    def block(start, eye):
        samples = "".join(f"{start + row // 2}\t{100 + row}.0\t50.0\t314.0\t...\n" for row in range(40))
        return f"START\t{start} \t{eye}\nPUPIL\tAREA\nSAMPLES\tGAZE\t{eye}\tRATE\t2000.00\n{samples}END\t{start + 20}\n"

    (recording,) = read_recordings(write("MSG\t1 GAZE_COORDS 0 0 800 600\n" + block(10, "LEFT") + block(50, "RIGHT")))
    assert (recording.rate_hz, recording.loss, recording.eyes) == (2000, 0, "both")
    assert recording.geometry == {"width_px": 800, "height_px": 600}
    assert recording.gaze["right_gaze_valid"].tolist() == [False] * 40 + [True] * 40
    assert recording.gaze["left_pupil_mm"][0] == pytest.approx(20, abs=0.01)
    assert recording.trials[["onset_us", "offset_us"]].tolist() == [(10_000, 30_000), (50_000, 70_000)]


def test_a_cut_asc_file_is_read_up_to_the_cut(write):
    text = trackers.asc(trackers.experiment(3))
    (recording,) = read_recordings(write(text[: text.rindex("\t.....") - 12]))
    assert recording.trials["completed"].tolist() == [True, True, True, False]
    assert "cut off" in recording.notes[0]


@pytest.mark.parametrize(
    ("content", "name", "advice"),
    [
        (b"SR_RESEARCH_1000FILE\n", "a.edf", "EyeLink EDF.*edf2asc"),
        (b"XDF:\x01\x3a", "a.bin", "XDF.*pyxdf"),
        (b"\x09\0\0\0", "a.idf", "SMI.*IDF Converter"),
        ("## [BeGaze]\nTime\tType\tTrial\tL POR X [px]\tL POR Y [px]\n1\tSMP\t1\t2\t3\n", "a.txt", "SMI.*--column"),
        ("** CONVERTED FROM a.edf\nSTART\t1 \tLEFT\tEVENTS\nEFIX L 1\t9\t8\t1.0\t2.0\t3\n", "a.asc", "no samples"),
        ("** CONVERTED FROM a.edf\nSTART\t1 \tLEFT\nSAMPLES\tHREF\tLEFT\n", "a.asc", "edf2asc -sg"),
        ("** CONVERTED FROM a.edf\nSTART\t1 \tLEFT\n1\t2.0\t3.0\t4.0\n2\t2.0\t3x\t4.0\n", "a.asc", "line 4"),
        ("TIME,FPOGID,BPOGX,BPOGY\n" + "".join(f"{i},{i},0.5,0.5\n" for i in range(9)), "a.csv", "all_gaze"),
    ],
)
def test_what_is_not_read_is_named_with_the_way_out(content, name, advice, write):
    with pytest.raises(FovealError, match=advice):
        read_recordings(write(content, name))


def test_a_pickle_in_a_titta_file_is_not_run(tmp_path):
    class Writes:
        def __reduce__(self):
            return (tmp_path / "ran").mkdir, ()

    run = trackers.experiment(4)
    assert_is(*read_recordings(trackers.titta(run, tmp_path / "p1.h5", Writes()), SCREEN), run)
    assert not (tmp_path / "ran").exists()


def test_an_arbitrary_pupil_is_stored_as_such_and_pygazes_default_screen_is_not_believed(study, write):
    run = trackers.experiment(5)
    paths = import_files(study, [write(trackers.asc(run), "a.asc"), write(trackers.pygaze(run), "b.tsv")]).sessions
    assert [Session(path).info.pupil_unit for path in paths] == ["arbitrary", "mm"]
    assert Session(paths[1]).info.screen == study.manifest.screen


def test_a_fixation_report_is_moved_from_the_screen_onto_its_pictures(tmp_path, write):
    run = trackers.experiment(6)
    study = create_study(tmp_path / "study", picture_px=(800, 450))[0]
    path = write(trackers.fixation_report(run))
    with pytest.raises(NeedsAnswer, match="--screen-px"):
        import_files(study, [path])
    with pytest.raises(NeedsAnswer, match="--placement"):
        import_files(study, [path], SCREEN)
    (session,) = import_files(study, [path], SCREEN, ReadOptions(placement="fit")).sessions
    np.testing.assert_allclose(Session(session).table("fixations")["x_px"], run.x * 800 / 1920)


@pytest.mark.parametrize("name", ["eyelink.asc", "gazepoint.csv", "pygaze.tsv", "iohub.hdf5", "eprime.gazedata"])
def test_real_files(name, data):
    expected = json.loads((data / "other-trackers" / "expected.json").read_text())[name]
    (recording,) = read_recordings(data / "other-trackers" / name)
    gaze = recording.raw_gaze()
    assert recording.samples == expected["samples"]
    # The expected rate of PyGaze's file counts no missing rows, and each of its recordings begins with three.
    assert recording.rate_hz == pytest.approx(expected["rate_hz"], rel=0.02 if name == "pygaze.tsv" else 0.002)
    found = gaze["left_gaze_valid"] | gaze["right_gaze_valid"]
    assert found.mean() == pytest.approx(expected["valid_share"], abs=0.0001)
    for row, position in expected["positions"].items():
        assert gaze[["left_x_px", "left_y_px"]][int(row)].tolist() == pytest.approx(position, abs=0.001)
    assert len(recording.trials) == expected.get("trials", expected.get("trial_ids", 1))
    for picture in expected.get("picture_names", ()):
        assert picture.encode() in recording.trials["picture"]
