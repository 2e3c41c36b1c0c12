"""Reading sessions, whether closed, crashed or still being recorded."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from tracker.errors import FovealError
from tracker.migration import UPGRADED_TABLES, upgrade_info, upgrade_tables
from tracker.models import validated
from tracker.session.info import SessionInfo
from tracker.session.recovery import (
    check_format_version,
    journal_is_outdated,
    journal_records,
    journal_version,
    mark_recovered,
    recover,
)
from tracker.session.rows import has_type, read_rows
from tracker.session.store import DOCUMENTS
from tracker.session.tables import FORMAT_NAME, FORMAT_VERSION, TABLES, latest_rows, make_rows, stored_tables
from tracker.study.folder import parse_manifest
from tracker.study.manifest import Manifest
from tracker.study.model.design import Design
from tracker.study.presets.designs import design_of
from tracker.study.session_files import JOURNAL_SUFFIX, journal_path

if TYPE_CHECKING:
    import pandas as pd

_STAMP = np.dtype([("time_us", "i8")])


class Session:
    """Tables load when asked for, and no file stays open between calls."""

    def __init__(self, path: Path) -> None:
        self.path = path.with_suffix("") if path.suffix == JOURNAL_SUFFIX else path
        self.live = recover(self.path)
        self.version = FORMAT_VERSION
        self._snapshot = self._read_journal(gaze=False)
        if self._snapshot is not None and "info" not in self._snapshot:
            if self.live or not self.path.exists():
                raise FovealError(f"{self.path} holds no recording yet. If none is under way, delete its journal.")
            self._snapshot = None
        if self._snapshot is not None and not self.live and journal_is_outdated(self.path):  # On a read-only disk.
            self._snapshot = None
        if self._snapshot is None:
            self.live = False
            self._check_file()
        elif not self.live:
            self._snapshot["info"] = mark_recovered(self._snapshot["info"])
        self.info = validated(SessionInfo, upgrade_info(self._document("info"), self.version), self.path)

    @cached_property
    def manifest(self) -> Manifest | None:
        """The study's manifest as it stood at the time. Imported sessions may have none."""
        document = self._document("manifest")
        return None if document is None else parse_manifest(document, self.path)

    @cached_property
    def design(self) -> Design | None:
        """What the session ran. Imported sessions have none."""
        document = self._document("design")
        if document is not None:
            return validated(Design, document, self.path)
        return None if self.manifest is None else design_of(self.manifest)

    @cached_property
    def trials(self) -> np.ndarray:
        return self.table("trials")

    @cached_property
    def sample_count(self) -> int:
        with self._rows("gaze") as rows:
            return len(rows)

    def table(self, name: str) -> np.ndarray:
        """A structured array, as `tables.TABLES` describes it. Text columns are UTF-8 bytes."""
        if name in UPGRADED_TABLES and self.version < FORMAT_VERSION:
            return self._upgraded[name].copy()
        return self.stored_table(name)

    def stored_table(self, name: str) -> np.ndarray:
        """A table in the layout of the session's own format version."""
        with self._rows(name) as rows:
            return read_rows(rows, stored_tables(self.version)[name].dtype, 0, len(rows))

    @cached_property
    def _upgraded(self) -> dict[str, np.ndarray]:
        tables = upgrade_tables(self.stored_table, self._document("manifest"))
        return {name: make_rows(name, columns) for name, columns in tables.items()}

    def frame(self, name: str) -> "pd.DataFrame":
        """A table with its text decoded."""
        import pandas as pd

        return pd.DataFrame(self._columns(name))

    def records(self, name: str) -> list[dict[str, Any]]:
        """A table's rows, in Python's own types."""
        columns = self._columns(name)
        return [
            dict(zip(columns, row, strict=True)) for row in zip(*map(np.ndarray.tolist, columns.values()), strict=True)
        ]

    def _columns(self, name: str) -> dict[str, np.ndarray]:
        rows = self.table(name)
        columns = {column.name: rows[column.name] for column in TABLES[name].columns}
        return {
            key: np.strings.decode(values, "utf-8", "replace") if values.dtype.kind == "S" else values
            for key, values in columns.items()
        }

    def gaze(self, start_us: int | None = None, end_us: int | None = None) -> np.ndarray:
        """Samples stamped from `start_us` up to, but not at, `end_us`. Only those rows are read."""
        with self._rows("gaze") as rows:
            numbers = range(len(rows))

            def stamp_of(row: int) -> int:
                return int(read_rows(rows, _STAMP, row, row + 1)["time_us"][0])

            first = 0 if start_us is None else bisect_left(numbers, start_us, key=stamp_of)
            last = len(numbers) if end_us is None else bisect_left(numbers, end_us, first, key=stamp_of)
            return read_rows(rows, TABLES["gaze"].dtype, first, last)

    @contextmanager
    def _rows(self, name: str) -> Iterator[h5py.Dataset | np.ndarray]:
        if self._snapshot is not None and name == "gaze" and name not in self._snapshot:
            journal = self._read_journal(gaze=True)
            if journal is None:  # The recorder has closed the session since, and the finished file has it all.
                self._snapshot = None
            else:
                self._snapshot[name] = journal.get(name, b"")
        if self._snapshot is not None:
            table = stored_tables(self.version)[name]
            yield latest_rows(table.key, np.frombuffer(self._snapshot.get(name, b""), table.dtype))
        else:
            with self._file() as file:
                yield file[name]

    def _document(self, name: str) -> object:
        if self._snapshot is not None:
            text = self._snapshot.get(name)
        else:
            with self._file() as file:
                text = file[name][()] if name in file else None
        if text is None and name == "info":
            raise self._damaged("it has no `info`")
        try:
            return None if text is None else json.loads(text)
        except (TypeError, ValueError) as error:
            raise self._damaged(f"its `{name}` is not JSON") from error

    def _read_journal(self, gaze: bool) -> dict[str, bytes] | None:
        """Either the gaze, which is large, or all the rest."""
        records = defaultdict(list)
        try:
            self.version = journal_version(self.path)
            names = {"gaze"} if gaze else {*stored_tables(self.version), *DOCUMENTS} - {"gaze"}
            for name, payload in journal_records(self.path, names):
                records[name].append(payload)
        except FileNotFoundError:
            return None
        return {name: parts[-1] if name in DOCUMENTS else b"".join(parts) for name, parts in records.items()}

    @contextmanager
    def _file(self) -> Iterator[h5py.File]:
        if not self.path.is_file():
            raise FovealError(f"{self.path} does not exist. Check the path.")
        try:
            with h5py.File(self.path, "r") as file:
                yield file
        except BlockingIOError as error:
            raise FovealError(f"{self.path} is locked by another program. Close it there first.") from error
        except (OSError, KeyError, RuntimeError) as error:
            if not h5py.is_hdf5(self.path):
                cause = "not an HDF5 file" if self.path.stat().st_size else "empty"
                raise FovealError(f"{self.path} is {cause}, so it is not a Foveal session. Check the file.") from error
            raise self._damaged("it is cut off or corrupt") from error

    def _damaged(self, cause: str) -> FovealError:
        return FovealError(
            f"{self.path} is damaged: {cause}. Copy it again from where it was recorded, "
            f"with {journal_path(self.path).name} if there is one."
        )

    def _check_file(self) -> None:
        with self._file() as file:
            name = file.attrs.get("format")
            version = file.attrs.get("format_version")
            if not isinstance(name, bytes | str) or name not in (FORMAT_NAME, FORMAT_NAME.encode()):
                raise FovealError(
                    f"{self.path} is an HDF5 file, but not a Foveal session. Export it as a table and import that."
                )
            if not isinstance(version, np.integer):
                raise self._damaged("it has no format version")
            self.version = int(version)
            check_format_version(self.version, self.path)
            for key in file:
                if not isinstance(file.get(key, getlink=True), h5py.HardLink) or _stored_elsewhere(file[key]):
                    raise FovealError(
                        f"{self.path} links to other files in `{key}`, which a Foveal session never does. "
                        "Ask for the original session."
                    )
            size = self.path.stat().st_size
            for key, table in stored_tables(self.version).items():
                dataset = file.get(key)
                if not isinstance(dataset, h5py.Dataset) or dataset.ndim != 1 or not has_type(dataset, table.dtype):
                    raise self._damaged(f"its table `{key}` is missing or has other columns")
                if len(dataset) * table.dtype.itemsize > size and dataset.compression is None:
                    raise self._damaged(f"its table `{key}` claims more rows than the file holds")


def _stored_elsewhere(item: h5py.HLObject) -> bool:
    return isinstance(item, h5py.Dataset) and bool(item.is_virtual or item.external)
