"""What a Tobii sends, and how it is stored, over the stand-ins."""

import time

import numpy as np
import pytest

from tests.devices.driving import gather, gather_gaze, until
from tests.devices.stand_in import device as world
from tracker.devices.positioning import head_hint

NAN = float("nan")


def altered(tobii, plug_in, **values):
    plug_in().alter_sample = lambda sample: sample | values
    tracker = tobii(keeps_calibration=True)
    tracker.connect()
    return gather_gaze(tracker, 2)[0]


def test_a_sample_is_stored_in_pixels_and_millimetres(tobii, plug_in):
    row = altered(
        tobii,
        plug_in,
        left_gaze_point_on_display_area=(0.25, 1.125),
        left_gaze_point_validity=1,
        left_gaze_origin_in_user_coordinate_system=(-30.0, 12.0, 640.0),
        left_gaze_origin_validity=1,
        left_pupil_diameter=3.5,
        left_pupil_validity=1,
        device_time_stamp=2**60 + 1,
        left_gaze_origin_in_trackbox_coordinate_system=(0.5, 0.5, 0.5),  # Only the older SDK has this.
    )
    assert row[["left_x_px", "left_y_px", "left_pupil_mm"]].tolist() == (480, 1215, 3.5)
    assert row[["left_eye_x_mm", "left_eye_y_mm", "left_eye_z_mm"]].tolist() == (-30, 12, 640)
    assert row["device_time_us"] == 2**60 + 1


def test_a_value_needs_both_its_flag_and_finiteness(tobii, plug_in):
    row = altered(
        tobii,
        plug_in,
        left_gaze_point_on_display_area=(0.5, NAN),
        left_gaze_point_validity=1,
        right_gaze_point_on_display_area=(0.5, 0.5),
        right_gaze_point_validity=0,
        left_pupil_diameter=3.0,
        left_pupil_validity=1,
        right_pupil_diameter=float("inf"),
        right_pupil_validity=1,
    )
    assert np.isnan(row[["left_x_px", "right_x_px", "right_y_px", "right_pupil_mm"]].tolist()).all()
    flags = ["left_gaze_valid", "right_gaze_valid", "left_pupil_valid", "right_pupil_valid"]
    assert row[flags].tolist() == (False, False, True, False)


def test_every_stream_is_stored(tobii, plug_in):
    device, tracker = plug_in(), tobii()
    tracker.connect()
    device.notify("device_faults", faults="too hot")
    error = {"error": "stream_error_connection_lost", "source": "stream_error_source_user", "message": "é" * 400}
    device.emit(world.STREAM_ERRORS, {"system_time_stamp": 99, **error})
    tables = gather(tracker, lambda tables: len(tables) == 5)
    assert tables["external_signal"][["value", "change_type"]].tolist() == [(255, 1)]
    assert tables["eye_openness"]["left_mm"][tables["eye_openness"]["left_valid"]][0] == 11
    assert tables["time_sync"]["device_time_us"][0] == 7
    assert (tables["time_sync"]["response_us"] >= tables["time_sync"]["request_us"]).all()
    fault, error = tables["notices"]
    assert fault["kind"] == b"device_faults" and b"too hot" in fault["detail"]
    assert (error["time_us"], error["kind"]) == (99, b"stream_error") and "connection_lost" in error["detail"].decode()


def test_streams_that_the_device_lacks_are_not_asked_for(tobii, plug_in):
    device = plug_in(capabilities=())
    tobii().connect()
    assert not {world.OPENNESS, world.EXTERNAL_SIGNAL} & {call[1] for call in device.calls if call[0] == "subscribe"}


def test_bursts_at_1200_hz_wait_unharmed_for_a_busy_reader(tobii, plug_in):
    device, tracker = plug_in(rate_hz=1200.0, faults={"burst_ms": 100, "late_ms": 50}), tobii()
    tracker.connect()
    until(lambda: len(device.sent) > 500)
    gaze = gather_gaze(tracker, 500)
    assert gaze["time_us"].tolist() == [item["system_time_stamp"] for item in device.sent[: len(gaze)]]
    assert set(np.diff(gaze["time_us"])) == {833, 834}


def test_a_callback_never_raises_whatever_it_is_given(tobii, plug_in, sdk):
    if sdk != "tobii-research":
        pytest.skip("TittaPy has no Python callbacks")
    from tracker.devices.tobii.research import ResearchSdk

    device = plug_in()
    link = ResearchSdk().open(device.address)
    link.start("external_signal")
    device.emit(world.EXTERNAL_SIGNAL, {"nothing": "that is known"})
    link.stop("external_signal")
    assert link._queues["external_signal"][-1] == {"nothing": "that is known"}


def test_the_clock_is_the_sdks_and_follows_it(tobii, plug_in, monkeypatch):
    plug_in()
    tracker = tobii()
    tracker.connect()

    def agrees():
        tracker.drain()
        before_us, ours_us, after_us = world.now_us(), tracker.now_us(), world.now_us()
        return before_us - 2000 < ours_us < after_us + 2000

    assert abs(tracker.now_us() - time.perf_counter() * 1e6) > 80e9
    until(agrees)
    monkeypatch.setitem(world.CLOCK, "offset_us", world.CLOCK["offset_us"] + 50_000)
    until(agrees)


@pytest.mark.parametrize(
    ("tobii_place", "hint"), [((0.9, 0.5, 0.5), "right"), ((0.5, 0.1, 0.5), "down"), ((0.5, 0.5, 0.9), "closer")]
)
def test_the_position_guide_is_mirrored(tobii, plug_in, tobii_place, hint):
    device, tracker = plug_in(mute=(world.POSITION,)), tobii()
    tracker.connect()
    guide = {"left_user_position": tobii_place, "left_user_position_validity": 1}
    device.subscribers[world.POSITION](guide | {"right_user_position": (NAN,) * 3, "right_user_position_validity": 1})
    tracker.drain()
    assert tracker.head().right is None and head_hint(tracker.head()) == hint
