"""What was on the screen when, from the names in each row, from start and end events, and from messages."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from analysis.readers.columns.formats import NOT_A_PICTURE
from analysis.readers.columns.layout import Layout
from analysis.readers.recording.messages import Message
from analysis.readers.recording.trials import PLACEMENT, Event, Showing, showings_of
from analysis.readers.tables.blocks import Batch
from analysis.readers.tables.cells import is_missing, name_key, number_or_nan
from tracker.study.pictures.matching import file_name

# After a longer silence, the rows between two pictures were left out of the file. The first did not stay up.
_LEFT_OUT_US = 100_000


@dataclass
class _Run:
    """Rows that have the same names. It lasts until the next run's first row."""

    first_row: int
    key: tuple[str, ...]
    cells: dict[str, str] = field(default_factory=dict)


class _Runs:
    def __init__(self, layout: Layout, *roles: str) -> None:
        self.roles = [role for role in roles if role in layout.roles]
        self.runs: list[_Run] = []

    def add(self, batch: Batch, rows_before: int) -> list[tuple[int, _Run]]:
        """The runs that begin in this batch, each with its row there."""
        columns = [batch.texts[role] for role in self.roles]
        changes = [np.diff(labels.codes, prepend=-1) != 0 for labels in columns]
        new = []
        for row in np.flatnonzero(np.any(changes, axis=0)).tolist():
            key = tuple(labels.at(row) for labels in columns)
            if not self.runs or list(map(str.casefold, key)) != list(map(str.casefold, self.runs[-1].key)):
                self.runs.append(_Run(rows_before + row, key))
                new.append((row, self.runs[-1]))
        return new

    def lengths(self, rows: int) -> list[int]:
        return np.diff([*(run.first_row for run in self.runs), rows]).tolist()

    def spans_us(self, time_us: np.ndarray, step_us: int) -> list[tuple[int, int]]:
        firsts = np.array([run.first_row for run in self.runs], int)
        last_us = time_us[np.append(firsts[1:], len(time_us))[: len(firsts)] - 1] + step_us
        next_us = np.append(time_us[firsts[1:]], last_us[-1:])
        ends_us = np.where(next_us - last_us > _LEFT_OUT_US, last_us, next_us)
        return list(zip(time_us[firsts].tolist(), ends_us.tolist(), strict=True))


