"""A session's events, quality and pupil, trial by trial. Times count from each onset; positions are picture pixels."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from analysis.events.cutting import Stretch
from analysis.events.detect import BLOCK_ROWS, check_detector, context_us, label_samples
from analysis.events.imported import imported_events
from analysis.events.measures import SPEED_WINDOW_MS, Columns
from analysis.events.pupil import pupil_sizes
from analysis.events.samples import Usual, calibrated_eyes, eye_position, find_usual, prepare_samples, speed_deg_s
from tracker.errors import FovealError
from tracker.session.reader import Session
from tracker.session.tables import EYES

_TIMES = "start_ms end_ms duration_ms"
_COLUMNS = {
    "fixations": f"trial fixation {_TIMES} x y dispersion_deg on_picture early cut",
    "saccades": f"trial saccade {_TIMES} start_x start_y end_x end_y length_px amplitude_deg direction_deg slope_deg "
    "peak_velocity_deg_s on_picture cut",
    "blinks": f"trial {_TIMES}",
    "trials": "trial samples rate_hz loss left_loss right_loss blink_share off_picture_share rms_deg sd_deg bcea_deg2 "
    "distance_mm fixation_count saccade_count blink_count pupil_baseline_mm pupil_mm pupil_change_mm pupil_loss",
    "pupil": "trial time_ms pupil_mm change_mm",
    "events": f"type {_TIMES}",
    "samples": "time_ms x y left_x left_y right_x right_y speed_deg_s pupil_mm left_pupil_mm right_pupil_mm",
}
# Every other column holds floats.
_TYPES = {
    **dict.fromkeys(["trial", "fixation", "saccade", "samples", "fixation_count", "saccade_count", "blink_count"], int),
    **dict.fromkeys(["on_picture", "early", "cut"], bool),
    "type": object,
}
_TRACE_MARGIN_MS = 500.0
_PROBE_US = 5_000_000
_usuals: "WeakKeyDictionary[Session, Usual]" = WeakKeyDictionary()


@dataclass(frozen=True)
class SessionEvents:
    fixations: pd.DataFrame
    saccades: pd.DataFrame
    blinks: pd.DataFrame
    trials: pd.DataFrame
    pupil: pd.DataFrame
    quality: dict[str, float]


@dataclass(frozen=True)
class TrialEvents:
    fixations: pd.DataFrame
    saccades: pd.DataFrame
    blinks: pd.DataFrame
    pupil: pd.DataFrame
    events: pd.DataFrame
    samples: pd.DataFrame
    quality: dict[str, float]


def _joined(table: str, parts: list[Columns]) -> Columns:
    """A table's columns in order. One that the parts lack is NaN, 0 or false."""
    length = sum(len(next(iter(part.values()))) for part in parts)
    columns = {}
    for name in _COLUMNS[table].split():
        kind = _TYPES.get(name, float)
        if parts and name in parts[0]:
            columns[name] = np.concatenate([part[name] for part in parts]).astype(kind, copy=False)
        else:
            columns[name] = np.full(length, np.nan if kind is float else 0, kind)
    return columns


def _frame(table: str, parts: list[Columns]) -> pd.DataFrame:
    return pd.DataFrame(_joined(table, parts), copy=False)


