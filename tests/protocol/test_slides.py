"""Designs that no preset gives: keys, clicks, gaze, forms and visits."""

import numpy as np
import pytest

from tests.protocol.bench import Cue, make_study, sit
from tracker.errors import FovealError
from tracker.participants.history import read_history
from tracker.participants.private import read_demographics
from tracker.protocol.views import Input
from tracker.study.model.design import Design

ROWS = [
    {"a": "p0.png", "b": "p1.png", "word": "near", "right answer": "a", "wait": 0.25},
    {"a": "p2.png", "b": "p3.png", "word": "far", "right answer": "b", "wait": "0,75"},
]
PAIR = [{"content": "{a}", "slot": "left", "role": "a"}, {"content": "{b}", "slot": "right", "role": "b"}]
KEYS = {"keys": {"f": "a", "j": "b"}, "correct": "{right answer}"}
CROSS = {"name": "cross", "elements": [{"kind": "cross"}], "ends": "gaze"}
MOOD = {
    "questions": [{"name": name, "high": 5, "required": True} for name in ("calm", "tense")],
    "scores": [{"name": "ease", "items": ["calm", "tense"], "reversed": ["tense"]}],
}


def trials(*slides, **fields):
    return {"kind": "trials", "name": "choice", "table": "pairs", "order": "table", "slides": slides, **fields}


def study_of(folder, *blocks, later=(), rows=ROWS, forms=None, **fields):
    visits = [{"blocks": each} for each in (blocks, later) if each]
    tables = {"pairs": {"rows": rows, "conditions": [{"name": "word"}]}}
    design = Design(visits=visits, tables=tables, forms=forms or {"mood": MOOD}, **fields)
    return make_study(folder, 4, design=design)


def key(after_s, name, nth=0, screen="stimulus"):
    return Cue(screen, nth, after_s, Input("key", name))


def test_each_element_is_a_presentation_and_each_field_may_name_a_column(tmp_path):
    cue = {"name": "cue", "elements": [{"kind": "text", "content": "Think {word}"}], "duration_s": "{wait}"}
    run = sit(study_of(tmp_path, trials(cue, {"name": "pair", "elements": PAIR, "duration_s": 2})), source="none")
    slides = run.session.frame("slides").query("trial >= 0")
    assert (slides["offset_us"] - slides["onset_us"]).tolist() == [250_000, 2_000_000, 750_000, 2_000_000]
    assert slides["main"].tolist() == [False, True] * 2
    assert run.column("presentations", "name") == ["Think near", "p0.png", "p1.png", "Think far", "p2.png", "p3.png"]
    assert run.column("presentations", "left_px")[1:3] == [459, 1380]
    assert (run.column("trials", "picture"), run.column("conditions", "value")) == (
        ["p0.png", "p2.png"],
        ["near", "far"],
    )


def test_a_key_counts_however_soon_it_comes_and_ends_its_slide_at_once(tmp_path):
    study = study_of(tmp_path, trials({"name": "pick", "elements": PAIR, "ends": "key", **KEYS}))
    run = sit(study, key(0.05, "Q"), key(0.12, "J"), key(0.2, "J", nth=1), source="none")
    responses = run.session.frame("responses")
    assert responses[["answer", "latency_ms", "correct"]].values.tolist() == [["b", 120, 0], ["b", 200, 1]]
    shown = run.session.trials
    assert (shown["offset_us"].tolist(), shown["completed"].all()) == (responses["time_us"].tolist(), True)


def test_the_first_key_on_a_timed_slide_counts_and_leaves_its_time_alone(tmp_path):
    study = study_of(tmp_path, trials({"name": "pick", "elements": PAIR, "duration_s": 0.4, **KEYS}))
    run = sit(study, key(0.1, "F"), key(0.2, "J"), source="none")
    responses = run.session.frame("responses")
    assert responses[["answer", "correct"]].values.tolist() == [["a", 1], ["", 0]]
    assert (run.session.trials["offset_us"] - run.session.trials["onset_us"]).tolist() == [400_000] * 2


def test_a_key_just_before_a_swap_belongs_to_the_slide_that_was_up(tmp_path):
    study = study_of(tmp_path, trials({"name": "pick", "elements": PAIR, "ends": "key", "duration_s": 0.4, **KEYS}))

    def heard_late(stage):
        stage.inputs.append(Input("key", "F", time_us=stage.shown[-1][0] - 1000))

    run = sit(study, Cue("stimulus", 1, 0, heard_late), source="none")
    responses = run.session.frame("responses")
    assert responses[["trial", "answer"]].values.tolist() == [[0, "a"], [1, ""]]
    assert responses["latency_ms"][0] == 399


