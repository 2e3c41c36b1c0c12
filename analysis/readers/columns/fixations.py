"""Tables of fixations, as published data sets come."""

import hashlib

import numpy as np

from analysis.readers.columns.clocks import unit_that_fits
from analysis.readers.columns.layout import Layout
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.recording.trials import Showing, trial_rows
from analysis.readers.tables.blocks import Batch
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.session.tables import blank_rows
from tracker.study.picture_names import file_name
from tracker.wording import counted

_TYPICAL_FIXATION_US = (40_000, 3_000_000)
_NUMBERS = ("x", "y", "duration")


def read_fixations(layout: Layout, options: ReadOptions, progress: Progress) -> list[Recording]:
    """One recording a participant. Each run of rows on one picture is a trial."""
    path = layout.table.path
    if "participant" not in layout.roles and options.participant is None:
        raise NeedsAnswer(
            f"{path} has no `participant` column.",
            "Add one, or if it holds one person's fixations, add --participant ID.",
            "participant",
        )
    if (options.position_unit or layout.unit) not in ("px", None) or (layout.origin or "top-left") != "top-left":
        raise FovealError(f"{path} is a fixation table, which must be in picture pixels from the top left. Convert it.")
    columns, names = _read_columns(layout, progress)
    if not len(columns["x"]):
        raise FovealError(f"{path} has a header but no fixations. Export or copy it again.")
    if options.position_unit is None and (layout.unit is None or _is_tiny(columns["x"], columns["y"])):
        raise NeedsAnswer(
            f"{path} may not be in picture pixels from the top left.",
            "Convert it, or if it is, add --position-unit px.",
            "position_unit",
        )
    durations = columns["duration"]
    unit_us = unit_that_fits(float(np.median(durations)), len(durations), _TYPICAL_FIXATION_US, layout, options)
    columns["duration"] = durations * (unit_us / 1000)
    people = columns.get("participant", np.zeros(len(columns["x"]), int))
    order = np.argsort(people, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(people[order])) + 1)
    recordings = [
        _recording(layout, {role: values[rows] for role, values in columns.items()}, names) for rows in groups
    ]
    if again := sum(int(np.count_nonzero(each.trials["viewing"] > 1)) for each in recordings):
        recordings[0].notes.append(f"Participants in {path} return to a picture in {counted(again, 'second viewing')}.")
    return recordings


def _is_tiny(x: np.ndarray, y: np.ndarray) -> bool:
    return len(x) > 20 and np.percentile(np.abs(x), 95) < 2 and np.percentile(np.abs(y), 95) < 2


def _read_columns(layout: Layout, progress: Progress) -> tuple[dict[str, np.ndarray], dict[str, list[str]]]:
    """Numbers as they are, and text as codes into each column's list of names."""
    texts: dict[str, int] = {
        role: layout.roles[role].number for role in ("participant", "picture", "trial") if role in layout.roles
    }
    parts: dict[str, list[np.ndarray]] = {role: [np.zeros(0, int)] for role in (*_NUMBERS, *texts)}
    codes: dict[str, dict[str, int]] = {role: {} for role in texts}
    spellings: dict[str, str] = {}
    for batch in layout.table.whole_batches({role: layout.roles[role].number for role in _NUMBERS}, texts, progress):
        batch = _checked(batch, layout)
        for role, values in batch.numbers.items():
            parts[role].append(values)
        for role, labels in batch.texts.items():
            known, written = codes[role], labels.names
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
    given = {role: np.isfinite(values) for role, values in batch.numbers.items()}
    given |= {role: labels.map(bool) for role, labels in batch.texts.items() if role != "trial"}
    in_use = np.any(list(given.values()), axis=0)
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
    recording = Recording(layout.table.path, layout.format.name, participant, eyes="combined")
    keys = columns["picture"] * len(names.get("trial", "1")) + columns.get("trial", 0)
    distinct, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    # Sorted by fixation number, each picture's rows lie scattered. They are still one viewing.
    if "trial" in columns or np.count_nonzero(np.diff(keys)) + 1 > max(0.8 * len(keys), 2 * len(distinct)):
        order = np.argsort(first[inverse], kind="stable")
        keys, columns = keys[order], {role: values[order] for role, values in columns.items()}
    starts = np.diff(keys, prepend=-1) != 0
    pictures = [names["picture"][code] for code in columns["picture"][starts]]
    recording.trials = trial_rows([Showing(picture, 0, 0) for picture in pictures])
    fixations = recording.tables["fixations"] = blank_rows("fixations", len(keys))
    fixations["trial"] = np.cumsum(starts) - 1
    fixations["x_px"], fixations["y_px"], fixations["duration_ms"] = (columns[role] for role in _NUMBERS)
    recording.fingerprint = hashlib.sha256(
        "\n".join([participant, *pictures]).encode() + fixations.tobytes()
    ).hexdigest()
    return recording
