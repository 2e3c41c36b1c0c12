"""A BIDS export that the first release wrote from the study in study-format-1.zip. It is never regenerated."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from analysis.readers.importing.importer import import_files
from tracker.session.reader import Session
from tracker.study.folder import open_study
from tracker.study.new import create_study


@pytest.fixture
def folder(tmp_path):
    for name in ("study", "bids"):
        shutil.unpack_archive(Path(__file__).with_name(f"{name}-format-1.zip"), tmp_path / name)
    return tmp_path


def test_it_is_known_as_the_session_that_it_came_from(folder):
    assert import_files(open_study(folder / "study"), [folder / "bids"]).sessions == []


def test_it_imports_whole(folder):
    (path,) = import_files(create_study(folder / "new")[0], [folder / "bids"]).sessions
    imported = Session(path)
    original = Session(folder / "study" / "sessions" / "sim001.h5")
    assert (imported.info.participant, imported.info.kind) == ("sim001", "simulated")
    assert len(imported.table("responses")) >= 8
    for name in ("gaze", "trials", "presentations", "responses", "validations"):
        for column in original.table(name).dtype.names:
            np.testing.assert_array_equal(imported.table(name)[column], original.table(name)[column])
