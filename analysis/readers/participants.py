"""A lab's own table of its participants: an ID, then groups and covariates."""

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from analysis.readers.tables.cells import clean_text, is_missing, name_key, number_or_nan, shown_mark
from analysis.readers.tables.table import open_table
from tracker.errors import FovealError
from tracker.locks import locked
from tracker.participants.details import Rows, change_details, load_details
from tracker.participants.identity import id_key, read_register
from tracker.study.folder import Study
from tracker.study.presets.designs import design_of
from tracker.wording import counted, some_of

MAX_BYTES = 50_000_000
_ID_COLUMNS = ("participant", "participant id", "subject", "subject id", "id", "code")
_NO_ANSWER = ("NA", "N/A", "n/a", "#N/A", ".")  # `None` may well be an answer, as to a question on medication.


@dataclass
class ParticipantTable:
    path: Path
    columns: list[str]
    rows: Rows
    """An empty cell is empty text."""


def read_participants(path: Path) -> ParticipantTable:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise FovealError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB. Check that it is the right file.")
    table = open_table(path, lambda header: bool({*map(name_key, header)} & {*map(name_key, _ID_COLUMNS)}))
    id_column = table.find(*_ID_COLUMNS)
    if id_column is None:
        raise FovealError(f"{path} has no column of IDs among {some_of(table.columns, 12)}. Call it `participant`.")
    lines, cells = table.text_columns()
    columns = {}
    for number, name in enumerate(map(clean_text, table.columns)):
        if number != id_column and name:
            table.find(name)  # It refuses two different columns of one name.
            columns[name] = _values(cells[number], table.decimal)
    rows: Rows = {}
    spelling: dict[str, str] = {}
    for at, participant in enumerate(map(clean_text, cells[id_column])):
        row = {name: values[at] for name, values in columns.items()}
        if not participant and any(row.values()):
            raise FovealError(f"{path} has no ID in line {lines[at]}. Fill it in, or delete the line.")
        if participant and rows.setdefault(spelling.setdefault(id_key(participant), participant), row) != row:
            raise FovealError(f"{path} lists {participant} again in line {lines[at]}. Keep one row for each person.")
    if not rows or not columns:
        raise FovealError(f"{path} needs a row for each participant, and a column beside their IDs.")
    return ParticipantTable(path, list(columns), rows)


def _values(cells: list[str], usual_mark: str | None) -> list[str]:
    """Numbers get a decimal point. Text that differs only in letter case gets its commoner spelling."""
    cells = [clean_text(cell) for cell in cells]
    mark = shown_mark(cells) or usual_mark
    numbers = {cell: number_or_nan(cell, mark) for cell in cells if not is_missing(cell)}
    if numbers and all(math.isfinite(number) and not re.match(r"0\d", cell) for cell, number in numbers.items()):
        return [f"{numbers[cell]:.15g}" if cell in numbers else "" for cell in cells]
    spellings = {cell.casefold(): cell for cell, _ in reversed(Counter(cells).most_common())}
    return ["" if cell in _NO_ANSWER else spellings[cell.casefold()] for cell in cells]


def always_shared(study: Study, table: ParticipantTable) -> list[str]:
    """The columns that assign people to the design's groups, which every session stores anyway."""
    groups = {name.casefold() for name in design_of(study.manifest).groups}
    return [name for name in table.columns if name.casefold() in groups]


def import_participants(study: Study, table: ParticipantTable, shared: Collection[str] = ()) -> list[str]:
    """Columns are private unless named in `shared`. Other people and columns stay. Returns what to tell."""
    for name in shared:
        if name_key(name) not in map(name_key, table.columns):
            raise FovealError(f"{table.path} has no column {name!r}. Its columns are {some_of(table.columns, 12)}.")
    shared = [*shared, *always_shared(study, table)]
    open_columns = [name for name in table.columns if name_key(name) in map(name_key, shared)]
    closed_columns = [name for name in table.columns if name not in open_columns]
    with locked(study.folder):
        register = read_register(study)
        known = {id_key(name) for person in register.people for name in (person.label, person.marked_id)}
        gone = [name for name in table.rows if register.identities.has_withdrawn(id_key(name))]
        gone = [name for name in gone if id_key(name) not in known]
        stored = _joined(load_details(study, False), load_details(study, True))
        rows = _joined(stored, {name: row for name, row in table.rows.items() if name not in gone})
        for private in (True, False):
            wanted = closed_columns if private else open_columns
            change_details(study, private, partial(_with_columns, rows, table.columns, wanted))
    listed = {id_key(name) for name in rows}
    missing = [one.label for one in register.people if not listed & {id_key(one.label), id_key(one.marked_id)}]
    lists = {
        "Private, so kept out of shared results": closed_columns,
        "Shared, so written into results": open_columns,
        "Listed, but not recorded yet": [name for name in table.rows if id_key(name) not in known and name not in gone],
        "Recorded, but not listed": missing,
        "Withdrawn, and left out": gone,
    }
    notes = [f"{what} ({len(names)}): {some_of(names)}." for what, names in lists.items() if names]
    return [f"Took in the details of {counted(len(table.rows) - len(gone), 'participant')}.", *notes]


def _joined(first: Rows, second: Rows) -> Rows:
    joined = dict(first)
    spelling = {id_key(name): name for name in first}
    for name, row in second.items():
        name = spelling.get(id_key(name), name)
        joined[name] = joined.get(name, {}) | row
    return joined


def _with_columns(everything: Rows, replaced: list[str], wanted: list[str], stored: Rows) -> Rows:
    """A column lies wholly in one of the two files, for those who are not in the new table too."""
    kept = {name: {key: row[key] for key in row if key not in replaced} for name, row in stored.items()}
    return _joined(kept, {name: {key: row[key] for key in wanted if row.get(key)} for name, row in everything.items()})
