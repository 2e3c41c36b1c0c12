"""CSV files that open rightly in R, pandas and a spreadsheet."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from tracker.errors import FovealError
from tracker.files import is_scratch, replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_BATCH_CELLS = 1_000_000


def write_csv(frame: pd.DataFrame | Iterable[pd.DataFrame], path: Path) -> None:
    """UTF-8 with commas, no index, and empty cells for what is missing. The file appears whole or not at all.

    A large table may come as several frames with the same columns. Text that a spreadsheet would run as a
    formula gets a leading apostrophe.
    """
    try:
        with replacing(path) as scratch, scratch.open("wb") as file:
            for part in [frame] if isinstance(frame, pd.DataFrame) else frame:
                if not file.tell():
                    header = pd.DataFrame(columns=[as_text(name) for name in part.columns])
                    file.write(header.to_csv(index=False, lineterminator="\n").encode())
                if part.size:
                    _write_rows(part, file)
    except PermissionError as error:
        if error.filename and not is_scratch(Path(error.filename)):  # From a file that the frames are read from.
            raise
        raise FovealError(
            f"{path} cannot be written. Close it if it is open in a spreadsheet, and check the folder's rights."
        ) from error


def _write_rows(frame: pd.DataFrame, file: BinaryIO) -> None:
    columns = [_arrow_column(column) for _, column in frame.items()]
    options = csv.WriteOptions(
        include_header=False,
        batch_size=1 + _BATCH_CELLS // len(columns),
        # Arrow quotes all text or none, and most tables need none.
        quoting_style="needed" if any(map(_needs_quotes, columns)) else "none",
    )
    csv.write_csv(pa.table(columns, names=[str(i) for i in range(len(columns))]), file, options)


def as_text(value: object) -> str:
    """A cell's text, which no spreadsheet takes for a formula."""
    text = str(value)
    return f"'{text}" if isinstance(value, str) and text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def _arrow_column(column: pd.Series) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return pa.array(column, from_pandas=True)
    codes, values = pd.factorize(column)
    # R reads TRUE and FALSE as logical, and so do pandas and spreadsheets.
    texts = [str(value).upper() if isinstance(value, bool | np.bool_) else as_text(value) for value in values]
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), pa.array(texts, pa.string()))


def _needs_quotes(column: pa.Array) -> bool:
    texts = column.dictionary.to_pylist() if isinstance(column, pa.DictionaryArray) else []
    return any(mark in text for text in texts for mark in ',"\r\n')
