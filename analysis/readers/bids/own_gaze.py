"""The gaze files of Foveal's own exports. Nobody has retyped them, so they go straight into a session's rows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from analysis.readers.bids.columns import PADDED, PHYSIO, RECORDED_EYES
from analysis.readers.tables.blocks import floats_of
from analysis.readers.tables.sources import opened
from tracker.errors import FovealError
from tracker.session.tables import EYES, blank_rows

_STAMPS = ("timestamp", "device_timestamp")
# The column whose presence makes each of an eye's flags true.
_FLAGS = {"x_px": "gaze_valid", "pupil_mm": "pupil_valid", "eye_z_mm": "eye_valid"}
# Rows are filled this many at a time, which stay in the processor's cache.
_BLOCK_ROWS = 8192


def own_gaze(sidecars: Mapping[Path, dict[str, Any]]) -> np.ndarray:
    """The samples in each eye's file, without the rows that only keep the rate fixed."""
    columns: dict[str, np.ndarray] = {}
    for file, sidecar in sidecars.items():
        read = _read(file, sidecar["Columns"])
        stamps = columns.setdefault("time_us", read["timestamp"])
        if not np.array_equal(stamps, read["timestamp"]):
            raise FovealError(f"{next(iter(sidecars))} and {file} have different stamps. Copy both again.")
        if not len(stamps) or (np.diff(stamps) < 0).any():
            raise FovealError(f"{file} has no samples, or its time runs backwards. Export or copy it again.")
        columns["device_time_us"] = read.get("device_timestamp", stamps)
        eye = RECORDED_EYES[sidecar["RecordedEye"]]
        for side in EYES if eye == "combined" else [eye]:
            for column in PHYSIO:
                if (values := read.get(column.name, read.get(f"{side}_{column.name}"))) is not None:
                    columns[f"{side}_{column.gaze}"] = values
                    if column.gaze in _FLAGS:
                        columns[f"{side}_{_FLAGS[column.gaze]}"] = np.isfinite(values)
    gaze = blank_rows("gaze", len(columns["time_us"]))
    for start in range(0, len(gaze), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        for name, values in columns.items():
            gaze[name][block] = values[block]
    return gaze


def _read(file: Path, names: list[str]) -> dict[str, np.ndarray]:
    types = {name: pa.int64() if name in _STAMPS else pa.float64() for name in names}
    parts: dict[str, list[np.ndarray]] = {name: [] for name in names}
    try:
        with opened(file) as (unpacked, _):
            table = csv.read_csv(
                pa.BufferReader(unpacked.read()),
                csv.ReadOptions(column_names=names, use_threads=False),
                csv.ParseOptions(delimiter="\t", quote_char=False),
                csv.ConvertOptions(column_types=types, null_values=["n/a"]),
            )
    except pa.ArrowInvalid as error:
        raise FovealError(f"{file} is not as Foveal wrote it ({error}). Export or copy it again.") from error
    for name in names:
        for chunk in table[name].chunks:
            is_stamp = name in _STAMPS
            parts[name].append(
                np.frombuffer(chunk.buffers()[1], np.int64, len(chunk)) if is_stamp else floats_of(chunk)
            )
    columns = {name: np.concatenate(parts[name], dtype=None if name in _STAMPS else np.float32) for name in names}
    if PADDED in columns:
        return {name: values[columns[PADDED] != 1] for name, values in columns.items()}
    return columns