@pytest.mark.parametrize("after_s", [0.33, 0.34])
def test_no_key_is_lost_while_the_next_slide_is_drawn(tmp_path, after_s):
    study = study_of(tmp_path, trials({"name": "pick", "elements": PAIR, "duration_s": 0.4, **KEYS}), rows=ROWS[:1])

    def press(stage):
        stage.inputs += [Input("key", name, time_us=stage.shown[-1][0] + 1) for name in ("Q", "Q", "F")]

    run = sit(study, Cue("stimulus", 0, after_s, press), source="none")
    assert run.column("responses", "answer") == ["a"]


def test_a_click_is_answered_by_the_role_under_it(tmp_path):
    study = study_of(tmp_path, trials({"name": "pick", "elements": PAIR, "ends": "click"}), rows=ROWS[:1])
    clicks = [Cue("stimulus", 0, at_s, Input("click", point=(x, 540))) for at_s, x in [(0.1, 960), (0.2, 1400)]]
    answers = sit(study, *clicks, source="none").answers()
    assert (answers["answer"]["pick"], answers["latency_ms"]["pick"]) == ("b", 200)


def test_a_slide_waits_until_gaze_has_rested_on_it(tmp_path):
    run = sit(study_of(tmp_path, trials(CROSS, {"name": "pair", "elements": PAIR, "duration_s": 2}, times=4)))
    crosses = run.session.frame("slides").query("name == 'cross'")
    assert crosses["ended_by"].tolist() == ["gaze"] * 8
    assert (crosses["offset_us"] - crosses["onset_us"]).max() > 450_000  # The eyes had to come back first.
    for end_us in crosses["offset_us"]:
        gaze = run.session.gaze(end_us - 300_000, end_us)
        assert np.nanmax(np.hypot(gaze["left_x_px"] - 960, gaze["left_y_px"] - 540)) < 110


def test_gaze_that_misses_its_limit_leads_to_one_drift_check_and_the_trial_goes_on(tmp_path):
    cross = CROSS | {"gaze_radius_deg": 0.001, "duration_s": 1}
    run = sit(study_of(tmp_path, trials(cross, {"name": "pair", "elements": PAIR, "duration_s": 1}), rows=ROWS[:1]))
    assert run.column("validations", "kind") == ["validation", "drift"]
    crosses = run.session.frame("slides").query("name == 'cross'")
    assert crosses[["trial", "ended_by"]].values.tolist() == [[-1, "limit"], [0, "limit"]]
    assert run.column("trials", "completed") == [True]


def test_a_pause_before_the_pictures_starts_the_trial_over(tmp_path):
    cue = {"name": "cue", "elements": [{"kind": "text", "content": "{word}"}], "duration_s": 1}
    study = study_of(tmp_path, trials(cue, {"name": "pair", "elements": PAIR, "duration_s": 1}), rows=ROWS[:1])
    run = sit(study, Cue("blank", 1, 0.5, Input("escape")), source="none")
    cues = run.session.frame("slides").query("name == 'cue'")
    assert cues[["trial", "ended_by"]].values.tolist() == [[-1, ""], [0, "time"]]
    assert run.column("trials", "completed") == [True]


def test_skipping_a_pair_spares_its_key_and_keeps_both_pictures_away(tmp_path):
    slides = {"name": "pair", "elements": PAIR, "duration_s": 1}, {"name": "pick", "ends": "key", **KEYS}
    study = study_of(tmp_path, trials(*slides), rows=[ROWS[0], ROWS[1] | {"a": "p1.png"}, ROWS[1]])
    run = sit(study, Cue("stimulus", 0, 0.1, Input("skip")), source="none")
    assert (run.column("trials", "row"), run.column("responses", "trial")) == ([0, 2], [1])


def test_losing_the_keyboard_takes_the_picture_away_and_pauses(tmp_path):
    def lose(stage):
        stage.has_keyboard = lambda: stage.shown[-1][0] > stage.lost_us
        stage.lost_us = stage.rig.now_us()
        stage.sitting.stage.has_keyboard = stage.has_keyboard

    run = sit(make_study(tmp_path, 2), Cue("stimulus", 0, 1, lose), source="none")
    assert (run.column("pauses", "reason"), run.column("trials", "completed")) == (["keyboard"], [False, True])


