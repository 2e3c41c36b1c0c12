"""Finding and setting up a Tobii, over the stand-ins."""

import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from tests.devices.driving import calibrate, gather, gather_gaze, until
from tests.devices.stand_in import device as world
from tracker.devices.base import Head, TrackerSpec
from tracker.devices.registry import make_tracker
from tracker.devices.tobii import calls, sdks
from tracker.devices.tobii import tracker as tobii_tracker
from tracker.errors import FovealError

SECOND = {"serial_number": "TPFC2-0202", "address": "tobii-prp://TPFC2-0202"}


def notices_at_begin(tracker):
    tracker.drain()
    tracker.begin()
    return {row["kind"].decode(): row["detail"].decode() for row in tracker.drain().get("notices", ())}


def test_the_device_is_described(tobii, plug_in, sdk):
    plug_in()
    tracker = tobii()
    info = tracker.connect()
    assert (info.model, info.serial_number, info.firmware) == ("Stand-in Spectrum", "TPSP1-0101", "1.2.3")
    assert (info.rate_hz, info.display_mm) == (120, (528, 297))
    assert info.sdk.startswith(sdk)
    assert list(notices_at_begin(tracker)) == ([] if sdk == "tobii-research" else ["gaze_withheld"])


def test_no_tobii_is_an_error_and_never_the_simulator(tobii):
    with pytest.raises(FovealError, match=r"No Tobii was found\. Check its cable"):
        tobii().connect()


def test_a_device_that_the_first_search_misses_is_found(tobii, plug_in, monkeypatch):
    device = plug_in()
    device.plugged = False
    monkeypatch.setattr(sdks, "time", SimpleNamespace(sleep=lambda _: setattr(device, "plugged", True)))
    assert tobii().connect().serial_number == device.serial_number
    assert len(world.SEARCHES) == 2


def test_among_several_devices_the_user_chooses(tobii, plug_in):
    plug_in(), plug_in(**SECOND)
    with pytest.raises(FovealError, match=r"TPSP1-0101.*TPFC2-0202.*--device"):
        tobii().connect()
    with pytest.raises(FovealError, match=r"No Tobii has the serial TP-9.*TPSP1-0101"):
        tobii(device="TP-9").connect()
    assert tobii(device=" tpfc2-0202").connect().serial_number == "TPFC2-0202"


def test_an_address_needs_no_broadcast(tobii, plug_in):
    plug_in(), plug_in(**SECOND)
    assert tobii(device=SECOND["address"]).connect().serial_number == "TPFC2-0202"
    assert world.SEARCHES == []


def test_without_tobii_research_an_older_tracker_is_reached_through_the_older_sdk(plug_in, screen, monkeypatch):
    monkeypatch.setattr(sdks, "installed_sdks", lambda: ["titta-v2", "titta-v1"])
    plug_in(generations=(1,), capabilities=())
    tracker = make_tracker(TrackerSpec("tobii"), screen)
    try:
        assert tracker.connect().sdk.startswith("titta-v1")
        assert calibrate(tracker).ok
    finally:
        tracker.close()


@pytest.mark.parametrize(("wanted", "message"), [(None, r"not installed.*Record.*\[tobii\]"), ("x", "titta-v2")])
def test_with_no_sdk_the_message_says_what_to_install(screen, monkeypatch, wanted, message):
    monkeypatch.setattr(sdks, "installed_sdks", list)
    with pytest.raises(FovealError, match=message):
        make_tracker(TrackerSpec("tobii", sdk=wanted), screen).connect()


def test_an_sdk_that_cannot_load_is_named(screen, monkeypatch):
    monkeypatch.setitem(sys.modules, "TittaPy_v2", None)
    with pytest.raises(FovealError, match="titta-v2 cannot be loaded"):
        sdks.load_sdk("titta-v2")


def test_the_rate_is_set_or_refused_with_the_choices(tobii, plug_in):
    device = plug_in()
    with pytest.raises(FovealError, match=r"cannot run at 250 Hz\. Choose from 60, 120, 600, 1200 Hz"):
        tobii(rate_hz=250).connect()
    device.statuses["set_rate"] = [world.TIMEOUT]
    with pytest.raises(FovealError, match=r"stayed at 120 Hz|changing its rate"):
        tobii(rate_hz=600).connect()
    assert tobii(rate_hz=600).connect().rate_hz == device.rate_hz == 600


def test_a_licence_failure_that_comes_only_as_a_stream_error_stops_the_start(tobii, plug_in, monkeypatch):
    monkeypatch.setattr(tobii_tracker, "FIRST_SAMPLE_LIMIT_S", 0.05)
    device = plug_in(needs_licence=True)
    with pytest.raises(FovealError, match=r"without a licence.*--licence"):
        tobii().connect()
    assert world.NOTIFICATIONS not in device.subscribers


