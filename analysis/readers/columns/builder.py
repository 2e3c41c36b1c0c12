"""Gathering one recording from the blocks of a table in which it appears."""

import hashlib
from collections.abc import Callable

import numpy as np

from analysis.readers.columns.clocks import Restarts, Stamps
from analysis.readers.columns.formats import stated_geometry
from analysis.readers.columns.gaze_rows import gaze_rows, screen_scale
from analysis.readers.columns.layout import Layout
from analysis.readers.columns.timeline import Timeline
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.pieces import Piece
from analysis.readers.recording.recording import Recording
from analysis.readers.recording.retiming import retime
from analysis.readers.recording.trials import PLACEMENT
from analysis.readers.tables.blocks import Batch
from analysis.readers.tables.cells import is_missing, name_key, number_or_nan
from tracker.session.tables import EYES

RESOLUTION = ("resolution", "screen_width", "screen_height")
_CORNER_PX = 2
_SURELY_PIXELS = 100


class RecordingBuilder:
    def __init__(
        self,
        layout: Layout,
        options: ReadOptions,
        keep: Callable[[np.ndarray], Piece],
        unit_us: int,
        participant: str,
        label: str,
    ) -> None:
        self._layout = layout
        self._options = options
        self._keep = keep
        self._restarts = Restarts(layout, unit_us)
        self._stamps = Stamps(layout, unit_us)
        self._timeline = Timeline(layout, unit_us, bool(options.trial_start or options.trial_end))
        self._times: list[np.ndarray] = []
        self._distances_mm: list[float] = []
        self._mm_per_unit: np.ndarray | None = None
        self._extent = 0.0
        self._lowest = 0.0
        above = {name_key(row[0]): row[1].strip() for row in layout.table.preamble if len(row) > 1}
        title = "\n".join(" ".join(row).strip() for row in layout.table.preamble)
        self.recording = recording = Recording(
            layout.table.path,
            layout.format.name,
            participant or above.get("participant", ""),
            label=label or above.get("recordingname", ""),
            eyes="both" if len(layout.eyes) == 2 else layout.eyes[0] if layout.eyes else "combined",
            pupil_unit="arbitrary" if layout.has_arbitrary_pupil else "mm",
            unit="px" if is_on_picture(layout) else layout.unit,
            origin=layout.origin,
            geometry=stated_geometry(title, layout.format.stated),
        )
        if "left_eye_x" in layout.roles or "right_eye_x" in layout.roles:
            recording.eye_origin = layout.format.eye_origin
        self._note_resolution(above.get("recordingresolution", ""))
        # A named recording of a tracker's own software is known by its stamps, whichever gaze columns were exported.
        self._by_stamps = bool(recording.participant) and not layout.format.is_plain
        self._digests = [hashlib.sha256(f"{recording.participant}\n{recording.label}".encode()), hashlib.sha256()]

    def add(self, batch: Batch) -> None:
        is_sample = _is_sample(batch, self._layout)
        batch.numbers["time"] = self._restarts.continued(batch, is_sample)
        self._timeline.add_other_rows(batch, is_sample)
        batch = batch.select(is_sample)
        if not batch.size:
            return
        self._times.append(self._stamps.next(batch))
        gaze = gaze_rows(batch, self._times[-1], self._layout, is_on_picture(self._layout))
        self._timeline.add_samples(batch)
        self.recording.pieces.append(self._keep(gaze))
        self.recording.samples += len(gaze)
        self._digests[0].update(np.rint(batch.numbers["time"] * self._stamps.unit_us).astype(np.int64).data)
        if not self._by_stamps or self._layout.format.written_live:
            points = np.column_stack([gaze[f"{eye}_{axis}_px"] for eye in EYES for axis in "xy"])
            if not self._by_stamps:
                self._digests[1].update(np.nan_to_num(points).data)
            if self._extent < _CORNER_PX and len(found := points[np.isfinite(points)][:100_000]):
                self._extent = max(self._extent, float(np.percentile(np.abs(found), 90)))
                self._lowest = float(np.percentile(found, 10))
        self._learn_geometry(batch, gaze)

    def _learn_geometry(self, batch: Batch, gaze: np.ndarray) -> None:
        if "width_px" not in self.recording.geometry:
            self._note_resolution(_resolution(batch, self._layout))
        if self._mm_per_unit is None and "ruler_x" in batch.numbers:
            self._mm_per_unit = screen_scale(batch, gaze)
        if self._layout.format.eye_origin is not None:  # Only these formats measure from the screen itself.
            for eye in EYES:
                some = gaze[::16]
                if f"{eye}_eye_z" in batch.numbers and len(z := some[f"{eye}_eye_z_mm"][some[f"{eye}_eye_valid"]]):
                    self._distances_mm.append(float(np.median(z)))

    def _note_resolution(self, text: str) -> None:
        size = [number_or_nan(side, self._layout.table.decimal) for side in text.lower().split("x")]
        if len(size) == 2 and size[0] > 0 and size[1] > 0:
            self.recording.geometry |= {"width_px": size[0], "height_px": size[1]}

    def finish(self) -> Recording:
        recording = self.recording
        recording.fingerprint = hashlib.sha256(b"".join(digest.digest() for digest in self._digests)).hexdigest()
        self._finish_times()
        self._doubt_unit()
        if self._distances_mm:
            recording.geometry["distance_mm"] = round(float(np.median(self._distances_mm)))
        spans = [
            1 if recording.unit == "normalised" else recording.geometry.get(f"{side}_px")
            for side in ("width", "height")
        ]
        if self._mm_per_unit is not None and None not in spans:
            width_mm, height_mm = np.round(self._mm_per_unit * spans, 1).tolist()
            recording.geometry |= {"width_mm": width_mm, "height_mm": height_mm}
        return recording

    def _finish_times(self) -> None:
        recording = self.recording
        time_us = np.concatenate(self._times)
        self._times.clear()
        if self._layout.format.stamped_on_arrival:
            time_us = retime(recording, time_us)
        # The last sample lasts as long as those before it.
        steps = np.diff(np.unique(time_us[-400:])[-20:])
        step_us = int(np.median(steps)) if len(steps) else 1
        if not self._layout.format.exact:
            recording.showings = self._timeline.showings(time_us, step_us)
            recording.messages = self._timeline.messages(time_us, step_us)
        if self._restarts.count:
            recording.notes.append(
                f"The clock in {recording.path} starts again in each trial. "
                "The trials were put one after another, with a pause between them."
            )
        if self._timeline.names_mark_onsets:
            recording.notes.append(f"{recording.path} names each picture on one row only. It counts until the next.")

    def _doubt_unit(self) -> None:
        """Scripts convert positions and keep the columns' names."""
        recording = self.recording
        if self._options.position_unit or recording.samples <= 20:
            return
        if self._layout.format.is_plain and 0 < self._extent < _CORNER_PX:
            recording.unit = None
        elif recording.unit == "normalised" and self._extent > _SURELY_PIXELS and self._lowest > 0:
            recording.unit = "px"
            recording.notes.append(f"{recording.path} should hold shares of the screen, but has pixels. They are used.")
        elif recording.unit == "normalised" and self._extent > 2 * _CORNER_PX:
            recording.unit = None
            recording.origin = self._options.origin


