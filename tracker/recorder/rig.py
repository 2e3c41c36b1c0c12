"""The tracker and the session file together, as the protocol sees them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from tracker.devices.base import Head, Scene, Step, StepResult
from tracker.session.info import DeviceInfo, SessionInfo, Source
from tracker.study.manifest import Manifest
from tracker.study.screen import Point


@dataclass(frozen=True)
class Status:
    last_sample_us: int | None = None
    rate_hz: float = 0.0  # Rows a second, of late.
    loss: float = 0.0  # Share of late samples that were invalid or never came.
    steady: bool = False  # Samples flow at the device's rate, so a trial may start.
    head: Head = field(default_factory=Head)
    ended: bool = False  # A replay has run out.
    # Each is a sentence for the screen while the session must pause, and empty otherwise.
    tracker_problem: str = ""
    disk_problem: str = ""
    recorder_problem: str = ""  # The recorder's process died. This one never clears.


class Rig(Protocol):
    """`Recorder` is one in this process, and `RecorderProcess` one in a process of its own."""

    source: Source
    calibrates: bool
    streams_gaze: bool
    device: DeviceInfo

    def now_us(self) -> int:
        """The tracker's system clock. Never waits."""

    def poll(self) -> Status:
        """Take in what has arrived. Call it often; it never waits."""

    def recent_gaze(self, start_us: int, end_us: int) -> np.ndarray:
        """Samples of the last few seconds, up to the latest `poll`."""

    def begin(self, path: Path, info: SessionInfo, manifest: Manifest) -> None:
        """Start storing. Nothing is written before this, so call it once consent is given."""

    def write(self, table: str, rows: np.ndarray) -> None: ...

    def set_info(self, info: SessionInfo) -> None: ...

    def start_step(self, step: Step) -> None: ...

    def step_result(self) -> StepResult | None: ...

    def show(self, scene: Scene) -> None: ...

    def point(self, position: Point | None, time_us: int) -> None:
        """Tell the mouse tracker where the pointer is. Other trackers ignore it."""

    def close(self) -> None:
        """Store late samples, close the session if it began, and free the device."""
