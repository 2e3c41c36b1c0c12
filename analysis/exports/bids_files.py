"""The three kinds of file in a BIDS data set."""

import csv
import json
import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from isal import igzip
from pyarrow import compute

from analysis.exports.tables import as_text

NOT_AVAILABLE = "n/a"
_BLOCK_ROWS = 20_000  # Few enough to stay in the processor's cache.


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def write_tsv(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(map(as_text, columns))
        writer.writerows(zip(*(map(_cell, values) for values in columns.values()), strict=True))


@lru_cache(maxsize=4096, typed=True)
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
    length = int(places[-1]) + 1
    with path.open("wb") as raw, igzip.IGzipFile("", "wb", compresslevel=1, fileobj=raw, mtime=0) as file:
        for start in range(0, length, _BLOCK_ROWS):
            rows = np.arange(start, min(start + _BLOCK_ROWS, length))
            taken, stamps, padded = _samples_in(rows, places, columns[0])
            parts: list[pa.Array | str] = [_integers(stamps)]
            for kind, run in groupby(columns[1:], lambda values: values.dtype):
                own = [values[taken] for values in run]
                if kind.kind == "f":
                    parts.append(_decimals(own, padded))
                else:
                    parts += [part for values in own for part in ("\t", _integers(values, padded))]
            parts += ["\t", _integers(padded.astype(np.int8))] if length > len(places) else []
            file.write(_lines(parts))


def _samples_in(
    rows: np.ndarray, places: np.ndarray, times: np.ndarray
) -> tuple[np.ndarray | slice, np.ndarray, np.ndarray]:
    """For each row, its sample or else the next one, its time, and whether it is padding."""
    first, last = np.searchsorted(places, rows[[0, -1]])
    if np.array_equal(places[first : last + 1], rows):
        return slice(first, last + 1), times[first : last + 1], np.zeros(len(rows), bool)
    after = first + np.searchsorted(places[first : last + 1], rows)
    before = np.maximum(after - 1, 0)
    share = (places[after] - rows) / np.maximum(places[after] - places[before], 1)
    stamps = times[after] - np.rint(share * (times[after] - times[before])).astype(np.int64)
    return after, stamps, places[after] != rows


def _integers(values: np.ndarray, missing: np.ndarray | None = None) -> pa.Array:
    return pa.array(values, mask=missing).cast(pa.string())


def _decimals(columns: list[np.ndarray], missing: np.ndarray) -> pa.Array:
    """Each row as one text, with a tab before every cell. orjson writes exact numbers five times as fast as Arrow."""
    values = np.column_stack(columns)
    values[missing] = np.nan
    unknown = np.flatnonzero(~np.isfinite(values))
    values.flat[unknown] = 0  # It is written as 0.0, which n/a can take the place of.
    text = np.frombuffer(orjson.dumps(values.ravel(), option=orjson.OPT_SERIALIZE_NUMPY), np.uint8)[:-1].copy()
    text[0] = ord(",")
    starts = np.flatnonzero(text == ord(","))
    text[starts] = ord("\t")
    text[np.add.outer(starts[unknown], [1, 2, 3])] = list(NOT_AVAILABLE.encode())
    offsets = np.append(starts[:: len(columns)], len(text)).astype(np.int32)
    return pa.StringArray.from_buffers(len(values), pa.py_buffer(offsets), pa.py_buffer(text))


def _lines(parts: list[pa.Array | str]) -> pa.Buffer:
    lines = compute.binary_join_element_wise(*parts, "\n", "", null_handling="replace", null_replacement=NOT_AVAILABLE)
    _, offsets, text = lines.buffers()
    return text[: int(np.frombuffer(offsets, np.int32)[len(lines)])]
