"""The tables of a BIDS run that have a header."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from analysis.readers.bids.columns import event_columns, is_clock_time
from analysis.readers.recording.trials import Showing, trial_rows
from analysis.readers.tables.table import open_table
from tracker.errors import FovealError
from tracker.session.tables import blank_rows
from tracker.study.picture_names import file_name

_FIRST_COLUMNS = ("onset", "participant_id", "picture")


def read_tsv(path: Path) -> dict[str, list[str]]:
    """Each column's cells, with `n/a` as empty and without the apostrophe that guards a formula."""
    table = open_table(path, lambda header: header[0] in _FIRST_COLUMNS)
    _, cells = table.text_columns()
    return {name: list(map(_unguarded, column)) for name, column in zip(table.columns, cells, strict=True)}


def _unguarded(cell: str) -> str:
    if cell.startswith("'"):
        return re.sub(r"^'(?= *[=+@-])", "", cell)
    return "" if cell == "n/a" else cell


def rows_from(table: str, columns: Mapping[str, Sequence[Any]]) -> np.ndarray:
    """A session's table from lists of values or their text. Empty values stay missing."""
    rows = blank_rows(table, len(next(iter(columns.values()))))
    for name in rows.dtype.names or ():
        kind = rows.dtype[name].kind
        parse = {"S": str.encode, "b": lambda value: value in (True, "true"), "f": float, "i": int}[kind]
        given = {at: value for at, value in enumerate(columns[name]) if value not in (None, "")}
        rows[name][list(given)] = list(map(parse, given.values()))  # type: ignore[call-overload]
    return rows


def read_event_tables(path: Path, zero_us: int, is_own: bool) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The trials, and the ratings if there are any. `zero_us` is the stamp at onset 0."""
    cells = read_tsv(path)

    def microseconds(text: str, zero: int = zero_us) -> int:
        return round(1e6 * float(text)) + zero if text else 0

    def table(name: str, rows: list[int]) -> np.ndarray:
        columns: dict[str, list[Any]] = {}
        for column, written in event_columns(name).items():
            columns[column] = [cells[written][row] for row in rows]
            if column.endswith("_us"):
                columns[column] = [microseconds(text, zero_us * is_clock_time(column)) for text in columns[column]]
        return rows_from(name, columns)

    try:
        if is_own:
            rated = [row for row, onset in enumerate(cells.get("rating_onset", [])) if onset]
            return table("trials", list(range(len(cells["onset"])))), {
                "ratings": table("ratings", rated)
            } if rated else {}
        showings = [
            Showing(file_name(name), microseconds(onset), microseconds(duration, microseconds(onset)))
            for name, onset, duration in zip(
                cells.get("stim_file") or cells.get("picture", []), cells["onset"], cells["duration"], strict=False
            )
            if name and onset and duration
        ]
    except (KeyError, ValueError, OverflowError) as error:
        raise FovealError(f"{path} lacks a column or holds a wrong value ({error}). Export it again.") from error
    return trial_rows(sorted(showings, key=lambda showing: showing.onset_us)), {}
