"""Calibrating a Tobii, over the stand-ins."""

import threading

import numpy as np
import pytest

from tests.devices.driving import NINE, calibrate, gather, gather_gaze, step, until
from tests.devices.stand_in import device as world
from tracker.devices.base import Step
from tracker.devices.tobii import calibration


@pytest.fixture
def connected(tobii, plug_in):
    def connect(**fields):
        device, tracker = plug_in(**fields), tobii()
        tracker.connect()
        return tracker, device

    return connect


def counts(result, eye="left"):
    return {(row["target_x_px"], row["target_y_px"]): row[f"{eye}_samples"] for row in result.points}


def test_the_device_is_told_where_targets_are_drawn(connected):
    tracker, device = connected()
    result = calibrate(tracker)
    assert [call[1:] for call in device.calls if call[0] == "collect"][:2] == [(0.1, 0.1), (0.1, 0.5)]
    assert (result.status, counts(result)) == ("success", dict.fromkeys(NINE, 3))
    assert result.points["right_x_px"] == pytest.approx(result.points["target_x_px"], abs=0.01)
    assert not device.calibrating


@pytest.mark.parametrize("status", [world.FAILED, world.TIMEOUT])
def test_a_missed_target_is_named_and_can_be_redone(connected, status):
    """tobii-research reports the time-out as a success."""
    tracker, device = connected()
    device.statuses["collect", 0.5, 0.5] = [status]
    assert counts(calibrate(tracker, leave=False)) == dict.fromkeys(NINE, 3) | {(960, 540): 0}
    assert step(tracker, "discard", (960, 540)).ok and step(tracker, "collect", (960, 540)).ok
    assert counts(step(tracker, "compute")) == dict.fromkeys(NINE, 3)


def test_a_target_that_takes_too_long_fails_while_samples_keep_coming(connected, monkeypatch):
    tracker, device = connected()
    assert step(tracker, "enter").ok
    device.holds["collect"] = threading.Event()
    monkeypatch.setitem(calibration.LIMITS_S, "collect", 0.2)
    tracker.start_step(Step("collect", NINE[0]))
    tracker.drain()
    assert len(gather_gaze(tracker, 3)) >= 3
    result = until(tracker.step_result)
    assert not result.ok and "no answer" in result.detail
    monkeypatch.undo()


@pytest.mark.parametrize("fault", ["failure", "connection", "no points", "no valid sample", "other targets"])
def test_a_calibration_that_rests_on_nothing_fails(connected, fault):
    tracker, device = connected()
    device.statuses["compute"] = {"failure": [world.FAILED], "connection": [world.CONNECTION]}.get(fault, [])
    device.alter_points = {
        "no valid sample": lambda points: [(target, left, -1, right, 0) for target, left, _, right, _ in points],
        "other targets": lambda points: [((0.0, 0.0), *point[1:]) for point in points],
    }.get(fault, lambda points: [])
    result = calibrate(tracker)
    assert (result.ok, result.status, len(result.points)) == (False, "failed", 0)


def test_a_target_listed_twice_gets_one_row(connected):
    tracker, device = connected()
    device.alter_points = lambda points: [*points, points[0]]
    assert counts(calibrate(tracker)) == dict.fromkeys(NINE, 3) | {NINE[0]: 4}


@pytest.mark.parametrize("eye", ["left", "right"])
@pytest.mark.parametrize("monocular", [True, False])
def test_one_eye_alone_can_be_calibrated(connected, eye, monocular):
    tracker, device = connected(profile=f"{eye}-eye", capabilities=("can_do_monocular_calibration",) * monocular)
    result = calibrate(tracker, eyes=eye)
    assert (result.ok, result.status, counts(result, eye)) == (True, f"{eye}-only", dict.fromkeys(NINE, 3))
    assert (("collect", 0.1, 0.1, eye) in device.calls) == monocular


def test_a_device_left_in_calibration_mode_by_a_crash_still_calibrates(connected):
    tracker, device = connected(calibrating=True)
    device.calibrating = True
    assert calibrate(tracker).ok


