"""Titta keeps its messages, and so its trials, in a table beside the gaze."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.readers.columns.formats import PLACEMENT
from analysis.readers.formats.tables import draft_layout
from analysis.readers.formats.tobii import MESSAGES, SDK, TITTA
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.recording.trials import Event, Showing, showings_of, trial_rows
from analysis.readers.tables.cells import number_or_nan
from tracker.errors import FovealError

# What Titta's examples send when a picture appears and goes. The rest of the message is its name.
MESSAGE_STARTS = r"(?:stim(?:ulus)?|image|picture)[ _]?on(?:set)?(?![a-z])[:_ ]*|onset[:_ ]+"
MESSAGE_ENDS = r"(?:stim(?:ulus)?|image|picture)[ _]?off(?:set)?(?![a-z])[:_ ]*|offset[:_ ]+"
# Titta for MATLAB may follow the name with the picture's left, top, right and bottom edges.
MESSAGE_EDGES = r"\s*\[\s*(-?[\d.]+)[ ,]+(-?[\d.]+)[ ,]+(-?[\d.]+)[ ,]+(-?[\d.]+)\s*\]$"
_ROLE_WORDS = r"[_ .-]?(msgs?|messages?|gaze|et|samples)(?=$|[_ .-])"


def is_message_table(path: Path) -> bool:
    try:
        return draft_layout(path, ReadOptions()).format is MESSAGES
    except FovealError:
        return False


def unclaimed(tables: Sequence[Path], path: Path, gaze_paths: Sequence[Path]) -> list[Path]:
    """The tables that may be this file's. Clocks count from the computer's start, so another's times may well fit."""
    others = set(map(_owner, gaze_paths)) - {_owner(path)}
    return [table for table in tables if _owner(table) not in others]


def attach_messages(recordings: list[Recording], path: Path, given: Sequence[Path]) -> None:
    """Take trials from the table named like this file. Failing that, from the one given table on the same clock."""
    if recordings[0].format not in (SDK.name, TITTA.name):
        return
    near = sorted(other for other in path.parent.iterdir() if re.search("msg|message", other.stem, re.IGNORECASE))
    named = [other for other in [*near, *given] if _owner(other) == _owner(path) and is_message_table(other)]
    for recording in recordings:
        start_us, end_us = int(recording.pieces[0]()["time_us"][0]), int(recording.pieces[-1]()["time_us"][-1])
        found = {}
        for table in named[:1] or given:
            showings = _showings(table, end_us)
            if during := [
                show for show in showings if show.picture and show.offset_us > start_us and show.onset_us <= end_us
            ]:
                found[table] = during
        if len(found) > 1:
            raise FovealError(f"Several message tables fit the times in {path}. Import it with its own table alone.")
        if found:
            (showings,) = found.values()
            for showing in showings:
                showing.completed &= showing.offset_us <= end_us + 100_000
            recording.trials = trial_rows(showings)
        elif named or given:
            recording.notes.append(f"No message such as `stim on: NAME` falls within {path}, so it has no trials.")


def _owner(path: Path) -> str:
    return re.sub(_ROLE_WORDS, "", path.stem.casefold())


def _showings(path: Path, end_us: int) -> list[Showing]:
    events, places = [], {}
    for time_us, kind, text in _events(path):
        name, *edges = re.split(MESSAGE_EDGES, text)
        events.append((time_us, kind, name))
        if edges and kind == "start":
            left, top, right, bottom = map(number_or_nan, edges[:4])
            if right > left and bottom > top:
                places[round(time_us)] = dict(zip(PLACEMENT, (left, top, right - left, bottom - top), strict=False))
    return [replace(each, placement=places.get(each.onset_us, {})) for each in showings_of(events, end_us)]


def _events(path: Path) -> list[Event]:
    layout, events = draft_layout(path, ReadOptions()), []
    for batch in layout.table.batches({"time": layout.roles["time"].number}, {"text": layout.roles["message"].number}):
        for row in np.flatnonzero(np.isfinite(batch.numbers["time"])):
            for kind, pattern in (("start", MESSAGE_STARTS), ("end", MESSAGE_ENDS)):
                if found := re.match(f"(?:{pattern})(.*)", batch.texts["text"].at(row), re.IGNORECASE):
                    events.append((float(batch.numbers["time"][row]), kind, found[1]))
    return events
