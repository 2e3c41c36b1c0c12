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
        writer.writerow(columns)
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
    return np.format_float_positional(value, trim="-") if isinstance(value, float | np.floating) else str(value)


def write_physio(path: Path, columns: Sequence[np.ndarray]) -> None:
    """Headerless, with every digit that the numbers hold, and with no date or name in the gzip header."""
    options = arrow_csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none", batch_size=16384)
    with path.open("wb") as raw, gzip.GzipFile("", "wb", compresslevel=1, fileobj=raw, mtime=0) as file:
        for start in range(0, len(columns[0]), _BLOCK_ROWS):
            block = [np.ascontiguousarray(values[start : start + _BLOCK_ROWS]) for values in columns]
            texts = [pa.array(values, mask=~np.isfinite(values)).cast(pa.string()) for values in block]
            table = pa.table({str(i): text.fill_null(NOT_AVAILABLE) for i, text in enumerate(texts)})
            arrow_csv.write_csv(table, text := pa.BufferOutputStream(), options)
            file.write(text.getvalue())
