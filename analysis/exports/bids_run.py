"""One session as a BIDS run: a gaze file for each eye, and its events."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from analysis.exports.bids_events import Events, column_meanings
from analysis.exports.bids_files import write_json, write_physio, write_tsv
from analysis.exports.even_rows import EvenRows, even_rows
from analysis.readers.bids.columns import (
    OWN_INFO,
    OWN_KEY,
    OWN_TABLES,
    OWN_VERSION,
    PADDED,
    PHYSIO,
    is_clock_time,
)
from analysis.readers.formats.sessions import session_fingerprint
from tracker.devices.drivers import DRIVERS
from tracker.errors import FovealError
from tracker.participants.private import PrivateAnswer
from tracker.session.questions import asked_questions
from tracker.session.reader import Session
from tracker.session.tables import EYES, TABLES

# A clock that has run for over three years counts from 1970, so its stamps would give the date away.
_CALENDAR_CLOCK_US = 10**14
_MAX_PADDED_ROWS = 100_000_000  # A day at 1200 Hz.


@dataclass
class Run:
    session: Session
    prefix: Path
    task: str
    include: Collection[str]
    private: list[PrivateAnswer]

    def file(self, ending: str) -> Path:
        return self.prefix.with_name(f"{self.prefix.name}_{ending}")

    def hidden_us(self, first_us: int) -> int:
        """What to take off a clock's stamps."""
        return first_us if first_us > _CALENDAR_CLOCK_US and "dates" not in self.include else 0


def write_run(run: Run) -> None:
    gaze = run.session.gaze()
    trials = run.session.trials
    start_us = int(
        next(iter([*gaze["time_us"][:1], *trials["onset_us"][:1], *run.session.table("slides")["onset_us"]]))
    )
    if len(gaze):
        if run.session.info.screen is None:
            raise FovealError(f"{run.session.path} has gaze but no screen geometry, which BIDS needs. Import it again.")
        eyes = ["cyclopean"] if run.session.info.eyes == "combined" else list(EYES)
        eyes = [eye for eye in eyes if run.session.info.eyes in ("both", "combined", eye) or _has_data(gaze, eye)]
        rows = even_rows(np.ascontiguousarray(gaze["time_us"]))
        if rows.places[-1] - len(gaze) > _MAX_PADDED_ROWS:
            raise FovealError(
                f"The clock of {run.session.path} leaps by over a day, which BIDS would have to fill with empty rows. "
                "Import its parts as separate recordings."
            )
        for number, eye in enumerate(eyes, 1):
            _write_eye(run, gaze, rows, eye, number)
    fixations = run.session.table("fixations")
    _write_events(run, start_us, timed=not len(fixations))
    if len(fixations):
        pictures = trials["picture"][np.searchsorted(trials["trial"], fixations["trial"])]
        columns = {column.name: fixations[column.name] for column in TABLES["fixations"].columns}
        write_tsv(run.file("beh.tsv"), {"picture": pictures, **columns})  # type: ignore[dict-item]
        meanings = {"picture": {"Description": "The picture's file name"}, **column_meanings("fixations", {})}
        write_json(run.file("beh.json"), {"TaskName": run.task.replace("-", " "), **meanings})


def _has_data(gaze: np.ndarray, eye: str) -> bool:
    return any(gaze[f"{eye}_{what}_valid"].any() for what in ("gaze", "pupil", "eye"))


def _write_eye(run: Run, gaze: np.ndarray, rows: EvenRows, eye: str, number: int) -> None:
    info = run.session.info
    time_us = gaze["time_us"]
    device_us = gaze["device_time_us"]
    columns = {"timestamp": time_us - run.hidden_us(int(time_us[0]))}
    meanings = {"timestamp": {"Description": "When the sample was taken, on the tracker's system clock", "Units": "us"}}
    for column in PHYSIO:
        sources = {column.name: f"{eye}_{column.gaze}"}
        if eye == "cyclopean":  # One gaze point, but each eye may have a pupil and a position of its own.
            sources = {f"{side}_{column.name}": f"{side}_{column.gaze}" for side in EYES}
            if np.array_equal(gaze[f"left_{column.gaze}"], gaze[f"right_{column.gaze}"], equal_nan=True):
                sources = {column.name: f"left_{column.gaze}"}
        for name, source in sources.items():
            if column.unit == "pixel" or np.isfinite(gaze[source]).any():
                columns[name] = gaze[source]
                meanings[name] = {"Description": column.meaning, "Units": column.unit}
                if column.role == "pupil" and info.pupil_unit != "mm":
                    meanings[name] = {
                        "Description": "Pupil diameter or area, in the tracker's units",
                        "Units": "arbitrary",
                    }
    if not np.array_equal(device_us, time_us):
        columns["device_timestamp"] = device_us - run.hidden_us(int(device_us[0]))
        meanings["device_timestamp"] = {"Description": "The device's own stamp", "Units": "us"}
    if rows.places[-1] >= len(gaze):
        meanings[PADDED] = {"Description": "1 where no sample came, and the row only keeps the rate fixed"}
    sidecar = {
        "PhysioType": "eyetrack",
        "RecordedEye": eye,
        "SampleCoordinateSystem": "gaze-on-screen",
        "SamplingFrequency": round(rows.rate_hz, 6) if math.isfinite(rows.rate_hz) else info.device.rate_hz or 1,
        "StartTime": 0,
        "Columns": list(meanings),
        "TaskName": run.task.replace("-", " "),
        "Manufacturer": DRIVERS[info.source].manufacturer if info.source in DRIVERS else None,
        "ManufacturersModelName": info.device.model if info.source != "replay" else "",
        "SoftwareVersions": ", ".join(filter(None, (info.device.firmware, info.device.sdk))),
        "DeviceSerialNumber": info.device.serial_number if "serial-numbers" in run.include else "",
        "Calibrated": False if info.eyes not in ("both", "combined", eye) else None,
        **_calibration(run.session, "left" if eye == "cyclopean" else eye),
        **meanings,
    }
    write_physio(run.file(f"recording-eye{number}_physio.tsv.gz"), list(columns.values()), rows.places)
    write_json(
        run.file(f"recording-eye{number}_physio.json"), {k: v for k, v in sidecar.items() if v not in (None, "")}
    )


