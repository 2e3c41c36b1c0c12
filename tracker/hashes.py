"""Files' hashes, read again only when a file has been touched."""

import time
from functools import lru_cache
from pathlib import Path

from tracker.files import sha256_of

_COARSEST_CLOCK_S = 3


def file_stamp(path: Path) -> str | None:
    """Text that any write would change. None for a file so fresh that a coarse clock could hide a second write."""
    status = path.stat()
    if abs(time.time() - status.st_mtime) < _COARSEST_CLOCK_S:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def content_hash(path: Path) -> str:
    stamp = file_stamp(path)
    return sha256_of(path) if stamp is None else _remembered(path.resolve(), stamp)


@lru_cache(maxsize=100_000)
def _remembered(path: Path, _stamp: str) -> str:
    return sha256_of(path)