def test_a_questionnaire_is_scored_with_its_reversed_items(tmp_path):
    cues = [
        Cue("mood", 0, at_s, Input("answer", *given)) for at_s, given in [(0.1, ("calm", "4")), (0.2, ("tense", "1"))]
    ]
    study = study_of(tmp_path, {"kind": "form", "name": "mood", "form": "mood"})
    run = sit(study, *cues, Cue("mood", 0, 0.35, Input("choose", "on")), source="none")
    assert run.answers()["value"].to_dict() == {"calm": 4, "tense": 1, "ease": 9}
    assert (run.session.info.complete, run.column("responses", "trial")) == (True, [-1] * 3)


def test_a_private_form_after_the_calibration_leaves_neither_answers_nor_gaze(tmp_path):
    private = MOOD | {"questions": [MOOD["questions"][0], MOOD["questions"][1] | {"private": True}]}
    pair = trials({"name": "pair", "elements": PAIR, "duration_s": 1})
    blocks = pair, {"kind": "form", "name": "mood", "form": "mood"}, pair | {"name": "again"}
    study = study_of(tmp_path, *blocks, forms={"mood": private})
    run = sit(study)
    form = run.slide("mood")
    assert len(run.session.gaze(form["onset_us"], form["offset_us"])) == 0
    assert len(run.session.gaze(form["offset_us"], form["offset_us"] + 1_000_000)) == 120
    assert (run.column("responses", "question"), run.column("pauses", "reason")) == (["calm"], ["private form"])
    assert set(read_demographics(study)["P01"]) == {"tense", "ease"}


def test_somebody_stopped_in_the_last_questionnaire_resumes_there_and_repeats_no_other(tmp_path):
    before, after = ({"kind": "form", "name": name, "form": "mood"} for name in ("before", "after"))
    study = study_of(tmp_path, before, trials({"name": "pair", "elements": PAIR, "duration_s": 1}), after)
    first = sit(study, Cue("after", 0, 0.1, "stop"))
    second = sit(study)
    assert (first.session.info.complete, second.session.info.complete) == (False, True)
    assert [name for name in second.names if name != "blank"] == ["consent", "after", "debrief"]
    with pytest.raises(FovealError, match="is taken"):
        sit(study)


def test_a_later_visit_is_the_same_person_with_the_same_group_and_must_be_asked_for(tmp_path):
    pair = trials({"name": "pair", "elements": PAIR, "duration_s": 1})
    told = {"kind": "instructions", "name": "told", "text": "You got the {drug}.", "when": {"drug": ["pill"]}}
    study = study_of(tmp_path, pair, later=[told, pair], groups={"drug": ["placebo", "pill"]})
    with pytest.raises(FovealError, match="for visit 1"):
        sit(study, source="none", visit=2)
    firsts = [sit(study, participant=name, source="none").session.info for name in ("P01", "P02")]
    with pytest.raises(FovealError, match="--visit 2"):
        sit(study, source="none")
    seconds = [sit(study, participant=name, source="none", visit=2) for name in ("p01", "P02")]
    for first, second in zip(firsts, (run.session.info for run in seconds), strict=True):
        assert (second.person, second.groups, second.visit, second.sitting) == (first.person, first.groups, 2, 1)
    assert [page.body for run in seconds for page in run.pages("instructions") if page.body] == ["You got the pill."]
    assert len(read_history(study)) == 2


def test_a_drop_outs_place_in_the_counterbalancing_is_given_out_again(tmp_path):
    study = study_of(tmp_path, trials({"name": "pair", "elements": PAIR, "duration_s": 1}), groups={"g": ["x", "y"]})
    stop = [Cue("stimulus", 0, 0.1, "stop")]
    runs = [sit(study, *stop * (name == "b"), participant=name, source="none") for name in "abcd"]
    assert [run.session.info.groups["g"] for run in runs] == ["x", "y", "y", "x"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": "gone.png"}, "Row 2 of the trial table 'pairs' shows 'gone.png'"),
        ({"wait": "soon"}, "Row 2 of the trial table 'pairs' does not suit the slide 'pair': duration_s"),
    ],
)
def test_a_bad_cell_is_named_before_anybody_sits_down(tmp_path, change, message):
    slide = {"name": "pair", "elements": PAIR, "duration_s": "{wait}"}
    study = study_of(tmp_path, trials(slide), rows=[ROWS[0], ROWS[1] | change])
    with pytest.raises(FovealError, match=message):
        sit(study)
    assert not study.session_paths()


def test_the_skip_key_cannot_be_an_answer(tmp_path):
    with pytest.raises(FovealError, match="takes X as an answer"):
        sit(study_of(tmp_path, trials({"name": "pick", "elements": PAIR, "ends": "key", "keys": ["x", "m"]})))
