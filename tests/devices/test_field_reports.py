"""Device faults that users of other tools have met, from the simulator through the recorder into a session file."""

import numpy as np
import pytest

from tests.devices.driving import calibrate, until
from tests.devices.stand_in.hook import stand_in_environment
from tracker.calibration.quality import measure_target
from tracker.devices.base import Scene, TrackerSpec
from tracker.devices.registry import make_tracker
from tracker.devices.simulated.settings import Faults
from tracker.recorder.process import RecorderProcess
from tracker.recorder.recorder import Recorder
from tracker.session.info import SessionInfo
from tracker.session.reader import Session
from tracker.simulation.headless import VirtualClock
from tracker.study.manifest import Manifest

CENTRE = (960.0, 540.0)


@pytest.fixture
def record(screen, tmp_path):
    """Stare at the centre for some seconds. Gives the session, the statuses along the way, and the time span."""

    def run(seconds=3, **faults):
        clock, path = VirtualClock(), tmp_path / f"{len(list(tmp_path.glob('*.h5')))}.h5"
        spec = TrackerSpec("simulated", rate_hz=100, profile="research", faults=Faults(**faults))
        recorder = Recorder(make_tracker(spec, screen, clock), clock.sleep)
        recorder.begin(path, SessionInfo(participant="p1", source="simulated"), Manifest())
        recorder.show(Scene("target", start_us := recorder.now_us(), CENTRE))
        statuses = []
        for _ in range(seconds * 20):
            clock.sleep(0.05)
            statuses.append(recorder.poll())
        end_us = recorder.now_us()
        recorder.close()
        return Session(path), statuses, (start_us, end_us)

    return run


@pytest.mark.parametrize("faults", [{"burst_ms": 230}, {"late_ms": 50}, {"clock_offset_us": -(10**15)}])
def test_when_and_on_which_clock_samples_arrive_changes_nothing_that_is_stored(record, faults):
    def from_start(**faults):
        session, statuses, (start_us, end_us) = record(**faults)
        assert not any(status.tracker_problem for status in statuses)
        gaze = session.gaze(start_us, end_us).copy()
        gaze["time_us"] -= start_us
        return gaze

    usual = from_start()
    assert len(usual) == 300 and from_start(**faults).tobytes() == usual.tobytes()


def test_omitted_rows_are_loss(record, screen):
    session, _, span = record(20, omitted=0.1)
    invalid = 1 - session.gaze()["left_gaze_valid"].mean()
    assert measure_target(session.gaze(), CENTRE, screen, *span, 100)["left_loss"] == pytest.approx(
        0.1 + invalid, abs=0.015
    )


def test_a_sparse_start_is_not_steady(record):
    steady = [status.steady for status in record(sparse_start_s=1.5)[1]]
    assert not any(steady[:35]) and all(steady[50:])


def test_a_pupil_on_every_third_row_is_no_gaze_loss(record, screen):
    session, statuses, span = record(2, pupil_every=3)
    gaze = session.gaze(*span)
    assert gaze["left_pupil_valid"].sum() == np.isfinite(gaze["left_pupil_mm"]).sum() == 67
    assert measure_target(gaze, CENTRE, screen, *span, 100)["left_loss"] == statuses[-1].loss == 0


def test_streams_that_stayed_empty_leave_a_valid_file(record):
    session = record(1, silent_s=((0, 99),))[0]
    assert [len(session.table(name)) for name in ("gaze", "time_sync", "eye_openness", "external_signal")] == [0] * 4


def test_a_tobii_records_through_the_recorders_own_process(sdk, screen, tmp_path, monkeypatch):
    """The stand-in's clock is a day from the host's, and its observer looks at what is shown."""
    for name, value in stand_in_environment(quick=True).items():
        monkeypatch.setenv(name, value)
    rig = RecorderProcess(TrackerSpec("tobii", rate_hz=600, sdk=sdk), screen)
    try:
        rig.begin(tmp_path / "p1.h5", SessionInfo(participant="p1", source="tobii", device=rig.device), Manifest())
        assert calibrate(rig).status == "success"
        rig.show(Scene("target", shown_us := rig.now_us(), (1400.0, 200.0)))

        def arrived():
            last_us = rig.poll().last_sample_us or 0
            return bool((rig.recent_gaze(max(shown_us, last_us - 50_000), last_us)["left_x_px"] // 400 == 3).any())

        assert until(arrived)
    finally:
        rig.close()
    session = Session(tmp_path / "p1.h5")
    assert set(np.diff(session.gaze()["time_us"])) == {1666, 1667}
    assert len(session.table("time_sync")) and len(session.table("eye_openness"))
    assert session.info.device.sdk.startswith(sdk)


def test_an_unplugged_tobii_pauses_the_recorder_and_carries_on(tobii, plug_in, tmp_path, sdk):
    device = plug_in()
    recorder = Recorder(tobii(rate_hz=120))
    try:
        recorder.begin(tmp_path / "p1.h5", SessionInfo(participant="p1", source="tobii"), Manifest())
        assert calibrate(recorder).ok
        own = device.calibration
        device.unplug()
        until(lambda: bool(recorder.poll().tracker_problem))
        device.plugged = True
        until(lambda: not recorder.poll().tracker_problem)
    finally:
        recorder.close()
    session = Session(tmp_path / "p1.h5")
    assert {"connection_lost", "tracker_silent", "tracker_back"} <= set(session.frame("notices")["kind"])
    stored, sent = session.gaze()["time_us"].tolist(), [item["system_time_stamp"] for item in device.sent]
    assert stored == sent[sent.index(stored[0]) :][: len(stored)] and np.diff(stored).max() > 900_000
    is_put_back = sdk == "tobii-research"  # TittaPy gives no copy of it.
    assert (device.calibration == own) == is_put_back
    assert ("calibration_unconfirmed" in set(session.frame("notices")["kind"])) != is_put_back
