import json

import numpy as np
import pandas as pd
import pytest

from analysis.dataset.settings import AnalysisSettings, save_settings
from analysis.learning import inputs, papers
from analysis.learning.classify import classify
from analysis.learning.request import Request
from analysis.report.classifiers.sections import report_sections
from analysis.report.classifiers.wording import findings, skipped
from analysis.report.content import Chart, Heatmap
from tests.learning.helpers import make_study, save_grey
from tracker.errors import FovealError
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import open_study
from tracker.study.manifest import Manifest

QUICK = ("--repeats", 1, "--no-report")


def test_the_command_finds_a_planted_effect_and_writes_the_report(foveal, tmp_path):
    study = make_study(tmp_path / "pictures-only", observers=0)
    result = foveal("classify", study.folder, "--features", "luminance", "--repeats", 1, "--json")
    found = json.loads(result.out)
    assert found["mean_accuracy"] > 0.9
    assert found["p_value"] < 0.001
    assert (found["groups"], found["simulated"]) == ("theme", False)
    assert "Classifying valence from luminance" in (study.results_dir / "report.html").read_text(encoding="utf-8")


def test_several_sets_are_fused_and_corrected_for_their_number(foveal, study):
    found = json.loads(foveal("classify", study.folder, "--features", "Gaze, slope", "--json", *QUICK).out)
    assert [row["features"] for row in found["experiments"]] == [["gaze", "slope"], ["gaze"], ["slope"]]
    both, gaze, slope = (row["usual"] for row in found["experiments"])
    assert found["mean_accuracy"] == both["mean_accuracy"] > 0.8
    assert gaze["p_value"] < gaze["p_corrected"] < 0.01
    assert slope["p_corrected"] > 0.05


def test_group_by_makes_the_held_out_score_the_headline(study):
    for index, picture in enumerate(study.manifest.pictures):
        picture.tags["theme"] = f" Theme  {index % 6}" if index < 18 else f"theme {index % 6}"
    run = classify(study, Request(features=["duration"], group_by="THEME", repeats=1, permutations=2))
    assert run.headline is run.experiments[0].grouped
    assert run.summary()["usual"] == run.experiments[0].usual.model_dump(mode="json")
    assert run.content_only.mean_accuracy == 1
    assert run.permutation_p in (1 / 3, 2 / 3, 1)


def test_detected_categories_are_the_default_groups(study, monkeypatch):
    names = [picture.name for picture in study.manifest.pictures]
    scores = pd.DataFrame(np.eye(4)[np.arange(36) % 4], names, ["cock", "tarantula", "maillot", "cup"])
    monkeypatch.setattr(inputs, "cached_features", lambda *_: scores)
    run = classify(study, Request(features=["duration"], repeats=1))
    assert "With each detected ImageNet category held out" in " ".join(findings(run))


def test_detected_categories_are_charted_for_each_of_tavakolis_picture_sets(study, monkeypatch):
    names = [picture.name for picture in study.manifest.pictures]
    scores = pd.DataFrame(np.eye(4)[np.arange(36) % 4], names, ["cock", "tarantula", "maillot", "cup"])
    monkeypatch.setattr(inputs, "cached_features", lambda *_: scores)
    monkeypatch.setattr(papers, "TAVAKOLI_ROWS", (("duration",),))
    for index, picture in enumerate(study.manifest.pictures):
        picture.tags["category"] = "animal" if index < 24 else "scene"
        picture.norms.valence_men = picture.norms.valence
        picture.norms.valence_women = 5 if index == 5 else picture.norms.valence
    run = classify(study, Request(paper="tavakoli", repeats=1))
    counts = [each["tarantula"] for each in (run.categories, *run.categories_within.values())]
    assert counts == [[3, 3, 3], [3, 3, 2], [2, 2, 1]]
    charts = [item for item in report_sections(study)[0].items if isinstance(item, Heatmap)]
    assert sum(chart.title.startswith("Detected ImageNet") for chart in charts) == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "name feature sets"),
        (["--features", "gase"], "there is no set 'gase'"),
        (["--features", "gaze", "--group-by", "topic"], "Group by one of: theme, kind"),
        (["--features", "duration", "--group-by", "kind"], "too few groups"),
        (["--features", "gaze", "--target", "arousal"], "0 low arousal, 0 high arousal"),
        (["--features", "gaze", "--valence-cuts", 7, 3], "the lower one first"),
        (["--features", "clip"], "deep"),
        (["--paper", "lu", "--features", "gaze"], "fixes its own features"),
        (["--paper", "tavakoli", "--category", "cats"], "no category column"),
        (["--paper", "lu", "--save-model", "model.npz"], "--features"),
    ],
)
def test_bad_requests_get_one_clear_message(foveal, study, flags, message):
    result = foveal("classify", study.folder, *flags, *QUICK)
    assert (result.status, result.out) == (1, "")
    assert message in result.err
    assert "fault of its own" not in result.err


def test_too_few_pictures_get_a_message_and_no_number(foveal, tmp_path):
    study = make_study(tmp_path / "small", count=29, observers=0)
    result = foveal("classify", study.folder, "--features", "luminance", "--json")
    assert (result.status, result.out) == (1, "")
    assert "10 unpleasant, 10 neutral, 9 pleasant. Each class needs at least 10" in result.err


