import pandas as pd
import pytest
from PIL import Image

from tests.online.bench import Caller, make_study, with_consent
from tracker.study.folder import open_study
from tracker.study.new import create_study
from tracker.study.presets.designs import design_of


def rated(study, serve, *answers):
    server = serve(study)
    for given in answers:
        Caller(server.link).consent().go(**given)
    server.stop()


def test_means_sds_and_counts_make_a_new_study_with_the_pictures_tags(tmp_path, serve, foveal):
    (tmp_path / "pictures").mkdir()
    Image.new("L", (64, 64)).save(tmp_path / "pictures/-é, 1.png")
    study = create_study(tmp_path / "study", pictures=tmp_path / "pictures", protocol="sam")[0]
    study.manifest.pictures[0].tags = {"creator": "@ann", "valence_n": 99, "arousal_mean_men": 2}
    rated(with_consent(study), serve, {"valence": "6"}, {"valence": "7", "emotions": "awe"}, {"valence": "8"})
    out = tmp_path / "norms.csv"
    assert "1 picture, from online sessions" in foveal("norms", study.folder, "--out", out).out
    row = pd.read_csv(out).iloc[0]
    assert row[["valence", "valence_sd", "valence_n", "awe_count", "liking_n"]].tolist() == [7, 1, 3, 1, 0]
    assert row["creator"] == "'@ann" and "arousal_mean_men" not in row
    flags = tmp_path / "next", "--pictures", tmp_path / "pictures", "--norms", out
    assert "says that its scale is 1-9" in foveal("new", *flags, "--scale", "1-7").err
    assert "1 pleasant" in foveal("new", *flags).out
    tags = open_study(tmp_path / "next").manifest.pictures[0].tags
    assert (tags["creator"], tags["valence_n"], tags["norms_from"]) == ("@ann", 3, "online ratings")
    assert "no mean yet: 1 picture" in foveal("norms", study.folder, "--out", out, "--min-raters", 4).out
    assert pd.read_csv(out)[["valence", "norms_from"]].isna().all(axis=None)
    assert "did not write it" in foveal("norms", study.folder, "--out", study.folder / "stimuli_manifest.json").err


def test_scales_of_the_studys_own_are_put_on_that_of_valence(tmp_path, serve, foveal):
    study = make_study(tmp_path, 1)
    study.manifest.design = design_of(study.manifest)
    valence = study.manifest.design.forms["sam"].question("valence")
    valence.low = -50
    valence.high = 50
    study.save()
    rated(study, serve, *({"valence": "-25", "arousal": arousal} for arousal in "357"))
    assert "one scale, -50-50" in foveal("norms", study.folder, "--out", tmp_path / "n.csv").out
    assert pd.read_csv(tmp_path / "n.csv").loc[0, ["valence", "arousal", "arousal_sd"]].tolist() == [-25, 0, 25]
    foveal("new", tmp_path / "next", "--norms", tmp_path / "n.csv")
    manifest = open_study(tmp_path / "next").manifest
    assert manifest.norm(manifest.pictures[0], "valence") == pytest.approx(3)


def test_a_study_with_no_ratings_has_no_norms(study, foveal, tmp_path):
    assert "no ratings" in foveal("norms", study.folder, "--out", tmp_path / "n.csv").err
    assert not (tmp_path / "n.csv").exists()
