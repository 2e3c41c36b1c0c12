"""BIDS eye tracking: Foveal's own exports exactly, and other tools' where gaze is in pixels on a screen."""

import hashlib
import os
import re
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from analysis.readers.bids.columns import OWN_INFO, OWN_KEY, OWN_VERSION, PHYSIO, RECORDED_EYES
from analysis.readers.bids.events import foreign_showings, own_tables, read_tsv
from analysis.readers.bids.own_gaze import own_gaze
from analysis.readers.columns.formats import Format
from analysis.readers.columns.layout import Column, Layout
from analysis.readers.columns.samples import read_samples
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.pieces import Piece, spooled
from analysis.readers.recording.recording import Recording
from analysis.readers.tables.cells import name_key
from analysis.readers.tables.table import headerless_table
from tracker.devices.drivers import is_hardware
from tracker.errors import FovealError
from tracker.models import read_json
from tracker.parallel import THREADS, in_threads
from tracker.progress import Progress, no_progress
from tracker.session.tables import EYES

BIDS = Format("BIDS eye tracking", (), exact=True)  # Its sidecars name the columns.
_ENDING = re.compile(r"(_recording-[^_]+)?_(physio\.tsv\.gz|events\.tsv)$")
_TIME_UNITS = {"s": "s", "ms": "ms", "us": "us", "second": "s", "millisecond": "ms", "microsecond": "us"}
_ORIGINS = {("top", "left"): "top-left", ("bottom", "left"): "bottom-left", ("center", "center"): "centre-up"}
_PIECE_ROWS = 100_000
# While it is read, a run takes ten times the size of one gaze file in memory. Large ones go one at a time.
_LARGE_BYTES = 25_000_000


def read_bids(path: Path, options: ReadOptions, progress: Progress) -> list[Recording]:
    """Every run in a data set or in one subject's folder, or the run of one gaze file."""
    folder = path if path.is_dir() else path.parent
    is_one = path.name.endswith(".tsv.gz")
    runs = defaultdict(list)
    for file in sorted(folder.glob("*") if is_one else folder.rglob("sub-*")):
        is_raw = not any(
            part in ("derivatives", "sourcedata") or part[0] == "." for part in file.relative_to(folder).parts
        )
        if is_raw and _ENDING.search(file.name):
            if not file.exists():
                raise FovealError(
                    f"{file} is a link to a file that is not there. If DataLad made it, run `datalad get`."
                )
            runs[file.with_name(_ENDING.sub("", file.name))].append(file)
    wanted = [prefix for prefix in runs if not is_one or path in runs[prefix]]
    dataset = _Dataset(folder, options)

    def read(prefix: Path) -> Recording | None:
        try:
            return dataset.read_run(prefix, [file for file in runs[prefix] if file.suffix == ".gz"])
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise FovealError(
                f"The sidecars of {prefix} lack a field or hold a wrong value ({error}). Run the BIDS validator."
            ) from error

    largest = max((file.stat().st_size for prefix in wanted for file in runs[prefix]), default=0)
    found = in_threads(read, wanted, f"Reading {path.name}", progress, THREADS if largest < _LARGE_BYTES else 1)
    recordings = [replace(recording, path=path) for recording in found if recording is not None]
    if not recordings:
        raise FovealError(f"{path} holds no BIDS eye tracking. Give a BIDS data set, or name the files themselves.")
    return recordings