def test_an_unreadable_picture_is_named_and_the_rest_go_on(study):
    (study.folder / "pictures" / "p00.png").write_bytes(b"torn")
    run = classify(study, Request(features=["luminance"], repeats=1))
    assert run.headline.class_sizes == [11, 12, 12]
    assert "p00.png could not be read" in run.notes[0]


def test_only_the_blurred_sets_need_the_size_of_a_degree(study):
    study.manifest.px_per_degree = None
    assert classify(study, Request(features=["gaze"], repeats=1)).headline.p_value < 0.01
    with pytest.raises(FovealError, match="Set px_per_degree"):
        classify(study, Request(features=["density"]))


def change_norm(study):
    study.manifest.pictures[0].norms.valence = 2.0


def change_tag(study):
    study.manifest.pictures[0].tags["theme"] = "another"


def change_picture(study):
    save_grey(study.folder / "pictures" / "p00.png", 200, np.random.default_rng(5))


def drop_session(study):
    study.session_paths()[0].unlink()


def change_settings(study):
    save_settings(study, AnalysisSettings(filters=["theme!=theme 0"]))


@pytest.mark.parametrize("change", [change_norm, change_tag, change_picture, drop_session, change_settings])
def test_a_stored_result_is_never_shown_stale(study, change):
    classify(study, Request(features=["duration", "luminance"], repeats=1))
    assert [section.title[:19] for section in report_sections(study)] == ["Classifying valence"]
    change(study)
    (section,) = report_sections(study)
    assert section.title == "Classifications that are out of date"
    assert "%" not in str(section.items)
    assert not list(study.results_dir.glob("classify/*.csv"))


def test_a_result_outlives_a_move_and_a_damaged_neighbour(study):
    classify(study, Request(features=["duration", "luminance"], repeats=1))
    (study.results_dir / "classify" / "torn.json").write_text("{", encoding="utf-8")
    (section,) = report_sections(open_study(study.folder.rename(study.folder.with_name("moved"))))
    assert section.title.startswith("Classifying")


def test_simulated_gaze_is_marked_everywhere(tmp_path, screen):
    study = make_study(tmp_path / "simulated", count=30, observers=0)
    study.manifest = Manifest(pictures=study.manifest.pictures, screen=screen)
    study.save()
    simulate_study(study, 1, rate_hz=60)
    assert not classify(study, Request(features=["luminance"], repeats=1)).simulated
    assert classify(study, Request(features=["duration"], repeats=1)).summary()["simulated"]
    section = next(section for section in report_sections(study) if "duration" in section.title)
    assert "simulated" in section.title
    assert section.items[0].startswith("SIMULATED")
    assert all("simulated" in item.title for item in section.items if not isinstance(item, str))
    assert all(pd.read_csv(path)["simulated"].all() for path in study.results_dir.glob("classify/duration*.csv"))


def test_tavakolis_table_runs_what_it_can_and_says_why_not(study, monkeypatch):
    rows = (("density",), ("duration",), ("density", "vgg16"))
    monkeypatch.setattr(papers, "TAVAKOLI_ROWS", rows)
    monkeypatch.setattr(papers, "CURVE_POINTS", 2)
    for index, picture in enumerate(study.manifest.pictures):
        picture.norms.valence_men = picture.norms.valence
        picture.norms.valence_women = picture.norms.valence if index >= 3 else 9 - 8 * (index == 2)
    run = classify(study, Request(paper="tavakoli", repeats=1))
    scored = [(row.name, sum(row.usual.class_sizes), row.observers) for row in run.experiments if row.usual]
    assert scored[:4] == [("density", 36, None), ("duration", 36, None), ("density", 33, None), ("duration", 33, None)]
    assert scored[4:] == [(name, 33, count) for count in (1, 4) for name in ("density", "gaze")]
    no_weights, no_category = skipped(run)
    assert no_weights.startswith("Skipped density + vgg16. ") and "deep" in no_weights
    assert no_category == "Skipped valence of one category. The pictures have no category column."
    assert run.summary()["features"] == ["duration"]
    assert run.summary()["p_value"] == pytest.approx(4 * run.headline.p_value)
    items = report_sections(study)[0].items
    assert any(isinstance(item, Chart) and "observers" in item.title for item in items)
    assert any(isinstance(item, Heatmap) for item in items)


def test_lus_table_leaves_the_gap_out_and_skips_a_target_with_too_few(study, monkeypatch):
    monkeypatch.setattr(papers, "LU_ROWS", (("luminance", "simplicity"),))
    for picture in study.manifest.pictures:
        picture.tags = {}
    valence, arousal = classify(study, Request(paper="lu", repeats=1)).experiments
    assert (valence.usual.classes, valence.usual.class_sizes) == (["low valence", "high valence"], [12, 12])
    assert valence.usual.mean_accuracy > 0.9
    assert arousal.usual is None
    assert "narrow the gap from 3.7 to 6.4" in arousal.skipped
