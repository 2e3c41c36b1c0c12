"""Text files, workbooks and dumps of dictionaries, each turned into one stream of UTF-8 table text."""

import ast
import codecs
import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from isal import igzip, isal_zlib

from tracker.errors import FovealError
from tracker.files import decode_text, text_encoding

BLOCK_BYTES = 1 << 23
# Workbooks and dumps are read whole. A full Excel sheet of Pro Lab rows unpacks to about 3 GB.
MAX_WORKBOOK_BYTES = 4_000_000_000
MAX_DUMP_BYTES = 2_000_000_000
_GLANCE_BYTES = 1 << 16
_PYTHON_TO_JSON = str.maketrans("'()", '"[]')
_CONTROLS = re.compile("[\0-\x08\x0e-\x1f]")
_GAZEPOINT_TAGS = ("<REC ", "<ACK ", "<CAL ")
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_GZIP = b"\x1f\x8b"


class Chunk(NamedTuple):
    data: bytes
    share_read: float


Source = Callable[[], Iterator[Chunk]]


def first_bytes(path: Path, count: int = 8) -> bytes:
    if not path.is_file():
        raise FovealError(f"{path} {'is a folder, not a file' if path.is_dir() else 'does not exist'}. Check the path.")
    with path.open("rb") as file:
        return file.read(count)


def sources_of(path: Path) -> Iterator[Source]:
    """One source for each table that the file may hold, which is each sheet of a workbook."""
    if first_bytes(path).startswith((_ZIP, _OLD_EXCEL)):
        yield from _sheets(path)
        return
    head = next(file_chunks(path), Chunk(b"", 1)).data
    encoding = _encoding(head, path)
    start = head[:4096].decode(encoding, "ignore").lstrip("\ufeff \t\r\n")
    if not start:
        raise FovealError(f"{path} is empty. Export or copy it again.")
    if (is_tagged := start.startswith(_GAZEPOINT_TAGS)) or re.match(r"(\[\s*)?\{\s*[\"']", start):
        _refuse_over(path.stat().st_size, MAX_DUMP_BYTES, path)
        text = decode_text(b"".join(chunk.data for chunk in file_chunks(path)), path)
        records = _tagged_records(text) if is_tagged else _dictionaries(text, path)
        names = list({name: None for record in records for name in record})
        rows: list[list] = [names, *([record.get(name) for name in names] for record in records)]
        yield partial(_row_chunks, rows.__iter__, len(rows))
    else:
        yield lambda: _as_utf8(file_chunks(path), encoding, path)


def first_text(path: Path) -> str:
    """Enough of a text file's start to tell its kind. Words in it that are not ASCII do not matter."""
    if first_bytes(path).startswith(_GZIP):
        start = next(file_chunks(path), Chunk(b"", 1)).data[:_GLANCE_BYTES]
    else:
        start = first_bytes(path, _GLANCE_BYTES)
    return start.replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore")


@contextmanager
def opened(path: Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """A file's content, unpacked if it is gzipped, and the file itself."""
    packed = first_bytes(path).startswith(_GZIP)
    with path.open("rb") as raw, igzip.open(raw) if packed else raw as file:
        try:
            yield file, raw
        except (igzip.BadGzipFile, isal_zlib.error, EOFError) as error:  # type: ignore[misc]
            raise FovealError(f"{path} is cut off or corrupt: it cannot be unpacked. Copy it again.") from error


def file_chunks(path: Path) -> Iterator[Chunk]:
    with opened(path) as (file, raw):
        size = max(1, path.stat().st_size)
        while data := file.read(BLOCK_BYTES):
            yield Chunk(data, raw.tell() / size)


def _encoding(head: bytes, path: Path) -> str:
    if len(head) == BLOCK_BYTES and (end := head.rfind(b"\n")) > 0:
        head = head[: end + end % 2]  # Between characters, whether they take one byte or two.
    encoding = text_encoding(head)
    start = head[:4096].decode(encoding or "ascii", "ignore")
    if encoding is None or len(_CONTROLS.findall(start)) > 0.02 * len(start) + 2:
        raise FovealError(f"{path} is a binary file, not a table in UTF-8. Export the data as TSV, CSV or XLSX.")
    return "utf_8" if encoding == "ascii" else encoding


def _as_utf8(chunks: Iterator[Chunk], encoding: str, path: Path) -> Iterator[Chunk]:
    if encoding == "utf_8":
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for chunk in chunks:
            yield chunk._replace(data=decoder.decode(chunk.data).encode())
    except UnicodeError as error:
        raise FovealError(f"{path} mixes text encodings or is damaged. Save it again as UTF-8.") from error


def _row_chunks(rows: Callable[[], Iterable[Iterable[Any]]], count: int) -> Iterator[Chunk]:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for done, row in enumerate(rows(), 1):
        # A spreadsheet holds every number as a float, also participant 7.
        writer.writerow([int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row])
        if text.tell() >= BLOCK_BYTES:
            yield Chunk(text.getvalue().encode(errors="replace"), min(1, done / count))
            text.seek(0)
            text.truncate()
    yield Chunk(text.getvalue().encode(errors="replace"), 1)


def _refuse_over(size: int, limit: int, path: Path) -> None:
    if size > limit:
        raise FovealError(f"{path} holds more than the limit of {limit // 10**9} GB for its kind. Save it as TSV.")


def _sheets(path: Path) -> Iterator[Source]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if first_bytes(path).startswith(_ZIP):
            with zipfile.ZipFile(path) as archive:
                _refuse_over(sum(member.file_size for member in archive.infolist()), MAX_WORKBOOK_BYTES, path)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        # Newer releases warn unless they are told, and those for Python 3.10 do not take the argument.
        takes_it = "load_merged_cells" in signature(workbook.get_sheet_by_name).parameters
        settings: dict[str, Any] = {"load_merged_cells": False} if takes_it else {}
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, **settings)
            if sheet.height:
                yield partial(_row_chunks, sheet.iter_rows, sheet.height)
    except (zipfile.BadZipFile, CalamineError) as error:
        raise FovealError(
            f"{path} is not a readable workbook: it is cut off, locked with a password or another kind of archive. "
            "Unpack it, or export the data again."
        ) from error


def _tagged_records(text: str) -> list[dict[str, Any]]:
    """What Gazepoint's server sends: `<REC TIME="1.5" BPOGX="0.4" />`, among its other replies."""
    return [dict(re.findall(r'(\w+)="([^"]*)"', tag)) for tag in re.findall(r"<REC\s[^<>]*>", text)]


def _dictionaries(text: str, path: Path) -> list[dict[str, Any]]:
    """A list of dictionaries, or one a line, as JSON or as Python prints them."""
    try:
        records = [_dictionary(found) for found in re.findall(r"\{[^{}]*\}", text)]
        if not records or text.count("{") != len(records):
            raise ValueError
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise FovealError(
            f"{path} is cut off, or is not a flat list of gaze dictionaries. Check that it is the file you meant."
        ) from error
    return records


def _dictionary(text: str) -> dict[str, Any]:
    # Python's way of printing numbers and tuples is nearly JSON, which parses far faster.
    as_json = text if '"' in text else text.translate(_PYTHON_TO_JSON).replace("nan,", "NaN,").replace("nan]", "NaN]")
    try:
        return dict(json.loads(as_json))
    except json.JSONDecodeError:
        return dict(ast.literal_eval(re.sub(r"\bnan\b", "None", text)))
