"""Tables of fixations, as published data sets come."""

import hashlib
import re

import numpy as np
from numpy.lib.recfunctions import repack_fields

from analysis.readers.columns.clocks import unit_that_fits
from analysis.readers.columns.layout import Layout
from analysis.readers.recording.options import MICROSECONDS, ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.recording.trials import Showing
from analysis.readers.tables.blocks import Batch
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.session.tables import blank_rows
from tracker.study.pictures.matching import file_name
from tracker.wording import counted

_TYPICAL_FIXATION_US = (40_000, 3_000_000)
_LATEST_FIRST_FIXATION_MS = 30_000
_NUMBERS = ("x", "y", "duration")


def read_fixations(layout: Layout, options: ReadOptions, progress: Progress) -> list[Recording]:
    """One recording a participant. Each run of rows on one picture is a trial."""
    path = layout.table.path
    if (options.position_unit or layout.unit) not in ("px", None) or (layout.origin or "top-left") != "top-left":
        raise FovealError(f"{path} is a fixation table, which must be in picture pixels from the top left. Convert it.")
    columns, names = _read_columns(layout, progress)
    if not len(columns["x"]):
        raise FovealError(f"{path} has a header but no fixations. Export or copy it again.")
    is_in_px = options.position_unit or not (layout.unit is None or _is_tiny(columns["x"], columns["y"]))
    if "picture" not in columns:
        columns["picture"] = np.zeros(len(columns["x"]), int)
        names["picture"] = [""]
    durations = columns["duration"]
    if layout.roles["duration"] == layout.roles.get("end"):
        durations = durations - columns["start"]
    unit_us = unit_that_fits(float(np.median(durations)), len(durations), _TYPICAL_FIXATION_US, layout, options)
    columns["duration"] = durations * (unit_us / 1000)
    if "start" in columns:
        columns["start"] = columns["start"] * (_start_unit_us(layout, unit_us) / 1000)
    people = columns.get("participant", np.zeros(len(columns["x"]), int))
    order = np.argsort(people, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(people[order])) + 1)
    recordings = [
        _recording(layout, {role: values[rows] for role, values in columns.items()}, names) for rows in groups
    ]
    for recording in recordings:
        recording.unit = "px" if is_in_px else None
    shown = [[showing.picture for showing in each.showings or () if showing.picture] for each in recordings]
    if again := sum(len(pictures) - len(set(pictures)) for pictures in shown):
        recordings[0].notes.append(f"Participants in {path} return to a picture in {counted(again, 'second viewing')}.")
    return recordings


def _start_unit_us(layout: Layout, duration_unit_us: int) -> int:
    """That of the durations, unless the column's name ends in its own."""
    words = re.split(r"[\W_]+", layout.table.columns[layout.roles["start"].number].casefold().strip(")]"))
    return MICROSECONDS.get(words[-1], duration_unit_us)


def _is_tiny(x: np.ndarray, y: np.ndarray) -> bool:
    return len(x) > 20 and np.percentile(np.abs(x), 95) < 2 and np.percentile(np.abs(y), 95) < 2


def _read_columns(layout: Layout, progress: Progress) -> tuple[dict[str, np.ndarray], dict[str, list[str]]]:
    """Numbers as they are, and text as codes into each column's list of names."""
    roles = {role: column.number for role, column in layout.roles.items()}
    numbers = {role: roles[role] for role in (*_NUMBERS, "start") if role in roles}
    texts = {
        role: roles[role]
        for role in roles
        if role in ("participant", "picture", "trial") or role.startswith("variable ")
    }
    parts: dict[str, list[np.ndarray]] = {role: [np.zeros(0, int)] for role in (*numbers, *texts)}
    codes: dict[str, dict[str, int]] = {role: {} for role in texts}
    spellings: dict[str, str] = {}
    for batch in layout.table.whole_batches(numbers, texts, progress):
        batch = _checked(batch, layout)
        for role, values in batch.numbers.items():
            parts[role].append(values)
        for role, labels in batch.texts.items():
            known = codes[role]
            written = labels.names
            if not layout.format.is_plain:  # A spreadsheet or pandas turns 201 into 201.0.
                written = [re.sub(r"^(\d+)[.,]0$", r"\1", name) for name in written]
            if role == "picture":
                written = [spellings.setdefault(name.casefold(), name) for name in map(file_name, written)]
            parts[role].append(np.array([known.setdefault(name, len(known)) for name in written], int)[labels.codes])
    _refuse_twins(list(codes.get("participant", ())), layout)
    return {role: np.concatenate(values) for role, values in parts.items()}, {role: list(codes[role]) for role in codes}


