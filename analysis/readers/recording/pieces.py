"""Gaze rows wait on the disk until they are needed, so that files of any size fit in memory."""

import tempfile
import weakref
from collections.abc import Callable
from threading import Lock

import numpy as np

from tracker.session.tables import TABLES

Piece = Callable[[], np.ndarray]


class _Spool:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as its pieces)
        self.lock = Lock()
        weakref.finalize(self, self.file.close)


# All pieces that are in use share one file, since macOS lets a program keep only 256 open.
_in_use: weakref.WeakValueDictionary[str, _Spool] = weakref.WeakValueDictionary()


def spooled(gaze: np.ndarray) -> Piece:
    spool = _in_use.get("spool") or _in_use.setdefault("spool", _Spool())
    count = len(gaze)
    with spool.lock:
        start = spool.file.seek(0, 2)
        spool.file.write(gaze.view(np.uint8).data)

    def piece() -> np.ndarray:
        rows = np.empty(count, TABLES["gaze"].dtype)
        with spool.lock:
            spool.file.seek(start)
            spool.file.readinto(rows.view(np.uint8).data)
        return rows

    return piece
