"""Making session files: live, with the journal first, or whole from data at hand."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tracker.errors import FovealError
from tracker.files import make_folder, replacing, share_like, sync_to_disk
from tracker.session.info import SessionInfo
from tracker.session.journal import JournalWriter
from tracker.session.recovery import release, try_lock
from tracker.session.store import DOCUMENTS, Store
from tracker.session.tables import FORMAT_VERSION
from tracker.study.manifest import Manifest
from tracker.study.presets.designs import design_of
from tracker.study.session_files import journal_path

# Closing an HDF5 file after a failed write crashes the process, so such handles are kept from the garbage collector.
_abandoned: list[Store] = []


def _refuse_to_overwrite(path: Path) -> None:
    if path.exists() or journal_path(path).exists():
        raise FovealError(f"{path} exists already, and Foveal never overwrites a session. Choose another name.")


@contextmanager
def whole_session(path: Path, info: SessionInfo, manifest: Manifest | None = None) -> Iterator[Store]:
    """Write a session from data that are safe elsewhere. The file appears whole, or not at all."""
    _refuse_to_overwrite(path)
    with replacing(path) as scratch:
        store = Store(scratch)
        try:
            yield store
            store.put("info", info.model_dump_json().encode())
            if manifest is not None:
                store.put("manifest", manifest.model_dump_json().encode())
        except BaseException as error:
            if isinstance(error, OSError) and store.is_mid_write:
                _abandoned.append(store)
            else:
                store.close()  # Windows cannot delete a file that is open.
            raise
        store.close()
        _refuse_to_overwrite(path)


class SessionWriter:
    """A live session. Each record is in the journal when its call returns, and in the HDF5 file after `flush`."""

    def __init__(self, path: Path, info: SessionInfo, manifest: Manifest) -> None:
        make_folder(path.parent)
        _refuse_to_overwrite(path)
        lock = try_lock(path)
        if lock is None:
            raise FovealError(f"{path} is being recorded by another Foveal. Choose another participant ID.")
        self.path = path
        self._lock = lock
        self._unflushed: deque[tuple[str, bytes]] = deque()  # Appended to and emptied by different threads.
        self._journal = JournalWriter(journal_path(path))
        self._journal.append("format", json.dumps({"format_version": FORMAT_VERSION}).encode())
        self.set_info(info)
        self._record("manifest", manifest.model_dump_json().encode())
        self._record("design", design_of(manifest).model_dump_json().encode())
        self._store: Store | None = Store(path)
        for made in (journal_path(path), path):
            share_like(made, path.parent)
        self.flush()

    def append(self, table: str, rows: np.ndarray) -> None:
        if len(rows):
            self._record(table, rows.tobytes())

    def set_info(self, info: SessionInfo) -> None:
        self._record("info", info.model_dump_json().encode())

    def _record(self, name: str, payload: bytes) -> None:
        self._journal.append(name, payload)
        self._unflushed.append((name, payload))

    def sync(self) -> None:
        """Force the journal onto the disk. Safe to call from another thread."""
        self._journal.sync()

    def flush(self) -> None:
        """Bring the HDF5 file up to date. After a failure it is left alone, and rebuilt from the journal later."""
        unflushed = defaultdict(list)
        for _ in range(len(self._unflushed)):
            name, payload = self._unflushed.popleft()
            unflushed[name].append(payload)
        if self._store is None:
            return
        try:
            for name, payloads in unflushed.items():
                self._store.put(name, payloads[-1] if name in DOCUMENTS else b"".join(payloads))
            self._store.flush()
        except (OSError, RuntimeError):
            _abandoned.append(self._store)
            self._store = None

    def close(self) -> None:
        """The journal is deleted only once the HDF5 file is whole and on the disk."""
        if not self._lock.is_locked:
            return
        whole = False
        try:
            self.sync()
            self.flush()
            if self._store is not None:
                self._store.close()
                sync_to_disk(self.path)
                whole = True
        finally:
            self._journal.close()
            release(self.path, self._lock, delete_journal=whole)
