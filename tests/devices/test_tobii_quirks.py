"""What particular models and SDKs are known to do, over stand-ins that do the same."""

import threading
import time
from contextlib import closing

import numpy as np
import pytest

from tests.devices.driving import NINE, calibrate, gather, gather_gaze, step, until
from tests.devices.stand_in import device as world
from tests.devices.stand_in.hook import stand_in_environment
from tracker.calibration.quality import measure_target
from tracker.devices.base import TrackerSpec
from tracker.devices.tobii import calibration
from tracker.devices.tobii import tracker as tobii_tracker
from tracker.errors import FovealError
from tracker.recorder.process import RecorderProcess
from tracker.recorder.recorder import Recorder
from tracker.session.info import SessionInfo
from tracker.session.reader import Session
from tracker.study.manifest import Manifest


@pytest.mark.parametrize(
    ("model", "validated_hz", "stored_hz"),
    [
        (world.SPARK, 60, 60),
        (world.SPARK | {"keeps_rate": "calibrating"}, 33, 60),
        (world.SPARK | {"keeps_rate": "fallen"}, 33, 33),
        (world.X2_30, 30, 30),
    ],
)
def test_loss_is_judged_and_stored_at_the_delivered_rate(plug_in, screen, tmp_path, model, validated_hz, stored_hz):
    device = plug_in(**model)
    device.alter_sample = lambda row: row | {"left_gaze_point_validity": 1, "left_gaze_point_on_display_area": (0, 0)}
    with closing(Recorder(tobii_tracker.build(TrackerSpec("tobii"), screen, None))) as rig:
        info = SessionInfo(participant="p", source="tobii", device=rig.device)
        rig.begin(tmp_path / "p.h5", info, Manifest())
        assert calibrate(rig, NINE[:2], leave=False).ok
        start_us = rig.now_us() + 100_000
        end_us = start_us + 1_000_000
        until(lambda: (rig.poll().last_sample_us or 0) > end_us and rig.device.rate_hz == validated_hz)
        row = measure_target(rig.recent_gaze(start_us, end_us), (0, 0), screen, start_us, end_us, rig.device.rate_hz)
        assert row["left_loss"] < 0.05
        assert step(rig, "leave").ok
        until(lambda: rig.poll().steady and rig.device.rate_hz == stored_hz)
        rig.set_info(info)
    stored = Session(tmp_path / "p.h5").info.device
    assert (stored.rate_hz, stored.set_rate_hz) == (stored_hz, model["rate_hz"])


def test_rows_that_never_come_are_not_taken_for_a_slower_rate(plug_in, screen):
    plug_in(faults={"sparse_start_s": 60}, rate_hz=600.0)
    with closing(Recorder(tobii_tracker.build(TrackerSpec("tobii"), screen, None))) as rig:
        end_us = rig.now_us() + 1_300_000
        until(lambda: (rig.poll().last_sample_us or 0) > end_us)
        assert rig.device.rate_hz == 600 and not rig.poll().steady


def test_a_target_may_take_as_long_as_the_sdk_allows():
    assert calibration.LIMITS_S["collect"] > 10 > calibration.LIMITS_S["compute"]


def test_after_an_overrun_no_target_is_measured_late_or_given_a_stale_reply(tobii, plug_in, monkeypatch):
    device = plug_in()
    tracker = tobii()
    tracker.connect()
    assert step(tracker, "enter").ok
    device.holds["collect"] = hold = threading.Event()
    with monkeypatch.context() as patch:
        patch.setitem(calibration.LIMITS_S, "collect", 0.2)
        patch.setattr(calibration, "OVERRUN_S", 0.05)
        assert not step(tracker, "collect", NINE[0]).ok
        assert not step(tracker, "collect", NINE[1]).ok
    hold.set()
    device.statuses["collect", 0.1, 0.9] = [world.FAILED]
    assert not step(tracker, "collect", NINE[2]).ok
    assert step(tracker, "collect", NINE[3]).ok
    points = step(tracker, "compute").points
    assert points[points["left_samples"] > 0][["target_x_px", "target_y_px"]].tolist() == [NINE[3]]


def test_a_notification_that_cannot_be_read_costs_only_itself(tobii, plug_in):
    device = plug_in()
    tracker = tobii()
    tracker.connect()
    corners = {"top_left": (0, 1, 0), "top_right": (1, 1, 0), "bottom_left": (0, 0, 0)}
    device.notify("connection_lost")
    device.notify("display_area_changed", display_area=corners)
    device.notify("connection_restored")
    notices = gather(tracker, lambda tables: len(tables.get("notices", ())) >= 3)["notices"]
    assert {b"connection_lost", b"connection_restored"} < set(notices["kind"])


def test_an_optional_stream_that_raises_is_noted_once_and_gaze_goes_on(tobii, plug_in):
    device = plug_in()
    tracker = tobii()
    tracker.connect()
    kinds = []
    for _ in range(3):
        nonsense = {"value": "high", "change_type": "external_signal_change_type_value_changed"}
        device.emit(world.EXTERNAL_SIGNAL, {"system_time_stamp": 1, "device_time_stamp": 1, **nonsense})
        kinds += [row["kind"] for row in tracker.drain().get("notices", ())]
        gather_gaze(tracker, 2)
    assert kinds == [b"stream_unreadable"]


def test_a_calibration_that_cannot_be_handed_over_crashes_nothing(tobii, plug_in):
    device = plug_in()
    device.statuses["retrieve"] = [world.UNSUPPORTED] * 9
    tracker = tobii()
    tracker.connect()
    assert calibrate(tracker).ok and device.crashes == []


def test_a_fusion_that_claims_eye_openness_loses_no_gaze(tobii, plug_in, monkeypatch):
    monkeypatch.setattr(tobii_tracker, "FIRST_OPENNESS_LIMIT_S", 0.1)
    device = plug_in(mute=(world.OPENNESS,))
    tracker = tobii()
    tracker.connect()
    time.sleep(0.05)
    gaze = gather_gaze(tracker, len(device.sent))
    assert np.array_equal(gaze["time_us"], [item["system_time_stamp"] for item in device.sent[: len(gaze)]])


def test_the_tracking_mode_is_for_people_unless_another_is_asked_for(tobii, plug_in):
    device = plug_in(mode="monkey")
    assert tobii().connect().tracking_mode == device.mode == "human"
    assert tobii(mode="Monkey").connect().tracking_mode == device.mode == "monkey"
    with pytest.raises(FovealError, match=r"no tracking mode called 'cat'\. Choose from human, monkey"):
        tobii(mode="cat").connect()
    device.statuses["mode"] = [world.UNSUPPORTED]
    assert tobii().connect().tracking_mode == ""


def test_an_older_tracker_is_reached_with_no_flag(screen, monkeypatch):
    for name, value in stand_in_environment(generations=[1], **world.X2_30).items():
        monkeypatch.setenv(name, value)
    with closing(RecorderProcess(TrackerSpec("tobii"), screen)) as rig:
        assert rig.device.sdk.startswith("titta-v1")
        until(lambda: rig.poll().steady and rig.device.rate_hz == 30)
