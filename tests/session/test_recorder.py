import errno
import threading
import time

import numpy as np
import pytest

from tests.session.counting import INFO, CountingTracker, VirtualClock, each_once_in_order
from tracker.errors import FovealError
from tracker.recorder import spool
from tracker.recorder.recorder import Recorder
from tracker.session import disk
from tracker.session.journal import JournalWriter
from tracker.session.reader import Session
from tracker.study.manifest import Manifest


class Bench:
    def __init__(self, folder, **tracker_options):
        self.clock, self.path = VirtualClock(), folder / "p01.h5"
        self.tracker = CountingTracker(clock=self.clock, **tracker_options)
        self.recorder = Recorder(self.tracker, self.clock.sleep)

    def begin(self):
        self.recorder.begin(self.path, INFO, Manifest())

    def run(self, seconds):
        for _ in range(round(seconds / 0.02)):
            self.clock.sleep(0.02)
            status = self.recorder.poll()
        return status

    def run_until(self, condition):
        deadline = time.monotonic() + 30
        while not condition(status := self.run(0.02)):
            assert time.monotonic() < deadline
            time.sleep(0.005)
        return status

    def finish(self):
        self.recorder.close()
        return Session(self.path)


@pytest.fixture(autouse=True)
def quick_housekeeping(monkeypatch):
    monkeypatch.setattr(spool, "SYNC_INTERVAL_S", 0.01)


def notices(session):
    return session.frame("notices")["kind"].tolist()


def test_nothing_is_stored_before_consent(tmp_path):
    bench = Bench(tmp_path)
    bench.run(1)
    bench.clock.sleep(1)
    assert not list(tmp_path.iterdir())
    bench.begin()
    consent_us = bench.clock()
    bench.run(1)
    assert bench.finish().gaze()["time_us"][0] == consent_us
    assert bench.tracker.closed


@pytest.mark.parametrize("call", ["append", "sync"])
def test_a_stalled_disk_never_holds_up_the_device(tmp_path, monkeypatch, call):
    bench, freed, real = Bench(tmp_path, rate_hz=1200), threading.Event(), getattr(JournalWriter, call)
    bench.begin()
    monkeypatch.setattr(JournalWriter, call, lambda *arguments: freed.wait(30) and real(*arguments))
    assert bench.run(2).rate_hz == 1200
    freed.set()
    gaze = bench.finish().gaze()
    assert len(gaze) >= 2400 and each_once_in_order(gaze)


def test_the_journal_is_synced_while_recording(tmp_path, monkeypatch):
    bench, syncs = Bench(tmp_path), []
    monkeypatch.setattr(JournalWriter, "sync", lambda journal: syncs.append(1))
    bench.begin()
    bench.run_until(lambda status: len(syncs) >= 3)
    bench.finish()
    monkeypatch.undo()
    assert spool.SYNC_INTERVAL_S <= 0.5


@pytest.mark.parametrize("late_us", [50_000, 900_000])
def test_late_samples_are_waited_for_at_the_end(tmp_path, late_us):
    bench = Bench(tmp_path, late_us=late_us)
    bench.begin()
    assert bench.run(2).loss == 0
    end_us = bench.clock()
    assert bench.finish().gaze()["time_us"][-1] >= end_us


def test_omitted_rows_count_as_loss(tmp_path):
    bench = Bench(tmp_path, keep=lambda numbers: numbers % 10 != 3)
    assert bench.run(2).loss == pytest.approx(0.10, abs=0.005)


def test_a_sparse_start_is_not_steady(tmp_path):
    bench = Bench(tmp_path, keep=lambda numbers: (numbers > 2000) | (numbers % 5 == 0))
    assert not bench.run(2).steady
    assert bench.run(1).steady


def test_an_unplugged_tracker_is_reported_reconnected_and_logged(tmp_path):
    bench = Bench(tmp_path)
    bench.begin()
    bench.run(1)
    bench.tracker.plugged = bench.tracker.streaming = False
    assert "cable" in bench.run(1.2).tracker_problem
    bench.run(5)
    bench.tracker.plugged = True
    bench.run_until(lambda status: status.steady and not status.tracker_problem)
    session = bench.finish()
    assert notices(session) == ["tracker_silent", "tracker_back"]
    stamps = session.gaze()["time_us"]
    assert stamps[np.diff(stamps).argmax()] == session.table("notices")["time_us"][0]


def test_a_stall_of_the_recorder_is_not_blamed_on_the_tracker(tmp_path):
    bench = Bench(tmp_path)
    bench.run(1)
    bench.clock.sleep(5)
    bench.tracker.streaming = False
    assert not bench.run(0.1).tracker_problem


def test_a_full_disk_refuses_to_start(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "free_bytes", lambda folder: 3_000_000)
    with pytest.raises(FovealError, match="3 MB is free"):
        Bench(tmp_path).begin()
    assert not list(tmp_path.iterdir())


def no_space(*arguments):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("owner", "name", "fault", "message"),
    [(disk, "free_bytes", lambda folder: 1000, "nearly full"), (JournalWriter, "append", no_space, "No space left")],
)
def test_a_disk_problem_pauses_and_loses_nothing(tmp_path, monkeypatch, owner, name, fault, message):
    bench = Bench(tmp_path)
    bench.begin()
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, fault)
        assert message in bench.run_until(lambda status: status.disk_problem).disk_problem
        bench.run(1)
    bench.run_until(lambda status: not status.disk_problem)
    session = bench.finish()
    assert each_once_in_order(session.gaze()) and session.sample_count == bench.tracker.count
    assert notices(session) == ["disk_problem", "disk_ok"]


def test_a_disk_that_never_recovers_keeps_what_was_written(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    bench.begin()
    bench.run(1)
    bench.run_until(lambda status: Session(bench.path).sample_count >= 1000)
    monkeypatch.setattr(JournalWriter, "append", no_space)
    bench.run(1)
    with pytest.raises(FovealError, match="What came before is safe"):
        bench.recorder.close()
    gaze = Session(bench.path).gaze()
    assert len(gaze) >= 1000 and each_once_in_order(gaze) and bench.tracker.closed
