"""What an adapter for a Tobii SDK offers. Any call may raise anything, and any but `take` may block for ever."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

# Each is a session table, but for the head's place in the track box.
Stream = Literal["notices", "gaze", "position", "time_sync", "external_signal", "eye_openness"]
# By the table's column names. `x_px` and `y_px` are still shares of the display; `position` has x, y, z and valid.
Columns = dict[str, ArrayLike]
Normalised = tuple[float, float]


class FoundTobii(NamedTuple):
    model: str
    serial_number: str
    firmware: str
    address: str


class Computed(NamedTuple):
    eyes: Sequence[str]  # Those that were calibrated.
    samples: list[tuple[Normalised, str, np.ndarray]]  # Target, eye, and the x and y of the samples that were used.


class Link(Protocol):
    """One connection to one device."""

    def identity(self) -> FoundTobii: ...

    def apply_licence(self, licence: bytes) -> str:
        """Why the licence was refused, or nothing."""

    def rates_hz(self) -> Sequence[float]: ...

    def rate_hz(self) -> float: ...

    def set_rate(self, rate_hz: float) -> None: ...

    def modes(self) -> Sequence[str]: ...

    def mode(self) -> str: ...

    def set_mode(self, mode: str) -> None: ...

    def display_mm(self) -> tuple[float, float]: ...

    def offers(self, stream: Stream) -> bool: ...

    def start(self, stream: Stream) -> None: ...

    def stop(self, stream: Stream) -> None:
        """Also needed after a `start` that failed."""

    def take(self, stream: Stream) -> Columns | None:
        """What has arrived, from memory, or None if nothing has. Gaze is taken before eye openness."""

    def enter(self, eye: str | None) -> None:
        """Enter calibration mode: for one eye if one is named and the device can, else for both."""

    def collect(self, target: Normalised) -> bool: ...

    def discard(self, target: Normalised) -> None: ...

    def compute(self) -> Computed: ...

    def leave(self) -> None:
        """Leave calibration mode, whoever entered it. Not being in it is no error."""

    def calibration(self) -> bytes:
        """The calibration in force, or nothing."""

    def restore(self, calibration: bytes) -> None: ...


class Sdk(Protocol):
    name: str

    def version(self) -> str: ...

    def now_us(self) -> int: ...

    def find(self) -> list[FoundTobii]:
        """Broadcasts on the local network."""

    def open(self, address: str) -> Link: ...


def notice_columns(notices: Sequence[tuple[int, str, str]]) -> Columns:
    """From (stamp, kind, detail)."""
    return dict(zip(("time_us", "kind", "detail"), zip(*notices, strict=True), strict=True))
