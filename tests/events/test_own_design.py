"""A study that no preset foresaw reaches the tables, Review and BIDS whole."""

import shutil

import numpy as np
import pandas as pd
import pytest

from analysis.dataset.dataset import load_dataset
from analysis.dataset.settings import AnalysisSettings, Area, Exclusion
from analysis.exports.bids import export_bids
from analysis.gaze.areas import area_measures, pooled_areas
from analysis.readers.importing.importer import import_files
from analysis.results.questionnaires import questionnaire_scores
from tests.protocol.bench import make_study
from tests.workspace.fixtures import choose
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import open_study
from tracker.study.model.design import Design
from tracker.study.new import create_study

SLIDES = [
    {"name": "cue", "elements": [{"kind": "text", "content": "{word}"}], "duration_s": 0.5},
    {
        "name": "pair",
        "elements": [
            {"content": "{a}", "slot": "left", "role": "target", "width_deg": 12},
            {"content": "{b}", "slot": "right", "role": "foil", "width_deg": 12},
        ],
        "duration_s": 2,
    },
    {"name": "which", "ends": "key", "keys": {"F": "left", "J": "right"}, "correct": "left"},
    {"name": "sure", "form": "sure"},
]
BLOCKS = [
    {"kind": "trials", "name": "choose", "table": "pairs", "slides": SLIDES},
    {"kind": "form", "name": "mood", "form": "mood"},
]
DESIGN = {
    "visits": [{"blocks": BLOCKS}] * 2,
    "groups": {"arm": ["drug", "placebo"]},
    "tables": {
        "pairs": {
            "rows": [{"a": f"p{row}.png", "b": f"p{row + 3}.png"} for row in range(3)],
            "conditions": [{"name": "word", "rule": "rotate", "levels": ["near", "far"], "within": []}],
        }
    },
    "forms": {
        "sure": {"questions": [{"name": "confidence", "low": 0, "high": 100, "style": "slider", "required": True}]},
        "mood": {
            "questions": [{"name": name, "high": 5, "required": True} for name in ("calm", "tense")],
            "scores": [{"name": "ease", "items": ["calm", "tense"], "reversed": ["tense"]}],
        },
    },
}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    study = make_study(tmp_path_factory.mktemp("own") / "study", design=Design.model_validate(DESIGN))
    for visit in (1, 2):
        simulate_study(study, 3, rate_hz=60, visit=visit)
    return study


@pytest.fixture
def study(recorded, tmp_path):
    return open_study(shutil.copytree(recorded.folder, tmp_path / "study"))


def load(study, **settings):
    return load_dataset(study, AnalysisSettings(max_loss=1, **settings))


def test_each_fixation_goes_to_the_picture_under_it(study):
    dataset = load(study)
    shown = dataset.presentations
    assert (len(shown), set(shown["excluded"]), set(shown["role"])) == (36, {""}, {"target", "foil"})
    for row in shown.itertuples():
        own = dataset.fixations.query(f"trial_row == {row.trial_row} and not early")
        across = (own["screen_x"] - row.left_px) / row.width_px
        inside = own[across.between(0, 1) & ((own["screen_y"] - row.top_px) / row.height_px).between(0, 1)]
        assert row.dwell_ms == pytest.approx(inside["duration_ms"].sum())
        assert set(inside["picture"]) <= {row.picture}
        np.testing.assert_allclose(inside["x"], 80 * across[inside.index], atol=1e-3)
    assert shown.groupby("role")["dwell_ms"].mean().min() > 200
    assert set(shown.groupby("trial_row")["first_look"].sum()) == {1}


def test_time_windows_add_up(study):
    first, second, whole = (load(study, window_ms=window) for window in ((0, 500), (500, 3000), None))
    dwell = [dataset.presentations["dwell_ms"] for dataset in (first, second, whole)]
    np.testing.assert_allclose(dwell[0] + dwell[1], dwell[2], atol=0.01)
    assert area_measures(first)[0]["total_fixation_ms"].max() <= 500


def test_slots_are_areas_and_shapes_are_pooled_by_name(study):
    halves = [Area(name="all", shape="rectangle", points=[(x, 0), (x + 50, 60)]) for x in (0, 30)]
    dataset = load(study, areas={"p0.png": halves, "p1.png": halves})
    by_trial, _ = area_measures(dataset)
    dwell = by_trial.pivot_table("total_fixation_ms", "trial_row", "area")
    targets = dataset.presentations.query("role == 'target'")
    np.testing.assert_allclose(dwell["target"], targets["dwell_ms"])
    np.testing.assert_allclose(dwell["all"].dropna(), targets.query("picture != 'p2.png'")["dwell_ms"])
    assert pooled_areas(by_trial).set_index("area")["pictures"].to_dict() == {"target": 3, "foil": 3, "all": 2}


