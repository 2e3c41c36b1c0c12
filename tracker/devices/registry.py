"""From a choice of tracker to the tracker. None ever stands in for another."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pkgutil import resolve_name
from typing import TypeVar

from tracker.devices.base import Clock, Tracker, TrackerNotFound, TrackerSpec
from tracker.devices.drivers import DRIVERS
from tracker.errors import FovealError
from tracker.study.screen import Screen

T = TypeVar("T")


def make_tracker(spec: TrackerSpec, screen: Screen, clock: Clock | None = None) -> Tracker:
    """A tracker that is not yet connected. Hardware has a clock of its own; the others use `clock`, if given."""
    if spec.source not in DRIVERS:
        raise FovealError(f"There is no tracker called {spec.source!r}. Choose from {', '.join(DRIVERS)}.")
    return resolve_name(DRIVERS[spec.source].builder)(spec, screen, clock)


def with_any_sdk(spec: TrackerSpec, connect: Callable[[TrackerSpec], T]) -> T:
    """`connect` starts a process of its own at each call, as two SDKs' native layers cannot share one."""
    try:
        return connect(spec)
    except TrackerNotFound:
        spare = DRIVERS[spec.source].spare_sdks
        for sdk in resolve_name(spare)() if spare and spec.sdk is None else ():
            with suppress(TrackerNotFound):
                return connect(replace(spec, sdk=sdk))
        raise
