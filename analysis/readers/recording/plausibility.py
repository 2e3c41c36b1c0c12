"""The last check of a recording: could a person at a screen have made it? Most misreadings fail it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from analysis.readers.recording.options import NeedsAnswer
from analysis.readers.recording.recording import MILLIMETRES, PIXELS, Recording
from tracker.session.tables import EYES

_FEWEST = 20
"""Fewer samples or fixations than this prove nothing."""
_RATE_HZ = (10, 2500)
_TRIAL_MS = (10, 3_600_000)
_MOST_STRETCH = 1.5
"""A 5:4 resolution stretched over a 16:9 monitor comes to 1.42."""
_PX_PER_DEGREE = (5, 400)
_CORNER_SHARE = 0.04
_MOST_PIECES = 8


class Doubt(NamedTuple):
    problem: str
    advice: str
    fields: tuple[str, ...]


def require_plausible(recording: Recording) -> None:
    for doubt in doubts_about(recording):
        raise NeedsAnswer(
            doubt.problem, f"{doubt.advice} If it is right as it is, add --as-is.", *doubt.fields, "as_is"
        )


def doubts_about(recording: Recording) -> Iterator[Doubt]:
    """Whatever can be judged from what is known so far. Foveal's own recordings are not doubted."""
    if recording.info:
        return
    who = f"{recording.path} ({recording.participant})" if "/" in recording.name else recording.path
    for check in (_screen, _rate, _trials, _gaze, _fixations):
        if doubt := check(recording):
            yield doubt._replace(problem=f"{who}: {doubt.problem}")


def _screen(recording: Recording) -> Doubt | None:
    known = recording.geometry
    if not {*PIXELS, *MILLIMETRES} <= set(known) or min(known.values()) <= 0:
        return None
    across, down = (known[f"{side}_px"] / known[f"{side}_mm"] for side in ("width", "height"))
    screen = "a screen of {width_px:g}x{height_px:g} pixels and {width_mm:g}x{height_mm:g} mm".format(**known)
    if max(across / down, down / across) > _MOST_STRETCH:
        return Doubt(f"{screen} would have pixels far from square.", "Check --screen-px and --screen-mm.", MILLIMETRES)
    if "distance_mm" in known:
        per_degree = across * known["distance_mm"] * np.radians(1)
        if not _PX_PER_DEGREE[0] < per_degree < _PX_PER_DEGREE[1]:
            problem = (
                f"{screen}, seen from {known['distance_mm']:g} mm, would have {per_degree:.0f} pixels in a degree."
            )
            return Doubt(problem, "Check --screen-px, --screen-mm and --distance-mm.", (*MILLIMETRES, "distance_mm"))
    return None


def _rate(recording: Recording) -> Doubt | None:
    if recording.samples <= _FEWEST or _RATE_HZ[0] * 0.98 <= recording.rate_hz <= _RATE_HZ[1]:
        return None
    return Doubt(
        f"its stamps give {recording.rate_hz:.4g} samples a second, and trackers make {_RATE_HZ[0]} to 2000.",
        "Check that its rows are samples, and the unit of time (--time-unit s|ms|us).",
        ("time_unit",),
    )


def _trials(recording: Recording) -> Doubt | None:
    if recording.samples <= _FEWEST or not len(recording.trials):
        return None
    usual_ms = float(np.median(recording.trials["offset_us"] - recording.trials["onset_us"])) / 1000
    is_one_sample = usual_ms < 1.5 * 1000 / recording.rate_hz
    if not is_one_sample and _TRIAL_MS[0] <= usual_ms <= _TRIAL_MS[1]:
        return None
    return Doubt(
        f"its trials last {'one sample' if is_one_sample else f'{usual_ms / 1000:.3g} s'}.",
        "Check the columns for picture and trial (--column), or the messages (--trial-start, --trial-end).",
        ("trial_start", "trial_end"),
    )


def _gaze(recording: Recording) -> Doubt | None:
    if recording.samples <= _FEWEST or not set(PIXELS) <= set(recording.geometry):
        return None
    try:
        pieces = recording.gaze_pieces(every=-(-len(recording.pieces) // _MOST_PIECES))
        some = np.concatenate([gaze[:: 1 + len(gaze) // 5000] for gaze in pieces])
    except NeedsAnswer:
        return None
    x, y = (
        np.concatenate([some[f"{eye}_{axis}_px"][some[f"{eye}_gaze_valid"]] for eye in EYES]) / recording.geometry[side]
        for axis, side in zip("xy", PIXELS, strict=True)
    )
    if len(x) <= _FEWEST:
        return None
    screen = "the screen of {width_px:g}x{height_px:g}".format(**recording.geometry)
    advice = "Check --screen-px, --position-unit and --origin."
    fields = ("position_unit", "origin", *PIXELS)
    if (outside := _share_outside(x, y)) > 0.5:
        return Doubt(f"{outside:.0%} of the gaze lies outside {screen}.", advice, fields)
    if np.mean((x < _CORNER_SHARE) & (np.minimum(y, 1 - y) < _CORNER_SHARE)) > 0.9:
        return Doubt(f"the gaze never leaves one corner of {screen}.", advice, fields)
    if max(np.ptp(x), np.ptp(y)) < 0.002 and recording.origin != "top-left" and recording.unit == "px":
        return Doubt(f"the gaze never leaves the middle of {screen}.", advice, fields)
    return None


def _fixations(recording: Recording) -> Doubt | None:
    fixations = recording.tables.get("fixations", ())
    if not isinstance(fixations, np.ndarray) or len(fixations) <= _FEWEST:
        return None
    shown = recording.trials[fixations["trial"]]
    sized = shown["picture_width_px"] > 0
    if sized.sum() <= _FEWEST:
        return None
    x = fixations["x_px"][sized] / shown["picture_width_px"][sized]
    y = fixations["y_px"][sized] / shown["picture_height_px"][sized]
    if (outside := _share_outside(x, y)) <= 0.5:
        return None
    return Doubt(
        f"{outside:.0%} of the fixations lie outside their pictures.",
        "Check the pictures' size, and that positions are picture pixels from the top left.",
        ("placement",),
    )


def _share_outside(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.mean((x < 0) | (x > 1) | (y < 0) | (y > 1)))
