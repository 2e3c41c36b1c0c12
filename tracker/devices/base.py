"""What every tracker offers. It has a polling shape, so that no call waits on the device for long."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import numpy as np

from tracker.devices.simulated.settings import EFFECTS, Effect, Faults
from tracker.errors import FovealError
from tracker.session.info import DeviceInfo, Source
from tracker.study.screen import Placement, Point

Action = Literal["enter", "collect", "discard", "compute", "leave"]
Clock = Callable[[], int]  # Microseconds.


def local_us() -> int:
    """A clock that all processes on this computer share."""
    return time.perf_counter_ns() // 1000


def clock_offset_us(theirs_us: Clock, ours_us: Clock = local_us) -> int:
    """Their clock less ours, from the tightest of several readings."""
    readings = [(ours_us(), theirs_us(), ours_us()) for _ in range(9)]
    before, reading, after = min(readings, key=lambda reading: reading[2] - reading[0])
    return reading - (before + after) // 2


class Step(NamedTuple):
    """One step of a calibration. `collect` and `discard` take a point."""

    action: Action
    point: Point | None = None
    eyes: str = "both"  # For `enter`: `left` or `right` calibrates that eye alone, where the device can.


@dataclass(frozen=True)
class StepResult:
    ok: bool
    detail: str = ""
    # After `compute`: a `calibrations.status`, and `calibration_points` rows whose `attempt` is left to the caller.
    status: str = ""
    points: np.ndarray | None = None


class Head(NamedTuple):
    """Each eye in the track box as the participant would see it in a mirror, or None where it is not found.

    x runs left to right, y top to bottom and z near to far, each from 0 to 1, with the ideal at 0.5.
    """

    left: tuple[float, float, float] | None = None
    right: tuple[float, float, float] | None = None


class SeenPicture(NamedTuple):
    path: Path | None
    placement: Placement
    norms: Mapping[str, float] = {}  # On 1-9.
    role: str = ""


@dataclass(frozen=True)
class Scene:
    """What is on the screen, for the recorder and for a simulated observer."""

    kind: Literal["text", "positioning", "target", "blank", "picture"]
    time_us: int
    target: Point | None = None  # A calibration target or a fixation cross.
    luminance: float = 0.0  # The background's relative luminance, 0 to 1.
    pictures: tuple[SeenPicture, ...] = ()
    private: bool = False  # No gaze is stored while this is up.
    gated: bool = False  # It ends by gaze, so samples must be handed on as they come.


class TrackerNotFound(FovealError):
    """Another SDK may yet find it."""


class Tracker(Protocol):
    """One that may not keep to its set rate also has `delivered_hz()`, and the mouse has `point()`."""

    source: Source
    calibrates: bool  # False skips positioning, calibration and validation.
    streams_gaze: bool  # False only for the tracker that is no tracker.

    def connect(self) -> DeviceInfo:
        """Start streaming, in bounded time, or raise FovealError. Called again to reconnect."""

    def now_us(self) -> int:
        """The system clock that samples are stamped with."""

    def begin(self) -> None:
        """Storing starts now. A replay starts its file here."""

    def drain(self) -> dict[str, np.ndarray]:
        """Rows that arrived since the last call, by session table: `gaze`, `notices` and any other stream."""

    def head(self) -> Head: ...

    def ended(self) -> bool:
        """True once a replay has given its last sample."""

    def start_step(self, step: Step) -> None: ...

    def step_result(self) -> StepResult | None:
        """None until the step is done or has timed out. A result is given once."""

    def show(self, scene: Scene) -> None: ...

    def close(self) -> None:
        """Leave calibration mode and free the device. Safe to call twice, and after a failed `connect`."""


@dataclass(frozen=True)
class TrackerSpec:
    """A choice of tracker as plain data, so that it can be built in the recorder's process."""

    source: Source
    rate_hz: float | None = None
    device: str | None = None  # A Tobii's serial number or address.
    licence: Path | None = None
    sdk: str | None = None  # One of `tobii.sdks.SDKS`. By default, the first that is installed.
    mode: str | None = None  # A Tobii's tracking mode. By default, the one for adult people.
    keeps_calibration: bool = False  # For a check-up. A session clears the one that it finds.
    profile: str | None = None  # Of the simulator, as are the next three.
    seed: int = 0
    effects: tuple[Effect, ...] = EFFECTS
    faults: Faults = field(default_factory=Faults)
    replay: np.ndarray | None = None  # `gaze` rows.
