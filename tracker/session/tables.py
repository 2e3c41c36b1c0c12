"""The tables of a session file: each column's type, unit and meaning."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tracker.migration import COLUMNS_1, TABLES_NEW_IN_2

FORMAT_NAME = "foveal-session"
FORMAT_VERSION = 2
EYES = ("left", "right")


class Column(NamedTuple):
    name: str
    dtype: str
    unit: str
    meaning: str


@dataclass(frozen=True)
class Table:
    meaning: str
    columns: list[Column]
    key: str | None = None  # A row replaces an earlier one with the same key, so it can be stored before it is final.

    @cached_property
    def dtype(self) -> np.dtype:
        return np.dtype([(column.name, np.dtype(column.dtype).newbyteorder("<")) for column in self.columns])


def _time(name: str, meaning: str) -> Column:
    return Column(name, "i8", "microseconds", f"{meaning}, on the tracker's system clock")


def _flag(name: str, meaning: str) -> Column:
    return Column(name, "?", "true or false", meaning)


def _px(name: str, meaning: str) -> Column:
    return Column(name, "f4", "screen pixels from the top left", meaning)


def _each_eye(*columns: Column) -> list[Column]:
    return [column._replace(name=f"{eye}_{column.name}") for eye in EYES for column in columns]


_DEVICE_TIME = Column("device_time_us", "i8", "microseconds", "the device's own stamp")
_TRIAL = Column("trial", "i4", "count from 0", "the trial's row in `trials`")
_SLIDE = Column("slide", "i4", "count from 0", "the slide's row in `slides`")
_IN_TRIAL = Column("trial", "i4", "count from 0", "the trial's row in `trials`, or -1 outside any trial")
_BLOCK = Column("block", "S64", "UTF-8 text", "the block's name in the design")
_ATTEMPT = Column("attempt", "i4", "count from 0", "which attempt")
_SPAN = [_time("start_us", "start"), _time("end_us", "end")]
_TARGET = [_px("target_x_px", "the target"), _px("target_y_px", "the target")]
_PLACEMENT = [
    _px("left_px", "the left edge"),
    _px("top_px", "the top edge"),
    Column("width_px", "f4", "screen pixels", "the width on the screen"),
    Column("height_px", "f4", "screen pixels", "the height on the screen"),
    Column("picture_width_px", "i4", "picture pixels", "the file's upright width, 0 if there is no file"),
    Column("picture_height_px", "i4", "picture pixels", "the file's upright height, 0 if there is no file"),
]
_QUALITY = _each_eye(
    Column("accuracy_deg", "f4", "degrees", "angle from the mean gaze direction to the target"),
    Column("rms_deg", "f4", "degrees", "RMS sample-to-sample distance"),
    Column("sd_deg", "f4", "degrees", "standard deviation of gaze"),
    Column("bcea_deg2", "f4", "square degrees", "area of the 68% bivariate contour ellipse"),
    Column("loss", "f4", "share, 0 to 1", "samples that were invalid or never came"),
)

TABLES: dict[str, Table] = {
    "gaze": Table(
        "One row a sample, in time order. What was not measured is NaN, with its flag false.",
        [
            _time("time_us", "when the sample was taken"),
            _DEVICE_TIME,
            *_each_eye(
                _px("x_px", "gaze point"),
                _px("y_px", "gaze point"),
                _flag("gaze_valid", "the gaze point was measured"),
                Column("pupil_mm", "f4", "millimetres", "pupil diameter"),
                _flag("pupil_valid", "the pupil was measured"),
                Column("eye_x_mm", "f4", "millimetres from the tracker", "eye position, to the right"),
                Column("eye_y_mm", "f4", "millimetres from the tracker", "eye position, up"),
                Column("eye_z_mm", "f4", "millimetres from the tracker", "eye position, toward the participant"),
                _flag("eye_valid", "the eye position was measured"),
            ),
        ],
    ),
    "trials": Table(
        "One row a trial. Times are those of its main slide, and the picture is that slide's first.",
        [
            _TRIAL,
            Column("plan_index", "i4", "count from 0", "place in the participant's planned order, across sittings"),
            Column("picture", "S256", "UTF-8 text", "the picture's file name"),
            Column("sha256", "S64", "text", "hash of the picture's file, empty if unknown"),
            Column("task", "S64", "UTF-8 text", "the task, such as free-viewing, which several blocks may share"),
            Column("viewing", "i2", "count from 1", "2 for a picture's second showing in this task"),
            _flag("practice", "a practice trial"),
            _flag("completed", "the picture stayed for its whole time"),
            _flag("skipped", "the participant chose to skip the picture"),
            _time("baseline_onset_us", "when the steady screen before the picture began (onset_us if none)"),
            _time("planned_onset_us", "when the picture was due"),
            _time("onset_us", "when the picture appeared"),
            _time("offset_us", "when the picture went"),
            Column("planned_duration_us", "i8", "microseconds", "how long the picture was to stay"),
            *_PLACEMENT,
            _flag("vsync", "times were snapped to real frames, not only to deadlines"),
            Column("late_frames", "i4", "frames", "how late the onset and offset came"),
            _flag("lost_focus", "the window lost the keyboard during the trial"),
            _flag("hidden", "the window was hidden during the trial"),
            _BLOCK,
            Column("row", "i4", "count from 0", "the row of the block's trial table, or -1 if there is none"),
        ],
        key="trial",
    ),
    "slides": Table(
        "One row a slide shown, in time order. A form is a slide too.",
        [
            _SLIDE,
            _IN_TRIAL,
            _BLOCK,
            Column("name", "S64", "UTF-8 text", "the slide's name in the design, or lead-in, skip or reshow"),
            _flag("main", "the slide that `trials` describes"),
            _time("planned_onset_us", "when the slide was due"),
            _time("onset_us", "when it appeared"),
            _time("offset_us", "when it went"),
            Column("planned_duration_us", "i8", "microseconds", "its time or time limit, or 0 if it had none"),
            Column("ended_by", "S16", "text", "time, key, click, gaze, form, limit, skip, or empty if cut short"),
            Column("background", "S8", "text", "the screen's colour as #rrggbb, empty for a form or if unknown"),
            Column("late_frames", "i4", "frames", "how late its onset came"),
        ],
        key="slide",
    ),
    "presentations": Table(
        "One row for each element of each slide shown.",
        [
            _SLIDE,
            _IN_TRIAL,
            Column("kind", "S16", "text", "picture, scrambled, mean-luminance, text, cross or probe"),
            Column("slot", "S64", "UTF-8 text", "the place on the screen"),
            Column("role", "S64", "UTF-8 text", "the part that it plays in the design"),
            Column("name", "S256", "UTF-8 text", "a picture's file name, or the words"),
            Column("sha256", "S64", "text", "hash of the picture's file, empty if there is none"),
            *_PLACEMENT,
        ],
    ),
    "responses": Table(
        "One row for each answer, key, click or score. Private answers are kept apart, in private/.",
        [
            Column("response", "i4", "count from 0", "the row's number"),
            _SLIDE,
            _IN_TRIAL,
            Column("question", "S64", "UTF-8 text", "the name of the question, score or slide"),
            Column("answer", "S512", "UTF-8 text", "the last answer given, with ticks joined by |"),
            Column("value", "f8", "the question's own", "the answer as a number, NaN if it is none"),
            _time("time_us", "when it was last changed"),
            Column("latency_ms", "f4", "milliseconds", "from the slide's onset to the first answer"),
            Column("correct", "f4", "1 or 0", "the answer was right. NaN if there is no right answer"),
        ],
        key="response",
    ),
    "conditions": Table(
        "One row for each condition of each trial.",
        [
            _TRIAL,
            Column("name", "S64", "UTF-8 text", "the condition"),
            Column("value", "S128", "UTF-8 text", "its level in this trial"),
        ],
    ),
    "markers": Table(
        "One row a marker sent to another device.",
        [
            _time("time_us", "when it was sent"),
            Column("code", "i4", "1 to 255", "the code"),
            Column("label", "S128", "UTF-8 text", "what the code stands for"),
        ],
    ),
    "fixations": Table(
        "Fixations from an imported fixation table, in viewing order. Empty wherever there is gaze.",
        [
            _TRIAL,
            Column("x_px", "f8", "picture pixels from the top left", "position"),
            Column("y_px", "f8", "picture pixels from the top left", "position"),
            Column("duration_ms", "f8", "milliseconds", "duration"),
            Column("start_ms", "f8", "milliseconds", "from the picture's onset, NaN if the table did not say"),
        ],
    ),
    "calibrations": Table(
        "One row a calibration attempt.",
        [
            _ATTEMPT,
            Column("kind", "S16", "text", "practice, full or redo"),
            *_SPAN,
            Column("status", "S16", "text", "success, left-only, right-only, failed or abandoned"),
        ],
        key="attempt",
    ),
    "calibration_points": Table(
        "What the device reported for each calibration target.",
        [
            _ATTEMPT,
            *_TARGET,
            *_each_eye(
                _px("x_px", "mean gaze point"),
                _px("y_px", "mean gaze point"),
                Column("samples", "i4", "samples", "how many the device used"),
            ),
        ],
    ),
    "validations": Table(
        "One row a validation, averaged over its targets.",
        [
            _ATTEMPT,
            Column("kind", "S16", "text", "practice, validation, drift or closing"),
            *_SPAN,
            _flag("passed", "it met the study's thresholds"),
            _flag("overridden", "the experimenter went on although it did not"),
            *_QUALITY,
        ],
        key="attempt",
    ),
    "validation_points": Table(
        "One row a validation target.",
        [
            _ATTEMPT,
            *_TARGET,
            *_SPAN,
            *_each_eye(_px("x_px", "mean gaze point"), _px("y_px", "mean gaze point")),
            *_QUALITY,
        ],
    ),
    "notices": Table(
        "What the device and the program reported along the way.",
        [
            _time("time_us", "when"),
            Column("kind", "S32", "text", "what kind of notice"),
            Column("detail", "S480", "UTF-8 text", "what happened"),
        ],
    ),
    "pauses": Table("Each pause, break or gap.", [*_SPAN, Column("reason", "S64", "text", "why")], key="start_us"),
    "time_sync": Table(
        "The device's clock readings, where it gives them.",
        [_time("request_us", "when asked"), _DEVICE_TIME, _time("response_us", "when answered")],
    ),
    "eye_openness": Table(
        "Eyelid distance, where the device measures it.",
        [
            _time("time_us", "when"),
            _DEVICE_TIME,
            *_each_eye(Column("mm", "f4", "millimetres", "openness"), _flag("valid", "openness was measured")),
        ],
    ),
    "external_signal": Table(
        "The device's trigger input, where it has one.",
        [
            _time("time_us", "when"),
            _DEVICE_TIME,
            Column("value", "i8", "bits", "the port's value"),
            Column("change_type", "i2", "code", "0 changed, 1 first value, 2 connection restored"),
        ],
    ),
}


def stored_tables(version: int) -> dict[str, Table]:
    """The tables as a format version lays them out."""
    if version == FORMAT_VERSION:
        return TABLES
    tables = {name: table for name, table in TABLES.items() if name not in TABLES_NEW_IN_2}
    for name, (key, columns) in COLUMNS_1.items():
        known = {column.name: column for column in TABLES[name].columns} if name in TABLES else {}
        described = [known.get(column, Column(column, "", "", ""))._replace(dtype=dtype) for column, dtype in columns]
        tables[name] = Table(f"`{name}` as format {version} has it.", described, key)
    return tables


def blank_rows(table: str, count: int = 0) -> np.ndarray:
    """Rows with every measurement missing: NaN, false, empty text."""
    template = np.zeros(1, TABLES[table].dtype)
    for column in TABLES[table].columns:
        if column.dtype.startswith("f"):
            template[column.name] = np.nan
    return template.repeat(count)


def make_row(table: str, **values: Any) -> np.ndarray:
    """A one-row array. Text is stored as UTF-8, cut between characters if it is too long."""
    row = blank_rows(table, 1)
    for name, value in values.items():
        if isinstance(value, str):
            value = value.encode()[: row.dtype[name].itemsize].decode(errors="ignore").encode()
        row[name] = value
    return row


def make_rows(table: str, columns: Mapping[str, Any]) -> np.ndarray:
    """Rows from equally long columns. Columns that are not given are blank."""
    rows = blank_rows(table, len(next(iter(columns.values()), ())))
    for name, values in columns.items():
        rows[name] = values
    return rows


def latest_rows(key: str | None, rows: np.ndarray) -> np.ndarray:
    """The last version of each row of a keyed table, in the order of the key."""
    if key is None:
        return rows
    _, last = np.unique(rows[key][::-1], return_index=True)
    return rows[::-1][last]
