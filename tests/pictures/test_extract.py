import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

from analysis.pictures.extraction import deep, extract, store
from analysis.pictures.extraction.cache import cache_path
from analysis.pictures.extraction.extract import (
    cached_features,
    features_fingerprint,
    file_features,
    picture_features,
)
from analysis.pictures.features import segmentation
from analysis.pictures.features import working_picture as working
from analysis.report.content import Chart
from analysis.report.sections.constructs import notes_on, score_sections
from analysis.results.correlations import correlations, load_scores
from tests.pictures.scenes import one
from tracker.errors import FovealError
from tracker.progress import Cancelled


@pytest.fixture
def decoded(monkeypatch):
    """The names of the pictures decoded so far."""
    names, real = [], working.load_picture
    monkeypatch.setattr(working, "load_picture", lambda path, *rest: names.append(path.name) or real(path, *rest))
    return names


def test_the_command_writes_tables_correlations_and_the_report(foveal, shapes_study, monkeypatch):
    monkeypatch.setattr(extract, "ROWS_A_PART", 4)
    result = foveal("features", shapes_study.folder, "--sets", "Constructs, color", "--json")
    summary, folder = json.loads(result.out), shapes_study.results_dir / "features"
    table = pd.read_csv(folder / "constructs.csv", index_col="picture")
    assert list(table.index) == [picture.name for picture in shapes_study.manifest.pictures]
    assert list(table[["roundness", "angularity"]].idxmax()) == ["disc.png", "blade.png"]
    assert (
        list(json.loads((folder / "colour.json").read_bytes())["columns"])
        == list(pd.read_csv(folder / "colour.csv"))[1:]
    )
    assert summary["correlations"][0]["construct"] == "roundness"
    assert summary["correlations"][0]["r"] > 0.95
    assert "Roundness rises with valence" in (shapes_study.results_dir / "report.html").read_text(encoding="utf-8")


def test_all_hand_made_sets_share_one_decode_and_one_segmentation(make_study, decoded, monkeypatch):
    calls, real = [], segmentation.segment
    monkeypatch.setattr(segmentation, "segment", lambda rgb: calls.append(1) or real(rgb))
    study = make_study({"a.png": one("disc"), "copy.png": one("disc")})
    tables = picture_features(study, ["handmade", "phow"])
    assert (len(decoded), len(calls)) == (1, 1)
    assert all(list(table.index) == ["a.png", "copy.png"] and table.notna().all().all() for table in tables.values())
    assert list(tables["constructs"]) == ["roundness", "angularity", "simplicity"]


def test_a_stopped_run_carries_on(shapes_study, decoded):
    def stop(stage, done, total):
        if stage == "Measuring pictures" and done:
            raise Cancelled

    with pytest.raises(Cancelled):
        picture_features(shapes_study, ["luminance"], stop)
    assert len(cached_features(shapes_study, "luminance")) == store.HANDMADE_BATCH
    assert len(picture_features(shapes_study, ["luminance"])["luminance"]) == len(decoded) == 6


def test_the_cache_follows_content_and_settings(shapes_study, decoded):
    before = picture_features(shapes_study, ["luminance"])["luminance"]
    fingerprint = features_fingerprint(shapes_study, ["luminance"])
    Image.new("RGBA", (8, 8)).save(shapes_study.folder / "pictures" / "disc.png")
    assert features_fingerprint(shapes_study, ["luminance"]) != fingerprint
    assert "disc.png" not in cached_features(shapes_study, "luminance").index
    after = picture_features(shapes_study, ["luminance"])["luminance"]
    assert decoded[6:] == ["disc.png"]
    assert after.loc["disc.png", "luminance"] == 0
    assert after.drop("disc.png").equals(before.drop("disc.png"))
    shapes_study.manifest.protocol.background = "#ffffff"
    assert picture_features(shapes_study, ["luminance"])["luminance"].loc["disc.png", "luminance"] == pytest.approx(1)


