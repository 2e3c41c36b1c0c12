"""Data frames that pandas stored in HDF5, read without PyTables and without running the file's pickles."""

import io
import pickle
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from analysis.readers.tables.sources import Chunk

_CHUNK_ROWS = 20_000


class _Inert:
    """Stands in for every class and function that a pickle names, and only keeps the state that it is given."""

    state: Any = None

    def __init__(self, *arguments: object) -> None:
        pass

    def __call__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        self.state = state


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return _Inert


def frame_columns(group: h5py.Group) -> dict[str, np.ndarray]:
    """Raises ValueError or KeyError for anything but pandas' usual, fixed layout."""
    columns: dict[str, np.ndarray] = {}
    for block in range(int(group.attrs["nblocks"])):
        names = [name.decode() for name in group[f"block{block}_items"][:]]
        stored = group[f"block{block}_values"]
        if "shape" in stored.attrs:  # A frame with no rows stores a placeholder.
            values = np.zeros(0)
        elif stored.id.get_type().get_class() == h5py.h5t.BITFIELD:  # Flags, which h5py may not convert.
            values = np.empty(stored.shape, stored.dtype)
            stored.id.read(h5py.h5s.ALL, h5py.h5s.ALL, values, stored.id.get_type())
        else:
            values = _texts(stored[0].tobytes()) if stored.dtype.kind == "O" else stored[:]
        columns |= dict(zip(names, values.reshape(-1, len(names)).T, strict=True))
    return columns


def _texts(pickled: bytes) -> np.ndarray:
    """Columns of text are a pickled array, whose state ends with a list of its cells."""
    try:
        cells = _InertUnpickler(io.BytesIO(pickled)).load().state[-1]
        return np.array([str(cell) if isinstance(cell, (str, int, float)) else "" for cell in cells], object)
    except (pickle.UnpicklingError, AttributeError, TypeError, EOFError, IndexError) as error:
        raise ValueError("a column of text cannot be read") from error


def frame_chunks(columns: dict[str, np.ndarray]) -> Iterator[Chunk]:
    """The frame as table text, so that it is read like any other table."""
    table = pa.table(columns)
    for at in range(0, max(1, table.num_rows), _CHUNK_ROWS):
        text = io.BytesIO()
        arrow_csv.write_csv(
            table.slice(at, _CHUNK_ROWS), text, arrow_csv.WriteOptions(include_header=not at, delimiter="\t")
        )
        yield Chunk(text.getvalue(), min(1, (at + _CHUNK_ROWS) / max(1, table.num_rows)))
