import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.session.counting import INFO, build_counter, each_once_in_order
from tests.session.window import has_ended, kill
from tracker.devices.base import Step, TrackerSpec, local_us
from tracker.errors import FovealError
from tracker.recorder.process import RecorderProcess
from tracker.session.reader import Session
from tracker.study.manifest import Manifest


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def test_a_frozen_window_loses_nothing_and_a_far_clock_lines_up(tmp_path, screen):
    path, far_us = tmp_path / "p01.h5", 7 * 10**14
    with closing(RecorderProcess(TrackerSpec("simulated", rate_hz=1200, seed=far_us), screen, build_counter)) as rig:
        before_us, ours_us, after_us = local_us(), rig.now_us(), local_us()
        assert before_us - 1000 < ours_us - far_us < after_us + 1000
        rig.begin(path, INFO, Manifest())
        start_us = rig.now_us()
        time.sleep(2)
        rig.start_step(Step("enter"))
        assert wait_for(rig.step_result).detail == "enter"
        wait_for(lambda: (rig.poll().last_sample_us or 0) > start_us + 2_000_000)
        assert len(rig.recent_gaze(start_us, start_us + 1_000_000)) == 1200
    session = Session(path)
    assert each_once_in_order(session.gaze()) and len(session.gaze(start_us, start_us + 2_000_000)) == 2400
    assert list(tmp_path.iterdir()) == [path]


def test_a_hung_recorder_pauses_the_session_until_it_answers(screen, monkeypatch):
    monkeypatch.setattr("tracker.recorder.process.HANG_S", 0.2)
    with closing(RecorderProcess(TrackerSpec("simulated", rate_hz=60), screen, build_counter)) as rig:
        psutil.Process(rig.pid).suspend()
        problem = wait_for(lambda: rig.poll().tracker_problem)
        psutil.Process(rig.pid).resume()
        assert "not answering" in problem
        wait_for(lambda: not rig.poll().tracker_problem)


def build_unplugged(spec, screen):
    tracker = build_counter(spec, screen)
    tracker.plugged = False
    return tracker


def test_a_missing_tracker_is_an_error_in_the_window(screen):
    with pytest.raises(FovealError, match="No tracker is connected"):
        RecorderProcess(TrackerSpec("simulated", rate_hz=60), screen, build_unplugged)


@pytest.mark.parametrize("victims", ["window", "recorder", "window recorder", "flush"])
def test_a_kill_keeps_the_gaze_and_the_ratings(tmp_path, victims):
    path = tmp_path / "p01.h5"
    command = [sys.executable, "-m", "tests.session.window", path, victims]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE) as window:
        try:
            recorder_pid = int(window.stdout.readline())
            seen = wait_for(lambda: len(Session(path).trials) == 2 and Session(path).sample_count)
            kill(window, recorder_pid, victims)
            wait_for(lambda: has_ended(recorder_pid))
            window.wait(60)
        finally:
            window.kill()
    session = Session(path)
    assert (session.live, session.info.complete, session.info.end_reason) == (False, False, "crash")
    assert session.sample_count >= seen and each_once_in_order(session.gaze())
    assert session.table("responses")["value"].tolist() == [7.5]
    assert session.trials["completed"].tolist() == [True, False]
    assert list(tmp_path.iterdir()) == [path]
