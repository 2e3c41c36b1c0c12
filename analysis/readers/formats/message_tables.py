"""Titta keeps its messages, and so its trials, in a table beside the gaze."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from analysis.readers.formats.tables import draft_layout
from analysis.readers.formats.tobii import MESSAGES, SDK, TITTA
from analysis.readers.recording.messages import Message
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.recording import Recording
from tracker.errors import FovealError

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
    """Take messages from the table named like this file. Failing that, from the one given table on the same clock."""
    if recordings[0].format not in (SDK.name, TITTA.name):
        return
    near = sorted(other for other in path.parent.iterdir() if re.search("msg|message", other.stem, re.IGNORECASE))
    named = [other for other in [*near, *given] if _owner(other) == _owner(path) and is_message_table(other)]
    for recording in recordings:
        start_us, end_us = recording.span_us
        tables = [_messages(table) for table in named[:1] or given]
        found = [each for each in tables if each and min(each).time_us <= end_us and max(each).time_us >= start_us]
        if len(found) > 1:
            raise FovealError(f"Several message tables fit the times in {path}. Import it with its own table alone.")
        if found:
            recording.messages += found[0]
        elif tables:
            recording.notes.append(f"No message such as `stim on: NAME` falls within {path}, so it has no trials.")


def _owner(path: Path) -> str:
    return re.sub(_ROLE_WORDS, "", path.stem.casefold())


def _messages(path: Path) -> list[Message]:
    layout = draft_layout(path, ReadOptions())
    messages = []
    for batch in layout.table.batches({"time": layout.roles["time"].number}, {"text": layout.roles["message"].number}):
        for row in np.flatnonzero(np.isfinite(batch.numbers["time"])):
            messages.append(Message(round(batch.numbers["time"][row]), batch.texts["text"].at(row)))
    return messages
