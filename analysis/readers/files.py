"""Reading any gaze file. What kind it is follows from its content."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from analysis.readers.formats.pygaze import take_report
from analysis.readers.formats.unread import unread_format
from analysis.readers.recording.experiment import settle_trials
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.tables.sources import first_bytes, first_text
from tracker.errors import FovealError
from tracker.progress import Progress, no_progress
from tracker.study.session_files import JOURNAL_SUFFIX, journal_path

_HDF5 = b"\x89HDF\r\n\x1a\n"
_ASC = re.compile(
    r"\*\* (CONVERTED FROM|TYPE: EDF)|^MSG\s+\d+\s.*_COORDS|^START\s+[\d.]+\s+(LEFT|RIGHT)"
    r"|^\d+(\.\d)?(\t +[-\d.]+){3,}\t[.A-Z]{3}",
    re.MULTILINE,
)


class Reader(NamedTuple):
    name: str
    recognises: Callable[[Path], bool]
    function: str
    """It takes a path, ReadOptions and a Progress, and returns the recordings. It loads only when it is needed."""


def is_session(path: Path) -> bool:
    """Also an HDF5 file of no known kind, since the reader of sessions says what is wrong with it."""
    return reader_of(path) is SESSION


def _is_being_recorded(path: Path) -> bool:
    return path.suffix == JOURNAL_SUFFIX or journal_path(path).exists()


def _is_hdf5(path: Path, holding: str = "/") -> bool:
    if _is_being_recorded(path) or first_bytes(path) != _HDF5:
        return False
    import h5py

    try:
        with h5py.File(path, "r") as file:
            return holding in file
    except (OSError, KeyError, RuntimeError, TypeError, ValueError):
        return holding == "/"


def _is_asc(path: Path) -> bool:
    return bool(_ASC.search(first_text(path)))


def is_bids(path: Path) -> bool:
    return path.is_dir() or path.name == "dataset_description.json" or path.name.endswith("_physio.tsv.gz")


SESSION = Reader(
    "Foveal session", lambda path: _is_being_recorded(path) or _is_hdf5(path), "formats.sessions:read_session"
)
TABLE = Reader("table", lambda path: True, "formats.tables:read_table")
# The first that recognises a file reads it.
READERS = (
    Reader("BIDS eye tracking", is_bids, "bids.reader:read_bids"),
    Reader("PsychoPy ioHub HDF5", lambda path: _is_hdf5(path, "data_collection"), "formats.iohub:read_iohub"),
    Reader("Titta HDF5", lambda path: _is_hdf5(path, "gaze/axis0"), "formats.titta:read_titta"),
    SESSION,
    Reader("known, but not read", lambda path: unread_format(path) is not None, "formats.unread:refuse"),
    Reader("EyeLink ASC", _is_asc, "formats.eyelink:read_asc"),
    TABLE,
)


def reader_of(path: Path) -> Reader:
    return next(reader for reader in READERS if reader.recognises(path))


def is_table(path: Path) -> bool:
    return reader_of(path) is TABLE


def read_recordings(
    path: Path,
    screen_fields: Mapping[str, float] | None = None,
    options: ReadOptions | None = None,
    progress: Progress = no_progress,
) -> list[Recording]:
    """Every recording in a file. `screen_fields` are those fields of a Screen that the user gave."""
    recordings = read_as_written(path, options or ReadOptions(), progress)
    for recording in recordings:
        recording.settle_geometry(screen_fields or {})
    return recordings


def read_as_written(
    path: Path, options: ReadOptions, progress: Progress = no_progress, message_tables: Sequence[Path] = ()
) -> list[Recording]:
    """The recordings with no geometry but the file's own."""
    reader = reader_of(path)
    recordings: list[Recording] = resolve_name(f"analysis.readers.{reader.function}")(path, options, progress)
    if reader is TABLE:
        from analysis.readers.formats.message_tables import attach_messages

        attach_messages(recordings, path, message_tables)
    if options.participant is not None and len({recording.participant for recording in recordings}) > 1:
        raise FovealError(f"{path} holds several participants, so one ID cannot name them. Leave --participant out.")
    for recording in recordings:
        take_report(recording)
        if recording.showings is not None:
            settle_trials(recording, options)
        parts = [path.stem, *([recording.participant, recording.label] if len(recordings) > 1 else [])]
        recording.name = "/".join(filter(None, parts))
        recording.is_unnamed = not (options.participant or recording.participant)
        recording.participant = options.participant or recording.participant or recording.name.replace("/", "_")
    return recordings
