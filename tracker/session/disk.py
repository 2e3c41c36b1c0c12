"""Whether the disk has room for a session."""

import errno
import shutil
from pathlib import Path

from tracker.session.tables import TABLES

# A session pauses here, well before a write can fail.
RESERVE_BYTES = 50_000_000
_HDF5_MARGIN_BYTES = 4_000_000


class NoRoom(OSError):
    """A write was refused before it could fail."""


def free_bytes(folder: Path) -> int:
    """Of the disk that holds `folder`, which need not exist yet."""
    folder = folder.resolve()
    return shutil.disk_usage(next(place for place in (folder, *folder.parents) if place.exists())).free


def require_room(path: Path, size: int) -> None:
    """HDF5 can crash the process once a write has failed, so it is never given one that would not fit."""
    if free_bytes(path.parent) < size + _HDF5_MARGIN_BYTES:
        raise NoRoom(errno.ENOSPC, "The disk is full", str(path.parent))


def session_bytes(duration_s: float, rate_hz: float) -> int:
    """Each sample is on the disk twice until the journal is deleted."""
    return int(2 * duration_s * rate_hz * (TABLES["gaze"].dtype.itemsize + TABLES["eye_openness"].dtype.itemsize))


def space_problem(folder: Path, duration_s: float = 0.0, rate_hz: float = 0.0) -> str:
    """A sentence for the experimenter if this much more recording would not fit, else nothing."""
    free = free_bytes(folder)
    needed = RESERVE_BYTES + session_bytes(duration_s, rate_hz)
    if free >= needed:
        return ""
    return f"The disk is nearly full: {free // 10**6} MB is free, and {needed // 10**6} MB is needed. Free some space."
