"""File habits that keep users' data safe."""

import hashlib
import math
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from charset_normalizer import from_bytes
from pathvalidate import sanitize_filename

from tracker.errors import FovealError

# In order of preference. Tables are mostly digits, so a ranking by what looks like language misreads their few names.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]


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


def sync_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make a new or renamed file's name survive a power cut. Windows and some shares cannot, and need not."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def is_scratch(path: Path) -> bool:
    return path.match(".*.tmp")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is whole and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield scratch
        sync_to_disk(scratch)
        scratch.replace(path)
        sync_folder(path.parent)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
