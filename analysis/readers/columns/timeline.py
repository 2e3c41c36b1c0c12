"""Which picture was up when, from the name in each row and from start and end events."""

import math
from bisect import bisect_left, bisect_right

import numpy as np

from analysis.readers.columns.formats import NOT_A_PICTURE, PLACEMENT
from analysis.readers.columns.layout import Layout
from analysis.readers.recording.trials import Event, Showing, showings_of, trial_rows
from analysis.readers.tables.blocks import Batch
from analysis.readers.tables.cells import name_key, number_or_nan
from tracker.study.picture_names import file_name

# After a longer silence, the rows between two pictures were left out of the file. The first did not stay up.
_LEFT_OUT_US = 100_000


class Timeline:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        starts, ends = layout.format.picture_events
        kinds = {"start": starts, "end": ends, "other": layout.format.other_events}
        self._kinds = {name_key(name): kind for kind, names in kinds.items() for name in names}
        self._events: list[Event] = []
        self._runs: list[Showing] = []
        self._key: tuple[str, ...] | None = None
        self._end_us = 0
        self._recent_us: np.ndarray = np.zeros(0, np.int64)

    def add_events(self, batch: Batch) -> None:
        if (labels := batch.texts.get("event")) is not None:
            for row in np.flatnonzero(labels.map(lambda name: name_key(name) in self._kinds)):
                name = self._layout.cells(batch, int(row))["event_value"] if "event_value" in self._layout.roles else ""
                self._events.append((float(batch.numbers["time"][row]), self._kinds[name_key(labels.at(row))], name))

    def add_samples(self, batch: Batch, time_us: np.ndarray) -> None:
        names = [batch.texts[role] for role in ("picture", "stimulus") if role in batch.texts]
        keys = names + ([batch.texts["trial"]] if "trial" in batch.texts else [])
        # The last sample lasts as long as the one before it.
        ended_us, self._recent_us = self._end_us, np.append(self._recent_us, time_us[-20:])[-20:]
        step_us = max(1, int(np.median(np.diff(self._recent_us, append=time_us[-1]))))
        self._end_us = int(time_us[-1]) + step_us
        if not names:
            return
        changes = np.any([np.diff(labels.codes, prepend=-1) != 0 for labels in keys], axis=0)
        for row in np.flatnonzero(changes):
            key = tuple(labels.at(row) for labels in keys)
            if key != self._key:
                if self._runs:
                    last_us, next_us = int(time_us[row - 1]) + step_us if row else ended_us, int(time_us[row])
                    offset_us = last_us if next_us - last_us > _LEFT_OUT_US else next_us
                    self._runs[-1].offset_us = min(self._runs[-1].offset_us, offset_us)
                self._key, name = key, next(filter(None, key[: len(names)]), "")
                if not any(name_key(text) in NOT_A_PICTURE for text in filter(None, key[: len(names)])) and name:
                    self._runs.append(
                        Showing(file_name(name), int(time_us[row]), 2**62, True, self._placement(batch, int(row)))
                    )

    def _placement(self, batch: Batch, row: int) -> dict[str, float]:
        cells = self._layout.cells(batch, row) if set(PLACEMENT) & set(self._layout.roles) else {}
        values = {name: number_or_nan(cells.get(name, ""), self._layout.table.decimal) for name in PLACEMENT}
        return {
            name: value
            for name, value in values.items()
            if math.isfinite(value) and abs(value) < 1e6 and (value > 0 or name in ("left_px", "top_px"))
        }

    def trials(self, unit_us: int) -> np.ndarray:
        """Events give the exact times, and the rows between them the picture's file and place."""
        runs = self._runs
        if runs:
            runs[-1].offset_us = min(runs[-1].offset_us, self._end_us)
        events = [(time * unit_us, kind, name) for time, kind, name in self._events]
        showings = showings_of(events, self._end_us)
        onsets, claimed = [run.onset_us for run in runs], set()

        def run_at(time_us: float) -> int | None:
            at = bisect_right(onsets, time_us) - 1
            return at if at >= 0 and time_us < runs[at].offset_us else None

        for showing in showings:
            if (at := run_at((showing.onset_us + showing.offset_us) / 2)) is not None:
                showing.picture, showing.placement = runs[at].picture, runs[at].placement
                claimed.add(at)
        flipped = [(time, {"start": "other", "other": "start"}.get(kind, kind), name) for time, kind, name in events]
        for other in showings_of(flipped, self._end_us):
            # Such a stimulus has no end event here, so the first rows after its start say which it is.
            if (at := bisect_left(onsets, other.onset_us)) < bisect_left(onsets, other.offset_us):
                claimed.add(at)
        showings += [run for at, run in enumerate(runs) if at not in claimed]
        return trial_rows(sorted((showing for showing in showings if showing.picture), key=lambda s: s.onset_us))
