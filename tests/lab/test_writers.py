"""Commands leave all of their files or none, and nobody else's are harmed."""

import pytest

from tests.lab.killing import run_and_kill
from tests.lab.people import bring, gaze_file, mentions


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
    assert "is not a Foveal model" in foveal("classify", study.folder, "--features", "gaze", "--save-model", file).err
    assert file.read_bytes() == before


def test_a_killed_export_publishes_nothing_of_somebody_who_then_withdraws(study, foveal, tmp_path):
    files = [gaze_file(tmp_path / f"{name}.csv", 900 + x) for x, name in enumerate(["leaver", "stayer"])]
    assert bring(foveal, study, *files).status == 0
    published = tmp_path / "published"
    published.mkdir()
    assert run_and_kill(["export", study.folder, "--bids", published, "--include", "dates,paths"], tmp_path, 0)
    assert not list(published.iterdir())
    assert foveal("withdraw", study.folder, "--participant", "leaver", "--yes").status == 0
    assert foveal("export", study.folder, "--bids", published).status == 0
    assert len(list(published.glob("sub-*"))) == 1
    assert not list(tmp_path.rglob(".staging*")) and mentions(tmp_path, "leaver") == ["leaver.csv"]
