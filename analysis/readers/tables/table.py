"""The one table reader. It finds the separator, the header and the decimal mark, then streams the columns asked for."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, pairwise, zip_longest
from pathlib import Path

import numpy as np

from analysis.readers.tables.blocks import Batch, Block, BlockParser, Row, split_rows
from analysis.readers.tables.cells import clean_text, decimal_mark, name_key
from analysis.readers.tables.sources import Source, file_chunks, sources_of
from tracker.errors import FovealError
from tracker.parallel import ahead
from tracker.progress import Progress, no_progress
from tracker.wording import some_of

SEPARATORS = "\t,;| "
MAX_LINE_BYTES = 1 << 24
_HEADER_WITHIN_LINES = 100
_HEAD_BYTES = 1 << 17
_GLANCE_BYTES = 1 << 12
_UNIT = re.compile(r"[(\[]?(|-|[mµμu]?s|px|pixels?|mm|deg|units?|\d ?[-–] ?\d)[)\]]?", re.IGNORECASE)
_LINE_END = re.compile(rb"\r*\n|\r")

Recogniser = Callable[[list[str]], bool]


@dataclass
class Table:
    path: Path
    source: Source
    separator: str
    columns: list[str]
    head: list[list[str]]
    """The first rows of data, as text, and then a few from further down."""
    preamble: list[list[str]]
    """The rows above the header."""
    lines_before_data: int
    row_mark: str = ""
    """An extra first cell that some rows have, and that is passed over."""

    def find(self, *names: str) -> int | None:
        """The first of these columns that the table has, however it is spelt."""
        for name in names:
            found = [i for i, key in enumerate(self._keys) if key == name_key(name)]
            if len({tuple(self.head_cells(i)) for i in found}) > 1:
                raise FovealError(
                    f"{self.path} has {len(found)} columns called {name!r}. Rename or delete all but one."
                )
            if found:
                return found[0]
        return None

    def require(self, name: str) -> int:
        """The column that the user named."""
        number = self.columns.index(name) if self.columns.count(name) == 1 else self.find(name)
        if number is None:
            raise FovealError(f"{self.path} has no column {name!r}. Its columns are {some_of(self.columns, 12)}.")
        return number

    def head_cells(self, column: int) -> list[str]:
        return [row[column] if column < len(row) else "" for row in self.head]

    @cached_property
    def _keys(self) -> list[str]:
        return [name_key(name) for name in self.columns]

    @cached_property
    def decimal(self) -> str | None:
        return self._decimal_outside(())

    def _decimal_outside(self, texts: Collection[int]) -> str | None:
        """A name such as 2352.1 says nothing about how numbers are written."""
        columns = zip_longest(*self.head, fillvalue="")
        return decimal_mark([cells for i, cells in enumerate(columns) if i not in texts], self.separator)

    def batches(
        self, numbers: Mapping[str, int], texts: Mapping[str, int], progress: Progress = no_progress
    ) -> Iterator[Batch]:
        """Parse a few blocks ahead on other threads, so memory stays the same however long the file is."""
        widths = Counter(len(row) for row in self.head if len(row) > 1)
        row_width = max(widths, key=lambda width: (widths[width], width), default=len(self.columns))
        decimal = self._decimal_outside(set(texts.values()))
        parser = BlockParser(self.path, self.columns, self.separator, decimal, row_width, numbers, texts)
        with closing(self._blocks(progress)) as blocks:  # type: ignore[type-var]
            yield from ahead(parser.parse, blocks)

    def whole_batches(
        self, numbers: Mapping[str, int], texts: Mapping[str, int], progress: Progress = no_progress
    ) -> Iterator[Batch]:
        """As `batches`, for files that are of no use unless they are whole."""
        for batch in self.batches(numbers, texts, progress):
            if batch.cut_off_line is not None:
                raise FovealError(
                    f"{self.path} is cut off in the middle of line {batch.cut_off_line}. Export or copy it again, "
                    "or delete that line to read the rest."
                )
            yield batch

    def text_columns(self) -> tuple[list[int], list[list[str]]]:
        """A small table whole: each row's line number, and each column's cells."""
        lines: list[int] = []
        cells: list[list[str]] = [[] for _ in self.columns]
        for batch in self.whole_batches({}, {str(i): i for i in range(len(self.columns))}):
            lines += map(batch.line_of, range(batch.size))
            for column, labels in zip(cells, batch.texts.values(), strict=True):
                column += [labels.names[code] for code in labels.codes.tolist()]
        return lines, cells

    def _blocks(self, progress: Progress) -> Iterator[Block]:
        rest = newline = b""
        line = self.lines_before_data + 1
        for chunk, following in pairwise(chain(self.source(), [None])):
            assert chunk is not None
            data = chunk.data
            start = 0
            if not newline:
                newline = b"\n" if b"\n" in data else b"\r"
                start = 3 if data.startswith(b"\xef\xbb\xbf") else 0
                for _ in range(self.lines_before_data):
                    start = found.end() if (found := _LINE_END.search(data, start)) else len(data)
            end = len(data) if following is None else max(start, _last_row_end(data, newline, rest))
            if end > start:
                block = b"".join((rest, memoryview(data)[start:end]))
                if self.row_mark:
                    block = re.sub(f'(?m)^"?{self.row_mark}"?{re.escape(self.separator)}'.encode(), b"", block)
                count = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(newline)))
                progress(f"Reading {self.path.name}", round(100 * chunk.share_read), 100)
                yield Block(block, line, count + (not block.endswith(newline)))
                rest = b""
                line += count
            rest += data[end:]
            if len(rest) > MAX_LINE_BYTES:
                raise FovealError(f"{self.path} has a line of over {MAX_LINE_BYTES >> 20} MB. It is not a table.")


def _last_row_end(data: bytes, newline: bytes, before: bytes) -> int:
    """Where the last whole row ends. A line break inside quotes ends no row."""
    end = data.rfind(newline) + 1
    quote = data.rfind(b'"', max(0, end - 4096), end)
    if quote >= 0 and (before.count(b'"') + data.count(b'"', 0, end)) % 2:
        return data.rfind(newline, 0, quote) + 1 or end
    return end


def open_table(path: Path, recognises: Recogniser) -> Table:
    """The table in the file whose header is recognised. Failing that, what looks most like a table."""
    table = fallback = None
    for source in sources_of(path):
        rows_by_separator = _head_rows(source)
        found = _recognised_table(path, source, rows_by_separator, recognises)
        if found is None:
            fallback = fallback or _likeliest_table(path, source, rows_by_separator)
        elif table is None or not table.head:
            table = found
        elif found.head:
            raise FovealError(f"{path} has such data on several sheets. Save each that you need as a file of its own.")
    if (table := table or fallback) is None:
        raise FovealError(f"{path} is empty. Export or copy it again.")
    return table


def _recognised_table(path: Path, source: Source, found: dict[str, list[Row]], recognises: Recogniser) -> Table | None:
    for separator, rows in found.items():
        for at, (_, row) in enumerate(rows[:_HEADER_WITHIN_LINES]):
            if len(row) < 2 or not re.search(r"[^\W\d_]", "".join(row)):
                continue
            if separator == " " and any(other in cell for other in SEPARATORS[:-1] for cell in row):
                continue  # The spaces are inside names such as `Look X [px]`.
            above = [cells for _, cells in rows[max(0, at - 2) : at]]
            for header in (row, _joined_header([*above, row]), _joined_header([*above[-1:], row])):
                if recognises(header):
                    return _table(path, source, separator, rows, at, header)
    return None


def table_of(path: Path, source: Source, separator: str) -> Table:
    """A table that Foveal itself turned into text, with its header in the first line."""
    rows = _head_rows(source)[separator]
    return _table(path, source, separator, rows, 0, rows[0][1])


def headerless_table(path: Path, columns: list[str]) -> Table:
    """UTF-8 with tabs and decimal points, whose column names are given elsewhere."""
    return Table(path, partial(file_chunks, path), "\t", columns, [], [], 0)


def _head_rows(source: Source) -> dict[str, list[Row]]:
    data = next(source()).data
    text = data[:_HEAD_BYTES].decode(errors="ignore").removeprefix("\ufeff")
    if len(data) > _HEAD_BYTES:
        text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1] or text
        # A recording may begin with no eye in view, and so with no sign of how its numbers are written.
        for start in range(_HEAD_BYTES, len(data), _HEAD_BYTES):
            lines = _LINE_END.split(data[start : start + _GLANCE_BYTES])[1:-1]
            text += "".join(line.decode(errors="ignore") + "\n" for line in lines[:4])
    return {separator: split_rows(text, separator) for separator in SEPARATORS if separator in text + "\t"}


def _joined_header(rows: list[list[str]]) -> list[str]:
    """`Valence` spanning `Mean` and `SD` becomes `Valence Mean` and `Valence SD`."""
    path: list[str] = []
    joined = []
    for column in zip_longest(*rows, fillvalue=""):
        names = [name.strip() for name in column]
        # A heading spans the columns to its right, until another stands at its level or above.
        level = next((level for level, name in enumerate(names) if name), 0)
        path = path[:level] + names[len(path[:level]) :]
        joined.append(" ".join(filter(None, path)))
    return joined


def _likeliest_table(path: Path, source: Source, found: dict[str, list[Row]]) -> Table | None:
    widths = {key: Counter(len(row) for _, row in rows).most_common(1)[0][0] for key, rows in found.items() if rows}
    if not widths:
        return None
    separator = max(widths, key=lambda key: min(widths[key], 1.5) if key == " " else widths[key])
    rows = found[separator]
    filled = [sum(bool(cell.strip()) for cell in row) for _, row in rows[:_HEADER_WITHIN_LINES]]
    at = next(i for i, count in enumerate(filled) if count >= 0.7 * max(filled))
    return _table(path, source, separator, rows, at, rows[at][1])


def _table(path: Path, source: Source, separator: str, rows: list[Row], at: int, header: list[str]) -> Table:
    columns = [clean_text(name) for name in header]
    body = rows[at + 1 :]
    last_line = rows[at][0] + sum(name.count("\n") for name in rows[at][1])
    if body and all(_UNIT.fullmatch(cell.strip()) for cell in body[0][1]):
        last_line, units = body.pop(0)
        # Only a unit that changes a column's meaning joins its name.
        for i, unit in enumerate(map(name_key, units[: len(columns)])):
            if unit in ("s", "us", "mm", "deg") and not name_key(columns[i]).endswith(unit):
                columns[i] += f" [{unit}]"
    head = [row for _, row in body]
    if head and all(len(row) == len(columns) + 1 and row[0].strip() == str(i) for i, row in enumerate(head[:9], 1)):
        columns.insert(0, "")  # R writes row numbers with no name above them.
    return Table(path, source, separator, columns, head, [row for _, row in rows[:at]], last_line)
