import numpy as np
import pytest

from tests.protocol.bench import Cue, make_study, sit
from tracker.devices.simulated.settings import Faults
from tracker.participants.private import read_private
from tracker.participants.summary import quality_summary, trial_loss
from tracker.protocol.views import Input

SKIP = Input("skip")


def durations_s(trials):
    return ((trials["offset_us"] - trials["onset_us"]) / 1e6).tolist()


def test_free_viewing_is_five_seconds_on_black_and_two_of_grey(tmp_path):
    run = sit(make_study(tmp_path))
    trials = run.session.trials
    assert durations_s(trials) == [5] * 6
    assert np.diff(trials["onset_us"]).tolist() == [7_000_000] * 5
    assert (trials["onset_us"] - trials["baseline_onset_us"]).tolist() == [2_000_000] * 6
    assert trials[0][["left_px", "top_px", "width_px", "height_px"]].item() == (920, 510, 80, 60)
    first = run.names.index("stimulus")
    assert [view.colour for _, view in run.shown[first - 1 : first + 2]] == ["#808080", "#000000", "#808080"]
    assert run.shown[-2][0] - trials["offset_us"][-1] == 2_000_000
    assert (run.session.info.complete, run.session.info.end_reason, run.names[-1]) == (True, "finished", "debrief")


def test_a_combined_session_goes_through_every_screen_in_order(tmp_path):
    run = sit(make_study(tmp_path, 3, name="combined", practice_trials=1))
    assert [name for name in run.names if name not in ("blank", "target")] == [
        *("consent", "demographics", "positioning", "calibrate", "passed"),
        *("instructions", "stimulus", "practice-done", "stimulus", "stimulus", "break"),
        *("instructions", "stimulus", "rating", "practice-done", "stimulus", "rating", "stimulus", "rating"),
        "debrief",
    ]
    assert durations_s(run.session.trials) == [5, 5, 5, 6, 6, 6]
    assert run.column("trials", "practice") == [True, False, False] * 2
    assert [page.options[-1].label for page in run.pages("rating")] == ["Next", "Next", "Finish"]
    assert run.session.trials["onset_us"][3] - run.session.trials["baseline_onset_us"][3] == 5_000_000


def test_small_delays_do_not_add_up_or_shorten_a_picture(tmp_path):
    trials = sit(make_study(tmp_path, 40), source="none", late_us=lambda name, nth: 4000).session.trials
    assert (trials["onset_us"] - trials["onset_us"][0]).tolist() == [7_000_000 * n for n in range(40)]
    assert durations_s(trials) == [5.004] * 40
    assert not trials["late_frames"].any()


def test_a_long_delay_is_logged_and_cuts_no_later_screen_short(tmp_path):
    run = sit(make_study(tmp_path, 3), source="none", late_us=lambda *shown: 2_000_000 * (shown == ("stimulus", 1)))
    assert run.column("trials", "late_frames") == [0, 120, 0]
    assert np.diff(run.session.trials["onset_us"]).tolist() == [9_000_000, 7_000_000]
    assert durations_s(run.session.trials) == [5, 5, 5]


def test_with_no_mask_one_picture_gives_way_to_the_next(tmp_path):
    trials = sit(make_study(tmp_path, 3, mask_s=0), source="none").session.trials
    assert (
        trials["offset_us"][:-1].tolist() == trials["onset_us"][1:].tolist() == trials["baseline_onset_us"][1:].tolist()
    )
    assert durations_s(trials) == [5, 5, 5]
    assert trials["completed"].all()


def test_a_pupil_baseline_and_a_jittered_cross(tmp_path):
    run = sit(make_study(tmp_path, name="sam", baseline_s=2, cross_s=0.5, cross_jitter_s=0.5), source="none")
    trials = run.session.trials
    crosses_s = (trials["onset_us"] - trials["baseline_onset_us"]) / 1e6 - 2
    assert len(set(crosses_s)) == 6
    assert 0.5 <= crosses_s.min() < crosses_s.max() <= 1
    cross = run.shown[run.names.index("stimulus") - 1][1]
    assert (cross.colour, [item.kind for item in cross.items]) == ("#808080", ["cross"])