def test_answers_conditions_groups_and_visits_are_factors(study):
    dataset = load(study)
    counts = dataset.responses.query("excluded == ''")["question"].value_counts().to_dict()
    assert counts == {"which": 18, "confidence": 18, "calm": 6, "tense": 6, "ease": 6}
    assert dataset.questions["confidence"][:3] == ("scale", 0, 100)
    assert dataset.pictures["confidence_n"].isna().all()  # It was about two pictures, and so is neither's rating.
    rows = dataset.with_factors(dataset.presentations, ["word", "arm", "ease", "own_confidence", "valence_class"])
    assert (set(rows["word"]), set(rows["arm"]), set(rows["visit"])) == ({"near", "far"}, {"drug", "placebo"}, {1, 2})
    answers = dataset.responses.pivot_table("value", ["participant", "visit"], "question")
    eases = rows.groupby(["participant", "visit"])["ease"].first()
    assert eases.tolist() == (answers["calm"] + 6 - answers["tense"]).tolist()
    assert questionnaire_scores(dataset)["ease_score_visit_2"].tolist() == eases[:, 2].tolist()
    assert rows["own_confidence"][::2].tolist() == dataset.ratings["confidence"].tolist()


def test_excluding_a_picture_takes_its_trials_and_a_filter_takes_only_itself(study):
    by_hand = load(study, exclusions=[Exclusion(reason="torn", picture="p3.png")])
    assert set(by_hand.presentations.query("excluded != ''")["picture"]) == {"p0.png", "p3.png"}
    filtered = load(study, filters=["picture!=p3.png"])
    assert set(filtered.presentations.query("excluded != ''")["picture"]) == {"p3.png"}
    assert "p3.png" not in filtered.mapped_rows


def test_bids_holds_every_presentation_and_answer_and_gives_them_back(study, tmp_path):
    export_bids(study, tmp_path / "bids")
    before = load(study)
    events = pd.read_csv(
        tmp_path / "bids/sub-sim001/ses-2/beh/sub-sim001_ses-2_task-choose_acq-simulated_events.tsv", sep="\t"
    )
    own = "participant == 'sim001' and visit == 2"
    assert events["picture"].dropna().tolist() == before.presentations.query(own)["picture"].tolist()
    assert events["text"].dropna().tolist() == events["word"].dropna().tolist()
    assert events["confidence"].dropna().tolist() == before.ratings.query(own)["confidence"].tolist()
    assert events["question"].dropna().tolist() == [*["which"] * 3, "calm", "tense", "ease"]
    assert events["onset"].is_monotonic_increasing
    copy, _ = create_study(tmp_path / "copy")
    import_files(copy, [tmp_path / "bids"])
    after = load(copy)
    assert (after.questions, len(copy.manifest.pictures)) == (before.questions, 6)
    pd.testing.assert_frame_equal(after.assigned, before.assigned)
    for table, columns in (("presentations", ["picture", "role", "dwell_ms"]), ("responses", ["question", "answer"])):
        keys = ["participant", "visit", "trial", *columns]
        rows = [getattr(each, table)[keys].sort_values(keys, ignore_index=True) for each in (before, after)]
        pd.testing.assert_frame_equal(*rows)


def test_review_replays_the_trial_slide_by_slide(open_page, study):
    replay = open_page(study, "review").replay
    slides = replay.trial.slides
    assert [slide.name for slide in slides] == ["cue", "pair", "which", "sure"]
    assert [button.isChecked() for button in replay.strip.buttons] == [False, True, False, False]
    assert [element.label for element in slides[1].elements] == ["left: target", "right: foil"]
    assert slides[0].elements[0].name in replay.sidebar.facts.text() and "of 100" in replay.sidebar.facts.text()

    def shows_picture():
        corner = replay.stage.view.rect(slides[1].elements[1].rect).adjusted(3, 3, -3, -3).bottomRight().toPoint()
        return replay.stage.grab().toImage().pixelColor(corner * replay.stage.devicePixelRatio()).blue() == 200

    assert shows_picture()
    replay.strip.buttons[2].click()
    assert not shows_picture()
    choose(replay.focus, slides[1].elements[1].name)
    assert [element.in_focus for element in replay.trial.focus.elements] == [False, True]


WORDS = {"kind": "trials", "name": "read", "table": "pairs", "slides": [SLIDES[0] | {"duration_s": 2}, SLIDES[2]]}


@pytest.mark.parametrize(
    ("blocks", "trials", "answers"), [([WORDS], 3, 3), (BLOCKS[1:], 0, 3)], ids=["words", "a form"]
)
def test_a_study_with_no_picture_is_analysed_and_exported(tmp_path, foveal, blocks, trials, answers):
    study = make_study(tmp_path / "study", design=Design.model_validate(DESIGN | {"visits": [{"blocks": blocks}]}))
    simulate_study(study, 2, rate_hz=60)
    assert (
        foveal("analyze", study.folder).status == foveal("export", study.folder, "--bids", tmp_path / "b").status == 0
    )
    assert pd.read_csv(study.results_dir / "trials.csv")["fixation_duration_ms"].count() == 2 * trials
    assert len(pd.read_csv(study.results_dir / "responses.csv")) == 2 * answers
