import numpy as np
import pytest

from tracker.devices.base import TrackerSpec
from tracker.devices.registry import make_tracker
from tracker.errors import FovealError
from tracker.session.tables import blank_rows
from tracker.simulation.headless import VirtualClock


def recording(time_us):
    gaze = blank_rows("gaze", len(time_us))
    gaze["time_us"], gaze["left_x_px"] = time_us, np.arange(len(time_us))
    return gaze


def test_a_replay_starts_at_begin_keeps_its_spacing_and_ends_with_the_file(screen):
    clock, gaze = VirtualClock(), recording([-500, 1500, 1500, 4000, 900_000])
    tracker = make_tracker(TrackerSpec("replay", replay=gaze), screen, clock)
    tracker.connect()
    clock.sleep(10)
    assert tracker.drain() == {}
    tracker.begin()
    start_us = clock()
    clock.sleep(0.5)
    first = tracker.drain()["gaze"]
    assert len(first) == 4 and not tracker.ended()
    clock.sleep(0.5)
    rows = np.concatenate([first, tracker.drain()["gaze"]])
    assert tracker.ended() and rows["left_x_px"].tolist() == [0, 1, 2, 3, 4]
    assert (rows["time_us"] - start_us).tolist() == [0, 2000, 2000, 4500, 900_500]
    assert rows["device_time_us"].tolist() == gaze["time_us"].tolist() == [-500, 1500, 1500, 4000, 900_000]


@pytest.mark.parametrize("rate_hz", [60, 120, 600, 1200])
def test_a_replay_with_stamps_rounded_to_milliseconds_has_the_right_rate(screen, rate_hz):
    time_us = np.round(np.arange(6000) * 1000 / rate_hz) * 1000
    time_us[3000:] += 2_000_000
    tracker = make_tracker(TrackerSpec("replay", replay=recording(time_us)), screen)
    assert tracker.connect().rate_hz == pytest.approx(rate_hz, rel=0.002)


def test_a_file_with_no_gaze_cannot_be_replayed(screen):
    with pytest.raises(FovealError, match="no gaze samples"):
        make_tracker(TrackerSpec("replay", replay=blank_rows("gaze")), screen)


def test_the_mouse_holds_each_position_until_the_next(screen):
    clock = VirtualClock()
    tracker = make_tracker(TrackerSpec("mouse", rate_hz=10), screen, clock)
    tracker.connect()
    for position, after_s in (((10, 20), 0.15), ((30, 40), 0.35), (None, 0.55)):
        tracker.point(position, clock() + int(after_s * 1e6))
    parts = []
    for _ in range(3):
        clock.sleep(0.25)
        parts.append(tracker.drain()["gaze"])
    gaze = np.concatenate(parts)
    np.testing.assert_array_equal(gaze["right_y_px"], [np.nan, 20, 20, 40, 40, np.nan, np.nan])
    assert gaze["left_gaze_valid"].sum() == 4 and not gaze["left_pupil_valid"].any()