def test_pictures_can_be_sized_in_degrees(tmp_path):
    trial = sit(make_study(tmp_path, 1, picture_width_deg=20), source="none").session.trials[0]
    assert (trial["width_px"], trial["height_px"]) == (834, 625)  # 2 x 650 mm x tan(10 degrees) at 0.275 mm a pixel.


def test_the_skip_key_blanks_a_picture_at_once_and_spares_its_rating(tmp_path):
    run = sit(make_study(tmp_path, 3, name="sam"), Cue("stimulus", 1, 0.1, SKIP), source="none")
    assert durations_s(run.session.trials) == [6, 0.1, 6]
    assert (run.column("trials", "skipped"), run.column("trials", "completed")) == ([0, 1, 0], [1, 0, 1])
    assert set(run.column("responses", "trial")) == {0, 2}


def test_a_skipped_picture_never_comes_back_not_even_in_a_later_sitting(tmp_path):
    study = make_study(tmp_path, 3, name="combined", repeats=3)
    first = sit(study, Cue("stimulus", 0, 1, SKIP), Cue("break", 0, 0.1, "stop"), source="none")
    second = sit(study, source="none")
    shown = first.column("trials", "picture") + second.column("trials", "picture")
    assert (shown.count(shown[0]), len(shown), second.session.info.complete) == (1, 7, True)
    assert [page.options[-1].label for page in second.pages("rating")] == ["Next", "Finish"]


def test_lost_focus_and_a_hidden_window_are_logged_against_their_trial(tmp_path):
    cues = [
        Cue("stimulus", 0, 1, lambda stage: stage.trouble.add("lost_focus")),
        Cue("stimulus", 1, 1, lambda stage: stage.trouble.add("hidden")),
        Cue("stimulus", 1, 2, lambda stage: stage.trouble.clear()),
    ]
    run = sit(make_study(tmp_path, 3), *cues, source="none")
    assert (run.column("trials", "lost_focus"), run.column("trials", "hidden")) == ([1, 1, 0], [0, 1, 0])
    assert run.column("notices", "kind") == ["lost_focus", "hidden"]
    assert (run.column("pauses", "reason"), run.column("trials", "completed")) == (["hidden"], [True] * 3)
    assert "was hidden in 1 trial" in quality_summary(run.session)


def test_breaks_last_their_least_time_and_are_followed_by_drift_checks(tmp_path):
    calibration = {"drift_checks": True, "closing_validation": True}
    run = sit(make_study(tmp_path, 5, break_every=2, break_min_s=20, calibration=calibration))
    pauses = run.session.table("pauses")
    assert pauses["reason"].tolist() == [b"break"] * 2
    assert (pauses["end_us"] - pauses["start_us"] >= 20e6).all()
    assert run.pages("break")[1].body.startswith("You have seen 4 of 5 pictures")
    assert run.column("validations", "kind") == ["validation", "drift", "drift", "closing"]


def test_drift_leads_to_a_new_calibration(tmp_path):
    run = sit(make_study(tmp_path, 2, break_every=1, calibration={"drift_checks": True, "max_drift_deg": 0.01}))
    assert run.column("validations", "kind") == ["validation", "drift", "validation"]
    assert run.column("trials", "completed") == [True, True]


def test_trial_one_waits_for_a_steady_rate(tmp_path):
    study = make_study(tmp_path, 1, mask_s=0.1, calibration={"max_loss": 1, "max_error_deg": 5})
    usual_s = sit(study, participant="usual").session.trials["onset_us"][0] / 1e6
    run = sit(study, faults=Faults(sparse_start_s=usual_s + 1))
    assert run.session.trials["onset_us"][0] / 1e6 > usual_s + 1.5
    assert trial_loss(run.session)[0] < 0.15


@pytest.mark.parametrize("faults", [Faults(late_ms=50, burst_ms=100), Faults(clock_offset_us=10**13)])
def test_late_samples_and_a_distant_clock_still_line_up_with_trials(tmp_path, faults):
    session = sit(make_study(tmp_path, 2, mask_s=0), faults=faults).session
    assert [len(session.gaze(trial["onset_us"], trial["offset_us"])) for trial in session.trials] == [600, 600]
    assert session.table("validations")["passed"].tolist() == [True]