def _refuse_twins(participants: list[str], layout: Layout) -> None:
    first: dict[str, str] = {}
    for name in participants:
        if (twin := first.setdefault(name.casefold(), name)) != name:
            raise FovealError(
                f"{layout.table.path} has the participants {twin!r} and {name!r}, who differ only in letter case. "
                "Spell them alike if they are one person, or give one another ID."
            )


def _checked(batch: Batch, layout: Layout) -> Batch:
    """Drop empty rows. A fixation that lacks a value is an error, since leaving it out would change the results."""
    given = {role: np.isfinite(batch.numbers[role]) for role in _NUMBERS}
    has_numbers = np.any(list(given.values()), axis=0)
    given |= {role: labels.map(bool) for role, labels in batch.texts.items() if role in ("participant", "picture")}
    # Data Viewer gives a trial with no fixations a row of points.
    in_use = has_numbers if layout.format.on_screen else np.any(list(given.values()), axis=0)
    given["duration"] &= batch.numbers["duration"] >= 0
    for role, is_given in given.items():
        for row in np.flatnonzero(in_use & ~is_given)[:1]:
            column = layout.table.columns[layout.roles[role].number]
            raise FovealError(
                f"{layout.table.path}, line {batch.line_of(int(row))}, has no usable value for {column!r}. "
                "Correct or delete the line."
            )
    return batch.select(in_use)


def _recording(layout: Layout, columns: dict[str, np.ndarray], names: dict[str, list[str]]) -> Recording:
    participant = names["participant"][columns["participant"][0]] if "participant" in columns else ""
    recording = Recording(
        layout.table.path, layout.format.name, participant, eyes="combined", fixations_on_screen=layout.format.on_screen
    )
    keys = columns["picture"] * len(names.get("trial", "1")) + columns.get("trial", 0)
    distinct, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    # Sorted by fixation number, each picture's rows lie scattered. They are still one viewing.
    if "trial" in columns or np.count_nonzero(np.diff(keys)) + 1 > max(0.8 * len(keys), 2 * len(distinct)):
        order = np.argsort(first[inverse], kind="stable")
        keys = keys[order]
        columns = {role: values[order] for role, values in columns.items()}
    starts = np.diff(keys, prepend=-1) != 0
    pictures = [names["picture"][code] for code in columns["picture"][starts]]
    fixations = blank_rows("fixations", len(keys))
    fixations["trial"] = np.cumsum(starts) - 1
    fixations["x_px"], fixations["y_px"], fixations["duration_ms"] = (columns[role] for role in _NUMBERS)
    measured = repack_fields(fixations[["trial", "x_px", "y_px", "duration_ms"]])
    recording.fingerprint = hashlib.sha256(
        "\n".join([participant, *pictures]).encode() + measured.tobytes()
    ).hexdigest()
    firsts = np.flatnonzero(starts)
    if "start" in columns:
        fixations["start_ms"] = _from_onset(columns["start"], firsts, recording)
    recording.showings = []
    for picture, first, rows in zip(pictures, firsts, np.split(fixations, firsts[1:]), strict=True):
        cells = {role: names[role][columns[role][first]] for role in names if role.startswith("variable ")}
        in_order = rows[np.argsort(rows["start_ms"], kind="stable")] if np.isfinite(rows["start_ms"]).all() else rows
        recording.showings.append(Showing(picture, 0, 0, variables=layout.variables_in(cells), fixations=in_order))
    return recording


def _from_onset(start_ms: np.ndarray, firsts: np.ndarray, recording: Recording) -> np.ndarray:
    """On a clock that runs through the whole recording, the nearest thing to an onset is a trial's first fixation."""
    earliest = np.fmin.reduceat(start_ms, firsts)
    latest = np.fmax.reduceat(start_ms, firsts)
    runs_on = len(firsts) > 2 and (np.sort(earliest)[1:] > np.sort(latest)[:-1]).all()
    if not runs_on and not (earliest > _LATEST_FIRST_FIXATION_MS).all():
        return start_ms
    recording.notes.append(
        f"The start times in {recording.path} do not count from each picture's onset. "
        "They now count from the first fixation on it."
    )
    return start_ms - np.repeat(earliest, np.diff(firsts, append=len(start_ms)))
