"""The HDF5 files of PsychoPy's ioHub. Positions count from the screen's centre, y up, in the window's units."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from analysis.readers.recording.eyes import MAX_PUPIL_MM, store_eye
from analysis.readers.recording.messages import Message
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.pieces import spooled
from analysis.readers.recording.recording import Recording
from analysis.readers.recording.retiming import retime
from analysis.readers.recording.trials import Showing
from analysis.readers.tables.cells import name_key, number_or_nan
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.session.tables import EYES, blank_rows

FORMAT = "PsychoPy ioHub HDF5"
_SAMPLE_TABLES = ("BinocularEyeSampleEvent", "GazepointSampleEvent", "MonocularEyeSampleEvent")
_FIELD = re.compile(r"session_id|time|filter_id|status|eye|(left_|right_)?(gaze_[xy]|pupil_measure[12](_type)?)")
_SCREEN = re.compile(r"Size \(pixels\): \D(\d+)\D+(\d+)\D*, CoordType: (\w+)")
_UNITS = {"pix": "px", "pixel": "px", "pixels": "px", "height": "height", "norm": "norm", "deg": "deg"}
_ABOUT_THE_SESSION = re.compile(
    r"IO_HUB |ioHub Experiment|Experiment ID|Stimulus Screen|Calculated Pixels|Eye Tracker b"
)
_NO_ID = re.compile(r"[\\/]|\d{4}[-_]\w+[-_]\d\d|^(default|session)|^S?_?\d{10}", re.IGNORECASE)
_MONOCULAR_EYES = {21: "left", 22: "right"}
_VALIDATED = ("DONE_SEQUENCE", "VALIDATION TERMINATED")
_PUPIL_AREA = 70
_PUPIL_DIAMETERS_MM = (77, 78, 79, 80, 81)
_STARTS = ("trialstart", "trialstarttime", "trialonset")
_ENDS = ("trialend", "trialendtime", "trialstop", "trialoffset")
_LOST_FROM = 30_000
_UNDEFINED = 9_999_999
_SURELY_PIXELS = 100
_PIECE_ROWS = 100_000


def read_iohub(path: Path, options: ReadOptions, progress: Progress) -> list[Recording]:
    """A recording for each session that has gaze."""
    try:
        with h5py.File(path, "r") as file:
            recordings = _read(path, file["data_collection"], options, progress)
    except (OSError, KeyError, ValueError) as error:
        raise FovealError(f"{path} is a damaged or unusual ioHub file ({error}). Copy it again.") from error
    if not recordings:
        raise FovealError(f"{path} is an ioHub file with no gaze samples. Check that the experiment recorded them.")
    return recordings


def _read(path: Path, group: h5py.Group, options: ReadOptions, progress: Progress) -> list[Recording]:
    tables = [table for name in _SAMPLE_TABLES if (table := group.get(f"events/eyetracker/{name}")) and len(table)]
    every_message = _records(group.get("events/experiment/MessageEvent"))
    every_trial = [row for table in group.get("condition_variables", {}).values() for row in _records(table)]
    sessions = {row["session_id"]: row for row in _records(group.get("session_meta_data"))}
    experiments = [str(row["code"]) for row in _records(group.get("experiment_meta_data"))]
    recordings = {}
    for table in tables:
        progress(f"Reading {path.name}", 0, 1)
        samples = table.fields([name for name in table.dtype.names if _FIELD.fullmatch(name)])[:]
        if "filter_id" in samples.dtype.names:  # A filter adds its own copy of each sample.
            samples = samples[samples["filter_id"] == samples["filter_id"].min()]
        for session in np.unique(samples["session_id"]).tolist():
            if session not in recordings:
                participant = _participant(sessions.get(session, {}), path.stem, experiments, len(sessions) == 1)
                recording = Recording(path, FORMAT, participant, origin="centre-up")
                _add_gaze(recording, samples[samples["session_id"] == session])
                _add_messages(recording, [row for row in every_message if row["session_id"] == session])
                _add_trials(
                    recording,
                    [row for row in every_trial if row.get("session_id", row.get("SESSION_ID", session)) == session],
                )
                recording.label = str(session) if len(sessions) > 1 else ""
                recording.unit = options.position_unit or recording.unit
                recording.origin = options.origin or recording.origin
                recordings[session] = recording
    return list(recordings.values())


def _records(table: h5py.Dataset | None) -> list[dict[str, Any]]:
    if table is None:
        return []
    rows = (
        [cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in row]
        for row in table[:].tolist()
    )
    return [dict(zip(table.dtype.names, row, strict=True)) for row in rows]


def _participant(session: dict[str, Any], stem: str, experiments: list[str], is_alone: bool) -> str:
    """In Builder's files, the session's code is a path, a date or the number of the visit, and so no ID."""
    with suppress(ValueError, AttributeError):
        for name, value in json.loads(session.get("user_variables", "")).items():
            if name_key(name) in ("participant", "participantid", "subject", "subjectid") and value != "":
                return str(value)
    for experiment in experiments:  # Builder names its files after the participant, the experiment and the date.
        if found := re.match(rf"(.+)_{re.escape(experiment)}_\d{{4}}[-_]", stem):
            return found[1]
    code = str(session.get("code", ""))
    return "" if _NO_ID.search(code) or (is_alone and code.isdigit()) else code


def _add_gaze(recording: Recording, samples: np.ndarray) -> None:
    samples = samples[np.argsort(samples["time"], kind="stable")]
    gaze = blank_rows("gaze", len(samples))
    gaze["time_us"] = gaze["device_time_us"] = np.rint(samples["time"].astype(float) * 1e6)
    status = samples["status"].astype(int)
    if "gaze_x" in (samples.dtype.names or ()):
        recording.eyes = _MONOCULAR_EYES.get(int(samples["eye"][0]), "combined")
        sides = {eye: ("", status == 0) for eye in EYES if recording.eyes in (eye, "combined")}
    else:  # The tens are the left eye's code and the units the right's. From 2 on, the eye is lost.
        sides = {"left": ("left_", status // 10 < 2), "right": ("right_", status % 10 < 2)}
    extent = 0.0
    for eye, (prefix, is_found) in sides.items():
        x = samples[f"{prefix}gaze_x"]
        y = samples[f"{prefix}gaze_y"]
        valid = is_found & (np.abs(x) < _LOST_FROM) & (np.abs(y) < _LOST_FROM)
        store_eye(gaze, eye, "gaze", valid, x_px=x, y_px=y)
        if valid.any():
            extent = max(extent, float(np.percentile(np.abs(x[valid]), 90)))
            _add_pupil(recording, gaze, eye, samples, prefix, valid)
    recording.unit = "px" if extent > _SURELY_PIXELS else None
    recording.samples = len(gaze)
    recording.pieces = [spooled(gaze[at : at + _PIECE_ROWS]) for at in range(0, len(gaze), _PIECE_ROWS)]
    recording.fingerprint = hashlib.sha256(
        gaze["time_us"].tobytes() + np.nan_to_num(gaze["left_x_px"]).tobytes()
    ).hexdigest()
    retime(recording, gaze["time_us"].copy())


def _add_pupil(
    recording: Recording, gaze: np.ndarray, eye: str, samples: np.ndarray, prefix: str, valid: np.ndarray
) -> None:
    """Of its two measures, one in millimetres is better."""
    names = [f"{prefix}pupil_measure{number}" for number in (1, 2)]
    measured = {name: valid & (samples[name] > 0) & (samples[name] != _UNDEFINED) for name in names}
    kinds = {name: int(samples[f"{name}_type"][rows][0]) for name, rows in measured.items() if rows.any()}
    if not kinds:
        return
    name = next((name for name, kind in kinds.items() if kind in _PUPIL_DIAMETERS_MM), next(iter(kinds)))
    size = samples[name].astype(float)
    valid = measured[name]
    if kinds[name] not in _PUPIL_DIAMETERS_MM or not 1 < np.median(size[valid]) < MAX_PUPIL_MM:
        recording.pupil_unit = "arbitrary"
    store_eye(
        gaze, eye, "pupil", valid, pupil_mm=2 * np.sqrt(np.abs(size) / np.pi) if kinds[name] == _PUPIL_AREA else size
    )


def _add_messages(recording: Recording, rows: list[dict[str, Any]]) -> None:
    is_validating = False  # PsychoPy marks each of its targets with SYNCTIME, as experiments mark their pictures.
    for row in rows:
        if is_validating or row["text"].startswith("BEGIN_SEQUENCE") or row.get("category") == "VALIDATION":
            is_validating = row.get("category") != "VALIDATION" and not row["text"].startswith(_VALIDATED)
            continue
        if found := _SCREEN.search(row["text"]):
            recording.geometry = {"width_px": float(found[1]), "height_px": float(found[2])}
            recording.unit = _UNITS.get(found[3])
        if row["text"].strip() and not _ABOUT_THE_SESSION.match(row["text"]):
            recording.messages.append(
                Message(round((row["time"] + row.get("msg_offset", 0)) * 1e6), row["text"].strip())
            )


def _add_trials(recording: Recording, rows: list[dict[str, Any]]) -> None:
    """The table of conditions has a row for each trial, and often its times."""
    recording.showings = []
    first_us, last_us = recording.span_us
    for row in rows:
        variables = {name: f"{value:.7g}" if isinstance(value, float) else str(value) for name, value in row.items()}
        recording.trial_variables.append(variables)
        by_key = {name_key(name): number_or_nan(str(value)) * 1e6 for name, value in row.items()}
        start_us, end_us = (next((by_key[key] for key in keys if key in by_key), np.nan) for keys in (_STARTS, _ENDS))
        if first_us < end_us > start_us < last_us:
            recording.showings.append(Showing("", round(start_us), round(end_us), variables=variables))
