import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from analysis.learning.norms_model import fit
from tracker.study.folder import open_study


def test_intervals_hold_nine_in_ten_new_pictures():
    rng = np.random.default_rng(0)
    embeddings = rng.normal(size=(400, 4))
    valence = 5 + np.sin(embeddings[:, 0]) + embeddings[:, 1] + rng.normal(0, 0.3, 400)
    accuracy, _ = fit(embeddings, pd.DataFrame({"valence": valence}), np.arange(400))
    assert accuracy["valence"].r > 0.95
    assert accuracy["valence"].margin == pytest.approx(1.645 * 0.3, rel=0.2)


def test_knowing_only_the_theme_earns_nothing_once_themes_are_held_out():
    rng = np.random.default_rng(0)
    themes = np.arange(200) // 5
    embeddings = rng.normal(size=(40, 30))[themes] + rng.normal(0, 0.1, (200, 30))
    norms = pd.DataFrame({"valence": rng.uniform(1, 9, 40)[themes]})
    assert fit(embeddings, norms, np.arange(200))[0]["valence"].r > 0.9
    assert fit(embeddings, norms, themes)[0]["valence"].r < 0.3


def test_unrated_pictures_get_norms_that_stay_marked_as_predicted(foveal, make_study, colour_model, tmp_path):
    pictures = {f"{red}.png": Image.new("RGB", (8, 8), (red, 100, 100)) for red in range(0, 250, 5)}
    valence = {name: 2 + int(name[:-4]) / 50 for name in pictures if name not in ("50.png", "200.png")}
    study = make_study(pictures, valence)
    model = tmp_path / "norms.npz"
    header = json.loads(foveal("learn-norms", study.folder, "--save-model", model, "--json").out)
    assert (list(header["accuracy"]), header["accuracy"]["valence"]["pictures"]) == (["valence"], 48)
    for _ in range(2):
        assert foveal("predict", model, study.folder, "--out", tmp_path / "predicted.csv").status == 0
    table = pd.read_csv(tmp_path / "predicted.csv", index_col="picture")
    assert table["valence"].to_dict() == pytest.approx({"50.png": 3, "200.png": 6}, abs=0.1)
    assert (table["valence_low"] <= table["valence"]).all() and (table["valence"] <= table["valence_high"]).all()
    made = foveal(
        "new", tmp_path / "next", "--pictures", study.folder / "pictures", "--norms", tmp_path / "predicted.csv"
    )
    assert made.status == 0, made.err
    rated = [picture for picture in open_study(tmp_path / "next").manifest.pictures if picture.norms.valence]
    assert [picture.tags["norms_from"] for picture in rated] == ["predicted"] * 2
    assert "under 30" in foveal("learn-norms", tmp_path / "next", "--save-model", model).err
