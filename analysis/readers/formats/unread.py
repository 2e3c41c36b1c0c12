"""Formats that Foveal knows and does not read, each with the way to convert it."""

from pathlib import Path
from typing import NamedTuple, NoReturn

from analysis.readers.tables.sources import first_bytes
from tracker.errors import FovealError


class Unread(NamedTuple):
    beginnings: tuple[bytes, ...]
    suffixes: tuple[str, ...]
    advice: str


UNREAD = (
    Unread(
        (b"SR_RESEARCH",),
        (),
        "is an EyeLink EDF file, which only SR Research's software reads. "
        "Convert it with their `edf2asc` or EDF Converter, with samples and events, and give the ASC file.",
    ),
    Unread(
        (b"XDF:",),
        (".xdf", ".xdfz"),
        "is a Lab Streaming Layer XDF file. Load it with `pyxdf`, and save the gaze stream as a table with the "
        "columns time_s, x and y. Markers can go in a column called message.",
    ),
    Unread(
        (),
        (".idf",),
        "is an SMI IDF file. Export its samples as text with SMI's IDF Converter or BeGaze, and map the columns: "
        '--column time=Time --column "x=L POR X [px]" --column "y=L POR Y [px]".',
    ),
    Unread(
        (b"MATLAB ",),
        (),
        "is a MATLAB file. Save its gaze as a table with `writetable`, or with Titta's `saveGazeDataToTSV`.",
    ),
    Unread(
        (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
        (),
        "is a Python pickle, which is not safe to open. Load it in the script that wrote it, and save its gaze as CSV.",
    ),
    Unread(
        (),
        (".edat", ".edat2", ".edat3"),
        "is E-Prime's log of trials, which holds no gaze. Give the .gazedata file that lies beside it.",
    ),
)


def unread_format(path: Path) -> Unread | None:
    start = first_bytes(path, 16)
    return next(
        (kind for kind in UNREAD if start.startswith(kind.beginnings) or path.suffix.lower() in kind.suffixes), None
    )


def refuse(path: Path, *_: object) -> NoReturn:
    kind = unread_format(path)
    raise FovealError(f"{path} {kind.advice if kind else 'cannot be read.'}")
