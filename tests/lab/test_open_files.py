"""Windows refuses to move or delete a file that another program has open."""

import sys

import pytest

from tests.lab.people import add_session, bring, gaze_file, mentions, who
from tests.lab.test_withdrawal import withdraw
from tracker.errors import FovealError
from tracker.files import write_text
from tracker.staging import staged
from tracker.study.folder import MANIFEST_NAME

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks open files")


def hidden(study):
    return [path.name for path in study.folder.rglob(".*") if path.suffix != ".lock"]


def test_a_withdrawal_names_the_open_table_and_deletes_the_rest(study, foveal):
    add_session(study, "leaver").chmod(0o444)
    write_text(study.results_dir / "trials.csv", "leaver")
    with (study.results_dir / "trials.csv").open():
        assert "trials.csv: it is open in another program" in withdraw(foveal, study, "leaver").err
    assert mentions(study.folder, "leaver") == ["trials.csv"]
    assert withdraw(foveal, study, "leaver").status == 0
    assert mentions(study.folder, "leaver") == hidden(study) == []


def test_a_save_names_the_open_manifest(study):
    study.manifest.title = "Another"
    with (study.folder / MANIFEST_NAME).open(), pytest.raises(FovealError, match=f"{MANIFEST_NAME} cannot be written"):
        study.save()
    assert hidden(study) == []


def test_an_import_that_cannot_list_its_pictures_leaves_nothing(study, foveal, tmp_path):
    file = gaze_file(tmp_path / "p01.csv", 900)
    study.manifest.pictures = []
    study.save()
    with (study.folder / MANIFEST_NAME).open():
        refused = bring(foveal, study, file, "--picture-px", "320x240")
    assert f"{MANIFEST_NAME} cannot be written" in refused.err
    assert who(study) == hidden(study) == []


def test_an_open_table_keeps_all_the_old_results(study):
    for name in "abc":
        write_text(study.results_dir / f"{name}.csv", "old")
    refusal = pytest.raises(FovealError, match=r"b\.csv cannot be written")
    with (study.results_dir / "b.csv").open(), refusal, staged(study.results_dir, study.folder) as staging:
        for name in "abc":
            write_text(staging.path / f"{name}.csv", "new")
    assert [path.read_text() for path in study.results_dir.iterdir()] == ["old"] * 3
    assert hidden(study) == []
