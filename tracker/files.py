"""File habits that keep users' data safe. `staging` does the same for a set of files, and `saving` for settings."""

import errno
import hashlib
import locale
import math
import os
import platform
import re
import stat
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from charset_normalizer import from_bytes
from charset_normalizer.utils import iana_name
from pathvalidate import sanitize_filename

from tracker.errors import FovealError, WriteError

# In order of preference. Tables are mostly digits, so a ranking by what looks like language misreads their few names.
# Excel saves in the computer's own code page.
_CODE_PAGE = getattr(locale, "getencoding", locale.getpreferredencoding)()
_ENCODINGS = ["ascii", "utf_8", "utf_16", iana_name(_CODE_PAGE, strict=False), "cp1252"]
_SCRATCH = re.compile(r"\.[0-9a-f]{32}(-(?P<computer>[0-9a-f]{8})-(?P<process>\d+))?\.tmp")
# No single file takes this long to write, so an older scratch file has lost its writer, on whichever computer.
_ABANDONED_AFTER_S = 3600


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def safe_stem(text: str) -> str:
    """A user's text as part of a file name that is legal on every system and stays in its folder."""
    return sanitize_filename(text, replacement_text="_", platform="universal", max_len=80).lstrip(".-") or "_"


def text_encoding(data: bytes) -> str | None:
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    fitting = {name for match in matches for name in match.could_be_from_charset}
    return next((name for name in _ENCODINGS if name in fitting), None)


def decode_text(data: bytes, source: Path) -> str:
    encoding = text_encoding(data)
    if encoding is None:
        raise FovealError(f"{source} is not text that Foveal can read. Check the file, and save it as UTF-8.")
    return data.decode(encoding).removeprefix("\ufeff")


def list_folder(folder: Path, pattern: str = "*") -> list[Path]:
    """A folder that is absent is empty. One that cannot be read is an error, which `Path.glob` would hide."""
    try:
        return sorted(path for path in folder.iterdir() if path.match(pattern))
    except FileNotFoundError as error:
        if folder.is_symlink():
            raise FovealError(f"{folder} links to a folder that is not there. Connect its disk first.") from error
        return []
    except OSError as error:
        raise FovealError(
            f"{folder} cannot be read: {error.strerror}. Ask its owner to share it with your login, or use theirs."
        ) from error


def cause_of(error: OSError) -> str:
    """Why a file could not be changed, and the way out."""
    if isinstance(error, WriteError) and isinstance(error.__cause__, OSError):
        error = error.__cause__
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full. Free some space"
    if isinstance(error, PermissionError):
        return "it is open in another program, or your login may not change it. Close it there, or ask its owner"
    return f"{error.strerror or error}. Check the path"


def cannot_write(path: Path, error: OSError) -> WriteError:
    return WriteError(f"{path} cannot be written: {cause_of(error)}, and try again.")


def refuse_foreign_file(path: Path, *starts: bytes) -> None:
    """Only a file that begins as Foveal's own output does, or an empty one, may be written over."""
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            if not (head := file.read(max(map(len, starts)))) or head.startswith(starts):
                return
    raise FovealError(f"{path} exists already, and Foveal did not write it. Choose another name, or delete it first.")


def share_like(path: Path, folder: Path) -> None:
    """Whoever may change the folder may use what Foveal puts there, whatever this login's own defaults are."""
    with suppress(OSError):  # Some disks have no rights to set.
        around = folder.stat()
        if sys.platform == "win32" or around.st_mode & stat.S_ISVTX:  # Rights are inherited, or nobody's to share.
            return
        own = path.stat()
        writers = (0o070 if around.st_mode & stat.S_IWGRP else 0) | (0o007 if around.st_mode & stat.S_IWOTH else 0)
        if writers & 0o070 and own.st_gid != around.st_gid:
            os.chown(path, -1, around.st_gid)
        if writers:
            path.chmod(stat.S_IMODE(own.st_mode) | writers & (0o777 if stat.S_ISDIR(own.st_mode) else 0o666))


def make_folder(folder: Path, private: bool = False) -> None:
    """With its parents. A private one is closed to those who may only read the folder around it."""
    if folder.is_dir():
        return
    make_folder(folder.absolute().parent)
    # On Windows this mode would shut out every other login for good.
    folder.mkdir(0o700 if private and sys.platform != "win32" else 0o777, exist_ok=True)
    share_like(folder, folder.absolute().parent)


def require_usable(folder: Path) -> None:
    """For finding out before a participant sits down that this login could not store their data."""
    list_folder(folder)
    place = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    probe = _scratch_in(place)
    try:
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise cannot_write(place, error) from error


def sync_descriptor(descriptor: int) -> None:
    if sys.platform == "darwin":  # There `fsync` stops at the drive's own cache, which a power cut empties.
        import fcntl

        with suppress(OSError):  # Network shares do not have it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        sync_descriptor(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make a new or renamed file's name survive a power cut. Windows and some shares cannot, and need not."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync_descriptor(descriptor)
        finally:
            os.close(descriptor)


@cache
def _computer() -> str:
    return hashlib.sha256(platform.node().encode()).hexdigest()[:8]


def _scratch_in(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}-{_computer()}-{os.getpid()}.tmp"


def is_scratch(path: Path) -> bool:
    return path.match(".*.tmp")


def is_being_written(scratch: Path) -> bool | None:
    """Whether a scratch file's writer is alive. None if this computer cannot tell."""
    import psutil

    if time.time() - scratch.stat().st_mtime > _ABANDONED_AFTER_S:
        return False
    writer = _SCRATCH.fullmatch(scratch.name)
    return psutil.pid_exists(int(writer["process"])) if writer and writer["computer"] == _computer() else None


def clear_scratch_files(folder: Path) -> None:
    """Delete what killed writers have left."""
    with suppress(OSError):
        for path in folder.iterdir():
            if _SCRATCH.fullmatch(path.name) and is_being_written(path) is False:
                path.unlink()


_clear_once = cache(clear_scratch_files)  # Listing a folder for each of its files would be slow.


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is whole and on the disk."""
    scratch = _scratch_in(path.parent)
    try:
        make_folder(path.parent)
    except OSError as error:
        raise cannot_write(path, error) from error
    _clear_once(path.parent)
    try:
        yield scratch
        sync_to_disk(scratch)
        with suppress(OSError):
            scratch.chmod(stat.S_IMODE(path.stat().st_mode) | stat.S_IWUSR)
        share_like(scratch, path.parent)
        scratch.replace(path)
        sync_folder(path.parent)
    except OSError as error:
        elsewhere = error.filename and Path(error.filename) not in (scratch, path.parent)  # A file being read.
        if elsewhere or isinstance(error, WriteError):
            raise
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
