from dataclasses import replace

import numpy as np
import pytest

from tests.protocol.bench import Cue, make_study, sit
from tracker.devices.simulated.settings import Faults
from tracker.errors import FovealError
from tracker.participants.history import read_history
from tracker.participants.private import read_demographics
from tracker.protocol.views import Input
from tracker.session.tables import blank_rows
from tracker.study.model.texts import Texts

ESCAPE, STOP = Input("escape"), Cue("paused", 0, 0.35, Input("choose", "stop"))


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path, 4)


def report(**problems):
    """A cue's action that makes the rig report these problems from then on."""

    def action(stage):
        poll = type(stage.rig).poll
        stage.rig.poll = lambda: replace(poll(stage.rig), **problems)

    return action


def test_declining_stores_nothing_and_still_debriefs(study):
    before = sorted(study.folder.rglob("*"))
    run = sit(study, Cue("consent", 0, 0.35, Input("choose", "decline")))
    assert (run.outcome.reason, run.outcome.path) == ("declined", None)
    assert sorted(study.folder.rglob("*")) == before
    assert run.pages("debrief")[0].body.startswith("You have declined")
    assert run.pages("consent")[0].default is None


def test_demographics_are_kept_in_private_and_gaze_is_stored_only_after_them(study):
    run = sit(study)
    assert run.session.gaze()["time_us"][0] == pytest.approx(run.shown[2][0], abs=10_000)
    assert run.session.info.consent_utc is not None
    assert set(read_demographics(study)["P01"]) == {"age", "gender", "education", "income"}
    assert "demographics" not in run.session.info.model_dump_json()


def test_the_placeholder_consent_blocks_only_real_sessions(study):
    study.manifest.text = Texts()
    with pytest.raises(FovealError, match="placeholder consent"):
        sit(study, source="none")
    assert sit(study, source="mouse").session.info.complete


def test_an_early_or_doubled_press_moves_on_one_screen_only(study):
    presses = [Cue("demographics", 0, after_s, Input("choose", "on")) for after_s in (0.01, 0.31, 0.32, 0.5)]
    run = sit(study, *presses, source="none")
    times_us = {name: time_us for name, (time_us, _) in zip(run.names[::-1], run.shown[::-1], strict=True)}
    assert times_us["instructions"] - times_us["demographics"] == 310_000
    assert times_us["blank"] - times_us["instructions"] == 400_000  # The autopilot's own press.


def test_escape_blanks_the_picture_and_the_session_goes_on_with_the_next(study):
    run = sit(study, Cue("stimulus", 1, 1.5, ESCAPE), source="none")
    trials = run.session.trials
    assert (trials["offset_us"] - trials["onset_us"]).tolist() == [5e6, 1.5e6, 5e6, 5e6]
    assert trials["completed"].tolist() == [True, False, True, True]
    assert trials["onset_us"][2] - trials["baseline_onset_us"][2] == 2e6
    assert (run.column("pauses", "reason"), run.column("pauses", "start_us")) == (["escape"], [trials["offset_us"][1]])


@pytest.mark.parametrize("ending", [[ESCAPE], [Input("close")], [Input("quit")], ["stop"]], ids=str)
def test_every_way_out_keeps_the_data_and_shows_the_debrief(study, ending):
    run = sit(study, Cue("stimulus", 2, 1, *ending), STOP)
    assert run.column("trials", "completed") == [True, True, False]
    assert run.session.gaze()["time_us"][-1] >= run.session.trials["offset_us"][-1]
    assert (run.session.info.complete, run.session.info.recovered, run.names[-1]) == (False, False, "debrief")


def test_a_pause_on_the_rating_page_keeps_its_answers_and_its_time(tmp_path):
    cues = [Cue("rating", 0, 0.1, Input("answer", "liking", "7")), Cue("rating", 0, 0.2, ESCAPE)]
    run = sit(make_study(tmp_path, 1, name="sam", rating_limit_s=1), *cues, source="none")
    page = run.slide("rating")
    assert (run.answers()["value"]["liking"], page["offset_us"] - page["onset_us"]) == (7, 1_400_000)