def test_rows_that_never_came_count_as_loss_but_missing_pupils_do_not(tmp_path):
    study = make_study(tmp_path, 6)
    plain, thin, patchy = (
        trial_loss(sit(study, participant=name, faults=faults).session).mean()
        for name, faults in [("a", Faults()), ("b", Faults(omitted=0.1)), ("c", Faults(pupil_every=3))]
    )
    assert thin - plain == pytest.approx(0.1, abs=0.03)
    assert patchy == pytest.approx(plain, abs=0.02)


def answer(after_s, question, value):
    return Cue("rating", 0, after_s, Input("answer", question, value))


def test_ratings_are_stored_with_latencies_and_an_untouched_question_has_no_row(tmp_path):
    cues = [
        answer(0.1, "valence", "2.5"),
        answer(0.2, "valence", "3.5"),
        answer(0.21, "arousal", "1"),
        answer(0.22, "dominance", "9"),
        answer(0.25, "emotions_other", "wistful"),
        answer(0.3, "emotions", "other"),
        Cue("rating", 0, 0.35, Input("choose", "on")),
    ]
    study = make_study(tmp_path, 1, name="sam", demographics=[])
    run = sit(study, *cues, source="none")
    answers = run.answers()
    assert answers["answer"].to_dict() == {"valence": "3.5", "arousal": "1", "dominance": "9", "emotions": "other"}
    assert answers["latency_ms"].tolist() == [100, 210, 220, 300]
    assert (answers["value"]["valence"], run.slide("rating")["ended_by"]) == (3.5, "form")
    (private,) = (row for _, answers in read_private(study) for row in answers.answers)
    assert (private.trial, private.question, private.answer) == (0, "emotions_other", "wistful")
    assert b"wistful" not in run.outcome.path.read_bytes()


def test_next_does_not_leave_an_untouched_rating_page(tmp_path):
    run = sit(make_study(tmp_path, 1, name="sam"), Cue("rating", 0, 0.35, Input("choose", "on")), source="none")
    assert run.answers()["value"][["valence", "arousal", "dominance"]].between(1, 9).all()


def test_reshow_is_a_slide_of_its_trial_and_keeps_the_answers(tmp_path):
    cues = [answer(0.31, "liking", "7"), Cue("rating", 0, 0.35, Input("choose", "reshow"))]
    run = sit(make_study(tmp_path, 1, name="sam"), *cues, source="none")
    reshow = run.slide("reshow")
    assert (reshow["trial"], reshow["offset_us"] - reshow["onset_us"]) == (0, 400_000)
    assert run.pages("rating")[1].answers is run.pages("rating")[0].answers
    assert run.answers()["latency_ms"]["liking"] == 310
    assert (len(run.session.trials), run.column("presentations", "name")) == (1, ["p0.png"] * 2)


def test_the_rating_page_can_have_a_time_limit(tmp_path):
    run = sit(make_study(tmp_path, 1, name="sam", rating_limit_s=1), source="none")
    page = run.slide("rating")
    assert (page["ended_by"], page["offset_us"] - page["onset_us"]) == ("limit", 1e6)
    assert 1 <= run.answers()["value"]["valence"] <= 9


def test_a_trial_and_its_answers_reach_the_recorder_before_they_are_over(tmp_path):
    written = []

    def listen(stage):
        write = stage.rig.write
        stage.rig.write = lambda table, rows: (
            written.append((table, rows.copy(), stage.rig.now_us())),
            write(table, rows),
        )

    sit(make_study(tmp_path, 1, name="sam"), Cue("consent", 0, 0, listen), source="none")
    (_, opened, opened_us), (_, closed, _), *_ = [entry for entry in written if entry[0] == "trials"]
    assert (opened_us, opened["completed"], closed["completed"]) == (opened["onset_us"], False, True)
    answers = [(rows["time_us"][0], time_us) for table, rows, time_us in written if table == "responses"]
    assert len(answers) >= 4 and all(given_us == written_us for given_us, written_us in answers)
