"""Events of recordings in files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from analysis.events.detect import check_detector, detect_events
from analysis.readers.options import ReadOptions
from analysis.readers.recordings import read_recordings
from tracker.errors import FovealError
from tracker.progress import Progress, no_progress

_DECIMALS = 3


def file_events(
    paths: Sequence[Path],
    screen_fields: Mapping[str, float],
    options: ReadOptions | None = None,
    detector: str = "default",
    progress: Progress = no_progress,
) -> tuple[pd.DataFrame, list[str]]:
    """One table for all the files, and notes for the user. Files that share a stem are named by their whole paths."""
    check_detector(detector)
    paths = list({path.resolve(): path for path in paths}.values())
    stems = Counter(path.stem for path in paths)
    tables, notes = [], []
    for done, path in enumerate(paths):
        progress("Detecting events", done, len(paths))
        recordings = [recording for recording in read_recordings(path, screen_fields, options) if recording.samples]
        if not recordings:
            raise FovealError(f"{path} holds no gaze samples to detect events in. Give a file of samples.")
        while recordings:  # Each one's gaze is let go before the next is loaded.
            recording = recordings.pop(0)
            screen = recording.require_screen()
            table = detect_events(recording.gaze, screen, detector, recording.eyes)
            name = recording.name if stems[path.stem] == 1 else recording.name.replace(path.stem, path.as_posix(), 1)
            table.insert(0, "recording", name)
            table["simulated"] = bool(recording.info.get("simulated") or recording.info.get("source") == "simulated")
            tables.append(table)
            notes += recording.notes
            if not (table["type"] == "fixation").any():
                notes.append(f"{name} has no fixations. See how much gaze it holds with `foveal check`.")
    return pd.concat(tables, ignore_index=True).round(_DECIMALS), list(dict.fromkeys(notes))
