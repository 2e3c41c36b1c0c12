"""What every tracker promises."""

import time
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from tests.devices.driving import NINE, calibrate, gather, gather_gaze, simulator, step
from tracker.devices.base import Head, Scene, TrackerSpec
from tracker.devices.registry import make_tracker
from tracker.errors import FovealError
from tracker.session.tables import EYES, TABLES
from tracker.simulation.headless import VirtualClock

SDKS = ["tobii-research", "titta-v2", "titta-v1"]


@pytest.fixture(params=["simulated", "replay", "mouse", "none", *SDKS])
def subject(request, screen, plug_in):
    clock = VirtualClock()
    if request.param == "tobii-research" and find_spec("tobii_research") is None:
        pytest.skip("tobii-research is not installed; it exists only for Python 3.10")
    if request.param in SDKS:
        plug_in(capabilities=("has_external_signal",))
        spec, sleep = TrackerSpec("tobii", sdk=request.param), time.sleep
    else:
        recorded, recorded_clock = simulator(screen)
        recorded_clock.sleep(5)
        spec, sleep = TrackerSpec(request.param, replay=recorded.drain()["gaze"]), clock.sleep
    tracker = make_tracker(spec, screen, clock)
    yield SimpleNamespace(tracker=tracker, spec=spec, sleep=sleep)
    tracker.close()


def test_it_says_what_it_is(subject):
    tracker = subject.tracker
    info = tracker.connect()
    assert tracker.source == subject.spec.source and info.model
    assert tracker.streams_gaze == (tracker.source != "none") == (info.rate_hz is not None)
    assert tracker.calibrates == (tracker.source in ("tobii", "simulated"))
    assert isinstance(tracker.head(), Head) and not tracker.ended()
    assert type(tracker.now_us()) is int and tracker.now_us() <= tracker.now_us()


def test_rows_fit_their_tables_and_come_once_in_order_on_its_clock(subject):
    tracker = subject.tracker
    rate_hz = tracker.connect().rate_hz
    tracker.begin()
    start_us = tracker.now_us()
    tracker.show(Scene("text", start_us))
    if not tracker.streams_gaze:
        subject.sleep(1)
        assert tracker.drain() == {}
        return
    tables = gather(tracker, lambda tables: len(tables.get("gaze", ())) > 20, subject.sleep)
    assert all(rows.dtype == TABLES[name].dtype for name, rows in tables.items())
    gaze = tables["gaze"]
    assert np.diff(gaze["time_us"]) == pytest.approx(1e6 / rate_hz, abs=2)
    assert start_us - 30e6 < gaze["time_us"][0] and gaze["time_us"][-1] <= tracker.now_us() + 2000
    for eye in EYES:
        for flag, value in (("gaze_valid", "x_px"), ("pupil_valid", "pupil_mm"), ("eye_valid", "eye_z_mm")):
            assert np.array_equal(gaze[f"{eye}_{flag}"], np.isfinite(gaze[f"{eye}_{value}"]))


def test_connecting_again_carries_on(subject):
    tracker = subject.tracker
    info = tracker.connect()
    tracker.begin()
    before = gather_gaze(tracker, 3, subject.sleep) if tracker.streams_gaze else None
    assert tracker.connect() == info
    if before is not None:
        assert gather_gaze(tracker, 3, subject.sleep)["time_us"][0] > before["time_us"][-1]


def test_every_step_is_answered_once(subject):
    tracker = subject.tracker
    tracker.connect()
    assert tracker.step_result() is None
    outside_the_mode = step(tracker, "collect", NINE[0], subject.sleep)
    assert not outside_the_mode.ok and outside_the_mode.detail
    assert tracker.step_result() is None
    if tracker.calibrates:
        assert step(tracker, "leave", sleep=subject.sleep).ok
        assert calibrate(tracker, [], subject.sleep).status == "failed"
        result = calibrate(tracker, sleep=subject.sleep)
        assert result.status == "success" and result.points.dtype == TABLES["calibration_points"].dtype
        assert result.points[["target_x_px", "target_y_px"]].tolist() == NINE


@pytest.mark.parametrize("connected", [True, False])
def test_closing_twice_is_safe(subject, connected):
    tracker = subject.tracker
    if connected:
        tracker.connect()
    tracker.close()
    tracker.close()
    assert tracker.step_result() is None and not tracker.ended()


def test_an_unknown_tracker_is_refused(screen):
    with pytest.raises(FovealError, match="no tracker called 'imported'"):
        make_tracker(TrackerSpec("imported"), screen)
