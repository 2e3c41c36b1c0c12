"""Models, settings and screening decisions as the first release stored them, with what it computed from them.

The pictures and fixations are made up. The archives are never regenerated.
`gaze-models.zip` has models of the same study from commit 7e3d83a, when the `gaze` set had no patterns.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from analysis.dataset.settings import load_settings
from analysis.learning.predict import predict
from analysis.pictures.extraction.settings import load_feature_settings
from tracker.study.folder import open_study


@pytest.fixture
def study(tmp_path):
    for name in ("analysis-format-1.zip", "gaze-models.zip"):
        shutil.unpack_archive(Path(__file__).with_name(name), tmp_path)
    return open_study(tmp_path)


@pytest.mark.parametrize("model", ["default", "tavakoli", "lu", "gaze", "phow"])
def test_a_saved_model_gives_the_scores_that_it_gave(study, model):
    scores, _ = predict(study.folder / "models" / f"{model}.npz", [study.folder])
    expected = pd.read_csv(study.folder / "expected" / f"{model}.csv")
    pd.testing.assert_frame_equal(scores, expected, check_dtype=False, atol=1e-3)


def test_every_setting_is_kept_and_applied(study, foveal, monkeypatch):
    monkeypatch.setattr("analysis.report.figures.render", lambda item, stamp: b"<svg/>")
    stored = json.loads((study.folder / "analysis.json").read_text("utf-8"))
    assert foveal("analyze", study.folder, "--save").status == 0
    now = load_settings(study).model_dump(mode="json")
    areas = stored.pop("areas")
    assert {key: now[key] for key in stored} == stored
    assert {name: len(each) for name, each in now["areas"].items()} == {name: len(each) for name, each in areas.items()}
    assert load_feature_settings(study).drop_shapeless
    reasons = pd.read_csv(study.results_dir / "trials.csv")["excluded"].dropna()
    assert sorted(reasons) == ["by hand: knew it", "by hand: sneezed"]
    columns = ["picture", "area", "observers", "fixation_count", "total_fixation_ms", "visits"]
    then = pd.read_csv(study.folder / "expected" / "areas.csv")
    pd.testing.assert_frame_equal(pd.read_csv(study.results_dir / "areas.csv")[columns], then[columns])


def test_screening_decisions_hold_and_can_be_undone(study, foveal):
    def flagged(*flags):
        found = json.loads(foveal("screen", study.folder, "--jobs", 1, "--json", *flags).out)["flags"]
        return [flag["picture"] for flag in found if flag["kind"] == "duplicate"]

    assert flagged() == []
    assert flagged("--undo", "all") == ["p36.png", "p37.png"]
    restored = open_study(study.folder).manifest.pictures[36]
    assert (restored.name, restored.norms.valence) == ("p36.png", 2.5)
