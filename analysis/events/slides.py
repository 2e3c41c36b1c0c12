"""A session's events, quality and pupil, slide by slide.

Times count from each slide's onset. Positions are screen pixels, but those of an imported fixation table are the
picture's own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from analysis.events.cutting import Stretch
from analysis.events.detect import BLOCK_ROWS, check_detector, context_us, label_samples
from analysis.events.imported import imported_events
from analysis.events.measures import SPEED_WINDOW_MS, Columns
from analysis.events.pupil import PupilTraces, clean_pupil, pupil_sizes
from analysis.events.samples import (
    RecordingConstants,
    calibrated_eyes,
    eye_position,
    prepare_samples,
    recording_constants,
    speed_deg_s,
)
from tracker.errors import FovealError
from tracker.session.reader import Session
from tracker.session.tables import EYES

_TIMES = "start_ms end_ms duration_ms"
_COLUMNS = {
    "fixations": f"slide fixation {_TIMES} x y dispersion_deg early cut",
    "saccades": f"slide saccade {_TIMES} start_x start_y end_x end_y amplitude_deg peak_velocity_deg_s cut",
    "quality": "slide samples rate_hz loss left_loss right_loss blink_share rms_deg sd_deg bcea_deg2 distance_mm "
    "fixation_count saccade_count blink_count",
    "events": f"slide type {_TIMES}",
    "samples": "time_ms x y left_x left_y right_x right_y speed_deg_s pupil_mm left_pupil_mm right_pupil_mm",
}
# Every other column holds floats.
_TYPES = {
    **dict.fromkeys(["slide", "fixation", "saccade", "samples", "fixation_count", "saccade_count", "blink_count"], int),
    **dict.fromkeys(["early", "cut"], bool),
    "type": object,
}
_TRACE_MARGIN_MS = 500.0
_PROBE_US = 5_000_000
_constants_of: "WeakKeyDictionary[Session, RecordingConstants]" = WeakKeyDictionary()


@dataclass(frozen=True)
class SlideEvents:
    fixations: pd.DataFrame
    saccades: pd.DataFrame
    quality: pd.DataFrame  # A row for each slide.
    pupil: PupilTraces  # In the same order.


@dataclass(frozen=True)
class TracedEvents(SlideEvents):
    events: pd.DataFrame  # Of every type.
    samples: pd.DataFrame


def session_events(session: Session, detector: str = "default") -> SlideEvents:
    """Of each trial's main slide, and of its other slides that show a picture. Events are cut to their slide."""
    check_detector(detector)
    slides = session.table("slides")
    shown = session.table("presentations")
    has_picture = np.isin(slides["slide"], shown["slide"][shown["kind"] == b"picture"])
    slides = slides[(slides["trial"] >= 0) & (slides["main"] | has_picture)]
    if not (session.sample_count and len(slides)):
        return SlideEvents(**_imported_tables(session, slides))
    parts = [_stretch_tables(session, stretch) for stretch in _stretches(session, slides, detector)]
    frames = {name: _frame(name, [columns[name] for columns, _ in parts]) for name in parts[0][0]}
    return SlideEvents(**frames, pupil=PupilTraces.joined([pupil for _, pupil in parts]))


def traced_events(session: Session, slides: np.ndarray, zero_us: int, detector: str = "default") -> TracedEvents:
    """What `session_events` gives for some neighbouring slides, with their samples, whose times count from `zero_us`.

    Only the gaze around the slides is read.
    """
    check_detector(detector)
    if not session.sample_count:
        empty = {name: _frame(name, []) for name in ("events", "samples")}
        return TracedEvents(**_imported_tables(session, slides), **empty)
    stretch = _stretch(session, slides, detector)
    columns, pupil = _stretch_tables(session, stretch)
    columns |= {"events": stretch.events(), "samples": _traces(session, stretch, zero_us)}
    return TracedEvents(**{name: _frame(name, [part]) for name, part in columns.items()}, pupil=pupil)


def session_quality(session: Session, quality: pd.DataFrame) -> dict[str, float]:
    """Over the trials' main slides. Precision is the median trial's."""
    slides = session.table("slides")
    slides = slides[slides["main"] & (slides["trial"] >= 0)]
    trials = quality.set_index("slide").loc[slides["slide"]]
    seconds = np.maximum(slides["offset_us"] - slides["onset_us"], 0) / 1e6
    timed = trials["loss"].notna().to_numpy()
    total_s = seconds[timed].sum() or np.nan
    summary = {
        "samples": session.sample_count,
        "rate_hz": _constants(session).rate_hz if session.sample_count > 1 else np.nan,
        "blinks_per_minute": float(60 * trials["blink_count"].sum() / total_s),
    }
    for name in ("loss", "left_loss", "right_loss"):
        summary[name] = float(trials[name].to_numpy()[timed] @ seconds[timed] / total_s)
    for name in ("rms_deg", "sd_deg", "bcea_deg2"):
        summary[name] = float(trials[name].dropna().median())
    return summary


