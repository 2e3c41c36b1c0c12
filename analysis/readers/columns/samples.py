"""Tables of gaze samples, in any format, read a block at a time."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from analysis.readers.columns.builder import RESOLUTION, RecordingBuilder, is_on_picture
from analysis.readers.columns.clocks import sample_unit
from analysis.readers.columns.layout import Layout
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.pieces import Piece, spooled
from analysis.readers.recording.recording import Recording
from analysis.readers.recording.trials import PLACEMENT
from analysis.readers.tables.blocks import Batch, vector_parts
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.session.tables import EYES

_NUMERIC_ROLE = re.compile(r"(.*_)?(time|[xyz]|pupil|distance)")
MAX_RECORDINGS = 20_000


def read_samples(
    layout: Layout, options: ReadOptions, progress: Progress, keep: Callable[[np.ndarray], Piece] = spooled
) -> list[Recording]:
    builders = {}
    notes = []
    unit_us = 0
    for batch in _batches(layout, progress):
        if batch.cut_off_line is not None:
            notes.append(f"{layout.table.path} is cut off in line {batch.cut_off_line}. All before the cut was read.")
        batch = batch.select(_rows_in_use(batch, layout))
        if batch.size and not unit_us:
            unit_us = sample_unit(batch, layout, options)
        for key, rows in _by_recording(batch):
            if key not in builders:
                builders[key] = RecordingBuilder(layout, options, keep, unit_us, *key)
            builders[key].add(rows)
        if len(builders) > MAX_RECORDINGS:
            raise FovealError(f"{layout.table.path} names over {MAX_RECORDINGS:,} recordings. Check its columns.")
    recordings = [builder.finish() for builder in builders.values() if builder.recording.samples]
    if not recordings:
        raise FovealError(f"{layout.table.path} has a header but no gaze samples. Export or copy it again.")
    recordings[-1].notes += notes
    return recordings


def _batches(layout: Layout, progress: Progress) -> Iterator[Batch]:
    seldom = {"event_value", "fixation", *RESOLUTION, *(() if is_on_picture(layout) else PLACEMENT)}
    roles = {
        role: column for role, column in layout.roles.items() if role not in seldom and not role.startswith("variable ")
    }
    for eye in EYES:
        if f"{eye}_eye_z" in roles:
            roles.pop(f"{eye}_distance", None)
    if "sensor" in roles:
        roles.pop("mouse", None)
    vectors = {role: column for role, column in roles.items() if column.part is not None}
    plain = {role: column.number for role, column in roles.items() if column.part is None}
    numbers = {role: number for role, number in plain.items() if _NUMERIC_ROLE.fullmatch(role)}
    texts = {role: number for role, number in plain.items() if role not in numbers}
    texts |= {str(column.number): column.number for column in vectors.values()}
    read = layout.table.batches if layout.format.written_live else layout.table.whole_batches
    for batch in read(numbers, texts, progress):
        split: dict[int, np.ndarray] = {}
        for role, (number, part) in vectors.items():
            assert part is not None
            if number not in split:
                split[number] = vector_parts(batch.texts.pop(str(number)), part[1])
            batch.numbers[role] = split[number][part[0]]
        yield batch


def _rows_in_use(batch: Batch, layout: Layout) -> np.ndarray:
    """Rows with a time. One that has gaze but no time cannot be placed, unless it is the cut-off end."""
    timed = np.isfinite(batch.numbers["time"])
    if not timed.all():
        whole = np.arange(batch.size) < batch.size - (batch.cut_off_line is not None)
        for role in {"x", "left_x", "right_x"} & set(batch.numbers):
            if len(stray := np.flatnonzero(whole & ~timed & np.isfinite(batch.numbers[role]))):
                line = batch.line_of(int(stray[0]))
                raise FovealError(
                    f"{layout.table.path}, line {line}, has gaze but no time. Correct or delete the line."
                )
    return timed


def _by_recording(batch: Batch) -> Iterator[tuple[tuple[str, str], Batch]]:
    if not batch.size:
        return
    keys = np.zeros(batch.size, np.int64)
    columns = [batch.texts.get(role) for role in ("participant", "recording")]
    for labels in columns:
        if labels is not None and len(labels.names) > 1:
            keys = keys * len(labels.names) + labels.codes
    firsts = sorted(np.unique(keys, return_index=True)[1]) if keys.any() else [0]
    for first in firsts:
        participant, label = ("" if labels is None else labels.at(first) for labels in columns)
        yield (participant, label), batch.select(keys == keys[first])