def is_on_picture(layout: Layout) -> bool:
    """Gaze is given relative to the picture, and each row says where the picture is."""
    return (layout.unit or "").startswith("picture") and set(PLACEMENT[:4]) <= set(layout.roles)


def _resolution(batch: Batch, layout: Layout) -> str:
    """As `WxH`. Old Studio gives it only as the size of what it calls No media."""
    if set(RESOLUTION) & set(layout.roles):
        cells = layout.cells(batch, 0)
        return "x".join(cells[role] for role in RESOLUTION if role in cells)
    if (empty := name_key(layout.format.no_media)) and "picture" in batch.texts:
        for row in np.flatnonzero(batch.texts["picture"].map(lambda name: name_key(name) == empty))[:1]:
            cells = layout.cells(batch, int(row))
            return f"{cells.get('width_px')}x{cells.get('height_px')}"
    return ""


def _is_sample(batch: Batch, layout: Layout) -> np.ndarray:
    """Exports mix in rows for the mouse, keys, events and messages. The surest sign that the file has decides."""
    texts = batch.texts
    numbers = batch.numbers
    if "sensor" in texts:
        return texts["sensor"].map(lambda name: name_key(name) == "eyetracker")
    if not layout.format.picture_events[0] and not layout.format.message_rows and "message" not in texts:
        return np.ones(batch.size, bool)
    others = [texts[role].map(_is_filled) for role in ("event", "mouse", "key") if role in texts]
    signs = [np.isfinite(numbers[role]) for role in ("x", "left_x", "right_x") if role in numbers]
    marks = [texts[role].map(_is_filled) for role in ("left_valid", "right_valid") if role in texts]
    if not layout.format.picture_events[0]:
        is_message = np.ones(batch.size, bool) if layout.format.message_rows else texts["message"].map(_is_filled)
        return np.any([*signs, *marks, ~is_message], axis=0)
    marks += [np.isfinite(numbers["device_time"])] if "device_time" in numbers and not marks else []
    return np.any([*signs, *(marks or [~np.any([np.zeros(batch.size, bool), *others], axis=0)])], axis=0)


def _is_filled(cell: str) -> bool:
    return not is_missing(cell)
