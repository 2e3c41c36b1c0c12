import os

import pytest

from tracker import parallel
from tracker.errors import FovealError
from tracker.progress import no_progress


@pytest.fixture
def always_worth_it(monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_PROCESSES_S", 0)


def squares(count):
    return parallel.in_processes(lambda n: (n * n, os.getpid()), range(count), "", no_progress, workers=2)


def test_quick_work_starts_no_process():
    assert squares(5) == [(n * n, os.getpid()) for n in range(5)]


def test_slow_work_moves_to_processes_and_keeps_its_order(always_worth_it):
    values, processes = zip(*squares(30), strict=True)
    assert values == tuple(n * n for n in range(30))
    assert processes.count(os.getpid()) == 1


def test_a_message_from_a_process_reaches_the_user_and_frees_the_pool(always_worth_it):
    def work(n):
        if n == 3:
            raise FovealError("Three is missing.")

    with pytest.raises(FovealError, match="Three is missing"):
        parallel.in_processes(work, range(9), "", no_progress, workers=2)
    assert squares(4)[-1][1] != os.getpid()


def test_a_process_that_dies_is_explained(always_worth_it):
    with pytest.raises(FovealError, match="A worker stopped"):
        parallel.in_processes(lambda n: n and os._exit(1), range(4), "", no_progress, workers=2)