def _calibration(session: Session, eye: str) -> dict[str, Any]:
    """The errors are those of the validation under which the first trial ran."""
    attempts = session.table("calibrations")
    attempts = attempts[attempts["kind"] != b"practice"]
    checks = session.table("validations")
    checks = checks[checks["kind"] == b"validation"]
    facts: dict[str, Any] = {"CalibrationCount": len(attempts)} if len(attempts) else {}
    points = session.table("calibration_points")
    points = points[np.isin(points["attempt"], attempts["attempt"])]
    if targets := list(dict.fromkeys(points[["target_x_px", "target_y_px"]].tolist())):
        facts |= {"CalibrationType": f"HV{len(targets)}", "CalibrationUnit": "pixel"}
        facts["CalibrationPosition"] = [[round(x, 1), round(y, 1)] for x, y in targets]
    if len(checks):
        before = checks[checks["start_us"] <= session.trials["onset_us"][0]] if len(session.trials) else checks
        check = (before if len(before) else checks)[-1]
        points = session.table("validation_points")
        errors = points[f"{eye}_accuracy_deg"][points["attempt"] == check["attempt"]]
        measures = {
            "AverageCalibrationError": check[f"{eye}_accuracy_deg"],
            "MaximalCalibrationError": np.fmax.reduce(errors, initial=np.nan),
            "ValidationPrecisionRMS": check[f"{eye}_rms_deg"],
            "ValidationDataLoss": check[f"{eye}_loss"],
        }
        facts |= {key: round(float(value), 4) for key, value in measures.items() if np.isfinite(value)}
    return facts


def _write_events(run: Run, start_us: int, timed: bool) -> None:
    info = run.session.info
    questions = asked_questions(run.session)
    ticks = {name: question.options for name, question in questions.items() if question.kind == "ticks"}
    events = Events(run.session, start_us if timed else None, ticks)
    columns = events.columns(run.private)
    meanings = {name: meaning for name, meaning in events.meanings.items() if name in columns}
    own = _own_facts(run, start_us) | ({"questions": questions} if questions else {})
    sidecar = {"TaskName": run.task.replace("-", " "), **meanings, OWN_KEY: own}
    if screen := info.screen:
        sidecar["StimulusPresentation"] = {
            "ScreenOrigin": ["top", "left"],
            "ScreenResolution": [screen.width_px, screen.height_px],
            "ScreenSize": [round(screen.width_mm / 1000, 9), round(screen.height_mm / 1000, 9)],
            "ScreenDistance": round(screen.distance_mm / 1000, 9),
        } | (
            {}
            if info.source == "imported"
            else {"SoftwareName": "Foveal", "SoftwareVersion": info.software.get("foveal", "n/a")}
        )
    write_tsv(run.file("events.tsv"), columns)
    write_json(run.file("events.json"), sidecar)


def _own_facts(run: Run, start_us: int) -> dict[str, Any]:
    """What Foveal needs to import the run as it was. Notices stay out, since they may name the device or a path."""
    info = run.session.info
    hidden_us = run.hidden_us(start_us)
    facts = {
        "Description": "Facts for which BIDS has no field. Times are in microseconds, on the clock of `timestamp`.",
        "version": OWN_VERSION,
        "fingerprint": session_fingerprint(run.session),
        "onset_zero_us": start_us - hidden_us,
        "info": {key: getattr(info, key) for key in (*OWN_INFO, *(["started_utc"] if "dates" in run.include else []))},
    }
    if "paths" in run.include:
        facts["source_files"] = [str(run.session.path.resolve()), *filter(None, [info.details.get("file")])]
    for table in OWN_TABLES:
        if len(rows := run.session.table(table)):
            facts[table] = {
                name: _json_values(rows[name] - hidden_us * (rows[name] != 0) if is_clock_time(name) else rows[name])
                for name in rows.dtype.names or ()
            }
    return facts


def _json_values(values: np.ndarray) -> list[Any]:
    if values.dtype.kind == "S":
        return [text.decode(errors="replace") for text in values.tolist()]
    if values.dtype.kind == "f":
        # With the digits that single precision has, and None for what is not finite.
        return orjson.loads(orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY))
    return list(values.tolist())
