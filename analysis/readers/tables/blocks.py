"""Parsing one block of a table: by Arrow where it is clean, and cell by cell where people have been at it."""

import csv
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from analysis.readers.tables.cells import MISSING, clean_text, name_key, number_or_nan, parse_number, shown_mark
from tracker.errors import FovealError

Row = tuple[int, list[str]]  # A line number and its cells.
_LABELS = pa.dictionary(pa.int32(), pa.string())
_VECTOR_MARKS = bytes.maketrans(b"()[],;'\"", b" " * 8)
_SUMMARY_ROW = re.compile(r"(grand )?(totals?|sum|mean|average)\W*", re.IGNORECASE)
_TAIL_BYTES = 16_384


class Labels(NamedTuple):
    """A text column: each row's index into its distinct texts."""

    codes: np.ndarray
    names: list[str]

    def at(self, row: int) -> str:
        return self.names[self.codes[row]]

    def map(self, function: Callable[[str], object], dtype: type = bool) -> np.ndarray:
        return np.array([function(name) for name in self.names], dtype)[self.codes]


@dataclass
class Batch:
    """Some rows of the columns that were asked for, under the caller's names for them."""

    size: int
    numbers: dict[str, np.ndarray]
    texts: dict[str, Labels]
    row_at: Callable[[int], Row]
    """A row as it was written. Quicker than a column for what is needed only now and then."""
    cut_off_line: int | None = None
    """The file ends in the middle of this line. The row holds its whole cells only."""

    def line_of(self, row: int) -> int:
        return self.row_at(row)[0]

    def select(self, rows: np.ndarray) -> "Batch":
        """The rows for which a mask is true."""
        if rows.all():
            return self
        index = np.flatnonzero(rows)
        return Batch(
            len(index),
            {role: values[index] for role, values in self.numbers.items()},
            {role: Labels(labels.codes[index], labels.names) for role, labels in self.texts.items()},
            lambda row: self.row_at(int(index[row])),
        )


class Block(NamedTuple):
    data: bytes
    first_line: int
    line_count: int


def split_rows(text: str, separator: str, first_line: int = 1) -> list[Row]:
    """Each row that is not an empty line, with its line number."""
    lines = io.StringIO(re.sub(r"\r*\n|\r", "\n", text).replace("\0", "").rstrip("\x1a")).readlines()
    rows = []
    at = 0
    while at < len(lines):
        start = at
        reader = csv.reader(map(lines.__getitem__, range(at, len(lines))), delimiter=separator, skipinitialspace=True)
        try:
            for row in reader:
                end = start + reader.line_num
                # A stray quote, such as a logged key press, would swallow the rows after it.
                if end - at > 1 and any("\n" in cell and cell.count(separator) >= len(row) - 1 for cell in row):
                    break
                if row:
                    rows.append((first_line + at, row))
                at = end
        except csv.Error:
            pass  # The same fault, grown past the size of any cell.
        if at < len(lines):
            rows.append((first_line + at, lines[at].rstrip("\n").split(separator)))
            at += 1
    return rows


