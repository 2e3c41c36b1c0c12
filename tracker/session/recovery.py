"""Rebuilding a session from its journal, once no recorder is alive to finish it."""

import json
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
from filelock import BaseFileLock

from tracker.errors import FovealError
from tracker.files import replacing
from tracker.locks import take_lock
from tracker.session.disk import free_bytes
from tracker.session.journal import read_journal
from tracker.session.store import DOCUMENTS, Store
from tracker.session.tables import FORMAT_VERSION, TABLES, latest_rows, stored_tables
from tracker.study.session_files import journal_path, lock_path

TIMED_TABLES = ("trials", "slides")
_BATCH_BYTES = 1 << 22


def try_lock(session: Path) -> BaseFileLock | None:
    """The session's lock, unless somebody holds it. The system frees it when its holder dies, however it dies."""
    return take_lock(lock_path(session))


def release(session: Path, lock: BaseFileLock, delete_journal: bool) -> None:
    # Windows refuses to delete a file that a reader has open. A journal left behind only causes one more rebuild.
    if delete_journal:
        with suppress(OSError):
            journal_path(session).unlink()
    lock.release()
    if delete_journal:
        with suppress(OSError):
            lock_path(session).unlink()


def check_format_version(version: int, session: Path) -> None:
    if version > FORMAT_VERSION:
        raise FovealError(
            f"{session} has format version {version}, and this Foveal reads up to {FORMAT_VERSION}. Upgrade Foveal."
        )


def journal_version(session: Path) -> int:
    """The format that a journal's rows are in. If that record is damaged, the manifest's version tells."""
    for name, payload in read_journal(journal_path(session), {"format", "manifest"}):
        version = json.loads(payload)["format_version" if name == "format" else "version"]
        check_format_version(version, session)
        return version
    return FORMAT_VERSION


def journal_records(session: Path, names: Container[str]) -> Iterator[tuple[str, bytes]]:
    return read_journal(journal_path(session), names)


def recover(session: Path) -> bool:
    """Rebuild the session if its recorder died. True while a recorder is still alive."""
    if not journal_path(session).exists():
        return False
    # On a full or read-only disk nothing can be rebuilt yet. The journal stays, and readers use it directly.
    with suppress(OSError):
        lock = try_lock(session)
        if lock is None:
            return True
        rebuilt = False
        try:
            rebuilt = not journal_path(session).exists() or journal_is_outdated(session) or _rebuild(session)
        finally:
            release(session, lock, delete_journal=rebuilt)
    return False


def journal_is_outdated(session: Path) -> bool:
    """A backup can keep a journal from mid-session beside the finished file. The file then knows more."""
    try:
        with h5py.File(session, "r") as file:
            ended = json.loads(file["info"][()])["end_reason"]
    except (OSError, KeyError, RuntimeError, TypeError, ValueError):
        return False
    return bool(ended) and not any(json.loads(info)["end_reason"] for _, info in journal_records(session, {"info"}))


def _rebuild(session: Path) -> bool:
    if free_bytes(session.parent) < 1.1 * journal_path(session).stat().st_size + _BATCH_BYTES:
        return False
    if next(journal_records(session, {"info"}), None) is None:
        return False
    version = journal_version(session)
    tables = stored_tables(version)
    with replacing(session) as scratch:
        store = Store(scratch, version)
        small = defaultdict(list)
        gaze = bytearray()
        last_sample_us = 0
        for name, payload in journal_records(session, {*tables, *DOCUMENTS}):
            if name != "gaze":
                small[name].append(payload)
                continue
            gaze += payload
            last_sample_us = int(np.frombuffer(payload, TABLES["gaze"].dtype)["time_us"][-1])
            if len(gaze) > _BATCH_BYTES:
                store.put("gaze", bytes(gaze))
                gaze.clear()
        store.put("gaze", bytes(gaze))
        small["info"] = [mark_recovered(small["info"][-1])]
        for name in set(TIMED_TABLES) & set(small):
            rows = np.frombuffer(b"".join(small[name]), tables[name].dtype)
            small[name] = [close_broken(name, rows, last_sample_us).tobytes()]
        for name, payloads in small.items():
            store.put(name, payloads[-1] if name in DOCUMENTS else b"".join(payloads))
        store.close()
    return True


def mark_recovered(info_json: bytes) -> bytes:
    info = json.loads(info_json)
    return json.dumps(info | {"recovered": True, "end_reason": info["end_reason"] or "crash"}).encode()


def close_broken(table: str, rows: np.ndarray, end_us: int) -> np.ndarray:
    """A trial or slide that was up when the session broke off has no offset yet. It was seen until `end_us`."""
    rows = latest_rows(TABLES[table].key, rows)
    ended = rows["completed"] if table == "trials" else rows["ended_by"] != b""
    broken = ~ended & (rows["offset_us"] <= rows["onset_us"])
    onset_us = rows["onset_us"][broken]
    planned_us = rows["planned_duration_us"][broken]
    latest_us = np.where(planned_us > 0, onset_us + planned_us, np.maximum(onset_us, end_us))
    rows["offset_us"][broken] = np.clip(end_us, onset_us, latest_us)
    return rows