def test_a_licence_file_is_applied_and_a_refusal_is_noticed(tobii, plug_in, tmp_path):
    plug_in(needs_licence=True)
    path = tmp_path / "key"
    with pytest.raises(FovealError, match=r"key cannot be read"):
        tobii(licence=path)
    path.write_bytes(b"")
    with pytest.raises(FovealError, match="empty"):
        tobii(licence=path)
    path.write_bytes(b"an old licence")
    with pytest.raises(FovealError, match=r"refused the licence .*key: expired"):
        tobii(licence=path).connect()
    path.write_bytes(world.GOOD_LICENCE)
    tracker = tobii(licence=path)
    tracker.connect()
    assert len(tracker.drain()["gaze"])


def test_a_device_that_sends_nothing_stops_the_start(tobii, plug_in, monkeypatch):
    monkeypatch.setattr(tobii_tracker, "FIRST_SAMPLE_LIMIT_S", 0.05)
    plug_in(mute=(world.GAZE,))
    with pytest.raises(FovealError, match="sends no gaze"):
        tobii().connect()


@pytest.mark.parametrize("stream", [world.GAZE, world.STREAM_ERRORS, world.NOTIFICATIONS])
def test_a_retry_after_a_failed_subscription_works(tobii, plug_in, stream):
    device = plug_in()
    device.statuses["subscribe", stream] = [world.FAILED]
    tracker = tobii()
    with pytest.raises(FovealError, match="starting its"):
        tracker.connect()
    tracker.connect()
    assert stream in device.subscribers


@pytest.mark.parametrize("status", [10, 11, 14, 18, 200, 201, 202, 203, 204, 205, 214, 1001])
def test_every_kind_of_sdk_error_is_a_message(tobii, plug_in, status):
    plug_in().statuses["display"] = [status]
    with pytest.raises(FovealError, match="failed while telling its display area"):
        tobii().connect()


@pytest.mark.parametrize("call", ["open", "rate", "display", "subscribe"])
def test_a_native_call_that_never_returns_is_a_message(tobii, plug_in, monkeypatch, call):
    monkeypatch.setattr(calls, "CALL_LIMIT_S", 0.2)
    plug_in().holds[call] = threading.Event()
    with pytest.raises(FovealError, match="gave no answer"):
        tobii().connect()


def test_another_display_size_is_noted_in_the_session(tobii, plug_in):
    plug_in(display_mm=(344.0, 194.0))
    tracker = tobii()
    tracker.connect()
    assert "344 x 194 mm, but the study's screen is 528 x 297 mm" in notices_at_begin(tracker)["display_area"]


def test_a_session_goes_on_without_the_extra_streams(tobii, plug_in, monkeypatch):
    monkeypatch.setattr(tobii_tracker, "FIRST_OPENNESS_LIMIT_S", 0.05)
    device = plug_in(mute=(world.OPENNESS,))
    device.statuses["subscribe", world.POSITION] = [world.UNSUPPORTED]
    tracker = tobii()
    tracker.connect()
    gaze = gather_gaze(tracker, 20)
    assert gaze["time_us"].tolist() == [item["system_time_stamp"] for item in device.sent[: len(gaze)]]
    until(lambda: tracker.drain() is not None and tracker.head().left is not None)  # From the eyes' positions.
    tracker.begin()
    details = b" ".join(tracker.drain()["notices"]["detail"])
    assert b"claims to measure eye openness" in details and b"position: " in details


@pytest.mark.parametrize("address", ["tobii-prp://TPSP1-0101", "tobii-prp://moved"])
def test_after_an_unplugging_the_streams_rate_and_calibration_come_back(tobii, plug_in, address, sdk):
    device = plug_in()
    tracker = tobii(rate_hz=120)
    tracker.connect()
    assert calibrate(tracker).ok
    own = device.calibration
    device.unplug()
    until(lambda: tracker.drain() is not None and tracker.head() == Head())
    with pytest.raises(FovealError):
        tracker.connect()
    device.plugged, device.address, back_us = True, address, tracker.now_us()
    tracker.connect()
    assert (device.calibration, device.rate_hz) == (own if sdk == "tobii-research" else b"", 120)
    assert gather_gaze(tracker)["time_us"][-1] > back_us


def test_reconnecting_loses_and_repeats_nothing_that_was_sent(tobii, plug_in):
    device = plug_in()
    tracker = tobii()
    tracker.connect()
    device.unplug()
    device.plugged = True
    tracker.connect()
    sent = len(device.sent)
    tables = gather(tracker, lambda tables: len(tables.get("gaze", ())) >= sent)
    assert np.array_equal(tables["gaze"]["time_us"][:sent], [item["system_time_stamp"] for item in device.sent[:sent]])
    assert b"connection_lost" in tables["notices"]["kind"]


def test_another_device_never_takes_the_first_ones_place(tobii, plug_in):
    first = plug_in()
    tracker = tobii()
    tracker.connect()
    first.unplug()
    first.address = "gone"
    plug_in(serial_number="TPFC2-0202")
    with pytest.raises(FovealError, match="Another Tobii"):
        tracker.connect()
