"""Sessions that the first release recorded: each preset with a simulated observer, and two interrupted people."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.protocol.bench import sit
from tracker.participants.private import read_private
from tracker.session.reader import Session
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import open_study


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("sessions-format-1.zip"), tmp_path)
    return tmp_path


@pytest.mark.parametrize("preset", ["free-viewing", "sam", "combined"])
def test_a_preset_gives_the_order_timing_gaze_and_answers_that_it_always_gave(folder, preset):
    study = open_study(folder / preset)
    released = Session(study.session_paths()[0].rename(folder / "released.h5"))
    ((_, released_private),) = read_private(study)
    shutil.rmtree(study.private_dir)
    today = Session(*simulate_study(study, 1, rate_hz=30, seed=3))
    pd.testing.assert_frame_equal(
        today.frame("trials").drop(columns="row"), released.frame("trials").drop(columns="row")
    )
    answers = ["trial", "question", "answer", "latency_ms"]
    assert today.frame("responses")[answers].values.tolist() == released.frame("responses")[answers].values.tolist()
    assert next(read_private(study))[1].demographics == released_private.demographics
    gaze = today.gaze()
    for column in ("time_us", "left_x_px", "right_y_px", "left_pupil_mm"):
        np.testing.assert_allclose(gaze[column], released.gaze(gaze["time_us"][0])[column], atol=0.01)


@pytest.mark.parametrize("name", ["stopped", "killed"])
def test_ratings_reshows_skips_and_private_answers_open_as_rows(folder, name):
    study = open_study(folder / "interrupted")
    session = Session(study.sessions_dir / f"{name}.h5")
    assert (session.version, session.info.recovered) == (1, name == "killed")
    slides = session.frame("slides")
    assert slides.query("main")["ended_by"].tolist() == ["time", "skip", "time", "time", "time", ""]
    assert slides.query("trial == 4")["name"].tolist() == ["baseline", "picture", "rating", "reshow"]
    assert slides.query("trial == 0")["background"].tolist() == ["#808080", "#000000"]
    assert session.frame("responses").set_index("question")["latency_ms"][["valence", "emotions"]].tolist() == [
        100,
        200,
    ]
    private = dict(read_private(study))[study.private_dir / f"{name}.json"]
    assert private.demographics.keys() == {"age", "gender", "education", "income"}
    assert [(row.trial, row.answer) for row in private.answers if row.trial >= 0] == [(4, "wistful")]


@pytest.mark.parametrize("name", ["stopped", "killed"])
def test_somebody_interrupted_under_format_1_resumes_and_is_analysed_as_one_person(folder, foveal, name):
    study = open_study(folder / "interrupted")
    first = Session(study.sessions_dir / f"{name}.h5")
    stored = first.path.read_bytes()
    run = sit(study, participant=name, source="none")
    assert "demographics" not in run.names
    assert (run.session.version, run.session.info.sitting, run.session.info.complete) == (2, 2, True)
    skipped = first.frame("trials")["picture"][1]
    rated = first.frame("trials").query("task == 'sam'")["picture"].tolist() + run.column("trials", "picture")
    assert sorted(rated) == sorted({f"p{number}.png" for number in range(4)} - {skipped})
    assert first.path.read_bytes() == stored
    assert foveal("analyze", study.folder).status == 0
    responses = pd.read_csv(study.results_dir / "responses.csv").query("participant == @name and question == 'valence'")
    assert len(responses) == 2


def test_a_manifest_of_version_1_is_saved_as_version_2_with_all_that_it_held(folder):
    path = folder / "combined" / "stimuli_manifest.json"
    released = json.loads(path.read_text(encoding="utf-8"))
    study = open_study(path)
    study.with_manifest(study.manifest.model_copy(update={"title": "Renamed"})).save()
    saved = json.loads(path.read_text(encoding="utf-8"))
    assert (released["version"], saved["version"]) == (1, 2)
    assert all(released[part].items() <= saved[part].items() for part in ("protocol", "text", "screen"))
