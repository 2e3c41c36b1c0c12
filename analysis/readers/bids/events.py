"""The tables of a BIDS run that have a header."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from analysis.readers.bids.columns import event_columns, is_clock_time
from analysis.readers.recording.trials import Showing
from analysis.readers.tables.cells import unguarded
from analysis.readers.tables.table import open_table
from tracker.errors import FovealError
from tracker.migration import upgrade_tables
from tracker.session.tables import Table, make_rows, stored_tables
from tracker.study.pictures.matching import file_name

_FIRST_COLUMNS = ("onset", "participant_id", "picture")


def read_tsv(path: Path) -> dict[str, list[str]]:
    """Each column's cells, with `n/a` as empty and without the apostrophe that guards a formula."""
    table = open_table(path, lambda header: header[0] in _FIRST_COLUMNS)
    _, cells = table.text_columns()
    return {name: list(map(_plain, column)) for name, column in zip(table.columns, cells, strict=True)}


def _plain(cell: str) -> str:
    return "" if cell == "n/a" else unguarded(cell)


def rows_from(table: Table, columns: Mapping[str, Sequence[Any]]) -> np.ndarray:
    """A session's table from lists of values or their text. Empty values stay missing."""
    rows = np.zeros(len(next(iter(columns.values()), ())), table.dtype)
    for name in rows.dtype.names or ():
        kind = rows.dtype[name].kind
        parse = {"S": str.encode, "b": lambda value: value in (True, "true"), "f": float, "i": int}[kind]
        blank = np.nan if kind == "f" else rows.dtype[name].type()
        rows[name] = [blank if value is None or value == "" else parse(value) for value in columns.get(name, ())]  # type: ignore[operator]
    return rows


def own_tables(own: dict[str, Any], events: Path, fixations: Path) -> dict[str, np.ndarray]:
    """The tables of one of Foveal's own exports, as a session holds them today."""
    layouts = stored_tables(own["version"])
    tables = {name: rows_from(table, own[name]) for name, table in layouts.items() if name in own and name != "gaze"}
    if fixations.is_file():
        tables["fixations"] = rows_from(layouts["fixations"], read_tsv(fixations))
    if own["version"] > 1:
        return tables
    # The first release wrote its trials and ratings only as events.
    tables |= _from_events(events, own["onset_zero_us"], layouts)
    upgraded = upgrade_tables(lambda name: tables.get(name, rows_from(layouts[name], {})))
    kept = {name: rows for name, rows in tables.items() if name not in ("ratings", "reshows")}
    return kept | {name: make_rows(name, columns) for name, columns in upgraded.items()}


def _from_events(path: Path, zero_us: int, layouts: dict[str, Table]) -> dict[str, np.ndarray]:
    cells = read_tsv(path)

    def table(name: str, rows: list[int]) -> np.ndarray:
        columns: dict[str, list[Any]] = {}
        for column, written in event_columns(name, layouts).items():
            columns[column] = [cells[written][row] for row in rows]
            if column.endswith("_us"):
                columns[column] = [_microseconds(text, zero_us * is_clock_time(column)) for text in columns[column]]
        return rows_from(layouts[name], columns)

    try:
        rated = [row for row, onset in enumerate(cells.get("rating_onset", [])) if onset]
        return {"trials": table("trials", list(range(len(cells["onset"])))), "ratings": table("ratings", rated)}
    except (KeyError, ValueError, OverflowError) as error:
        raise _wrong_value(path, error) from error


def foreign_showings(path: Path, zero_us: int) -> list[Showing]:
    """A trial for each event that names a picture. `zero_us` is the stamp at onset 0."""
    cells = read_tsv(path)
    try:
        names = cells.get("stim_file") or cells.get("picture", [])
        others = [column for column in cells if column not in ("onset", "duration", "stim_file", "picture")]
        showings = []
        for row, (name, onset, duration) in enumerate(zip(names, cells["onset"], cells["duration"], strict=False)):
            if name and onset and duration:
                onset_us = _microseconds(onset, zero_us)
                variables = {column: cells[column][row] for column in others}
                showings.append(
                    Showing(file_name(name), onset_us, _microseconds(duration, onset_us), variables=variables)
                )
    except (KeyError, ValueError, OverflowError) as error:
        raise _wrong_value(path, error) from error
    return sorted(showings, key=lambda showing: showing.onset_us)


def _microseconds(seconds: str, zero_us: int) -> int:
    return round(1e6 * float(seconds)) + zero_us if seconds else 0


def _wrong_value(path: Path, error: Exception) -> FovealError:
    return FovealError(f"{path} lacks a column or holds a wrong value ({error}). Export it again.")
