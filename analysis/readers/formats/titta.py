"""The HDF5 files of Titta for Python: a frame of gaze under the SDK's names, and a frame of messages."""

from functools import partial
from pathlib import Path

import h5py

from analysis.readers.columns.layout import find_roles, with_answers
from analysis.readers.columns.samples import read_samples
from analysis.readers.formats.tobii import TITTA
from analysis.readers.recording.messages import Message
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.tables.frames import frame_chunks, frame_columns
from analysis.readers.tables.table import table_of
from tracker.errors import FovealError
from tracker.progress import Progress

FORMAT = "Titta HDF5"


def read_titta(path: Path, options: ReadOptions, progress: Progress) -> list[Recording]:
    try:
        with h5py.File(path, "r") as file:
            gaze = frame_columns(file["gaze"])
            said = frame_columns(file["msg"]) if "msg" in file else {}
        pairs = zip(said.get("system_time_stamp", ()), said.get("msg", ()), strict=True)
        messages = [Message(round(float(time_us)), str(text).strip()) for time_us, text in pairs]
    except (OSError, KeyError, ValueError) as error:
        raise FovealError(
            f"{path} is a damaged or unusual Titta file ({error}). Copy it again, or save its `gaze` and `msg` "
            "frames as CSV with pandas."
        ) from error
    needed = {
        name: values for name, values in gaze.items() if not name.endswith("available") and "track_box" not in name
    }
    table = table_of(path, partial(frame_chunks, needed), "\t")
    layout = with_answers(find_roles(table, TITTA), options)
    if layout.missing:
        raise FovealError(
            f"{path} has a frame called `gaze`, but not with Titta's columns. Save it as CSV with pandas."
        )
    recordings = read_samples(layout, options, progress)
    for recording in recordings:
        recording.format = FORMAT
        recording.messages += messages
    return recordings
