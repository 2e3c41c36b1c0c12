"""Studies as releases stored them, with simulated observers. The archives are never regenerated."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from tracker.session.reader import Session
from tracker.study.folder import open_study

ROWS = {"gaze": 1637, "trials": 4, "presentations": 4, "calibration_points": 18, "validation_points": 4, "pauses": 1}


@pytest.fixture
def study(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("study-format-1.zip"), tmp_path)
    return open_study(tmp_path)


@pytest.mark.parametrize(("name", "complete"), [("sim001.h5", True), ("crashed.h5", False)])
def test_a_session_and_a_journal_of_format_1_open_whole(study, name, complete):
    session = Session(study.sessions_dir / name)
    assert {table: len(session.table(table)) for table in ROWS} == ROWS
    assert session.gaze()["left_x_px"][100] == pytest.approx(799.5337)
    assert session.frame("responses").query("question == 'valence'")["value"].tolist() == [3, 8]
    assert (session.info.complete, session.manifest) == (complete, study.manifest)


def test_a_study_of_format_1_is_analysed_with_its_settings(study, foveal):
    assert foveal("analyze", study.folder).status == 0
    assert pd.read_csv(study.results_dir / "areas.csv")["area"].tolist() == ["left"]