@pytest.mark.parametrize("way_out", ["leave", "close"])
@pytest.mark.parametrize("during", ["enter", "collect", "discard", "compute"])
def test_escape_during_any_step_leaves_calibration_mode(connected, during, way_out):
    tracker, device = connected()
    if during != "enter":
        calibrate(tracker, NINE[:1], leave=False)
    device.calls.clear()
    device.holds[during] = hold = threading.Event()
    tracker.start_step(Step(during, NINE[0]))
    until(lambda: any(call[0] == during for call in device.calls))
    threading.Timer(0.05, hold.set).start()
    if way_out == "leave":
        assert step(tracker, "leave").ok
    else:
        tracker.close()
    assert hold.is_set() and not device.calibrating


def test_an_earlier_participants_calibration_is_cleared(connected, sdk):
    tracker, device = connected(calibration=b"yesterday's")
    assert device.calibration == b""
    assert sdk == "tobii-research" or calibrate(tracker).ok  # TittaPy cannot confirm it, so gaze waits for a new one.
    assert gather(tracker, lambda tables: "gaze" in tables and tables["gaze"]["left_gaze_valid"].any())


def test_a_calibration_that_cannot_be_cleared_never_gives_gaze(connected):
    tracker, device = connected(calibration=b"yesterday's", entering_clears=False)
    tracker.begin()
    device.statuses["compute"] = [world.FAILED]
    assert not calibrate(tracker).ok and device.calibration == b"yesterday's"
    tables = gather(tracker, lambda tables: "gaze" in tables and tables["gaze"]["left_pupil_valid"].sum() > 10)
    gaze = tables["gaze"]
    assert not (gaze["left_gaze_valid"] | gaze["right_gaze_valid"]).any() and np.isnan(gaze["right_x_px"]).all()
    assert b"gaze_withheld" in tables["notices"]["kind"]

    before_us = tracker.now_us()
    assert calibrate(tracker).ok
    gaze = gather(tracker, lambda tables: "gaze" in tables and tables["gaze"]["left_gaze_valid"].any())["gaze"]
    assert gaze["time_us"][gaze["left_gaze_valid"]].min() > before_us


@pytest.mark.parametrize("fault", ["failed", "abandoned"])
def test_a_recalibration_that_comes_to_nothing_puts_the_good_one_back(connected, fault, sdk):
    if sdk != "tobii-research":
        pytest.skip("TittaPy keeps no copy")
    tracker, device = connected()
    assert calibrate(tracker).ok
    own = device.calibration
    if fault == "failed":
        device.statuses["compute"] = [world.FAILED]
        assert not calibrate(tracker).ok
    else:
        assert step(tracker, "enter").ok and step(tracker, "leave").ok
    assert device.calibration == own


def test_a_calibration_that_could_not_be_kept_is_reported_after_a_reconnection(connected):
    tracker, device = connected()
    device.statuses["retrieve"] = [world.UNSUPPORTED]
    assert calibrate(tracker).ok
    tracker.connect()
    assert b"calibration_unconfirmed" in tracker.drain()["notices"]["kind"]


def test_steps_on_an_unplugged_device_fail_with_a_message(connected):
    tracker, device = connected()
    assert step(tracker, "enter").ok
    device.unplug()
    result = step(tracker, "collect", NINE[0])
    assert not result.ok and "measuring a target" in result.detail


def test_a_success_that_comes_after_the_time_limit_does_not_count(connected, monkeypatch):
    """The SDK reports its own time-out as a success, with the earlier participant's points."""
    tracker, device = connected(calibration=b"yesterday's", entering_clears=False)
    assert step(tracker, "enter").ok and step(tracker, "collect", NINE[0]).ok
    device.holds["compute"] = hold = threading.Event()
    with monkeypatch.context() as patch:
        patch.setitem(calibration.LIMITS_S, "compute", 0.1)
        assert step(tracker, "compute").status == "failed"
    hold.set()
    assert step(tracker, "leave").ok
    tracker.drain()
    assert not gather_gaze(tracker, 20)["left_gaze_valid"].any()
