"""Measurements kept by picture content and settings, in one SQLite file that survives a kill."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path

import numpy as np

from tracker.errors import FovealError
from tracker.files import make_folder, share_like
from tracker.hashes import content_hash, file_stamp
from tracker.study.folder import Study

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, digest TEXT);
CREATE TABLE IF NOT EXISTS features (recipe TEXT, content TEXT, dtype TEXT, data BLOB, PRIMARY KEY (recipe, content));
"""


class FeatureCache:
    """A `recipe` names a set with all that its values depend on; `content` names what a picture shows."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._new_files: list[tuple[bytes, str, str]] = []

    def digest(self, path: Path) -> str:
        """`content_hash`, remembered from one run to the next."""
        stamp = file_stamp(path)
        if stamp is None:
            return content_hash(path)
        key = sha256(bytes(path.absolute())).digest()  # results/ may be published, and must not name folders.
        row = self._database.execute("SELECT digest FROM files WHERE path = ? AND stamp = ?", (key, stamp)).fetchone()
        if row:
            return row[0]
        self._new_files.append((key, stamp, content_hash(path)))
        return self._new_files[-1][2]

    def has(self, recipe: str, content: str) -> bool:
        query = "SELECT 1 FROM features WHERE recipe = ? AND content = ?"
        return self._database.execute(query, (recipe, content)).fetchone() is not None

    def get(self, recipe: str, content: str) -> np.ndarray | None:
        query = "SELECT dtype, data FROM features WHERE recipe = ? AND content = ?"
        row = self._database.execute(query, (recipe, content)).fetchone()
        return np.frombuffer(row[1], row[0]) if row else None

    def put(self, rows: Iterable[tuple[str, str, np.ndarray]] = ()) -> None:
        """Store (recipe, content, values) rows, and the digests read so far, in one short transaction."""
        with self._database:
            self._database.executemany("REPLACE INTO files VALUES (?, ?, ?)", self._new_files)
            self._database.executemany(
                "REPLACE INTO features VALUES (?, ?, ?, ?)",
                ((recipe, content, values.dtype.str, values.tobytes()) for recipe, content, values in rows),
            )
        self._new_files.clear()


def cache_path(study: Study) -> Path:
    return study.results_dir / "cache" / "pictures.sqlite"


@contextmanager
def open_cache(path: Path | None) -> Iterator[FeatureCache]:
    """With no path, the cache is a temporary file that goes when it is closed."""
    try:
        with closing(_connect(path)) as database:
            yield FeatureCache(database)
    except sqlite3.Error as error:
        if path and type(error) is sqlite3.DatabaseError:  # Its subclasses are for locks, rights and full disks.
            path.unlink(missing_ok=True)
            raise FovealError(f"The feature cache {path} was damaged, and has been cleared. Try again.") from error
        raise FovealError(
            f"The feature cache {path} cannot be used: {error}. Check its rights and free space, or delete it."
        ) from error


def _connect(path: Path | None) -> sqlite3.Connection:
    if path:
        make_folder(path.parent)
    database = sqlite3.connect(path or "", timeout=60)
    try:
        database.executescript(_SCHEMA)
    except sqlite3.DatabaseError as error:
        database.close()
        if path is None or isinstance(error, sqlite3.OperationalError):
            raise
        logging.warning("Starting %s afresh: %s", path, error)
        path.unlink()
        return _connect(path)
    if path:
        share_like(path, path.parent)
    return database
