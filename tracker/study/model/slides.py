"""Slides: the screens of a trial. Any text or time may be a `{column}` of the trial table."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from tracker.models import Model
from tracker.study.model.names import COLUMN, Cell, FromColumn, Name, fill
from tracker.study.model.settings import Colour

ElementKind = Literal["picture", "scrambled", "mean-luminance", "text", "cross", "probe"]
FROM_FILE = ("picture", "scrambled", "mean-luminance")
NAMED_KEYS = ("Space", "Enter", "Left", "Right", "Up", "Down")
Seconds = Annotated[float, Field(ge=0, le=3600)]


class Slot(Model):
    """A place on the screen, in shares of the screen's width and height."""

    x: float = Field(ge=0, le=1)
    """Its centre, from the left."""
    y: float = Field(ge=0, le=1)
    """Its centre, from the top."""
    width: float = Field(gt=0, le=1)
    """A wider picture is shrunk to this."""
    height: float = Field(gt=0, le=1)
    """A taller picture is shrunk to this."""


SLOTS = {
    "centre": Slot(x=0.5, y=0.5, width=1, height=1),
    "left": Slot(x=0.26, y=0.5, width=0.4, height=0.8),
    "right": Slot(x=0.74, y=0.5, width=0.4, height=0.8),
    "top": Slot(x=0.5, y=0.25, width=0.8, height=0.42),
    "bottom": Slot(x=0.5, y=0.75, width=0.8, height=0.42),
    "top-left": Slot(x=0.29, y=0.25, width=0.34, height=0.42),
    "top-right": Slot(x=0.71, y=0.25, width=0.34, height=0.42),
    "bottom-left": Slot(x=0.29, y=0.75, width=0.34, height=0.42),
    "bottom-right": Slot(x=0.71, y=0.75, width=0.34, height=0.42),
}


class Element(Model):
    """One thing on a slide."""

    kind: ElementKind = "picture"
    """`scrambled` is a picture's phase-scrambled copy, and `mean-luminance` a grey patch as bright as it."""
    content: Cell = ""
    """A picture's file name, or the words. A probe with no words is a dot. An empty cell shows nothing."""
    slot: Name = "centre"
    """Where it stands."""
    role: Name | None = None
    """The part that it plays, which names its area of interest. Empty means its slot."""
    width_deg: Annotated[float, Field(gt=0, lt=170)] | FromColumn | None = None
    """A picture's width. Empty means the protocol's `picture_width_deg`."""


class Slide(Model):
    """One screen of a trial."""

    name: Name
    """What it, and a key or click on it, are called in every table."""
    elements: list[Element] = Field(default_factory=list)
    """What it shows."""
    background: Colour | FromColumn | None = None
    """Empty means the protocol's `background`."""
    ends: Literal["time", "key", "click", "gaze", "form"] = "time"
    """What ends it. A click must be on an element, and is answered by that element's role."""
    duration_s: Seconds | FromColumn | None = None
    """Its time, or with any other ending its time limit. Gaze that misses the limit leads to a drift check."""
    jitter_s: Seconds = 0.0
    """It stays longer by a random time of up to this."""
    keys: dict[str, Cell] = Field(default_factory=dict)
    """The answer that each key gives: a letter, a digit, Space, Enter, Left, Right, Up or Down. The first counts."""
    correct: Cell = ""
    """The right answer of a key or click, if there is one."""
    gaze_slot: Name = "centre"
    """Where gaze must rest: on the picture in this slot, or else near its centre."""
    gaze_rest_s: float = Field(0.3, gt=0, le=5)
    """How long gaze must rest there."""
    gaze_radius_deg: float = Field(2.0, gt=0, le=45)
    """What counts as near."""
    form: str = ""
    """The name of the form that it shows, in place of elements."""
    marker: Annotated[int, Field(ge=1, le=255)] | FromColumn | None = None
    """The code to send as it appears."""
    main: bool = False
    """The slide whose gaze the trial stands for. Unless one is marked, that is the first with a picture."""

    @property
    def has_pictures(self) -> bool:
        return any(element.kind == "picture" for element in self.elements)

    @property
    def takes_response(self) -> bool:
        return bool(self.keys) or self.ends == "click"

    @property
    def seconds(self) -> float | None:
        """`duration_s`, unless that still names a column."""
        return None if isinstance(self.duration_s, str) else self.duration_s

    @field_validator("keys", mode="before")
    @classmethod
    def _keys_may_be_listed(cls, keys: object) -> object:
        return {str(key): key for key in keys} if isinstance(keys, list) else keys

    @field_validator("keys")
    @classmethod
    def _known_keys(cls, keys: dict[str, str]) -> dict[str, str]:
        for key in keys:
            known = key.capitalize() in NAMED_KEYS or (len(key) == 1 and key.isascii() and key.isalnum())
            if not known and not COLUMN.fullmatch(key):
                raise ValueError(f"{key!r} is not a letter, a digit or one of {', '.join(NAMED_KEYS)}")
        return {key if COLUMN.fullmatch(key) else key.capitalize(): answer for key, answer in keys.items()}

    @model_validator(mode="before")
    @classmethod
    def _a_form_ends_its_slide(cls, fields: Any) -> Any:
        return {"ends": "form"} | fields if isinstance(fields, dict) and fields.get("form") else fields

    @model_validator(mode="after")
    def _check(self) -> "Slide":
        if self.ends == "time" and self.duration_s is None:
            raise ValueError(f"the slide {self.name!r} ends by time, and needs a `duration_s`")
        if self.ends == "key" and not self.keys:
            raise ValueError(f"the slide {self.name!r} ends by a key, and needs `keys`")
        if self.ends == "click" and not self.elements:
            raise ValueError(f"the slide {self.name!r} ends by a click, and needs elements to click on")
        if (self.ends == "form") != bool(self.form):
            raise ValueError(f"the slide {self.name!r} needs both a `form` and `ends: form`, or neither")
        if self.form and (self.elements or self.keys or self.main):
            raise ValueError(f"the slide {self.name!r} shows a form, so it has no elements or keys, and is not main")
        return self


def columns_named(part: Model) -> set[str]:
    """The columns that a slide or a form refers to."""
    texts: list[str] = []
    _map_text(part.model_dump(), texts.append)
    return {name for text in texts for name in COLUMN.findall(text)}


def resolve(slide: Slide, values: Mapping[str, str]) -> Slide:
    """The slide as one trial shows it. Raises ValidationError for a cell that does not suit its field."""
    fields = _map_text(slide.model_dump(), lambda text: fill(text, values))
    for part in (fields, *fields["elements"]):
        for name in ("duration_s", "width_deg", "marker", "background", "role"):
            if isinstance(part.get(name), str):
                part[name] = (part[name] if name == "role" else part[name].replace(",", ".")) or None
    return Slide.model_validate(fields)


def _map_text(data: Any, change: Any) -> Any:
    if isinstance(data, dict):
        return {_map_text(key, change): _map_text(value, change) for key, value in data.items()}
    if isinstance(data, list):
        return [_map_text(value, change) for value in data]
    return change(data) if isinstance(data, str) and "{" in data else data