@dataclass
class BlockParser:
    path: Path
    columns: list[str]
    separator: str
    decimal: str | None
    row_width: int
    """Cells in a typical row. A separator at the end of each row makes it one more than the header has."""
    numbers: Mapping[str, int] = field(default_factory=dict)
    texts: Mapping[str, int] = field(default_factory=dict)

    def parse(self, block: Block) -> Batch:
        return self._parse_clean(block) or self._parse_untidy(block)

    def _parse_clean(self, block: Block) -> Batch | None:
        types = {str(i): pa.float64() for i in self.numbers.values()} | {str(i): _LABELS for i in self.texts.values()}
        clash = set(self.numbers.values()) & set(self.texts.values())
        if not self.numbers or clash or self._ends_in_a_total(block):
            return None
        if self.decimal is None or self.row_width > len(self.columns) + 1:
            return None
        surplus = str(len(self.columns)) if self.row_width > len(self.columns) else None
        if surplus:
            types[surplus] = _LABELS
        quoted = b'"' in block.data
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block.data),
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=len(block.data) + 1,
                    column_names=list(map(str, range(self.row_width))),
                ),
                arrow_csv.ParseOptions(delimiter=self.separator, quote_char='"' if quoted else False),
                arrow_csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=MISSING, decimal_point=self.decimal
                ),
            ).combine_chunks()
        except (pa.ArrowInvalid, pa.ArrowKeyError):
            return None
        if not table.num_rows or (quoted and table.num_rows != block.line_count):
            return None
        texts = {role: _labels(table[str(i)].chunk(0)) for role, i in self.texts.items()}
        if surplus and any(_labels(table[surplus].chunk(0)).names):
            return None
        if quoted and any(name.startswith('"') for labels in texts.values() for name in labels.names):
            return None
        if any(_SUMMARY_ROW.fullmatch(name) for labels in texts.values() for name in labels.names):
            return None
        numbers = {role: floats_of(table[str(i)].chunk(0)) for role, i in self.numbers.items()}
        return Batch(table.num_rows, numbers, texts, self._row_finder(block, table.num_rows))

    def _ends_in_a_total(self, block: Block) -> bool:
        """Its label may stand in a column that nobody asked for, and its sums would pass for data."""
        tail = block.data[-_TAIL_BYTES:].decode(errors="ignore").splitlines()
        return any(
            _SUMMARY_ROW.fullmatch(line.lstrip(f'{self.separator}" ').partition(self.separator)[0]) for line in tail
        )

    def _row_finder(self, block: Block, row_count: int) -> Callable[[int], Row]:
        rows = cache(lambda: self._rows(block))
        ends = cache(lambda: np.flatnonzero(np.frombuffer(block.data, np.uint8) == ord("\n")))

        def row_at(row: int) -> Row:
            if row_count != block.line_count or row >= len(ends()):
                return rows()[row]
            line = block.data[ends()[row - 1] + 1 if row else 0 : ends()[row]]
            return self._rows(block._replace(data=line, first_line=block.first_line + row))[0]

        return row_at

    def _rows(self, block: Block) -> list[Row]:
        try:
            return split_rows(block.data.decode(), self.separator, block.first_line)
        except UnicodeDecodeError as error:
            if error.reason == "unexpected end of data":
                return self._rows(block._replace(data=block.data[: error.start]))
            line = block.first_line + block.data.count(b"\n", 0, error.start)
            raise FovealError(
                f"{self.path} is damaged or changes its text encoding at line {line}. Save it again as UTF-8."
            ) from error

    def _parse_untidy(self, block: Block) -> Batch:
        found = self._rows(block)
        width = len(self.columns)
        cut_off_line = None
        if found and not block.data.endswith((b"\n", b"\r")):
            line, last = found[-1]
            is_note = len(last) == 1 and not re.fullmatch(r"\S*\w\S*", last[0].strip())
            if len(last) < min(self.row_width, width) and not is_note and not last[0].startswith("#"):
                cut_off_line = line
                found[-1] = line, last[:-1]
        if cut_off_line is None and block.data.endswith(bytes(4)):  # A copy that stopped leaves zeros.
            cut_off_line = found[-1][0] if found else block.first_line
        header = [name_key(name) for name in self.columns]
        found = [(line, row) for line, row in found if line == cut_off_line or not self._is_aside(row, header)]
        for line, row in found:
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise FovealError(
                    f"{self.path}, line {line}, has {len(row)} cells under a header of {width}. "
                    "Put quotes around cells that hold the separator, or save the file with tabs."
                )
            row += [""] * (width - len(row))
        lines = [line for line, _ in found]
        cells = {i: [row[i] for _, row in found] for i in {*self.numbers.values(), *self.texts.values()}}
        numbers = {role: self._to_numbers(cells[i], self.columns[i], lines) for role, i in self.numbers.items()}
        texts = {role: _encode(cells[i]) for role, i in self.texts.items()}
        return Batch(len(lines), numbers, texts, found.__getitem__, cut_off_line)

    def _is_aside(self, row: list[str], header: list[str]) -> bool:
        """Whether a row is no data: empty, a rule, a note, a total, or the header again where files were joined."""
        first = next((cell.strip() for cell in row if cell.strip()), "")
        if first[:1].isdigit() and len(row) > 1:
            return False
        filled = [cell for cell in map(str.strip, row) if cell.strip("-=_")]
        if len(filled) <= 1:
            return not filled or (bool(row[0].strip()) and (" " in first or not re.search(r"\d", first)))
        if first.startswith("# ") or (len(filled) < len(header) and _SUMMARY_ROW.fullmatch(first)):
            return True
        return row[-1].strip() in ("", self.columns[-1]) and list(map(name_key, row[:3])) == header[:3]

    def _to_numbers(self, cells: list[str], column: str, lines: list[int]) -> np.ndarray:
        if self.decimal is not None:
            other = "," if self.decimal == "." else "."
            joined = "\n".join(cells)
            if other not in joined and "_" not in joined:
                try:
                    return np.array([float(cell or "nan") for cell in joined.replace(",", ".").split("\n")])[
                        : len(cells)
                    ]
                except ValueError:
                    pass
        mark = shown_mark(cells) or self.decimal
        values = {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = parse_number(_without_unit(cell, column), mark)
            except ValueError as error:
                where = f"{self.path}, line {lines[cells.index(cell)]}, column {column!r}"
                raise FovealError(f"{where}: {cell.strip()[:60]!r} {error}.") from error
        return np.array([values[cell] for cell in cells], float)


def _without_unit(cell: str, column: str) -> str:
    """`250 ms` under `duration_ms`. Any other unit is left to be refused."""
    return next((cell.strip().removesuffix(unit) for unit in ("ms", "px") if name_key(column).endswith(unit)), cell)


def _encode(cells: list[str]) -> Labels:
    codes: dict[str, int] = {}
    index = np.array([codes.setdefault(cell, len(codes)) for cell in cells], np.int32)
    return _merged(index, list(codes))


def _merged(codes: np.ndarray, names: list[str]) -> Labels:
    """Texts that differ only in the spaces around them share a code."""
    distinct: dict[str, int] = {}
    new = [distinct.setdefault(clean_text(name), len(distinct)) for name in names]
    return Labels(codes if len(distinct) == len(names) else np.array(new, np.int32)[codes], list(distinct))


# Arrow's own conversions to numpy import pandas, which would double the time that `foveal check` takes.
def _labels(array: pa.DictionaryArray) -> Labels:
    return _merged(np.frombuffer(array.indices.buffers()[1], np.int32, len(array)), array.dictionary.to_pylist())


def floats_of(array: pa.Array) -> np.ndarray:
    present, data = array.buffers()
    values = np.frombuffer(data, np.float64, len(array))
    if not array.null_count:
        return values
    return np.where(
        np.unpackbits(np.frombuffer(present, np.uint8), count=len(array), bitorder="little"), values, np.nan
    )


def vector_parts(labels: Labels, count: int) -> np.ndarray:
    """Cells such as `(0.4, 0.7)` as an array with one row for each part. What is not a whole vector is NaN."""
    lost = ["nan"] * count
    split = (name.encode().translate(_VECTOR_MARKS).decode().split() for name in labels.names)
    cells = [parts if len(parts) == count else lost for parts in split]
    try:
        values = np.array(cells, float)
    except ValueError:
        values = np.array([[number_or_nan(cell) for cell in parts] for parts in cells])
    return values.reshape(-1, count)[labels.codes].T
