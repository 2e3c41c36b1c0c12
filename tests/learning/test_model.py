import json

import numpy as np
import pandas as pd
import pytest

from analysis.learning import model
from analysis.learning.classify import train_and_save
from analysis.learning.predict import predict
from analysis.learning.request import Request
from tests.learning.helpers import make_study, save_grey
from tracker.errors import FovealError
from tracker.study.manifest import VALENCE_CLASSES


@pytest.fixture
def saved(study, tmp_path):
    train_and_save(study, Request(features=["luminance"]), tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.mark.parametrize("scheme", ["default", "tavakoli", "lu"])
def test_a_saved_model_scores_new_pictures(foveal, study, tmp_path, scheme):
    path, new = tmp_path / "bright.model", tmp_path / "new"
    train_and_save(study, Request(features=["luminance"], scheme=scheme), path)
    with np.load(path, allow_pickle=False) as archive:
        assert all(array.dtype != object for array in archive.values())
    new.mkdir()
    for name, level in (("dark.png", 40), ("light.png", 200)):
        save_grey(new / name, level, np.random.default_rng(9))
    (new / "torn.png").write_bytes(b"torn")
    result = foveal("predict", path, new, "--out", tmp_path / "scores.csv")
    assert "torn.png" in result.err
    expected = ["low valence", "high valence"] if scheme == "lu" else ["unpleasant", "pleasant"]
    assert pd.read_csv(tmp_path / "scores.csv")["predicted"].tolist() == expected


def test_a_fused_gaze_model_scores_another_study(foveal, study, tmp_path):
    path = tmp_path / "gaze.npz"
    train_and_save(study, Request(features=["gaze", "fisher", "duration-histogram", "length", "luminance"]), path)
    other = make_study(tmp_path / "other", count=6, observers=3)
    rows = json.loads(foveal("predict", path, other.folder, "--json").out)["pictures"]
    assert [row["predicted"] for row in rows] == [*VALENCE_CLASSES] * 2
    assert "needs gaze" in foveal("predict", path, other.folder / "pictures").err


@pytest.mark.parametrize("damage", ["empty", "text", "cut", "pickled", "no machine", "wrong shape"])
def test_a_damaged_model_is_refused(study, saved, damage):
    with np.load(saved) as archive:
        arrays = dict(archive)
    if damage in ("empty", "text", "cut"):
        saved.write_bytes({"empty": b"", "text": b"picture,valence", "cut": saved.read_bytes()[:900]}[damage])
    elif damage == "no machine":
        np.savez(saved, header=arrays["header"])
    else:
        np.savez(saved, **arrays | {"machine.0.weights": np.array([{}]) if damage == "pickled" else np.ones((2, 2))})
    with pytest.raises(FovealError, match="not a Foveal model"):
        predict(saved, [study.folder])


def test_a_model_of_other_features_is_refused(study, saved, monkeypatch):
    monkeypatch.setattr("analysis.learning.predict.feature_recipes", lambda *_: {"luminance": "luminance 99"})
    with pytest.raises(FovealError, match="train the model again"):
        predict(saved, [study.folder])
    monkeypatch.setattr(model, "METHOD_VERSION", 99)
    with pytest.raises(FovealError, match="Train it again"):
        predict(saved, [study.folder])


def test_no_other_file_is_ever_replaced(foveal, study, saved):
    session = study.session_paths()[0]
    before = session.read_bytes()
    assert "is kept" in foveal("classify", study.folder, "--features", "luminance", "--save-model", session).err
    assert "did not write it" in foveal("predict", saved, study.folder, "--out", session).err
    norms = study.folder / "norms.csv"
    norms.write_text("picture,valence\n")
    assert "did not write it" in foveal("predict", saved, study.folder, "--out", norms).err
    assert "did not write it" in foveal("screen", study.folder, "--out", norms).err
    assert session.read_bytes() == before