@pytest.mark.parametrize("mask_s", [2, 0])
def test_the_console_and_a_filling_disk_pause_only_once_the_picture_is_over(tmp_path, mask_s):
    cues = [
        Cue("stimulus", 0, 1, "pause"),
        Cue("held", 0, 9, "continue"),
        Cue("stimulus", 1, 1, report(disk_problem="The disk is nearly full.")),
        Cue("problem", 0, 9, report()),
    ]
    run = sit(make_study(tmp_path, 3, mask_s=mask_s), *cues, source="none")
    assert (run.session.trials["offset_us"] - run.session.trials["onset_us"]).tolist() == [5e6] * 3
    assert run.column("pauses", "reason") == ["experimenter", "disk"]
    assert run.pages("problem")[0].warning == "The disk is nearly full."


def test_escape_leads_out_of_a_pause_whose_console_has_gone(study):
    run = sit(study, Cue("stimulus", 0, 1, "pause"), Cue("held", 0, 9, ESCAPE), source="none")
    assert (run.column("pauses", "reason"), run.session.info.complete) == (["experimenter", "escape"], True)


def test_the_console_can_ask_for_a_new_calibration(study):
    run = sit(study, Cue("stimulus", 1, 1, "recalibrate"))
    assert run.session.trials["completed"].all()
    start_us = run.session.table("calibrations")["start_us"][-1]
    assert run.session.trials["offset_us"][1] < start_us < run.session.trials["onset_us"][2]


@pytest.mark.parametrize("fault", ["silent_s", "unplugged_s"])
def test_a_lost_tracker_pauses_is_checked_and_carries_on(study, fault):
    onset_s = sit(study, participant="usual").session.trials["onset_us"][1] / 1e6

    def let_the_reconnection_finish(stage):
        if stage.rig._reconnecting is not None:
            stage.rig._reconnecting.join()

    waits = [Cue("problem", 0, tenth / 10, let_the_reconnection_finish) for tenth in range(150)]
    run = sit(study, *waits, faults=Faults(**{fault: ((onset_s + 1, onset_s + 9),)}))
    assert run.column("trials", "completed") == [True, False, True, True]
    assert run.column("pauses", "reason") == ["tracker"]
    assert "stopped sending" in run.pages("problem")[0].warning
    assert {"tracker_silent", "tracker_back"} <= set(run.column("notices", "kind"))
    assert run.column("validations", "kind") == ["validation", "drift"]


def test_a_dead_recorder_ends_the_session_with_its_message(study):
    run = sit(study, Cue("stimulus", 1, 1, report(recorder_problem="The recorder stopped.")))
    assert (run.outcome.problem, run.pages("debrief")[0].warning) == ("The recorder stopped.",) * 2


def test_a_resumed_session_goes_on_at_the_next_unseen_picture_of_the_same_plan(study):
    first = sit(study, Cue("stimulus", 1, 1, ESCAPE), STOP)
    stored = first.outcome.path.read_bytes()
    assert [(found.info.participant, found.trials_left) for found in read_history(study).values()] == [("P01", 2)]
    study.manifest.protocol.seed, study.manifest.protocol.picture_s = 7, 1
    second = sit(study, participant="p01")
    plan = [row[2]["picture"] for row in first.session.info.details["plan"]]
    assert first.column("trials", "picture") + second.column("trials", "picture") == plan
    assert (second.column("trials", "plan_index"), second.column("trials", "planned_duration_us")) == (
        [2, 3],
        [5e6] * 2,
    )
    info = second.session.info
    assert (info.participant, info.sitting, info.complete, second.outcome.path.name) == ("P01", 2, True, "P01_2.h5")
    assert second.column("validations", "passed") == [True]
    assert "demographics" not in second.names
    assert first.outcome.path.read_bytes() == stored
    assert [found.trials_left for found in read_history(study).values()] == [0]


