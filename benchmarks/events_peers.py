"""Other tools' detectors behind one call, with their own defaults wherever those run."""

import logging
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
import pandas as pd

from tracker.session.stamps import sampling_rate_hz
from tracker.session.tables import EYES, blank_rows
from tracker.study.screen import Screen

INSTALL = "Some peers are absent. To compare with them: pip install pymovements remodnav I2MC"
Spans = list[tuple[str, float, float]]


class Trace(NamedTuple):
    time_ms: np.ndarray
    x: np.ndarray
    y: np.ndarray
    screen: Screen

    @property
    def rate_hz(self) -> float:
        return sampling_rate_hz(np.rint(self.time_ms * 1000))

    def gaze(self) -> np.ndarray:
        rows = blank_rows("gaze", len(self.time_ms))
        rows["time_us"] = np.rint(self.time_ms * 1000)
        for eye in EYES:
            rows[f"{eye}_x_px"], rows[f"{eye}_y_px"], rows[f"{eye}_gaze_valid"] = self.x, self.y, ~np.isnan(self.x)
        return rows


def remodnav(trace: Trace) -> Spans:
    """Its default filter of 19 ms does not run at most rates, so it is the nearest length that does.

    Nothing moves in a picture, so what it calls pursuit counts as fixation.
    """
    from remodnav.clf import EyegazeClassifier

    logging.getLogger("remodnav").setLevel(logging.ERROR)
    rate_hz = trace.rate_hz
    classifier = EyegazeClassifier(px2deg=1 / trace.screen.px_per_degree, sampling_rate=rate_hz)
    filter_s = (max(3, int(0.019 * rate_hz) | 1) + 0.5) / rate_hz
    # Its filter fails on a lost sample at either end, so the ends are padded with the nearest measured one.
    pad, ends = round(0.1 * rate_hz), np.flatnonzero(~np.isnan(trace.x))[[0, -1]]
    data = np.rec.fromarrays([np.pad(axis, pad, constant_values=axis[ends]) for axis in trace[1:3]], names="x,y")
    names = {"FIXA": "fixation", "PURS": "fixation", "SACC": "saccade", "ISAC": "saccade"}
    spans: Spans = []
    for event in classifier(classifier.preproc(data, savgol_length=filter_s)):
        start, stop = (
            int(np.clip(round(event[key] * rate_hz) - pad, 0, len(trace.x))) for key in ("start_time", "end_time")
        )
        kind = names.get(event["label"], "")
        if spans and kind == spans[-1][0] == "fixation" and start <= spans[-1][2] + 1:
            start = spans.pop()[1]
        if stop > start:
            spans.append((kind, start, stop))
    return spans


def i2mc(trace: Trace) -> Spans:
    """At 60 Hz, with the downsampling that its own example uses there."""
    import I2MC

    screen, rate_hz = trace.screen, round(trace.rate_hz / 10) * 10
    options = {
        "xres": screen.width_px,
        "yres": screen.height_px,
        "freq": rate_hz,
        "missingx": np.nan,
        "missingy": np.nan,
    }
    options |= {"downsamples": [2, 3, 5] if rate_hz < 100 else [2, 5, 10], "downsampFilter": False}
    data = pd.DataFrame({"time": trace.time_ms, "average_X": trace.x, "average_Y": trace.y})
    found = I2MC.I2MC(data, options, logging=False)[0]
    return (
        [("fixation", start, end + 1) for start, end in zip(found["start"], found["end"], strict=True)] if found else []
    )


def _degrees(trace: Trace) -> np.ndarray:
    return np.column_stack(trace.screen.px_to_deg(trace.x, trace.y))


def _pymovements_spans(events: object) -> Spans:
    return [("fixation", onset, offset + 1) for onset, offset in events.frame.select("onset", "offset").rows()]


def pymovements_ivt(trace: Trace) -> Spans:
    import pymovements as pm
    from pymovements.transforms.numpy import pos2vel

    rate_hz = trace.rate_hz
    velocity = pos2vel(_degrees(trace), sampling_rate=rate_hz)
    return _pymovements_spans(pm.events.ivt(velocity, minimum_duration=round(0.1 * rate_hz)))


def pymovements_measured_ivt(trace: Trace) -> Spans:
    """Its usual pipeline, which also gives each fixation a position and a dispersion, as Foveal's detectors do."""
    import pymovements as pm

    screen, rate_hz = trace.screen, trace.rate_hz
    sizes_cm = screen.width_mm / 10, screen.height_mm / 10, screen.distance_mm / 10
    experiment = pm.Experiment(screen.width_px, screen.height_px, *sizes_cm, "upper left", rate_hz)
    rows = np.arange(len(trace.x))
    gaze = pm.gaze.from_numpy(time=rows, pixel=np.array([trace.x, trace.y]), experiment=experiment, time_unit="ms")
    gaze.pix2deg()
    gaze.pos2vel()
    gaze.detect("ivt", minimum_duration=round(0.1 * rate_hz))
    gaze.compute_event_properties(["location", "dispersion"])
    return _pymovements_spans(gaze.events)


def pymovements_idt(trace: Trace) -> Spans:
    import pymovements as pm

    return _pymovements_spans(pm.events.idt(_degrees(trace), minimum_duration=round(0.1 * trace.rate_hz)))


_PEERS = {
    "REMoDNaV": ("remodnav", remodnav),
    "I2MC": ("I2MC", i2mc),
    "pymovements I-VT": ("pymovements", pymovements_ivt),
    "pymovements I-VT with measures": ("pymovements", pymovements_measured_ivt),
    "pymovements I-DT": ("pymovements", pymovements_idt),
}


def installed_peers() -> dict[str, Callable[[Trace], Spans]]:
    """Each gives the type, first row and stop row of its events."""
    warnings.simplefilter("ignore")
    found = {name: run for name, (package, run) in _PEERS.items() if find_spec(package)}
    if len(found) < len(_PEERS):
        print(INSTALL, end="\n\n")
    return found