class _Dataset:
    def __init__(self, folder: Path, options: ReadOptions) -> None:
        self.options = options
        above = [_absolute(folder), *_absolute(folder).parents][:4]
        self.root = next((each for each in above if (each / "dataset_description.json").is_file()), above[0])
        self.sidecars_in = cache(lambda place: sorted(place.glob("[!.]*.json"), key=lambda file: len(file.name)))
        people = read_tsv(self.root / "participants.tsv") if (self.root / "participants.tsv").is_file() else {}
        self.ids = dict(zip(people.get("participant_id", []), people.get("study_id", []), strict=False))

    def sidecar(self, file: Path) -> dict[str, Any]:
        """A file's metadata. One nearer to it overrides one higher up, as BIDS has it."""
        *entities, suffix = file.name.split(".")[0].split("_")
        merged: dict[str, Any] = {}
        for place in reversed([each for each in _absolute(file).parents if each.is_relative_to(self.root)]):
            for candidate in self.sidecars_in(place):
                *theirs, their_suffix = candidate.stem.split("_")
                if their_suffix == suffix and set(theirs) <= set(entities):
                    merged |= read_json(candidate)
        return merged

    def read_run(self, prefix: Path, gaze_files: list[Path]) -> Recording | None:
        events = prefix.with_name(f"{prefix.name}_events.tsv")
        about = self.sidecar(events)
        own = about.get(OWN_KEY, {})
        shown = about.get("StimulusPresentation", {})
        if own.get("version", OWN_VERSION) > OWN_VERSION:
            raise FovealError(f"{events} was written by a newer version of Foveal than this one. Upgrade Foveal.")
        sidecars = {file: self.sidecar(file) for file in gaze_files}
        for file, sidecar in sidecars.items():
            if "Columns" not in sidecar:
                raise FovealError(f"{file} has no JSON sidecar that names its columns. Copy that file with it.")
        eyes = {file: sidecar for file, sidecar in sidecars.items() if "x_coordinate" in sidecar["Columns"]}
        if not eyes and not own:
            return None
        recording = Recording(events, BIDS.name, "")
        if eyes:
            recording, gaze = (recording, own_gaze(eyes)) if own else self._foreign_gaze(eyes, shown)
            recording.samples = len(gaze)
            recording.pieces = [spooled(gaze[at : at + _PIECE_ROWS]) for at in range(0, len(gaze), _PIECE_ROWS)]
            recording.pupil_unit = "mm" if all(map(_has_pupil_in_mm, eyes.values())) else "arbitrary"
        subject = prefix.name.split("_")[0]
        recording.participant = self.ids.get(subject) or subject.removeprefix("sub-")
        recording.label = prefix.name
        recording.geometry = _geometry(shown)
        if own:
            _restore(recording, own, prefix)
            return recording
        if events.is_file():
            first_us = int(recording.pieces[0]()["time_us"][0])
            start_s = next(iter(eyes.values())).get("StartTime", 0)
            recording.showings = foreign_showings(events, first_us - round(1e6 * start_s))
        if visit := re.search(r"_ses-0*([1-9]\d?)_", events.name):
            recording.info["visit"] = int(visit[1])
        if recording.origin == "centre-up" and not self.options.origin:
            recording.notes.append(
                "The data set counts gaze from the screen's centre, and y is taken to run upward. "
                "If it runs downward, import it with --origin centre."
            )
        recording.fingerprint = hashlib.sha256(f"{prefix.name} {recording.fingerprint}".encode()).hexdigest()
        return recording

    def _foreign_gaze(self, eyes: dict[Path, dict[str, Any]], shown: dict[str, Any]) -> tuple[Recording, np.ndarray]:
        found = {}
        for file, sidecar in eyes.items():
            (one,) = read_samples(self._layout(file, sidecar, shown), self.options, no_progress, _in_memory)
            found[one.eyes] = one
        recording = found.get("left") or next(iter(found.values()))
        gaze = recording.raw_gaze()
        if set(EYES) <= set(found):
            right = found["right"].raw_gaze()
            if not np.array_equal(gaze["time_us"], right["time_us"]):
                raise FovealError(f"{recording.path} and {found['right'].path} have different stamps. Copy both again.")
            for name in gaze.dtype.names or ():
                if name.startswith("right_"):
                    gaze[name] = right[name]
            recording.eyes = "both"
        return recording, gaze

    def _layout(self, file: Path, sidecar: dict[str, Any], shown: dict[str, Any]) -> Layout:
        names = list(sidecar["Columns"])
        eye = RECORDED_EYES[sidecar["RecordedEye"]]
        if sidecar.get("SampleCoordinateSystem", "gaze-on-screen") != "gaze-on-screen":
            raise FovealError(f"{file} does not give gaze on a screen, which is the only kind that Foveal analyses.")
        units = {name: name_key(sidecar.get(name, {}).get("Units", "")) for name in names}
        roles = {"time": "timestamp", "device_time": "device_timestamp"}
        for column in PHYSIO:
            if column.unit == "pixel":
                roles[column.role if eye == "combined" else f"{eye}_{column.role}"] = column.name
                continue
            for side in EYES if eye == "combined" else [eye]:
                name = column.name if column.name in names else f"{side}_{column.name}"
                if units.get(name) == column.unit or column.role == "pupil":
                    roles[f"{side}_{column.role}"] = name
        if names[:3] != ["timestamp", "x_coordinate", "y_coordinate"]:
            raise FovealError(
                f"The columns of {file} must begin timestamp, x_coordinate, y_coordinate. Correct its sidecar."
            )
        unit = {"pixel": "px", "pixels": "px", "px": "px", "mm": "mm"}.get(units["x_coordinate"])
        return Layout(
            headerless_table(file, names),
            BIDS,
            {role: Column(names.index(name)) for role, name in roles.items() if name in names},
            self.options.time_unit or _TIME_UNITS.get(units["timestamp"]),
            self.options.position_unit or unit,
            self.options.origin or _origin(shown, sidecar),
        )


