"""Which picture was up when, and the rows of a session that say so."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from tracker.session.tables import TABLES, blank_rows
from tracker.study.picture_names import file_name

# An event's time, its kind (start, end or other) and the name it gives.
Event = tuple[float, str, str]


@dataclass
class Showing:
    picture: str
    onset_us: int
    offset_us: int
    completed: bool = True
    placement: dict[str, float] = field(default_factory=dict)


def trial_rows(showings: list[Showing]) -> np.ndarray:
    trials, seen = blank_rows("trials", len(showings)), Counter[str]()
    names, viewings = [], []
    for showing in showings:
        seen[showing.picture] += 1
        viewings.append(min(seen[showing.picture], np.iinfo(np.int16).max))
        names.append(stored_name(showing.picture))
    trials["trial"] = trials["plan_index"] = np.arange(len(showings))
    trials["picture"], trials["viewing"], trials["task"] = names, viewings, b"free-viewing"
    trials["completed"] = [showing.completed for showing in showings]
    trials["offset_us"] = [showing.offset_us for showing in showings]
    for name in ("onset_us", "planned_onset_us", "baseline_onset_us"):
        trials[name] = [showing.onset_us for showing in showings]
    trials["planned_duration_us"] = trials["offset_us"] - trials["onset_us"]
    for at, showing in enumerate(showings):
        for name, value in showing.placement.items():
            trials[name][at] = value
    return trials


def stored_name(picture: str) -> bytes:
    return picture.encode()[: TABLES["trials"].dtype["picture"].itemsize].decode(errors="ignore").encode()


def showings_of(events: Iterable[Event], end_us: int) -> list[Showing]:
    """A picture stays until its end event or the next start. One still up at `end_us` is not complete."""
    showings: list[Showing] = []
    is_up = False
    for time_us, kind, name in sorted(events, key=lambda event: event[0]):
        # The next picture's start may be logged just before the last one's end.
        is_late = kind == "end" and len(showings) > 1 and showings[-2].picture == file_name(name)
        if is_up and not (is_late and (showings[-1].picture != file_name(name) or showings[-1].onset_us == time_us)):
            showings[-1].offset_us, showings[-1].completed, is_up = round(time_us), True, False
        if kind == "start":
            showings.append(Showing(file_name(name), round(time_us), max(end_us, round(time_us)), False))
            is_up = True
    return showings
