"""Events of recordings in files."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis.events.detect import check_detector, detect_events
from analysis.exports.tables import write_csv
from analysis.readers.files import read_recordings
from analysis.readers.recording.notes import said_once
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.plausibility import doubts_about
from analysis.readers.recording.recording import Recording
from tracker.errors import FovealError
from tracker.files import refuse_foreign_file
from tracker.parallel import THREADS, ahead
from tracker.progress import Progress, no_progress

_DECIMALS = 3
# Larger files go one at a time. The parts of a long recording are still worked on side by side.
_LARGE_BYTES = 50_000_000


class Found(NamedTuple):
    counts: Counter[str]  # By type of event.
    notes: list[str]


def write_events(
    paths: Sequence[Path],
    out: Path,
    screen_fields: Mapping[str, float],
    options: ReadOptions | None = None,
    detector: str = "default",
    progress: Progress = no_progress,
) -> Found:
    """One table for all the files. Only a few recordings are in memory at a time."""
    check_detector(detector)
    refuse_foreign_file(out, b"recording,type,")
    counts = Counter[str]()
    notes = list[tuple[Path, str]]()

    def detect(named: tuple[str, Recording]) -> tuple[pd.DataFrame, list[tuple[Path, str]]]:
        name, recording = named
        table = detect_events(recording.gaze, recording.require_screen(), detector, recording.eyes)
        table.insert(0, "recording", pd.Categorical([name]).repeat(len(table)))
        table["simulated"] = bool(recording.info.get("simulated") or recording.info.get("source") == "simulated")
        remarks = [*recording.notes, *(doubt.problem for doubt in doubts_about(recording))]
        if not (table["type"] == "fixation").any():
            remarks.append(f"{name} has no fixations. See how much gaze it holds with `foveal check`.")
        return table.round(_DECIMALS), [(recording.path, remark) for remark in remarks]

    def tables() -> Iterator[pd.DataFrame]:
        is_large = any(path.is_dir() or (path.is_file() and path.stat().st_size > _LARGE_BYTES) for path in paths)
        recordings = _named_recordings(paths, screen_fields, options, progress)
        for table, remarks in ahead(detect, recordings, 1 if is_large else THREADS):
            counts.update(table["type"].value_counts().to_dict())
            notes.extend(remarks)
            yield table

    write_csv(tables(), out)
    return Found(counts, said_once(notes))


def _named_recordings(
    paths: Sequence[Path], screen_fields: Mapping[str, float], options: ReadOptions | None, progress: Progress
) -> Iterator[tuple[str, Recording]]:
    """Files that share a stem are named by their whole paths."""
    paths = list({path.resolve(): path for path in paths}.values())
    stems = Counter(path.stem for path in paths)
    for done, path in enumerate(paths):
        progress("Detecting events", done, len(paths))
        recordings = [recording for recording in read_recordings(path, screen_fields, options) if recording.samples]
        if not recordings:
            raise FovealError(f"{path} holds no gaze samples to detect events in. Give a file of samples.")
        while recordings:  # Each one's gaze is let go before the next is loaded.
            recording = recordings.pop(0)
            shared = stems[path.stem] > 1
            yield recording.name.replace(path.stem, path.as_posix(), 1) if shared else recording.name, recording
