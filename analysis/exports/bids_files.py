"""The three kinds of file in a BIDS data set."""

import csv
import gzip
import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from analysis.exports.tables import as_text

NOT_AVAILABLE = "n/a"
_BLOCK_ROWS = 100_000


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def write_tsv(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(map(as_text, columns))
        writer.writerows(zip(*(map(_cell, values) for values in columns.values()), strict=True))


def _cell(value: Any) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        return as_text(re.sub(r"[\t\r\n]+", " ", value)) or NOT_AVAILABLE
    if value is None or not math.isfinite(value):
        return NOT_AVAILABLE
    if isinstance(value, bool | np.bool_):
        return str(bool(value)).lower()
    if not isinstance(value, float | np.floating):
        return str(value)
    # What a session holds in single precision is written with that many digits.
    return np.format_float_positional(np.float32(value) if float(np.float32(value)) == value else value, trim="-")


def write_physio(path: Path, columns: Sequence[np.ndarray], places: np.ndarray) -> None:
    """Headerless, with every digit that the numbers hold, and with no date or name in the gzip header.

    Each sample goes into the row that `places` gives it. The rows between get a time in the first column, and a
    last column says which those are.
    """
    options = arrow_csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none", batch_size=16384)
    length = int(places[-1]) + 1
    with path.open("wb") as raw, gzip.GzipFile("", "wb", compresslevel=1, fileobj=raw, mtime=0) as file:
        for start in range(0, length, _BLOCK_ROWS):
            rows = np.arange(start, min(start + _BLOCK_ROWS, length))
            after = np.searchsorted(places, rows)
            before = np.maximum(after - 1, 0)
            padded = places[after] != rows
            share = (places[after] - rows) / np.maximum(places[after] - places[before], 1)
            stamps = columns[0][after] - np.rint(share * (columns[0][after] - columns[0][before])).astype(np.int64)
            block = [pa.array(stamps)]
            block += [pa.array(own := values[after], mask=padded | ~np.isfinite(own)) for values in columns[1:]]
            block += [pa.array(padded.astype(np.int8))] if length > len(places) else []
            table = pa.table({str(i): each.cast(pa.string()).fill_null(NOT_AVAILABLE) for i, each in enumerate(block)})
            arrow_csv.write_csv(table, text := pa.BufferOutputStream(), options)
            file.write(text.getvalue())