def _frame(table: str, parts: list[Columns]) -> pd.DataFrame:
    """A table's columns in order. One that the parts lack is NaN, 0 or false."""
    length = sum(len(next(iter(part.values()))) for part in parts)
    columns = {}
    for name in _COLUMNS[table].split():
        kind = _TYPES.get(name, float)
        if parts and name in parts[0]:
            columns[name] = np.concatenate([part[name] for part in parts]).astype(kind, copy=False)
        else:
            columns[name] = np.full(length, np.nan if kind is float else 0, kind)
    return pd.DataFrame(columns, copy=False)


def _constants(session: Session) -> RecordingConstants:
    """From a few trials spread over the session, so that one trial can be analysed without reading the rest."""
    if session not in _constants_of:
        onsets = session.trials["onset_us"]
        probed = np.unique(onsets[np.array([1, 3, 5]) * len(onsets) // 6]).tolist() if len(onsets) else []
        probes = [session.gaze(onset, onset + _PROBE_US) for onset in probed]
        enough = sum(len(probe) for probe in probes) >= 50
        gaze = np.concatenate(probes) if enough else session.gaze()
        _constants_of[session] = recording_constants(gaze["time_us"], calibrated_eyes(gaze, session.info.eyes))
    return _constants_of[session]


def _stretches(session: Session, slides: np.ndarray, detector: str) -> Iterator[Stretch]:
    """Neighbouring slides are read and labelled together."""
    block_us = BLOCK_ROWS / _constants(session).rate_hz * 1e6
    onsets = slides["onset_us"].tolist()
    offsets = slides["offset_us"].tolist()
    first = 0
    for last in range(1, len(slides) + 1):
        if last == len(slides) or onsets[last] < onsets[last - 1] or offsets[last] - onsets[first] >= block_us:
            yield _stretch(session, slides[first:last], detector)
            first = last


def _stretch(session: Session, slides: np.ndarray, detector: str) -> Stretch:
    """With enough gaze around the slides to give the labels that the whole recording would."""
    screen = session.info.screen
    if screen is None:
        raise FovealError(
            f"{session.path} does not say how large the screen was, so its gaze cannot be put in degrees. "
            "Import it again with --screen-px, --screen-mm and --distance-mm."
        )
    constants = _constants(session)
    margin_us = context_us(constants.rate_hz)
    end_us = max(slides["onset_us"].max(), slides["offset_us"].max())
    gaze = session.gaze(int(slides["onset_us"].min()) - margin_us, int(end_us) + margin_us)
    gaze = calibrated_eyes(gaze, session.info.eyes)
    samples = prepare_samples(gaze, screen, constants)
    return Stretch(slides, gaze, samples, label_samples(samples, detector))


def _stretch_tables(session: Session, stretch: Stretch) -> tuple[dict[str, Columns], PupilTraces]:
    columns = {"fixations": stretch.fixations(), "saccades": stretch.saccades(), "quality": stretch.quality()}
    slides = stretch.slides
    return columns, clean_pupil(slides["onset_us"], slides["offset_us"], stretch.gaze, session.info.pupil_unit == "mm")


def _imported_tables(session: Session, slides: np.ndarray) -> dict:
    tables = zip(("fixations", "saccades", "quality"), imported_events(session, slides), strict=True)
    return {name: _frame(name, [columns]) for name, columns in tables} | {"pupil": PupilTraces.empty(len(slides))}


def _traces(session: Session, stretch: Stretch, zero_us: int) -> Columns:
    samples = stretch.samples
    traces = {
        "time_ms": samples.time_ms - zero_us / 1000,
        "x": samples.x,
        "y": samples.y,
        "speed_deg_s": speed_deg_s(samples, samples.x_deg, samples.y_deg, SPEED_WINDOW_MS),
    }
    for eye, size in zip(EYES, pupil_sizes(stretch.gaze), strict=True):
        traces[f"{eye}_x"], traces[f"{eye}_y"] = (samples.spread(axis) for axis in eye_position(stretch.gaze, eye))
        traces[f"{eye}_pupil_mm"] = samples.spread(size)
    first_ms = stretch.onset_ms.min()
    last_ms = stretch.offset_ms.max()
    span_us = np.rint([[1000 * first_ms], [1000 * last_ms]]).astype(np.int64)
    whole = clean_pupil(span_us[0], span_us[1], stretch.gaze, session.info.pupil_unit == "mm")
    traces["pupil_mm"] = whole.first_at(samples.time_ms - first_ms)
    shown = slice(*np.searchsorted(samples.time_ms, [first_ms - _TRACE_MARGIN_MS, last_ms + _TRACE_MARGIN_MS]))
    return {name: values[shown] for name, values in traces.items()}
