"""Events of recordings in files."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis.events.detect import check_detector, detect_events
from analysis.exports.tables import write_csv
from analysis.readers.files import read_recordings
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.plausibility import doubts_about
from analysis.readers.recording.recording import Recording
from tracker.errors import FovealError
from tracker.files import refuse_foreign_file
from tracker.progress import Progress, no_progress

_DECIMALS = 3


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
    """One table for all the files. Only one recording is in memory at a time."""
    check_detector(detector)
    refuse_foreign_file(out, b"recording,type,")
    counts = Counter[str]()
    notes = list[str]()

    def tables() -> Iterator[pd.DataFrame]:
        for name, recording in _named_recordings(paths, screen_fields, options, progress):
            screen = recording.require_screen()
            table = detect_events(recording.gaze, screen, detector, recording.eyes)
            table.insert(0, "recording", name)
            table["simulated"] = bool(recording.info.get("simulated") or recording.info.get("source") == "simulated")
            counts.update(table["type"].value_counts().to_dict())
            notes.extend(recording.notes)
            notes.extend(doubt.problem for doubt in doubts_about(recording))
            if not (table["type"] == "fixation").any():
                notes.append(f"{name} has no fixations. See how much gaze it holds with `foveal check`.")
            yield table.round(_DECIMALS)

    write_csv(tables(), out)
    return Found(counts, list(dict.fromkeys(notes)))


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
