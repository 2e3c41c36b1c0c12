"""The journal: checksummed records, only ever appended, from which a session can always be rebuilt.

A record is MAGIC, a 24-byte name, the payload's length, a CRC-32 of name and payload, then the payload.
The name is a table, whose payload is raw rows, or a document, whose payload is JSON.
"""

import mmap
import os
import struct
import zlib
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from tracker.files import sync_descriptor, sync_folder

MAGIC = b"\xf0FVJ"
_HEADER = struct.Struct("<4s24sII")


def _packed(label: bytes, payload: bytes) -> bytes:
    return _HEADER.pack(MAGIC, label, len(payload), zlib.crc32(payload, zlib.crc32(label))) + payload


class JournalWriter:
    def __init__(self, path: Path) -> None:
        # Unbuffered, so that a record is with the operating system before `append` returns and survives a kill.
        self._file = path.open("xb", buffering=0)
        sync_folder(path.parent)

    def append(self, name: str, payload: bytes) -> None:
        """Store the whole record or, on an error, none of it."""
        self.append_together([(name, payload)])

    def append_together(self, records: Iterable[tuple[str, bytes]]) -> None:
        """In one write, so that a kill does not part them."""
        record = memoryview(b"".join(_packed(name.encode(), payload) for name, payload in records))
        start = self._file.tell()
        try:
            while record:
                record = record[self._file.write(record) :]
        except OSError:
            self._file.seek(start)  # Readers skip the torn part, and a retry writes over it.
            raise

    def sync(self) -> None:
        sync_descriptor(self._file.fileno())

    def close(self) -> None:
        self._file.close()


def read_journal(path: Path, names: Container[str] | None = None) -> Iterator[tuple[str, bytes]]:
    """Every whole record, or those of `names`, in order. Damage anywhere costs only the records that it touches."""
    with path.open("rb") as file:
        if not os.fstat(file.fileno()).st_size:
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            at = 0
            while (at := data.find(MAGIC, at)) >= 0 and at + _HEADER.size <= len(data):
                _, padded, length, checksum = _HEADER.unpack_from(data, at)
                label = padded.rstrip(b"\0")
                start = at + _HEADER.size
                payload = data[start : start + length] if start + length <= len(data) else None
                if payload is None or not label or zlib.crc32(payload, zlib.crc32(label)) != checksum:
                    at += 1
                    continue
                at = start + length
                if names is None or label.decode() in names:
                    yield label.decode(), payload
