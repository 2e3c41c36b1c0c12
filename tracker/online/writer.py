"""An online sitting's files. It is a journal while it lasts, since hundreds are open at once."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from tracker.errors import FovealError
from tracker.files import make_folder, replacing, share_like
from tracker.session.info import SessionInfo
from tracker.session.journal import JournalWriter
from tracker.session.recovery import journal_records, release, try_lock
from tracker.session.store import DOCUMENTS, Store
from tracker.session.tables import FORMAT_VERSION, TABLES
from tracker.study.manifest import Manifest
from tracker.study.model.design import Design
from tracker.study.session_files import journal_path


class SittingWriter:
    def __init__(self, path: Path, info: SessionInfo, manifest: Manifest, design: Design) -> None:
        make_folder(path.parent)
        lock = try_lock(path)
        if lock is None:
            raise FovealError(f"{path} is being recorded by another Foveal.")
        self.path = path
        self.counts: Counter[str] = Counter()  # Of each table's rows.
        self._lock = lock
        documents = {"info": info, "manifest": manifest, "design": design}
        records = [(name, document.model_dump_json().encode()) for name, document in documents.items()]
        self._journal = JournalWriter(journal_path(path))
        share_like(journal_path(path), path.parent)
        try:
            self._journal.append_together(
                [("format", json.dumps({"format_version": FORMAT_VERSION}).encode()), *records]
            )
        except OSError:
            self._journal.close()
            release(path, lock, delete_journal=True)
            raise

    def append(self, tables: Mapping[str, np.ndarray], info: SessionInfo | None = None) -> None:
        records = [(table, rows.tobytes()) for table, rows in tables.items()]
        self._journal.append_together(records + ([("info", info.model_dump_json().encode())] if info else []))
        self.counts.update({table: len(rows) for table, rows in tables.items()})

    def sync(self) -> None:
        self._journal.sync()

    def discard(self) -> None:
        """Delete the sitting, whether it is open or closed."""
        self._journal.close()
        release(self.path, self._lock, delete_journal=True)
        self.path.unlink(missing_ok=True)

    def close(self) -> None:
        """Make the HDF5 file. If that fails the journal stays, and the next reader makes it."""
        self._journal.close()
        whole = False
        try:
            records = defaultdict(list)
            for name, payload in journal_records(self.path, {*TABLES, *DOCUMENTS}):
                records[name].append(payload)
            with replacing(self.path) as scratch:
                store = Store(scratch)
                for name, payloads in records.items():
                    store.put(name, payloads[-1] if name in DOCUMENTS else b"".join(payloads))
                store.close()
            whole = True
        finally:
            release(self.path, self._lock, delete_journal=whole)