def _usual(session: Session) -> Usual:
    """From a few trials spread over the session, so that one trial can be analysed without reading the rest."""
    if session not in _usuals:
        onsets = session.trials["onset_us"]
        probed = np.unique(onsets[np.array([1, 3, 5]) * len(onsets) // 6]).tolist() if len(onsets) else []
        probes = [session.gaze(onset, onset + _PROBE_US) for onset in probed]
        enough = sum(len(probe) for probe in probes) >= 50
        gaze = np.concatenate(probes) if enough else session.gaze()
        _usuals[session] = find_usual(gaze["time_us"], calibrated_eyes(gaze, session.info.eyes))
    return _usuals[session]


def _stretches(session: Session, trials: np.ndarray, detector: str) -> Iterator[Stretch]:
    """Neighbouring trials are read and labelled together, with enough gaze around them to give the same labels."""
    screen = session.info.screen
    if screen is None:
        raise FovealError(
            f"{session.path} does not say how large the screen was, so its gaze cannot be put in degrees. "
            "Import it again with --screen-px, --screen-mm and --distance-mm."
        )
    usual = _usual(session)
    margin_us, block_us = context_us(usual.rate_hz), BLOCK_ROWS / usual.rate_hz * 1e6
    onsets = trials["onset_us"].tolist()
    offsets = np.maximum(trials["offset_us"], trials["onset_us"]).tolist()
    first = 0
    for last in range(1, len(trials) + 1):
        if last < len(trials) and onsets[last] >= onsets[last - 1] and offsets[last] - onsets[first] < block_us:
            continue
        gaze = session.gaze(onsets[first] - margin_us, max(offsets[first:last]) + margin_us)
        gaze = calibrated_eyes(gaze, session.info.eyes)
        samples = prepare_samples(gaze, screen, usual)
        yield Stretch(trials[first:last], gaze, samples, label_samples(samples, detector))
        first = last


def _stretch_tables(stretch: Stretch) -> dict[str, list[Columns]]:
    return {
        "fixations": [stretch.fixations()],
        "saccades": [stretch.saccades()],
        "blinks": [stretch.blinks()],
        "trials": [stretch.quality() | stretch.pupils.summary()],
        "pupil": [stretch.pupils.curves()],
    }


def _imported_tables(session: Session, trials: np.ndarray) -> dict[str, list[Columns]]:
    fixations, saccades, counts = imported_events(trials, session.table("fixations"), session.info.screen)
    return {"fixations": [fixations], "saccades": [saccades], "blinks": [], "trials": [counts], "pupil": []}


def _session_quality(session: Session, trials: pd.DataFrame) -> dict[str, float]:
    """Over the time that pictures were shown. Precision is the median trial's."""
    seconds = np.maximum(session.trials["offset_us"] - session.trials["onset_us"], 0) / 1e6
    timed = trials["loss"].notna().to_numpy()
    total_s = seconds[timed].sum() or np.nan
    quality = {
        "samples": session.sample_count,
        "rate_hz": _usual(session).rate_hz if session.sample_count > 1 else np.nan,
        "blinks_per_minute": float(60 * trials["blink_count"].sum() / total_s),
    }
    for name in ("loss", "left_loss", "right_loss"):
        quality[name] = float(trials[name].to_numpy()[timed] @ seconds[timed] / total_s)
    for name in ("rms_deg", "sd_deg", "bcea_deg2"):
        quality[name] = float(trials[name].dropna().median())
    return quality


def session_events(session: Session, detector: str = "default") -> SessionEvents:
    """Every trial, whether practice, completed or not. Events are cut to the time that the picture was shown."""
    check_detector(detector)
    if session.sample_count and len(session.trials):
        parts = [_stretch_tables(stretch) for stretch in _stretches(session, session.trials, detector)]
    else:
        parts = [_imported_tables(session, session.trials)]
    frames = {name: _frame(name, [columns for part in parts for columns in part[name]]) for name in parts[0]}
    return SessionEvents(**frames, quality=_session_quality(session, frames["trials"]))


def _traces(stretch: Stretch) -> Columns:
    samples, owner = stretch.samples, np.zeros(1, int)
    time_ms = samples.time_ms - stretch.onset_ms[0]
    traces = {"time_ms": time_ms, "speed_deg_s": speed_deg_s(samples, samples.x_deg, samples.y_deg, SPEED_WINDOW_MS)}
    traces["x"], traces["y"] = stretch.to_picture(owner, samples.x, samples.y)
    for eye, size_mm in zip(EYES, pupil_sizes(stretch.gaze), strict=True):
        x, y = (samples.spread(axis) for axis in eye_position(stretch.gaze, eye))
        traces[f"{eye}_x"], traces[f"{eye}_y"] = stretch.to_picture(owner, x, y)
        traces[f"{eye}_pupil_mm"] = samples.spread(size_mm)
    traces["pupil_mm"] = stretch.pupils.first_trial_mm(time_ms)
    duration_ms = stretch.offset_ms[0] - stretch.onset_ms[0]
    shown = slice(*np.searchsorted(time_ms, [-_TRACE_MARGIN_MS, duration_ms + _TRACE_MARGIN_MS]))
    return {name: values[shown] for name, values in traces.items()}


def trial_events(session: Session, trial: int, detector: str = "default") -> TrialEvents:
    """What `session_events` gives for one trial, with its traces. Only the gaze around that trial is read."""
    check_detector(detector)
    trials = session.trials[session.trials["trial"] == trial]
    if not len(trials):
        raise FovealError(f"{session.path} has no trial {trial}. It has {len(session.trials)}, counted from 0.")
    if session.sample_count:
        stretch = next(_stretches(session, trials, detector))
        tables = _stretch_tables(stretch) | {"events": [stretch.events()], "samples": [_traces(stretch)]}
    else:
        tables = _imported_tables(session, trials) | {"events": [], "samples": []}
    quality = {name: values[0].item() for name, values in _joined("trials", tables.pop("trials")).items()}
    return TrialEvents(**{name: _frame(name, parts) for name, parts in tables.items()}, quality=quality)
