"""Logs in which lines of numbers stand among lines of words. The numbers are parsed in bulk."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from analysis.readers.tables.blocks import floats_of
from analysis.readers.tables.sources import sources_of
from analysis.readers.tables.table import MAX_LINE_BYTES
from tracker.errors import FovealError
from tracker.progress import Progress

_DECIMAL_POINTS = bytes.maketrans(b",", b".")
_NUMBERS = re.compile(rb"\d+(\.\d+)?\s+(-?\d+\.\d+|\.)(\s|$)")


class Lines(NamedTuple):
    """Whole lines of a file. They are counted from 0 within this part of it."""

    path: Path
    data: bytes
    first_line: int
    starts: np.ndarray
    """Where each line starts in `data`."""
    is_numbers: np.ndarray
    words: list[tuple[int, str]]
    """The lines of words that were asked for."""
    is_cut_off: bool = False


def mixed_lines(path: Path, beginnings: Sequence[bytes], progress: Progress) -> Iterator[Lines]:
    """`beginnings` are the first two bytes of the lines of words that are wanted."""
    rest = b""
    line = 1
    for chunk in next(sources_of(path))():
        progress(f"Reading {path.name}", round(100 * chunk.share_read), 100)
        data = rest + (chunk.data if b"\n" in chunk.data or len(chunk.data) < 2 else chunk.data.replace(b"\r", b"\n"))
        end = data.rfind(b"\n") + 1
        rest = data[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise FovealError(f"{path} has a line of over {MAX_LINE_BYTES >> 20} MB. It is damaged. Copy it again.")
        if end:
            lines = _split(path, data, end, line, beginnings)
            line += len(lines.starts)
            yield lines
    if rest[:1].isdigit():  # Its last number may be half of one.
        yield Lines(path, b"", line, np.zeros(0, int), np.zeros(0, bool), [], is_cut_off=True)
    elif rest.strip():
        yield _split(path, rest + b"\n", len(rest) + 1, line, beginnings)


def _split(path: Path, data: bytes, end: int, first_line: int, beginnings: Sequence[bytes]) -> Lines:
    codes = np.frombuffer(data, np.uint8, end)
    ends = np.flatnonzero(codes == ord("\n"))
    starts = np.append(0, ends[:-1] + 1)
    first = codes[starts]
    pairs = first.astype(np.int32) * 256 + codes[np.minimum(starts + 1, end - 1)]
    wanted = np.flatnonzero(np.isin(pairs, [int.from_bytes(pair, "big") for pair in beginnings])).tolist()
    words = [(at, data[starts[at] : ends[at]].decode(errors="replace").strip()) for at in wanted]
    return Lines(path, data[:end], first_line, starts, (first >= ord("0")) & (first <= ord("9")), words)


def leading_numbers(lines: Lines, start: int, stop: int, count: int) -> list[np.ndarray]:
    """The first columns of the lines of numbers from `start` to `stop`. A lone point is NaN."""
    edges = start + np.flatnonzero(np.diff(lines.is_numbers[start:stop], prepend=False, append=False))
    places = [lines.starts[edge] if edge < len(lines.starts) else len(lines.data) for edge in edges.tolist()]
    view = memoryview(lines.data)
    data = b"".join(view[first:last] for first, last in zip(places[::2], places[1::2], strict=True))
    return (data and _parse_clean(data, count)) or _parse_untidy(lines, start, stop, count)


def _parse_clean(data: bytes, count: int) -> list[np.ndarray] | None:
    data = data.translate(_DECIMAL_POINTS, b" ")
    names = [f"f{number}" for number in range(count)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, autogenerate_column_names=True),
            arrow_csv.ParseOptions(delimiter="\t", quote_char=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.float64()), include_columns=names, null_values=["."]
            ),
        ).combine_chunks()
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return None
    return [floats_of(table[name].chunk(0)) for name in names]


def _parse_untidy(lines: Lines, start: int, stop: int, count: int) -> list[np.ndarray]:
    rows = []
    for at in (start + np.flatnonzero(lines.is_numbers[start:stop])).tolist():
        begin = int(lines.starts[at])
        line = lines.data[begin : lines.data.index(b"\n", begin)].translate(_DECIMAL_POINTS)
        cells = line.split(None, count)[:count]
        try:
            row = [np.nan if cell == b"." else float(cell) for cell in cells]
        except ValueError:
            row = []
        if len(row) == count:
            rows.append(row)
        elif _NUMBERS.match(line):  # Otherwise it is the second line of a message.
            raise FovealError(
                f"{lines.path}, line {lines.first_line + at}, should begin with {count} numbers. "
                "The file is damaged. Copy or convert it again."
            )
    return list(np.array(rows, float).reshape(-1, count).T)
