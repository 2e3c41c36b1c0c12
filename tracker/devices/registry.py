"""From a choice of tracker to the tracker. None ever stands in for another."""

from pkgutil import resolve_name

from tracker.devices.base import Clock, Tracker, TrackerSpec
from tracker.devices.drivers import DRIVERS
from tracker.errors import FovealError
from tracker.study.screen import Screen


def make_tracker(spec: TrackerSpec, screen: Screen, clock: Clock | None = None) -> Tracker:
    """A tracker that is not yet connected. Hardware has a clock of its own; the others use `clock`, if given."""
    if spec.source not in DRIVERS:
        raise FovealError(f"There is no tracker called {spec.source!r}. Choose from {', '.join(DRIVERS)}.")
    return resolve_name(DRIVERS[spec.source].builder)(spec, screen, clock)
