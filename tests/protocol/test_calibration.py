import math

import pytest

from tests.protocol.bench import Cue, make_study, sit
from tracker.calibration.points import CALIBRATION_POINTS, VALIDATION_POINTS
from tracker.devices.simulated.settings import Faults
from tracker.protocol.views import Input


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path, 1)


def collected(run):
    return [step.point for step in run.steps if step.action == "collect"]


def test_nine_points_are_collected_where_they_are_drawn_and_others_validate(study):
    run = sit(study)
    drawn = [target.point for target in run.pages("target")]
    assert list(dict.fromkeys(collected(run))) == drawn[:9]
    assert len(set(drawn)) == 13
    assert min(math.dist(a, b) for a in CALIBRATION_POINTS for b in VALIDATION_POINTS) > 0.2
    validation = run.session.table("validations")[0]
    assert validation["passed"]
    assert max(validation["left_accuracy_deg"], validation["right_accuracy_deg"]) < 0.6
    assert [figure[0] for figure in run.pages("passed")[0].figures] == ["Left eye", "Right eye"]
    assert len(run.session.table("calibration_points")) == 9


def test_the_guided_practice_comes_first_and_only_it_has_captions(tmp_path):
    run = sit(make_study(tmp_path, 1, calibration={"guided_practice": True}))
    assert run.column("calibrations", "kind") == ["practice", "full"]
    assert run.column("validations", "kind") == ["practice", "validation"]
    assert [bool(target.caption) for target in run.pages("target")] == [True] * 5 + [False] * 21


def test_a_missed_point_is_named_and_redone_alone(study):
    run = sit(study, faults=Faults(missed_collects=(0, 1)))
    missed, page = collected(run)[0], run.pages("failed")[0]
    index = CALIBRATION_POINTS.index((missed[0] / 1920, missed[1] / 1080))
    assert page.body == f"The tracker missed the dot at: {study.manifest.text.point_names[index]}."
    assert [mark.target for mark in page.marks if mark.bad] == [missed]
    assert [target.point for target in run.pages("target")][9:-4] == [missed]
    assert run.column("calibrations", "kind") == ["full", "redo"]
    assert run.column("validations", "passed") == [True]


def test_no_trial_starts_after_a_failure_without_a_retry(study):
    run = sit(study, faults=Faults(failed_calibrations=2))
    assert run.column("calibrations", "status") == ["failed", "failed", "success"]
    assert run.session.trials["onset_us"][0] > run.session.table("validations")["end_us"][-1]
    assert all("override" not in [option.name for option in page.options] for page in run.pages("failed"))


@pytest.mark.parametrize("device", [{"faults": Faults(failed_calibrations=99)}, {"profile": "poor"}])
def test_after_three_failures_only_a_logged_override_goes_on(study, device):
    run = sit(study, **device)
    assert (run.names.count("failed"), run.names.count("experimenter")) == (2, 1)
    assert run.pages("experimenter")[0].default is None
    assert (run.column("validations", "passed")[-1], run.column("validations", "overridden")[-1]) == (False, True)
    assert "override" in run.column("notices", "kind")


def test_a_failed_validation_redoes_only_points_around_its_bad_targets(tmp_path):
    usual = sit(make_study(tmp_path / "usual", 1)).session.table("validation_points")
    errors = sorted(map(max, usual["left_accuracy_deg"], usual["right_accuracy_deg"]))
    means = max(usual["left_accuracy_deg"].mean(), usual["right_accuracy_deg"].mean())
    limit_deg = float(means) - 0.001
    run = sit(make_study(tmp_path / "strict", 1, calibration={"max_error_deg": limit_deg}))
    marked = [mark.target for mark in run.pages("failed")[0].marks if mark.bad]
    assert 0 < len(marked) <= 2 * sum(error > limit_deg for error in errors) < 9
    assert sorted(target.point for target in run.pages("target")[13 : 13 + len(marked)]) == sorted(marked)


@pytest.mark.parametrize("eyes", ["both", "left"])
def test_a_one_eyed_participant_calibrates_with_or_without_being_announced(study, eyes):
    run = sit(study, profile="left-eye", eyes=eyes)
    assert (run.session.info.eyes, run.session.info.complete) == ("left", True)
    assert (run.column("validations", "passed"), run.column("validations", "overridden")) == ([True], [False])
    assert [figure[0] for figure in run.pages("passed")[0].figures] == ["Left eye"]


@pytest.mark.parametrize(
    "moment",
    [("target", 0, 0.1), ("target", 3, 1.2), ("target", 10, 0.5), ("target", 12, 1.7), ("failed", 0, 0.1)],
    ids=["moving", "collecting", "validating", "last-target", "verdict"],
)
@pytest.mark.parametrize("then", ["stop", "on"])
def test_escape_at_any_step_takes_the_device_out_of_calibration_mode(study, moment, then):
    modes = []
    cues = [
        Cue(*moment, Input("escape")),
        Cue("paused", 0, 0.1, lambda stage: modes.append(stage.rig._tracker._calibrating)),
        Cue("paused", 0, 0.35, Input("choose", then)),
    ]
    run = sit(study, *cues, faults=Faults(failed_calibrations=int(moment[0] == "failed")))
    assert modes == [False]
    assert run.steps[-1].action == "leave"
    assert (run.session.info.complete, run.names[-1]) == (then == "on", "debrief")
