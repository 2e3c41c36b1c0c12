"""Events in a whole recording."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from analysis.events.blinks import name_gaps
from analysis.events.default import default_detector
from analysis.events.idt import idt
from analysis.events.ivt import ivt
from analysis.events.measures import fixation_measures, saccade_measures
from analysis.events.runs import FIXATION, SACCADE, TYPE_NAMES, UNKNOWN, label_runs
from analysis.events.samples import Samples, calibrated_eyes, prepare_samples, recording_constants
from tracker.errors import FovealError
from tracker.parallel import ahead
from tracker.study.screen import Screen

DETECTORS = {
    "default": "Foveal's own: adapts to the rate and the noise",
    "ivt": "I-VT: a speed threshold, with Tobii's stages and defaults",
    "idt": "I-DT: a dispersion threshold of 1° over 100 ms",
}
_LABELLERS: dict[str, Callable[[Samples], np.ndarray]] = {"default": default_detector, "ivt": ivt, "idt": idt}
# Long recordings are worked through in blocks of about this many rows, which bounds memory.
BLOCK_ROWS = 60_000
_PROBE_ROWS = 2000


def check_detector(detector: str) -> str:
    """The detector's own name, however it was spelt: I-VT is ivt."""
    name = detector.strip().lower().replace("-", "")
    if name not in DETECTORS:
        raise FovealError(f"There is no detector named {detector!r}. Choose one of: {', '.join(DETECTORS)}.")
    return name


def context_us(rate_hz: float) -> int:
    """Gaze further away than this has no bearing on a sample's label or position."""
    return round(max(2.5e6, 160e6 / rate_hz))


def label_samples(samples: Samples, detector: str) -> np.ndarray:
    labeller = _LABELLERS[check_detector(detector)]
    labels = labeller(samples) if np.count_nonzero(samples.valid) > 1 else np.zeros(len(samples), np.int8)
    name_gaps(samples, labels)
    return labels


def label_recording(gaze: np.ndarray, screen: Screen, detector: str, eyes: str) -> tuple[Samples, np.ndarray]:
    """The recording as one even trace, and each row's label."""
    time_us = np.ascontiguousarray(gaze["time_us"])
    if (time_us[1:] < time_us[:-1]).any():
        return label_recording(gaze[np.argsort(time_us, kind="stable")], screen, detector, eyes)
    constants = recording_constants(time_us, calibrated_eyes(gaze[:: 1 + len(gaze) // _PROBE_ROWS], eyes))
    rate_hz = constants.rate_hz
    margin = round(context_us(rate_hz) * rate_hz / 1e6)

    def labelled(start: int) -> dict[str, np.ndarray]:
        first = max(0, start - margin)
        block = prepare_samples(calibrated_eyes(gaze[first : start + BLOCK_ROWS + margin], eyes), screen, constants)
        own = np.append(np.flatnonzero(block.delivered), len(block))
        kept = slice(own[start - first], own[min(start - first + BLOCK_ROWS, len(own) - 1)])
        columns = block.columns() | {"labels": label_samples(block, detector)}
        return {name: values[kept] for name, values in columns.items()}

    parts: dict[str, list[np.ndarray]] = {}
    for block in ahead(labelled, range(0, max(1, len(gaze)), BLOCK_ROWS)):
        for name, values in block.items():
            parts.setdefault(name, []).append(values)
    columns = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
    labels = columns.pop("labels")
    return Samples(1000 / rate_hz, **columns), labels


def detect_events(gaze: np.ndarray, screen: Screen, detector: str = "default", eyes: str = "both") -> pd.DataFrame:
    """One row an event, in time order. Times are on the gaze's clock, end exclusive. Positions are screen pixels."""
    samples, labels = label_recording(gaze, screen, detector, eyes)
    starts, stops = label_runs(labels)
    kept = (labels[starts] != UNKNOWN) & (samples.duration_ms(starts, stops) > 0)
    starts = starts[kept]
    stops = stops[kept]
    kinds = labels[starts]
    table = {
        "type": pd.Categorical.from_codes(kinds, pd.Index(TYPE_NAMES)),
        "start_ms": samples.edges_ms[starts],
        "end_ms": samples.edges_ms[stops],
        "duration_ms": samples.duration_ms(starts, stops).round(3),
    }
    fixations = np.flatnonzero(kinds == FIXATION)
    saccades = np.flatnonzero(kinds == SACCADE)
    for rows, measures in (
        (fixations, fixation_measures(samples, starts[fixations], stops[fixations])),
        (saccades, saccade_measures(samples, labels, starts[saccades], stops[saccades])),
    ):
        for name, values in measures.items():
            table[name] = np.full(len(starts), np.nan)
            table[name][rows] = values
    return pd.DataFrame(table, copy=False)