def _absolute(path: Path) -> Path:
    """Links are not followed: in a DataLad data set every file is one, into a store with no sidecars."""
    return Path(os.path.normpath(path.absolute()))


def _has_pupil_in_mm(sidecar: dict[str, Any]) -> bool:
    names = [name for name in sidecar["Columns"] if name.endswith("pupil_size")]
    return all(name_key(sidecar.get(name, {}).get("Units", "")) == "mm" for name in names)


def _origin(shown: dict[str, Any], sidecar: dict[str, Any]) -> str | None:
    """BIDS does not say which way y runs from the centre. It is upward in PsychoPy, where that origin is at home."""
    origin = _ORIGINS.get(tuple(word.lower().replace("centre", "center") for word in shown.get("ScreenOrigin", ())))  # type: ignore[arg-type]
    says_down = re.search(r"\bdown", sidecar.get("y_coordinate", {}).get("Description", ""), re.IGNORECASE)
    return "centre" if origin == "centre-up" and says_down else origin


def _in_memory(gaze: np.ndarray) -> Piece:
    return lambda: gaze


def _geometry(shown: dict[str, Any]) -> dict[str, float]:
    known = {key: value for key, value in shown.items() if value != "n/a"}
    geometry = dict(zip(("width_px", "height_px"), map(float, known.get("ScreenResolution", ())), strict=False))
    for name, metres in zip(("width_mm", "height_mm"), known.get("ScreenSize", ()), strict=False):
        geometry[name] = round(1000 * float(metres), 6)
    if "ScreenDistance" in known:
        geometry["distance_mm"] = round(1000 * float(np.linalg.norm(known["ScreenDistance"])), 6)
    return geometry


def _restore(recording: Recording, own: dict[str, Any], prefix: Path) -> None:
    recording.fingerprint = str(own["fingerprint"])
    recording.info = {key: value for key, value in own["info"].items() if key in (*OWN_INFO, "started_utc")}
    recording.eyes = recording.info["eyes"]
    if is_hardware(recording.info["source"]):  # The other sources say that the gaze is no real participant's.
        recording.info["source"] = "imported"
    recording.info["details"] = {"format": recording.format, "fingerprint": recording.fingerprint}
    recording.info["details"] |= {"questions": own["questions"]} if "questions" in own else {}
    files = (prefix.with_name(f"{prefix.name}_{ending}.tsv") for ending in ("events", "beh"))
    recording.tables = own_tables(own, *files)
    recording.trials = recording.tables.pop("trials", recording.trials)