class Timeline:
    def __init__(self, layout: Layout, unit_us: int, events_are_messages: bool) -> None:
        self._layout = layout
        self._unit_us = unit_us
        self._events_are_messages = events_are_messages
        starts, ends = layout.format.picture_events
        kinds = {"start": starts, "end": ends, "other": layout.format.other_events}
        self._kinds = {name_key(name): kind for kind, names in kinds.items() for name in names}
        self._events: list[Event] = []
        self._messages: list[Message] = []
        self._stimuli = _Runs(layout, "picture", "stimulus", "trial")
        self._phases = _Runs(layout, "phase")
        self._said = _Runs(layout, *([] if layout.format.message_rows else ["message"]))
        self._rows = 0
        self.names_mark_onsets = False

    def add_other_rows(self, batch: Batch, is_sample: np.ndarray) -> None:
        if (labels := batch.texts.get("event")) is not None:
            wanted = labels.map(lambda name: name_key(name) in self._kinds or bool(self._events_are_messages and name))
            for row in np.flatnonzero(wanted).tolist():
                value = self._layout.cells(batch, row).get("event_value", "")
                time_us = float(batch.numbers["time"][row]) * self._unit_us
                if kind := self._kinds.get(name_key(labels.at(row))):
                    self._events.append((time_us, kind, value))
                if self._events_are_messages:
                    self._messages.append(Message(round(time_us), f"{labels.at(row)} {value}".strip()))
        if (labels := batch.texts.get("message")) is not None:
            for row in np.flatnonzero(~is_sample & labels.map(bool)).tolist():
                self._messages.append(Message(round(batch.numbers["time"][row] * self._unit_us), labels.at(row)))

    def add_samples(self, batch: Batch) -> None:
        needs_cells = bool(self._layout.variables or set(PLACEMENT) & set(self._layout.roles))
        for row, run in self._stimuli.add(batch, self._rows):
            if needs_cells and any(run.key):
                run.cells = self._layout.cells(batch, row)
        self._phases.add(batch, self._rows)
        self._said.add(batch, self._rows)
        self._rows += batch.size

    def messages(self, time_us: np.ndarray, step_us: int) -> list[Message]:
        """`time_us` has the time of each row of samples."""
        messages = list(self._messages)
        for column in (self._phases, self._said):
            for run, (start_us, end_us) in zip(column.runs, column.spans_us(time_us, step_us), strict=True):
                if not is_missing(run.key[0]) and run.key[0] != self._layout.format.no_message:
                    until_us = end_us if column is self._phases else None
                    texts = run.key[0].split(self._layout.format.between_messages)
                    messages += [Message(start_us, text.strip(), until_us) for text in texts]
        return messages

    def showings(self, time_us: np.ndarray, step_us: int) -> list[Showing]:
        """Events give the exact times, and the rows between them the picture's file and place."""
        runs = self._row_showings(time_us, step_us)
        end_us = int(time_us[-1]) + step_us
        showings = showings_of(self._events, end_us)
        onsets = [run.onset_us for run in runs]
        claimed = set()
        for showing in showings:
            middle_us = (showing.onset_us + showing.offset_us) / 2
            if (at := bisect_right(onsets, middle_us) - 1) >= 0 and middle_us < runs[at].offset_us:
                showing.picture = runs[at].picture
                showing.placement = runs[at].placement
                showing.variables = runs[at].variables
                claimed.add(at)
        showings = [showing for showing in showings if showing.picture]
        swap = {"start": "other", "other": "start"}
        for other in showings_of([(time, swap.get(kind, kind), name) for time, kind, name in self._events], end_us):
            # Such a stimulus has no end event here, so the first rows after its start say which it is.
            if (at := bisect_left(onsets, other.onset_us)) < bisect_left(onsets, other.offset_us):
                claimed.add(at)
            showings.append(replace(other, is_picture=False))
        showings += [run for at, run in enumerate(runs) if at not in claimed]
        return sorted(showings, key=lambda showing: showing.onset_us)

    def _row_showings(self, time_us: np.ndarray, step_us: int) -> list[Showing]:
        stimuli = self._stimuli
        count = len(set(stimuli.roles) - {"trial"})
        if count and self._layout.format.is_plain:
            self._extend_onset_marks(count)
        showings = []
        for run, (onset_us, offset_us) in zip(stimuli.runs, stimuli.spans_us(time_us, step_us), strict=True):
            names = list(filter(None, run.key[:count]))
            is_shown = bool(names) and not any(name_key(name) in NOT_A_PICTURE for name in names)
            if is_shown if count else not is_missing(run.key[0]):
                showing = Showing(file_name(names[0]) if names else "", onset_us, offset_us)
                showing.placement = self._placement(run.cells)
                showing.variables = self._layout.variables_in(run.cells)
                showings.append(showing)
        return showings

    def _extend_onset_marks(self, count: int) -> None:
        """Where every name stands on one row only, it marks an onset, and holds until the next name or trial."""
        runs = self._stimuli.runs
        lengths = self._stimuli.lengths(self._rows)
        named = [length for run, length in zip(runs, lengths, strict=True) if any(run.key[:count])]
        self.names_mark_onsets = set(named) == {1} and self._rows > 2 * len(named)
        if self.names_mark_onsets:
            self._stimuli.runs = runs[:1] + [
                run
                for before, run in pairwise(runs)
                if any(run.key[:count]) or (any(run.key[count:]) and run.key[count:] != before.key[count:])
            ]

    def _placement(self, cells: dict[str, str]) -> dict[str, float]:
        values = {name: number_or_nan(cells[name], self._layout.table.decimal) for name in PLACEMENT if name in cells}
        return {
            name: value
            for name, value in values.items()
            if math.isfinite(value) and abs(value) < 1e6 and (value > 0 or name in ("left_px", "top_px"))
        }
