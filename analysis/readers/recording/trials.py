"""Which picture was up when, and the rows of a session that say so."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from analysis.readers.recording.messages import Drawn
from tracker.session.tables import TABLES, blank_rows, make_rows
from tracker.study.pictures.matching import file_name

PLACEMENT = ("left_px", "top_px", "width_px", "height_px", "picture_width_px", "picture_height_px")
# An event's time, its kind (start, end or other) and the name it gives.
Event = tuple[float, str, str]


@dataclass
class Showing:
    picture: str
    onset_us: int
    offset_us: int
    completed: bool = True
    placement: dict[str, float] = field(default_factory=dict)
    baseline_onset_us: int | None = None
    variables: dict[str, str] = field(default_factory=dict)
    """What the experiment logged about the trial."""
    beside: list[Drawn] = field(default_factory=list)
    """The other pictures on the screen."""
    fixations: np.ndarray | None = None
    answers: dict[str, float] = field(default_factory=dict)
    is_picture: bool = True
    """False for a text, a film or the like, which can only be a baseline."""


def trial_rows(showings: list[Showing]) -> np.ndarray:
    trials = blank_rows("trials", len(showings))
    seen = Counter[str]()
    viewings = []
    for showing in showings:
        seen[showing.picture] += 1
        viewings.append(min(seen[showing.picture], np.iinfo(np.int16).max) if showing.picture else 1)
    trials["trial"] = trials["plan_index"] = np.arange(len(showings))
    trials["picture"] = [stored_name(showing.picture) for showing in showings]
    trials["viewing"] = viewings
    trials["task"] = b"rating" if any(showing.answers for showing in showings) else b"free-viewing"
    trials["completed"] = [showing.completed for showing in showings]
    trials["offset_us"] = [showing.offset_us for showing in showings]
    trials["onset_us"] = trials["planned_onset_us"] = [showing.onset_us for showing in showings]
    trials["baseline_onset_us"] = [
        showing.onset_us if showing.baseline_onset_us is None else showing.baseline_onset_us for showing in showings
    ]
    trials["planned_duration_us"] = trials["offset_us"] - trials["onset_us"]
    for at, showing in enumerate(showings):
        for name in showing.placement.keys() & PLACEMENT:
            trials[name][at] = showing.placement[name]
    return trials


def stored_name(picture: str) -> bytes:
    return _stored(picture, TABLES["trials"].dtype["picture"])


def _stored(text: str, dtype: np.dtype) -> bytes:
    return text.encode(errors="replace")[: dtype.itemsize].decode(errors="ignore").encode()


def text_rows(table: str, names: Sequence[str], rows: Sequence[tuple]) -> np.ndarray:
    """A session's table from rows of values, with text cut between characters where it is too long."""
    dtype = TABLES[table].dtype
    columns = dict(zip(names, zip(*rows, strict=True), strict=False))
    texts = {
        name: [_stored(text, dtype[name]) for text in columns[name]] for name in columns if dtype[name].kind == "S"
    }
    return make_rows(table, columns | texts)


def showings_of(events: Iterable[Event], end_us: int) -> list[Showing]:
    """A picture stays until its end event or the next start. One still up at `end_us` is not complete."""
    showings: list[Showing] = []
    is_up = False
    for time_us, kind, name in sorted(events, key=lambda event: event[0]):
        # The next picture's start may be logged just before the last one's end.
        is_late = kind == "end" and bool(name) and len(showings) > 1 and showings[-2].picture == file_name(name)
        if is_up and not (is_late and (showings[-1].picture != file_name(name) or showings[-1].onset_us == time_us)):
            showings[-1].offset_us = round(time_us)
            showings[-1].completed = True
            is_up = False
        if kind == "start":
            showings.append(Showing(file_name(name), round(time_us), max(end_us, round(time_us)), False))
            is_up = True
    return showings