def test_a_finished_id_is_refused_and_another_kind_of_session_overwrites_nothing(study):
    path = sit(study, source="none").outcome.path
    stored = path.read_bytes()
    with pytest.raises(FovealError, match="is taken"):
        sit(study, source="none")
    assert sit(study, source="mouse").session.info.sitting == 1
    assert path.read_bytes() == stored


def test_subsets_are_balanced_over_the_sessions_in_the_folder(tmp_path):
    study = make_study(tmp_path, 9, pictures_per_participant=3)
    seen = [name for who in "abc" for name in sit(study, participant=who, source="none").column("trials", "picture")]
    assert len(set(seen)) == 9


@pytest.mark.parametrize(("seconds", "completed"), [(10, [True, False]), (40, [True] * 4)])
def test_a_replay_is_stored_whole_whether_it_or_the_plan_ends_first(study, seconds, completed):
    gaze = blank_rows("gaze", 100 * seconds)
    gaze["time_us"], gaze["left_x_px"] = np.arange(len(gaze)) * 10_000, np.arange(len(gaze))
    run = sit(study, source="replay", replay=gaze)
    assert run.session.gaze()["left_x_px"].tolist() == gaze["left_x_px"].tolist()
    assert run.session.trials["onset_us"][0] - run.session.gaze()["time_us"][0] <= 60_000
    assert (run.column("trials", "completed"), run.session.info.complete) == (completed, all(completed))
    assert not {"positioning", "target"} & set(run.names)


def test_another_kind_of_session_under_the_same_id_lends_no_demographics(study):
    real = sit(study, Cue("demographics", 0, 0.35, Input("choose", "on")), source="none").outcome.path
    trial_run = sit(study, source="mouse").outcome.path
    assert (read_demographics(study, [real]), list(read_demographics(study, [trial_run]))) == ({}, ["P01"])


def test_a_resumed_session_keeps_to_the_number_of_trials_asked_for(study):
    sit(study, Cue("stimulus", 0, 1, ESCAPE), STOP, source="none")
    second, third = (sit(study, source="none", trials=2).session for _ in range(2))
    assert (second.trials["plan_index"].tolist(), second.info.complete, second.info.end_reason) == (
        [1, 2],
        False,
        "stopped",
    )
    assert (third.trials["plan_index"].tolist(), third.info.complete, third.info.planned_trials) == ([3], True, 4)


def test_somebody_who_has_seen_no_picture_yet_gets_the_study_as_it_now_stands(study):
    sit(study, Cue("instructions", 0, 0.1, ESCAPE), STOP, source="none", trials=1)
    study.manifest.protocol.picture_s = 1
    second = sit(study, participant="p01", source="none").session
    assert second.trials["planned_duration_us"].tolist() == [1e6] * 4
    assert (second.info.participant, second.info.sitting, second.info.complete) == ("P01", 2, True)


def test_an_accent_spelt_in_two_ways_is_one_participant(study):
    sit(study, Cue("stimulus", 0, 1, ESCAPE), STOP, participant="Zoe\u0308", source="none")
    assert sit(study, participant="Zo\xeb", source="none").session.info.sitting == 2
    assert sit(study, participant="Zo\xeb", source="mouse").outcome.path.stem.endswith("_3")


@pytest.mark.parametrize(
    ("eyes", "stopped_at", "then"),
    [("left", "stimulus", "left"), ("left", "instructions", "both"), ("combined", "stimulus", "both")],
)
def test_only_one_eye_that_pictures_were_recorded_with_is_kept_on_resuming(study, eyes, stopped_at, then):
    sit(study, Cue(stopped_at, 0, 0.1, ESCAPE), STOP, source="none", eyes=eyes)
    assert sit(study, source="none").session.info.eyes == then