def test_a_damaged_cache_is_started_afresh(shapes_study):
    before = picture_features(shapes_study, ["luminance"])["luminance"]
    whole = cache_path(shapes_study).read_bytes()
    for damaged in (b"not a database" * 100, whole[:5000]):
        cache_path(shapes_study).write_bytes(damaged)
        assert picture_features(shapes_study, ["luminance"])["luminance"].equals(before)
    cache_path(shapes_study).write_bytes(whole[:4096] + b"\xff" * (len(whole) - 4096))
    with pytest.raises(FovealError, match="has been cleared"):
        picture_features(shapes_study, ["luminance"])
    assert picture_features(shapes_study, ["luminance"])["luminance"].equals(before)


def test_unreadable_pictures_are_named_and_the_rest_go_on(foveal, make_study):
    study = make_study({"good.png": one("disc"), "bad.jpg": b"text", "same.jpg": b"text", "gone.png": one("bar")})
    (study.folder / "pictures" / "gone.png").unlink()
    result = foveal("features", study.folder, "--sets", "luminance")
    assert result.status == 0
    assert [result.err.count(name) for name in ("bad.jpg", "same.jpg", "gone.png")] == [1, 1, 1]
    assert list(pd.read_csv(study.results_dir / "features" / "luminance.csv")["picture"]) == ["good.png"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--sets", "roundnes"], "Choose from constructs"),
        (["--sets", ","], "No picture feature set"),
        (["--sets", "luminance,clip"], ".[deep]"),
        (["--weights", "vgg16"], "vgg19=FOLDER"),
        (["--weights", "colour=x"], "has no weights"),
        (["--weights", "vgg19={folder}"], "holds no weights"),
        (["--cluster", "tcp://127.0.0.1:1"], ".[cluster]"),
    ],
)
def test_bad_requests_say_the_way_out_before_any_work(foveal, shapes_study, monkeypatch, decoded, arguments, words):
    monkeypatch.setattr(deep, "deep_available", lambda: False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = foveal("features", shapes_study.folder, *(part.format(folder=shapes_study.folder) for part in arguments))
    assert (result.status, decoded) == (1, [])
    assert words in result.err
    assert not (shapes_study.folder / "features.json").exists()


def test_a_study_with_nothing_readable_is_an_error(foveal, make_study):
    study = make_study({"bad.png": b""})
    assert "bad.png" in foveal("features", study.folder).err
    shutil.rmtree(study.folder / "pictures")
    assert "no picture files" in foveal("features", study.folder).err


def test_several_cores_give_the_same_values(shapes_study, many_processes, monkeypatch):
    monkeypatch.setattr(store, "HANDMADE_BATCH", 1)
    extract.write_features(shapes_study, ["luminance"], workers=2)
    monkeypatch.undo()
    alone = file_features(extract.picture_paths(shapes_study), ["luminance"])["luminance"]
    assert cached_features(shapes_study, "luminance").equals(alone)


def test_correlations_agree_with_scipy():
    rng = np.random.default_rng(0)
    pictures = pd.DataFrame(rng.random((40, 4)), columns=["roundness", "angularity", "valence", "liking"])
    pictures = pictures.assign(simplicity=1.0, arousal=np.nan)
    pictures.loc[:9, "liking"] = np.nan
    table = correlations(pictures)
    assert list(table["pictures"]) == [40, 30, 40, 30]
    for row in table.itertuples():
        x, y = pictures[[row.construct, row.rating]].dropna().to_numpy().T
        known = stats.pearsonr(x, y)
        assert (row.r, row.p, row.low, row.high) == pytest.approx((*known, *known.confidence_interval()))
        assert row.spearman == pytest.approx(stats.spearmanr(x, y)[0])


def test_the_report_leaves_out_changed_and_shapeless_pictures(foveal, shapes_study):
    assert load_scores(shapes_study) is None
    foveal("features", shapes_study.folder, "--no-report", "--drop-shapeless")
    assert "bar.png" not in load_scores(shapes_study).pictures.index
    (section,) = score_sections(load_scores(shapes_study))
    assert "Roundness and valence" in [item.title for item in section.items if isinstance(item, Chart)]
    one("triangle", 0.1).save(shapes_study.folder / "pictures" / "disc.png")
    scores = load_scores(shapes_study)
    assert len(scores.pictures) == 4
    assert scores.correlations.empty
    assert "changed since measuring" in notes_on(scores)[0]
