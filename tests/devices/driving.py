"""Driving a tracker as the protocol would, in real time or on a virtual clock."""

import time

import numpy as np

from tracker.calibration.quality import mean_quality, measure_target
from tracker.devices.base import Scene, Step, TrackerSpec
from tracker.devices.registry import make_tracker
from tracker.simulation.headless import VirtualClock

NINE = [(x, y) for x in (192.0, 960.0, 1728.0) for y in (108.0, 540.0, 972.0)]
OTHERS = [(480.0, 270.0), (1440.0, 270.0), (480.0, 810.0), (1440.0, 810.0)]


def simulator(screen, **fields):
    clock = VirtualClock()
    tracker = make_tracker(TrackerSpec("simulated", **fields), screen, clock)
    tracker.connect()
    return tracker, clock


def until(answer, sleep=time.sleep):
    for _ in range(6000):
        if (value := answer()) is not None and value is not False:
            return value
        sleep(0.005)
    raise AssertionError("it never happened")


def step(tracker, action, point=None, sleep=time.sleep, eyes="both"):
    tracker.start_step(Step(action, point, eyes))
    return until(tracker.step_result, sleep)


def calibrate(tracker, targets=NINE, sleep=time.sleep, eyes="both", leave=True):
    assert step(tracker, "enter", sleep=sleep, eyes=eyes).ok
    for target in targets:
        tracker.show(Scene("target", tracker.now_us(), target))
        if sleep is not time.sleep:
            sleep(0.3)
        step(tracker, "collect", target, sleep)
    result = step(tracker, "compute", sleep=sleep)
    assert not leave or step(tracker, "leave", sleep=sleep).ok
    return result


def validate(tracker, screen, rate_hz, sleep, targets=OTHERS):
    rows = []
    for target in targets:
        tracker.show(Scene("target", start_us := tracker.now_us(), target))
        sleep(1.7)
        gaze = tracker.drain()["gaze"]
        rows.append(measure_target(gaze, target, screen, start_us + 600_000, start_us + 1_600_000, rate_hz))
    return mean_quality(np.concatenate(rows))


def gather(tracker, enough, sleep=time.sleep):
    """Drain until `enough(tables)`. Tables that have not come yet are missing."""
    tables = {}

    def more():
        for name, rows in tracker.drain().items():
            tables[name] = np.concatenate([tables[name], rows]) if name in tables else rows
        return bool(enough(tables))

    until(more, sleep)
    return tables


def gather_gaze(tracker, count=10, sleep=time.sleep):
    return gather(tracker, lambda tables: len(tables.get("gaze", ())) >= count, sleep)["gaze"]
