"""What experiments write beside the gaze, and the usual words by which they mark a trial."""

import re
from typing import NamedTuple

from analysis.readers.tables.cells import name_key, number_or_nan
from tracker.study.pictures.matching import file_name


class Message(NamedTuple):
    time_us: int
    text: str
    until_us: int | None = None
    """For a phase that a column names on every row: when it ended."""


class Convention(NamedTuple):
    """Patterns for the beginning of a message. What follows a start may name the picture."""

    start: str
    end: str


_SUBJECT = r"(?:stim(?:ulus)?|image|picture)[ _]?"
PICTURE_END = (
    rf"{_SUBJECT}off(?:set)?(?![a-z])[:_ ]*|offset[:_ ]+|(?:display[ _]?off(?:set)?|blank[ _]?screen|endtime)\b.*"
)
# Of each list, the first that a recording uses counts.
PICTURE_CONVENTIONS = (
    Convention(
        rf"{_SUBJECT}on(?:set)?(?![a-z])[:_ ]*|onset[:_ ]+", PICTURE_END
    ),  # Titta's examples, and SR Research's.
    Convention(r"(?:synctime|display[ _]?on(?:set)?)\b.*", PICTURE_END),  # Experiment Builder.
    Convention(r"(?:stimulus|picture|image)$", PICTURE_END),  # An object's name in E-Prime.
)
TRIAL_CONVENTIONS = (
    Convention(r"trialid\b.*", r"trial[ _](?:result|ok)\b.*"),
    Convention(
        r"(?:(?:start|begin)[ _]?trial|trial[ _]?(?:start|begin))(?![a-z]).*",
        r"(?:(?:stop|end)[ _]?trial|trial[ _]?(?:end|stop))(?!_?[a-z]).*",
    ),
)
BASELINE = r"(?:fix(?:ation)?[ _]?(?:cross|dot|point)?|cross|baseline)(?:[ _]?on(?:set)?\b|$)"
# Data Viewer's way to give a trial's variable, and OpenSesame's.
VARIABLE = re.compile(r"(?:!V TRIAL_VAR|var)\s+(\S+)\s*(.*)")
IMAGE_LOAD = r"!V IMGLOAD\s"

_SURELY_BASELINE = re.compile(r"fix(ation)?(cross|dot|point|screen)?|baseline")
_MAYBE_BASELINE = re.compile(r"cross|plus|blank|gr[ae]y|isi|iti")
_SUFFIX = r"\.(?:jpe?g|png|bmp|gif|tiff?|webp)\b"
_NUMBER = r"(-?\d+(?:\.\d*)?)"
_IMAGE_LOAD = re.compile(
    rf"!V IMGLOAD\s+(\w+)\s+(.+?)(?:\s+{_NUMBER}\s+{_NUMBER}(?:\s+{_NUMBER}\s+{_NUMBER})?)?$", re.IGNORECASE
)
# Titta for MATLAB may follow the name with the picture's left, top, right and bottom edges.
_EDGES = r"\s*\[\s*(-?[\d.]+)[ ,]+(-?[\d.]+)[ ,]+(-?[\d.]+)[ ,]+(-?[\d.]+)\s*\]$"


class Drawn(NamedTuple):
    picture: str
    placement: dict[str, float]
    """What is known of its rectangle. A picture at its own size has only a `corner_` or `centre_` x and y."""


def typed_pattern(text: str) -> str:
    """What the user typed for a message: its first words, with * for anything."""
    words = r"\s+".join(".*?".join(map(re.escape, word.split("*"))) for word in text.split())
    return words + (r"(?![^\s:=,;])" if text.strip()[-1:].isalnum() else "") + r"[\s:=,;]*"


def is_picture_file(text: str) -> bool:
    return bool(re.search(f"{_SUFFIX}$", text.strip(), re.IGNORECASE))


def stem_of(name: str) -> str:
    return name.rpartition(".")[0] if is_picture_file(name) else name


def may_be_baseline(name: str, is_repeated: bool) -> bool:
    """By its name. Shown once, `cross.jpg` may be a photograph."""
    key = name_key(stem_of(name))
    return bool(_SURELY_BASELINE.fullmatch(key) or (is_repeated and _MAYBE_BASELINE.fullmatch(key)))


def mentioned_picture(text: str) -> str:
    """The picture file in a message that says other things too. Only after a folder can its name have spaces."""
    found = re.search(rf"(?:[\\/]([^\\/]+?)|([^\s\\/=:,;'\"(\[]+?))({_SUFFIX})", text[:500], re.IGNORECASE)
    return f"{found[1] or found[2]}{found[3]}" if found else ""


def named_picture(text: str) -> Drawn:
    """What follows the words that start a picture."""
    name, *edges = re.split(_EDGES, text)
    if found := re.match(f".*?{_SUFFIX}", name, re.IGNORECASE):
        name = found[0]
    if edges:
        left, top, right, bottom = map(number_or_nan, edges[:4])
        if right > left and bottom > top:
            return Drawn(file_name(name), _rectangle(left, top, right - left, bottom - top))
    return Drawn(file_name(name), {})


def loaded_picture(text: str, geometry: dict[str, float]) -> Drawn | None:
    """Data Viewer's `!V IMGLOAD FILL|TOP_LEFT|CENTER file [x y [width height]]`."""
    if (found := _IMAGE_LOAD.match(text)) is None:
        return None
    anchor = found[1].upper()
    name = file_name(found[2].strip("\"'"))
    numbers = [float(number) for number in found.groups()[2:] if number is not None]
    if anchor == "FILL" and "width_px" in geometry:
        return Drawn(name, _rectangle(0, 0, geometry["width_px"], geometry["height_px"]))
    if len(numbers) == 4 and min(numbers[2:]) > 0:
        x, y, width, height = numbers
        share = 0.5 if anchor == "CENTER" else 0
        return Drawn(name, _rectangle(x - share * width, y - share * height, width, height))
    if anchor == "CENTER" and not numbers and "width_px" in geometry:
        numbers = [geometry["width_px"] / 2, geometry["height_px"] / 2]
    point = "centre" if anchor == "CENTER" else "corner"
    return Drawn(name, dict(zip((f"{point}_x", f"{point}_y"), numbers, strict=False)))


def _rectangle(left: float, top: float, width: float, height: float) -> dict[str, float]:
    return {"left_px": left, "top_px": top, "width_px": width, "height_px": height}
