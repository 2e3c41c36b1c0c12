"""How a table format is described: its columns' names, their units and their origin.

Names are compared without case, spaces or punctuation, so `X (DACSmm)` is also `X [DACS mm]`.
Where several names are listed, the first that a file has is used.
"""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from analysis.readers.tables.cells import number_or_nan

Names = tuple[str, ...]


class Clock(NamedTuple):
    name: str
    unit: str | None
    """None where the header does not say. The step between samples then does."""


class Points(NamedTuple):
    """Gaze columns. A name without `{eye}` is one point for both eyes, and one without `{axis}` holds `(x, y)`."""

    name: str
    unit: str | None
    origin: str | None = "top-left"


class Stated(NamedTuple):
    """A fact about the screen in a file's text: a pattern with a group for each field."""

    pattern: str
    fields: Names
    factor: float = 1


@dataclass(frozen=True)
class Format:
    name: str
    clocks: tuple[Clock, ...]
    points: tuple[Points, ...] = ()
    kind: Literal["samples", "fixations", "ratings", "messages"] = "samples"
    needs: Names = ()
    """A file is of this format only if it has one of these columns too."""
    title: str = ""
    """A word above the header that does as well."""
    columns: dict[str, Names] = field(default_factory=dict)
    """By role. `{eye}` and `{axis}` stand for each eye and axis, and `{e}` for the eye's first letter."""
    arbitrary_pupils: Names = ()
    """The pupil columns that are not in millimetres."""
    stated: tuple[Stated, ...] = ()
    on_screen: bool = False
    """Its fixations are in screen pixels, not in the picture's."""
    message_rows: bool = False
    """Messages have rows of their own."""
    message_mark: str = ""
    """An extra first cell that such rows have."""
    no_message: str = ""
    """What its column of messages holds while there is none."""
    between_messages: str = "\n"
    """What parts several messages in one cell."""
    restarts: bool = False
    """Its clock may start again each time that the tracker does."""
    stamped_on_arrival: bool = False
    """Its stamps may be a computer's, and its rows repeats."""
    ruler: tuple[Names, Names] = ((), ())
    """The left eye's gaze point in the format's own unit and in millimetres, which give the screen's size."""
    valid_codes: Names = ("1", "true", "valid", "yes")
    eye_origin: str | None = None
    """The corner of the screen that eye positions count from. None for the tracker itself."""
    picture_events: tuple[Names, Names] = ((), ())
    """The events that start and end a picture."""
    other_events: Names = ()
    """The events that start a stimulus that is no picture."""
    written_live: bool = False
    """A script writes it while it records, so its last line may be cut off when the script stops."""
    is_plain: bool = False
    """Anybody's script may have written it, so its names promise little."""
    no_media: str = ""
    """What it calls the empty screen, whose size is the screen's resolution."""
    exact: bool = False
    """Stamps are not rounded, and no number stands for a lost sample."""


def timed(name: str) -> tuple[Clock, ...]:
    # A last `s` may be seconds, a plural, or what a spreadsheet has left of `μs`.
    unsure = ("", "s", "sec", "seconds", "Î¼s", "Âµs")
    return Clock(f"{name} us", "us"), Clock(f"{name} ms", "ms"), *(Clock(f"{name} {end}", None) for end in unsure)


def stated_geometry(text: str, facts: tuple[Stated, ...]) -> dict[str, float]:
    geometry: dict[str, float] = {}
    for stated in facts:
        if found := re.search(stated.pattern, text, re.IGNORECASE):
            values = [round(number_or_nan(group) * stated.factor, 6) for group in found.groups()]
            geometry |= dict(zip(stated.fields, values, strict=True)) if all(value > 0 for value in values) else {}
    return geometry


def with_units(name: str, *units: str) -> Names:
    return (name, *(f"{name} {unit}" for unit in units))


NOT_A_PICTURE = {"", "na", "nan", "none", "nomedia", "calibration", "eyetrackercalibration"}
NOT_A_PICTURE |= {"instructionelement", "screenrec"}
