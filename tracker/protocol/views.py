"""What can be on the participant's screen, as plain data, and the stage that shows it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from tracker.devices.base import Head
from tracker.study.screen import Placement, Point

FOREVER = 2**62
TARGET_MOVE_S = 0.4
Value = str | float | bool


@dataclass(frozen=True)
class Blank:
    colour: str
    cross: bool = False
    in_trial: bool = True  # If not, the recording notice stays up.


@dataclass(frozen=True)
class Target:
    """A dot that glides from `origin` to `point` in `TARGET_MOVE_S`, then shrinks for `settle_s`."""

    colour: str
    point: Point
    origin: Point
    settle_s: float
    caption: str = ""


@dataclass(frozen=True)
class Stimulus:
    colour: str
    path: Path | None  # Only a simulation can do without the file.
    placement: Placement
    norms: dict[str, float] = field(default_factory=dict)
    hide_label: str = ""  # Set while Reshow has the picture up.


class Option(NamedTuple):
    name: str
    label: str
    enabled: bool = True


@dataclass(frozen=True)
class Page:
    name: str
    title: str
    body: str = ""
    options: tuple[Option, ...] = ()
    default: str | None = None  # The option that Space and Enter choose.
    warning: str = ""
    progress: float | None = None


class Asked(NamedTuple):
    name: str
    label: str
    choices: tuple[str, ...]  # With none, the answer is typed.


@dataclass(frozen=True)
class Demographics(Page):
    questions: tuple[Asked, ...] = ()
    answers: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class Positioning(Page):
    head: Head = field(default_factory=Head)
    hint: str = "no_eyes"


class Mark(NamedTuple):
    target: Point
    gaze: tuple[Point | None, Point | None] = (None, None)  # Each eye's mean.
    bad: bool = False


@dataclass(frozen=True)
class Verdict(Page):
    passed: bool = False
    marks: tuple[Mark, ...] = ()
    figures: tuple[tuple[str, float, float, float], ...] = ()  # Eye, accuracy_deg, rms_deg, loss.


@dataclass(frozen=True)
class Rating(Page):
    trial: int = 0
    answers: dict[str, Value] = field(default_factory=dict)  # Scales, emotions and `other_text`.
    norms: dict[str, float] = field(default_factory=dict)  # For a simulated participant.


Timed = Blank | Target | Stimulus
View = Timed | Page


class Input(NamedTuple):
    """`close` is the window's own button, and `quit` a signal to the program."""

    kind: Literal["choose", "answer", "escape", "skip", "close", "quit"]
    name: str = ""
    value: Value = ""


class Stage(Protocol):
    """A screen, a keyboard and a pointer. All times are on the tracker's clock."""

    vsync: bool
    frame_us: int
    lead_us: int  # How long before its deadline `present` must be called.
    recording: bool  # Set while gaze is stored, for the notice.

    def prepare(self, picture: Stimulus) -> bool:
        """Start decoding, if that has not begun. True once the picture can be shown at once."""

    def present(self, view: View, at_us: int | None = None) -> int:
        """Replace what is on the screen, now or at a deadline, and return when that happened."""

    def update(self, page: Page) -> None:
        """Change the page that is up."""

    def wait(self, until_us: int) -> Input | None:
        """The next input. It may return None at any time up to `until_us`."""

    def pointer(self) -> Point | None: ...

    def troubles(self) -> set[str]:
        """Which of `lost_focus` and `hidden` hold now, or have held since the last call."""
