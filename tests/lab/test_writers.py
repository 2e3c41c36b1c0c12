"""Commands leave all of their files or none, and nobody else's are harmed."""

import pytest

from tests.lab.killing import run_and_kill
from tests.lab.people import gaze_file


@pytest.mark.parametrize(("step", "sessions"), [(16, 0), (23, 6)])
def test_an_import_that_is_told_to_stop_leaves_all_or_none(study, tmp_path, step, sessions):
    study.sessions_dir.mkdir()
    files = [gaze_file(tmp_path / f"p{number}.csv", 900 + number) for number in range(6)]
    assert run_and_kill(["import", study.folder, *files, "--placement", "own-size"], tmp_path, step, politely=True)
    assert len(study.session_paths()) == sessions
    assert not list(study.folder.glob(".staging*"))


def test_a_model_is_not_saved_over_another_file(study, foveal, tmp_path):
    file = gaze_file(tmp_path / "raw.csv", 900)
    before = file.read_bytes()
    assert "is not a saved model" in foveal("classify", study.folder, "--features", "gaze", "--save-model", file).err
    assert file.read_bytes() == before
