"""From a choice of tracker to the tracker. None ever stands in for another."""

from tracker.devices.base import Clock, Tracker, TrackerSpec
from tracker.devices.mouse import MouseTracker
from tracker.devices.none import NoTracker
from tracker.devices.replay import ReplayTracker
from tracker.devices.simulated.tracker import SimulatedTracker
from tracker.devices.tobii.tracker import TobiiTracker
from tracker.errors import FovealError
from tracker.study.screen import Screen


def make_tracker(spec: TrackerSpec, screen: Screen, clock: Clock | None = None) -> Tracker:
    """A tracker that is not yet connected. A Tobii has a clock of its own; the others use `clock`, if given."""
    if spec.source == "tobii":
        return TobiiTracker(spec, screen)
    if spec.source == "simulated":
        return SimulatedTracker(spec, screen, clock)
    if spec.source == "replay":
        return ReplayTracker(spec.replay, clock)
    if spec.source == "mouse":
        return MouseTracker(spec.rate_hz, clock)
    if spec.source == "none":
        return NoTracker(clock)
    raise FovealError(f"There is no tracker called {spec.source!r}. Choose tobii, simulated, mouse, none or replay.")
