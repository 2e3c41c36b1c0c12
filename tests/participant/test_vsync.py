"""The probe for vertical sync, against imitated displays on a virtual clock."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from app.participant.vsync import probe_vsync


@pytest.fixture
def probe(monkeypatch):
    """`shown_at(ready_s, last_s)` says when a swap returns, given when its frame was ready and the last returned."""

    def run(shown_at, claimed_hz=60, drawing_ms=2.0, jitter_ms=0.3):
        clock, rng = SimpleNamespace(now_s=0.0, last_s=0.0), np.random.default_rng(0)

        def read():
            clock.now_s += 1e-4
            return clock.now_s

        def swap():
            clock.last_s = shown_at(clock.now_s + drawing_ms / 1000, clock.last_s)
            clock.now_s = clock.last_s + rng.exponential(jitter_ms) / 1000

        monkeypatch.setattr("app.participant.vsync.time", SimpleNamespace(perf_counter=read))
        return probe_vsync(swap, claimed_hz)

    return run


def synced(hz):
    return lambda ready_s, _: math.ceil(ready_s * hz) / hz


@pytest.mark.parametrize(
    ("real_hz", "claimed_hz"), [(60, 60), (59.94, 60), (59.94, 59), (75, 75), (144, 144), (240, 240)]
)
@pytest.mark.parametrize("drawing_frames", [0.05, 0.4, 0.8])
def test_swaps_that_wait_for_the_display_are_vertical_sync(probe, real_hz, claimed_hz, drawing_frames):
    assert probe(synced(real_hz), claimed_hz, 1000 * drawing_frames / real_hz, jitter_ms=0.1)


@pytest.mark.parametrize("jitter_ms", [0, 0.3, 3])
def test_free_running_swaps_are_not_whatever_a_frame_costs(probe, jitter_ms):
    costs_ms = [1000 / 60, *np.arange(0.5, 36, 1.0)]
    assert [ms for ms in costs_ms if probe(lambda ready_s, _: ready_s, drawing_ms=ms, jitter_ms=jitter_ms)] == []


def test_a_cap_on_the_frame_rate_is_not(probe):
    assert not probe(lambda ready_s, last_s: max(ready_s, last_s + 1 / 60))


@pytest.mark.parametrize("real_hz", [30, 50, 64, 75, 120, 144])
def test_a_display_at_another_rate_than_it_claims_is_not(probe, real_hz):
    assert not probe(synced(real_hz), claimed_hz=60)


def test_a_display_that_stutters_at_first_is_given_time_to_find_its_beat(probe):
    assert probe(lambda ready_s, last_s: ready_s + 0.037 if ready_s < 1.5 else synced(60)(ready_s, last_s))
