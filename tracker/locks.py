"""Taking turns with other windows, commands and logins. The system frees a lock however its holder dies."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.errors import FovealError
from tracker.files import cannot_write, share_like

if TYPE_CHECKING:
    from filelock import BaseFileLock

LOCK_NAME = ".foveal.lock"
PATIENCE_S = 60.0
_this_thread = threading.local()


def take_lock(path: Path, patience_s: float = 0) -> "BaseFileLock | None":
    """The lock, unless somebody else keeps it."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(timeout=patience_s, poll_interval=0.01)
    except Timeout:
        return None
    share_like(path, path.parent)
    return lock


def drop_lock(lock: "BaseFileLock") -> None:
    """Deleted while it is still held, so that nobody can lock a file that is about to go. Windows deletes its own."""
    if sys.platform != "win32":
        with suppress(OSError):
            Path(lock.lock_file).unlink()
    lock.release()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only one who changes a study's files. Keep it short: others wait. It may be nested."""
    held: set[Path] = vars(_this_thread).setdefault("held", set())
    path = folder.resolve() / LOCK_NAME
    if path in held:
        yield
        return
    try:
        lock = take_lock(path, PATIENCE_S)
    except OSError as error:
        raise cannot_write(folder, error) from error
    if lock is None:
        raise FovealError(f"Another Foveal is changing {folder}. Try again when it has finished.")
    held.add(path)
    try:
        yield
    finally:
        held.remove(path)
        drop_lock(lock)
