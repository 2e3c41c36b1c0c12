import os
import subprocess
import sys

import psutil
import pytest

from tracker import parallel
from tracker.errors import FovealError
from tracker.progress import no_progress


def squares(count):
    return parallel.in_processes(lambda n: (n * n, os.getpid()), range(count), "", no_progress)


def test_quick_work_starts_no_process(monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_PROCESSES_S", 60)
    assert squares(5) == [(n * n, os.getpid()) for n in range(5)]


def test_slow_work_moves_to_processes_and_keeps_its_order(many_processes):
    values, processes = zip(*squares(30), strict=True)
    assert values == tuple(n * n for n in range(30))
    assert processes.count(os.getpid()) == 1


def test_work_that_is_known_to_be_long_goes_straight_to_processes(many_processes):
    assert os.getpid() not in parallel.in_processes(lambda _: os.getpid(), range(2), "", no_progress, guess_s=1)


def test_a_message_from_a_process_reaches_the_user_and_frees_the_pool(many_processes):
    def work(n):
        if n == 3:
            raise FovealError("Three is missing.")

    with pytest.raises(FovealError, match="Three is missing"):
        parallel.in_processes(work, range(9), "", no_progress)
    assert squares(4)[-1][1] != os.getpid()


def test_a_process_that_dies_is_explained(many_processes):
    with pytest.raises(FovealError, match="A worker stopped"):
        parallel.in_processes(lambda n: n and os._exit(1), range(4), "", no_progress)


_SLOW_PROGRAM = """
import os, time
from tracker import parallel
parallel.WORTH_PROCESSES_S = 0
parallel._BATCH_S = 1e-9
for process in parallel.on_cores(lambda n: time.sleep(600 * (n > 1)) or os.getpid(), range(4), 2):
    print(process, flush=True)
"""


def test_workers_end_with_a_killed_program():
    with subprocess.Popen([sys.executable, "-c", _SLOW_PROGRAM], stdout=subprocess.PIPE, text=True) as program:
        parent, worker = (psutil.Process(int(program.stdout.readline())) for _ in range(2))
        assert worker != parent
        parent.kill()
        assert program.stdout.read() == ""  # It returns once no worker holds the pipe.
