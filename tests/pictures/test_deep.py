"""These download and run real models: ResNet-50 and SigLIP."""

import json
import shutil

import pandas as pd
import pytest
from PIL import Image
from skimage import data as samples

from analysis.pictures.extraction import deep
from analysis.pictures.extraction.extract import cached_features, picture_features
from tests.pictures.scenes import writing

pytestmark = [pytest.mark.deep, pytest.mark.skipif(not deep.deep_available(), reason="needs the `deep` extra")]
MODEL = "timm/resnet50.a1_in1k"


@pytest.fixture
def photographs(make_study):
    pictures = {"cat.png": Image.fromarray(samples.chelsea()), "cup.png": Image.fromarray(samples.coffee())}
    return make_study(pictures | {"strip.png": Image.new("RGB", (5000, 2)), "bad.png": b"damaged"})


def test_a_real_model_names_what_it_sees_by_name_and_from_a_folder(foveal, photographs, tmp_path, monkeypatch):
    from huggingface_hub import hf_hub_download

    both = "--weights", f"classemes={MODEL}", "--weights", f"vgg16={MODEL}"
    result = foveal("features", photographs.folder, "--sets", "classemes,vgg16", *both)
    assert result.status == 0, result.err
    assert "bad.png" in result.err
    scores = pd.read_csv(photographs.results_dir / "features" / "classemes.csv", index_col="picture")
    assert scores.shape == (3, 1000)
    assert scores.loc["cat.png"].idxmax() in ("tabby", "tiger cat", "Egyptian cat")
    assert scores.loc["cup.png"].idxmax() in ("espresso", "cup")
    for name in ("classemes", "vgg16"):
        assert list(cached_features(photographs, name).sum(axis=1)) == pytest.approx([1, 1, 1], abs=1e-4)

    for name in ("config.json", "model.safetensors"):
        shutil.copy(hf_hub_download(MODEL, name), tmp_path / name)
    result = foveal("features", photographs.folder, "--sets", "classemes", "--weights", f"classemes={tmp_path}")
    assert "Running" in result.err
    monkeypatch.setattr(deep, "deep_available", lambda: False)  # What is cached needs no PyTorch.
    from_folder = picture_features(photographs, ["classemes"])["classemes"]
    assert from_folder.to_numpy() == pytest.approx(scores.to_numpy(), abs=1e-5)


@pytest.mark.parametrize("choice", ["vgg16=no_such_model", "vgg16={folder}", "clip=ViT-B-32"])
def test_wrong_weights_are_an_error_and_never_random_ones(foveal, photographs, tmp_path, choice):
    (tmp_path / "model.safetensors").write_bytes(b"damaged")
    choice = choice.format(folder=tmp_path)
    result = foveal("features", photographs.folder, "--sets", choice.split("=")[0], "--weights", choice)
    assert result.status == 1
    assert choice.split("=")[1] in result.err
    assert not (photographs.results_dir / "features").exists()


def test_a_real_model_flags_a_face_and_text_and_passes_plain_things(foveal, make_study):
    photographs = {
        f"{name}.png": Image.fromarray(getattr(samples, name)()) for name in ("astronaut", "coffee", "brick")
    }
    result = foveal("screen", make_study(photographs | {"page.png": writing()}).folder, "--json")
    flags = {(flag["picture"], flag["kind"]) for flag in json.loads(result.out)["flags"]}
    assert flags == {("astronaut.png", "face"), ("page.png", "text")}
