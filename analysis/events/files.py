"""Events of recordings in files."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.events.detect import check_detector, detect_events
from analysis.readers.recordings import read_recordings
from tracker.errors import FovealError
from tracker.progress import Progress, no_progress

_DECIMALS = 3


def file_events(
    paths: Sequence[Path], screen_fields: dict[str, float], detector: str = "default", progress: Progress = no_progress
) -> pd.DataFrame:
    """One table for all the files. Where two files share a stem, their recordings are named by their whole paths."""
    check_detector(detector)
    paths = list({path.resolve(): path for path in paths}.values())
    stems = Counter(path.stem for path in paths)
    tables = []
    for done, path in enumerate(paths):
        progress("Detecting events", done, len(paths))
        for recording in read_recordings(path, screen_fields):
            if not len(recording.gaze):
                raise FovealError(f"{path} holds no gaze samples to detect events in. Give a file of samples.")
            table = detect_events(recording.gaze, recording.require_screen(), detector, recording.eyes)
            name = recording.name if stems[path.stem] == 1 else recording.name.replace(path.stem, path.as_posix(), 1)
            table.insert(0, "recording", name)
            tables.append(table)
    return pd.concat(tables, ignore_index=True).round(_DECIMALS)
