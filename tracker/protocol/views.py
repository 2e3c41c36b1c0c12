"""What can be on the participant's screen, as plain data, and the stage that shows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from tracker.devices.base import Head
from tracker.study.model.forms import Form
from tracker.study.model.slides import ElementKind, Slide
from tracker.study.screen import Placement, Point

FOREVER = 2**62
TARGET_MOVE_S = 0.4


@dataclass(frozen=True)
class Blank:
    colour: str
    in_trial: bool = True  # If not, the recording notice stays up.


@dataclass(frozen=True)
class Target:
    """A dot that glides from `origin` to `point` in `TARGET_MOVE_S`, then shrinks for `settle_s`."""

    colour: str
    point: Point
    origin: Point
    settle_s: float
    caption: str = ""


class Item(NamedTuple):
    """A slide's element in its place on the screen."""

    kind: ElementKind
    placement: Placement
    slot: str = "centre"
    role: str = ""
    name: str = ""  # As it is stored.
    words: str = ""  # In the participant's language.
    path: Path | None = None  # Only a simulation can do without a picture's file.
    sha256: str = ""
    norms: Mapping[str, float] = {}


@dataclass(frozen=True)
class Stimulus:
    """A slide as it is drawn."""

    colour: str
    items: tuple[Item, ...] = ()
    slide: Slide | None = None
    hide_label: str = ""  # Set while Reshow has it up.

    @property
    def pictures(self) -> list[Item]:
        return [item for item in self.items if item.kind == "picture"]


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


@dataclass(frozen=True)
class Reading(Page):
    """A page whose body is Markdown."""

    lead: str = ""  # Plain text above it.
    notice: str = ""  # Stays in view while the body scrolls.
    after_reading: str = ""  # An option that is offered only once the body has been scrolled to its end.


@dataclass(frozen=True, kw_only=True)
class FormPage(Page):
    form: Form  # In the participant's language.
    answers: dict[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()  # Required questions that the participant tried to leave open.
    seen: Stimulus | None = None  # What the trial showed, for a simulated participant.
    first_time: bool = False  # Manikins then come with their explanation.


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


Timed = Blank | Target | Stimulus
View = Timed | Page


class Input(NamedTuple):
    """`key` and `click` come from a timed screen. `close` is the window's own button, and `quit` a signal."""

    kind: Literal["choose", "answer", "key", "click", "escape", "skip", "close", "quit"]
    name: str = ""
    value: str = ""
    time_us: int = FOREVER  # When it happened. Left out, that is when it is taken in.
    point: Point = (0.0, 0.0)  # Of a click.


class Stage(Protocol):
    """A screen, a keyboard and a pointer. All times are on the tracker's clock."""

    vsync: bool
    frame_us: int
    lead_us: int  # How long before its deadline `present` must be called.
    recording: bool  # Set while gaze is stored, for the notice.

    def prepare(self, view: Stimulus) -> bool:
        """Start decoding its pictures, if that has not begun. True once it can be shown at once."""

    def draw_ahead(self, view: Stimulus) -> None:
        """Draw it out of sight, so that presenting it next takes only a swap."""

    def present(self, view: View, at_us: int | None = None) -> int:
        """Replace what is on the screen, now or at a deadline, and return when that happened."""

    def update(self, page: Page) -> None:
        """Change the page that is up."""

    def wait(self, until_us: int) -> Input | None:
        """The next input. It may return None at any time up to `until_us`."""

    def pointer(self) -> Point | None: ...

    def troubles(self) -> set[str]:
        """Which of `lost_focus` and `hidden` hold now, or have held since the last call."""

    def has_keyboard(self) -> bool:
        """False once the window has lost the keyboard, and could not take it back."""
