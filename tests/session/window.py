"""Plays the window's part until it is killed: `python -m tests.session.window SESSION [flush]`."""

import os
import signal
import sys
import time
from pathlib import Path

import psutil

from tests.session.counting import INFO, build_counter
from tracker.devices.base import TrackerSpec
from tracker.recorder.process import RecorderProcess
from tracker.session.store import Store
from tracker.session.tables import make_row
from tracker.study.manifest import Manifest


def has_ended(pid):
    """A killed process shows as a zombie while a thread is still in fsync, and holds its locks until that returns."""
    try:
        process = psutil.Process(pid)
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True


def kill(window, recorder_pid, victims):
    """Both are frozen first, so that neither lives to notice the other's death."""
    pids = {"window": window.pid, "recorder": recorder_pid}
    processes = [psutil.Process(pid) for name, pid in pids.items() if name in victims]
    for action in (psutil.Process.suspend, psutil.Process.kill):
        for process in processes:
            action(process)


def build_counter_that_dies_in_a_flush(spec, screen):
    def flush_and_die(store):
        # Rows and sizes are changed, and HDF5 has written only some of that.
        if len(store._tables["trials"]) == 2 and len(store._tables["gaze"]):
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        store._file.flush()

    Store.flush = flush_and_die
    return build_counter(spec, screen)


def main(path, fault=""):
    build = build_counter_that_dies_in_a_flush if fault == "flush" else build_counter
    rig = RecorderProcess(TrackerSpec("simulated", rate_hz=1200), None, build)
    rig.begin(Path(path), INFO, Manifest())
    onset_us = rig.now_us()
    rig.write("trials", make_row("trials", trial=0, completed=True, onset_us=onset_us - 9, offset_us=onset_us))
    rig.write("responses", make_row("responses", trial=0, value=7.5))
    rig.write("trials", make_row("trials", trial=1, onset_us=onset_us, offset_us=onset_us, planned_duration_us=10**9))
    print(rig.pid, flush=True)
    while not rig.poll().recorder_problem:
        time.sleep(0.005)
    rig.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
