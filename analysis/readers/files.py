"""Reading any gaze file. What kind it is follows from its content."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.tables.sources import first_bytes
from tracker.errors import FovealError
from tracker.progress import Progress, no_progress
from tracker.study.session_files import JOURNAL_SUFFIX, journal_path

_HDF5 = b"\x89HDF\r\n\x1a\n"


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
    """The recordings with no geometry but the file's own. Each kind's reader loads only when it is needed."""
    if is_session(path):
        from analysis.readers.formats.sessions import read_session

        recordings = [read_session(path)]
    elif is_bids(path):
        from analysis.readers.bids.reader import read_bids

        recordings = read_bids(path, options, progress)
    else:
        recordings = _read_table(path, options, progress, message_tables)
    if options.participant is not None and len({recording.participant for recording in recordings}) > 1:
        raise FovealError(f"{path} holds several participants, so one ID cannot name them. Leave --participant out.")
    for recording in recordings:
        parts = [path.stem, *([recording.participant, recording.label] if len(recordings) > 1 else [])]
        recording.name = "/".join(filter(None, parts))
        recording.is_unnamed = not (options.participant or recording.participant)
        recording.participant = options.participant or recording.participant or recording.name.replace("/", "_")
    return recordings


def is_session(path: Path) -> bool:
    if path.is_dir():
        return False
    return path.suffix == JOURNAL_SUFFIX or journal_path(path).exists() or first_bytes(path) == _HDF5


def is_bids(path: Path) -> bool:
    return path.is_dir() or path.name == "dataset_description.json" or path.name.endswith("_physio.tsv.gz")


def _read_table(
    path: Path, options: ReadOptions, progress: Progress, message_tables: Sequence[Path]
) -> list[Recording]:
    from analysis.readers.columns.fixations import read_fixations
    from analysis.readers.columns.layout import read_layout
    from analysis.readers.columns.messages import attach_messages
    from analysis.readers.columns.samples import read_samples

    layout = read_layout(path, options)
    if layout.format.kind == "messages":
        raise FovealError(f"{path} is a table of messages, and holds no gaze. Give it together with its gaze table.")
    if layout.format.kind == "fixations":
        return read_fixations(layout, options, progress)
    recordings = read_samples(layout, options, progress)
    if layout.format.written_live:
        attach_messages(recordings, path, message_tables)
    return recordings
