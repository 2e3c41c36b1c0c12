"""Writing the HDF5 file itself: uncompressed chunked tables and fixed-length text, which any reader can open."""

import json
from pathlib import Path

import h5py
import numpy as np

from tracker.session.disk import require_room
from tracker.session.tables import FORMAT_NAME, FORMAT_VERSION, latest_rows, stored_tables

# The JSON documents in a session, beside its tables.
DOCUMENTS = ("info", "manifest", "design")
# Repeated from `info` as root attributes, where a reader with plain h5py looks first.
HEADLINES = ("participant", "source", "simulated", "pilot", "complete")
_CHUNK_BYTES = {"gaze": 1 << 17}


def _text(text: str | bytes) -> np.ndarray:
    data = text.encode() if isinstance(text, str) else text
    return np.array(data, dtype=h5py.string_dtype("utf-8", max(1, len(data))))


class Store:
    def __init__(self, path: Path, version: int = FORMAT_VERSION) -> None:
        self._path = path
        self.is_mid_write = False  # It stays true after a write that failed, when closing could crash the process.
        self._layout = stored_tables(version)
        require_room(path, 0)
        # HDF5's own cache would only hold rows that are never read back.
        self._file = h5py.File(path, "x", rdcc_nbytes=1 << 18)
        self._file.attrs["format"] = _text(FORMAT_NAME)
        self._file.attrs["format_version"] = version
        self._tables = {name: self._create_table(name) for name in self._layout}
        self._row_of_key: dict[str, dict[int, int]] = {name: {} for name in self._layout}

    def _create_table(self, name: str) -> h5py.Dataset:
        table = self._layout[name]
        chunk = max(1, _CHUNK_BYTES.get(name, 1 << 13) // table.dtype.itemsize)
        dataset = self._file.create_dataset(name, (0,), table.dtype, maxshape=(None,), chunks=(chunk,))
        dataset.attrs["description"] = _text(table.meaning)
        dataset.attrs["units"] = _text(json.dumps({column.name: column.unit for column in table.columns}))
        dataset.attrs["columns"] = _text(json.dumps({column.name: column.meaning for column in table.columns}))
        return dataset

    def put(self, name: str, payload: bytes) -> None:
        """Take a journal record."""
        if name in DOCUMENTS:
            self._put_document(name, payload)
        else:
            self.append(name, np.frombuffer(payload, self._layout[name].dtype))

    def append(self, name: str, rows: np.ndarray) -> None:
        require_room(self._path, rows.nbytes)
        self.is_mid_write = True
        dataset = self._tables[name]
        key = self._layout[name].key
        start = len(dataset)
        if key is not None:
            rows = latest_rows(key, rows)
            known = self._row_of_key[name]
            is_new = np.array([value not in known for value in rows[key].tolist()], bool)
            for row in rows[~is_new]:
                dataset[known[int(row[key])]] = row
            rows = rows[is_new]
            known.update((value, start + i) for i, value in enumerate(rows[key].tolist()))
        if len(rows):
            dataset.resize((start + len(rows),))
            dataset[start:] = rows
        self.is_mid_write = False

    def _put_document(self, name: str, payload: bytes) -> None:
        require_room(self._path, len(payload))
        self.is_mid_write = True
        if name in self._file:
            del self._file[name]
        self._file[name] = _text(payload)
        self._file[name].attrs["description"] = _text("A JSON document, in UTF-8.")
        if name == "info":
            info = json.loads(payload)
            for key in HEADLINES:
                self._file.attrs[key] = _text(info[key]) if isinstance(info[key], str) else info[key]
        self.is_mid_write = False

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()
