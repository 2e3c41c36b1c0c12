"""Tables of gaze samples, in any format, read a block at a time."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from analysis.readers.columns.clocks import Stamps, sample_unit
from analysis.readers.columns.formats import PLACEMENT
from analysis.readers.columns.gaze_rows import gaze_rows, screen_scale
from analysis.readers.columns.layout import Layout
from analysis.readers.columns.timeline import Timeline
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.pieces import Piece, spooled
from analysis.readers.recording.recording import Recording
from analysis.readers.tables.blocks import Batch, vector_parts
from analysis.readers.tables.cells import is_missing, name_key, number_or_nan
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.session.tables import EYES

_NUMERIC_ROLE = re.compile(r"(.*_)?(time|[xyz]|pupil|distance)")
_RESOLUTION = ("resolution", "screen_width", "screen_height")
_CORNER_PX = 2
MAX_RECORDINGS = 20_000


def read_samples(
    layout: Layout, options: ReadOptions, progress: Progress, keep: Callable[[np.ndarray], Piece] = spooled
) -> list[Recording]:
    builders, notes, unit_us = {}, [], 0
    for batch in _batches(layout, progress):
        if batch.cut_off_line is not None:
            notes.append(f"{layout.table.path} is cut off in line {batch.cut_off_line}. All before the cut was read.")
        batch = batch.select(_rows_in_use(batch, layout))
        if batch.size and not unit_us:
            unit_us = sample_unit(batch.numbers["time"], layout, options)
        for key, rows in _by_recording(batch):
            if key not in builders:
                builders[key] = _Builder(layout, options, keep, Stamps(layout, unit_us), *key)
            builders[key].add(rows)
        if len(builders) > MAX_RECORDINGS:
            raise FovealError(f"{layout.table.path} names over {MAX_RECORDINGS:,} recordings. Check its columns.")
    recordings = [builder.finish() for builder in builders.values() if builder.recording.samples]
    if not recordings:
        raise FovealError(f"{layout.table.path} has a header but no gaze samples. Export or copy it again.")
    recordings[-1].notes += notes
    return recordings


def _batches(layout: Layout, progress: Progress) -> Iterator[Batch]:
    seldom = {"event_value", *_RESOLUTION, *(() if _is_on_picture(layout) else PLACEMENT)}
    roles = {role: column for role, column in layout.roles.items() if role not in seldom}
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


def _is_on_picture(layout: Layout) -> bool:
    """Gaze is given relative to the picture, and each row says where the picture is."""
    return (layout.unit or "").startswith("picture") and set(PLACEMENT[:4]) <= set(layout.roles)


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


def _is_sample(batch: Batch) -> np.ndarray:
    """Exports mix in rows for the mouse, keys and events. The surest sign that the file has decides."""
    texts, numbers = batch.texts, batch.numbers
    if "sensor" in texts:
        return texts["sensor"].map(lambda name: name_key(name) == "eyetracker")
    others = [texts[role].map(_is_filled) for role in ("event", "mouse", "key") if role in texts]
    signs = [np.isfinite(numbers[role]) for role in ("x", "left_x", "right_x") if role in numbers]
    marks = [texts[role].map(_is_filled) for role in ("left_valid", "right_valid") if role in texts]
    marks += [np.isfinite(numbers["device_time"])] if "device_time" in numbers and not marks else []
    return np.any([*signs, *(marks or [~np.any([np.zeros(batch.size, bool), *others], axis=0)])], axis=0)


def _resolution(batch: Batch, layout: Layout) -> str:
    """As `WxH`. Old Studio gives it only as the size of what it calls No media."""
    if set(_RESOLUTION) & set(layout.roles):
        cells = layout.cells(batch, 0)
        return "x".join(cells[role] for role in _RESOLUTION if role in cells)
    if (empty := name_key(layout.format.no_media)) and "picture" in batch.texts:
        for row in np.flatnonzero(batch.texts["picture"].map(lambda name: name_key(name) == empty))[:1]:
            cells = layout.cells(batch, int(row))
            return f"{cells.get('width_px')}x{cells.get('height_px')}"
    return ""


def _is_filled(cell: str) -> bool:
    return not is_missing(cell)


@dataclass
class _Builder:
    """Gathers one recording from the blocks in which it appears."""

    layout: Layout
    options: ReadOptions
    keep: Callable[[np.ndarray], Piece]
    stamps: Stamps
    participant: str
    label: str
    distances_mm: list[float] = field(default_factory=list)
    mm_per_unit: np.ndarray | None = None
    extent: float = 0.0

    def __post_init__(self) -> None:
        layout, path = self.layout, self.layout.table.path
        above = {name_key(row[0]): row[1].strip() for row in layout.table.preamble if len(row) > 1}
        self.participant = self.participant or above.get("participant", "")
        self.label = self.label or above.get("recordingname", "")
        eyes = "both" if len(layout.eyes) == 2 else layout.eyes[0] if layout.eyes else "combined"
        self.recording = Recording(path, layout.format.name, self.participant, label=self.label, eyes=eyes)
        self.recording.unit, self.recording.origin = layout.unit, layout.origin
        if "left_eye_x" in layout.roles or "right_eye_x" in layout.roles:
            self.recording.eye_origin = layout.format.eye_origin
        self.on_picture = _is_on_picture(layout)
        if self.on_picture:
            self.recording.unit = "px"
        self._note_resolution(above.get("recordingresolution", ""))
        self.timeline = Timeline(layout)
        # A named recording of Tobii's software is known by its stamps, whichever gaze columns were exported.
        self.by_stamps = bool(self.participant) and not layout.format.is_plain
        self.digests = [hashlib.sha256(f"{self.participant}\n{self.label}".encode()), hashlib.sha256()]

    def add(self, batch: Batch) -> None:
        self.timeline.add_events(batch)
        is_plain = not self.layout.format.picture_events[0]
        batch = batch if is_plain else batch.select(_is_sample(batch))
        if not batch.size:
            return
        time_us = self.stamps.next(batch)
        gaze = gaze_rows(batch, time_us, self.layout, self.on_picture)
        self.timeline.add_samples(batch, time_us)
        self.recording.pieces.append(self.keep(gaze))
        self.recording.samples += len(gaze)
        self.digests[0].update(np.rint(batch.numbers["time"] * self.stamps.unit_us).astype(np.int64).data)
        if not self.by_stamps:
            points = np.column_stack([gaze[f"{eye}_{axis}_px"] for eye in EYES for axis in "xy"])
            self.digests[1].update(np.nan_to_num(points).data)
            if self.extent < _CORNER_PX and len(found := np.abs(points[np.isfinite(points)])):
                self.extent = max(self.extent, float(np.percentile(found, 90)))
        self._learn_geometry(batch, gaze)

    def _learn_geometry(self, batch: Batch, gaze: np.ndarray) -> None:
        if "width_px" not in self.recording.geometry:
            self._note_resolution(_resolution(batch, self.layout))
        if self.mm_per_unit is None and "ruler_x" in batch.numbers:
            self.mm_per_unit = screen_scale(batch, gaze)
        if self.layout.format.eye_origin is not None:  # Only these formats measure from the screen itself.
            for eye in EYES:
                some = gaze[::16]
                if f"{eye}_eye_z" in batch.numbers and len(z := some[f"{eye}_eye_z_mm"][some[f"{eye}_eye_valid"]]):
                    self.distances_mm.append(float(np.median(z)))

    def _note_resolution(self, text: str) -> None:
        size = [number_or_nan(side, self.layout.table.decimal) for side in text.lower().split("x")]
        if len(size) == 2 and size[0] > 0 and size[1] > 0:
            self.recording.geometry |= {"width_px": size[0], "height_px": size[1]}

    def finish(self) -> Recording:
        recording = self.recording
        recording.trials = self.timeline.trials(self.stamps.unit_us)
        recording.fingerprint = hashlib.sha256(b"".join(digest.digest() for digest in self.digests)).hexdigest()
        if self.distances_mm:
            recording.geometry["distance_mm"] = round(float(np.median(self.distances_mm)))
        spans = (
            [1, 1]
            if recording.unit == "normalised"
            else [recording.geometry.get(f"{s}_px") for s in ("width", "height")]
        )
        if self.mm_per_unit is not None and None not in spans:
            width_mm, height_mm = np.round(self.mm_per_unit * spans, 1).tolist()
            recording.geometry |= {"width_mm": width_mm, "height_mm": height_mm}
        # A table whose gaze stays within two pixels of the corner is not in pixels.
        if self.layout.format.is_plain and 0 < self.extent < _CORNER_PX and recording.samples > 20:
            recording.unit = self.options.position_unit
        return recording
