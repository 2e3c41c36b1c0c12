import shutil
from dataclasses import replace

import pytest

from analysis.learning.schemes import SCHEMES
from tests.learning.helpers import make_study
from tracker.study.folder import open_study


@pytest.fixture(scope="session")
def study_template(tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("learning") / "study")


@pytest.fixture
def study(study_template, tmp_path, monkeypatch):
    """A study with a strong planted effect, which a few folds are enough to find."""
    for name, scheme in SCHEMES.items():
        monkeypatch.setitem(SCHEMES, name, replace(scheme, folds=4, repeats=1))
    return open_study(shutil.copytree(study_template.folder, tmp_path / "study"))


@pytest.fixture(autouse=True)
def no_pretrained_models(monkeypatch):
    """These tests run alike with and without the `deep` extra, and download nothing."""
    monkeypatch.setattr("analysis.pictures.extraction.deep.deep_available", lambda: False)
