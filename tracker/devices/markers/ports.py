"""What every marker port offers, and how one is chosen. It loads quickly, and loads no library until one is opened."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal, NamedTuple, Protocol

from tracker.errors import FovealError

TEST_CODE = 255  # It raises every line of a box.
LSL_MISSING = (
    "Lab Streaming Layer is not installed. "
    'Install Foveal with its `lsl` extra: in its folder, run `python -m pip install ".[lsl]"`.'
)


class Marker(NamedTuple):
    """A row of the session's `markers` table."""

    time_us: int  # When it left for a trigger box, or the stamp that it carried over LSL.
    code: int  # 1 to 255.
    label: str


class MarkerPort(Protocol):
    problem: str  # A sentence for the screen while the session must pause. It clears when the port is back.

    def is_heard(self, wait_s: float) -> bool:
        """Whether anything listens, as far as the port can tell."""

    def send(self, code: int, label: str, event_us: int) -> None:
        """Call it straight after the swap or response at `event_us`. It never waits and never raises."""

    def take_sent(self) -> list[Marker]:
        """Those that have left since the last call. One that could not be sent is never among them."""

    def close(self) -> None:
        """Lets waiting markers leave first, so call `take_sent` once more afterwards. Safe to call twice."""


@dataclass(frozen=True)
class Box:
    """How one make of trigger box is spoken to."""

    label: str
    baud: int
    ends_pulse: bool  # Otherwise it holds its lines until it is sent a zero.
    xid: bool = False  # It takes Cedrus's commands, not bare bytes.


BOXES = {
    "generic": Box("Any box that takes one byte", 115_200, ends_pulse=False),
    "biosemi": Box("BioSemi USB", 115_200, ends_pulse=True),
    "brain-products": Box("Brain Products TriggerBox", 2_000_000, ends_pulse=False),
    "cedrus": Box("Cedrus XID", 115_200, ends_pulse=True, xid=True),
}
DEFAULT_BOX = "generic"


@dataclass(frozen=True)
class MarkerSpec:
    kind: Literal["serial", "lsl"]
    port: str = ""
    box: str = DEFAULT_BOX


def parse_markers(text: str, box: str | None = None) -> MarkerSpec:
    """What follows --markers and --box."""
    kind, _, port = text.partition(":")
    if box is not None and box not in BOXES:
        raise FovealError(f"There is no trigger box called {box!r}. Choose from {', '.join(BOXES)}.")
    if kind == "serial" and port.strip():
        return MarkerSpec("serial", port.strip(), box or DEFAULT_BOX)
    if text != "lsl":
        raise FovealError(f"Markers cannot be sent to {text!r}. Give serial:PORT, such as serial:COM3, or lsl.")
    if box is not None:
        raise FovealError("--box is for a serial trigger box. Leave it out with --markers lsl.")
    return MarkerSpec("lsl")


def lsl_problem() -> str:
    """Found without loading it."""
    return "" if find_spec("pylsl") else LSL_MISSING


def serial_ports() -> list[str]:
    """This computer's ports. None is opened."""
    try:
        from serial.tools.list_ports import comports

        return [port.device for port in sorted(comports())]
    except Exception as error:  # The list is only a help: a port that is typed in works without it.
        logging.warning("The serial ports cannot be listed: %r", error)
        return []


def open_markers(spec: MarkerSpec | None, now_us: Callable[[], int]) -> MarkerPort:
    """Raises FovealError if the port is missing. `now_us` is the session's clock, and any thread may call it."""
    if spec is None:
        return NoMarkers()
    if spec.kind == "lsl":
        from tracker.devices.markers.lsl import LslMarkers

        return LslMarkers(now_us)
    from tracker.devices.markers.trigger_box import TriggerBox

    return TriggerBox(spec.port, BOXES[spec.box], now_us)


class NoMarkers:
    problem = ""

    def is_heard(self, wait_s: float) -> bool:
        return True

    def send(self, code: int, label: str, event_us: int) -> None:
        pass

    def take_sent(self) -> list[Marker]:
        return []

    def close(self) -> None:
        pass
