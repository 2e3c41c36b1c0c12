"""From a session's gaze rows to the one evenly sampled trace that detectors read."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.events.runs import Runs, moving_sum, true_runs
from tracker.session.stamps import fill_time, sampling_rate_hz
from tracker.session.tables import EYES
from tracker.study.screen import Screen

# What is known about the eyes holds this long once it can no longer be measured, and has faded by the second time.
_HOLD_MS = 500.0
_FADED_MS = 1500.0
_PLAUSIBLE_DISTANCE_MM = (200.0, 3000.0)
# Trackers extrapolate a little beyond the screen. Values like these are codes for "lost".
_MAX_PX = 1e5
# Stands in where there are too few samples to show a rate, and so too few for any event.
_ANY_RATE_HZ = 60.0


class RecordingConstants(NamedTuple):
    """What holds for a recording as a whole, so that any stretch of it can be analysed alone."""

    rate_hz: float
    distance_mm: float
    half_x_px: float
    """Half of the left eye's reading less the right's."""
    half_y_px: float
    half_z_mm: float


@dataclass(frozen=True)
class Samples:
    """One row a sampling period. Positions are NaN where gaze was lost or the row never came."""

    period_ms: float
    time_ms: np.ndarray
    x: np.ndarray
    y: np.ndarray
    x_deg: np.ndarray
    y_deg: np.ndarray
    distance_mm: np.ndarray
    delivered: np.ndarray
    pupil_seen: np.ndarray

    def __len__(self) -> int:
        return len(self.time_ms)

    @cached_property
    def valid(self) -> np.ndarray:
        return ~np.isnan(self.x)

    @cached_property
    def gaps(self) -> Runs:
        return true_runs(~self.valid)

    @cached_property
    def edges_ms(self) -> np.ndarray:
        """Row i lasts from edge i up to edge i + 1."""
        return np.append(self.time_ms, np.round(self.time_ms[-1:] + self.period_ms, 3))

    def duration_ms(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        return self.edges_ms[stops] - self.edges_ms[starts]

    def rows_in(self, duration_ms: float) -> int:
        return round(duration_ms / self.period_ms)

    def short_gaps(self, max_ms: float) -> Runs:
        """Gaps with gaze on both sides that last no longer than this. They are counted in rows, as stamps jitter."""
        starts, stops = self.gaps
        short = ((stops - starts) * self.period_ms <= max_ms * 1.005) & (starts > 0) & (stops < len(self))
        short &= self.duration_ms(starts, stops) <= max_ms + self.period_ms / 2
        return starts[short], stops[short]

    def columns(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Values of the recording's own rows, with NaN in the rows that never came."""
        return _spread(values, self.delivered, np.nan)


def _spread(values: np.ndarray, delivered: np.ndarray, blank: float) -> np.ndarray:
    if len(values) == len(delivered):
        return values
    full = np.full(len(delivered), blank, values.dtype)
    full[delivered] = values
    return full


def eye_position(gaze: np.ndarray, eye: str) -> tuple[np.ndarray, np.ndarray]:
    """One eye's gaze point, NaN where it was not measured."""
    x = gaze[f"{eye}_x_px"].copy()
    y = gaze[f"{eye}_y_px"].copy()
    lost = np.flatnonzero(~(gaze[f"{eye}_gaze_valid"].copy() & (np.maximum(np.abs(x), np.abs(y)) < _MAX_PX)))
    x[lost] = y[lost] = np.nan
    return x, y


def calibrated_eyes(gaze: np.ndarray, eyes: str) -> np.ndarray:
    """Gaze in which, if `eyes` is left or right, the other eye has no gaze point. It was never calibrated."""
    if eyes in EYES:
        gaze = gaze.copy()
        gaze[f"{EYES[1 - EYES.index(eyes)]}_gaze_valid"] = False
    return gaze


def _carried(time_ms: np.ndarray, values: np.ndarray, known: np.ndarray, rows: np.ndarray, usual: float) -> np.ndarray:
    """Values at `rows`, drawn from the nearest `known` rows on each side and fading to the usual far from both.

    Each side is a mean over 100 ms, since the last sample before a dropout is the least reliable.
    """
    if not len(known):
        return np.full(len(rows), usual)
    known_ms = time_ms[known]
    total = np.append(0.0, np.cumsum(values[known], dtype=float))
    following = np.searchsorted(known, rows)
    previous = np.maximum(following - 1, 0)
    upcoming = np.minimum(following, len(known) - 1)
    first = np.searchsorted(known_ms, known_ms[previous] - 100)
    last = np.searchsorted(known_ms, known_ms[upcoming] + 100, side="right")
    earlier = (total[previous + 1] - total[first]) / (previous + 1 - first)
    later = (total[last] - total[upcoming]) / (last - upcoming)
    since = np.where(following > 0, time_ms[rows] - known_ms[previous], np.inf).clip(1e-3, _FADED_MS)
    until = np.where(following < len(known), known_ms[upcoming] - time_ms[rows], np.inf).clip(1e-3, _FADED_MS)
    fade_since, fade_until = (np.interp(ms, [_HOLD_MS, _FADED_MS], [1, 0]) for ms in (since, until))
    weight_since = fade_since / since
    weight_until = fade_until / until
    blend = (earlier * weight_since + later * weight_until) / np.maximum(weight_since + weight_until, 1e-12)
    return usual + (blend - usual) * np.maximum(fade_since, fade_until)


def middle_value(values: np.ndarray, otherwise: float = 0.0) -> float:
    """The middle one of the measured values."""
    measured = values[~np.isnan(values)]
    return float(np.partition(measured, len(measured) // 2)[len(measured) // 2]) if len(measured) else otherwise


def mean_of_eyes(
    time_ms: np.ndarray, left: np.ndarray, right: np.ndarray, usual_half: float | None = None
) -> np.ndarray:
    """The mean of two signals. Where one is lost, the other is moved by half their recent difference: no step."""
    mean = (left + right) / 2
    left_lost = np.isnan(left)
    right_lost = np.isnan(right)
    alone = np.flatnonzero(left_lost != right_lost)
    if not len(alone):
        return mean
    half = (left - right) / 2
    usual_half = middle_value(half) if usual_half is None else usual_half
    known = np.flatnonzero(~np.isnan(half))
    single = np.fmax(left[alone], right[alone])
    side = np.where(right_lost[alone], 1, -1)
    # Where the eyes take turns and are never seen together, the hand-over itself shows their difference.
    turns = np.flatnonzero((np.diff(side) != 0) & (np.diff(time_ms[alone]) <= 100))
    known_ms = time_ms[known]
    turn_ms = time_ms[alone[turns]]
    turns = turns[np.searchsorted(known_ms, turn_ms - _HOLD_MS) == np.searchsorted(known_ms, turn_ms + _HOLD_MS)]
    if len(turns):
        half[alone[turns]] = side[turns] * (single[turns] - single[turns + 1]) / 2
        known = np.flatnonzero(~np.isnan(half))
    mean[alone] = single - side * _carried(time_ms, half, known, alone, usual_half)
    return mean


def combine_eyes(gaze: np.ndarray, constants: RecordingConstants | None = None) -> tuple[np.ndarray, np.ndarray]:
    """One gaze point a row, in screen pixels. NaN where neither eye was measured."""
    time_ms = gaze["time_us"] / 1000
    (left_x, left_y), (right_x, right_y) = (eye_position(gaze, eye) for eye in EYES)
    half_x, half_y = (None, None) if constants is None else (constants.half_x_px, constants.half_y_px)
    return mean_of_eyes(time_ms, left_x, right_x, half_x), mean_of_eyes(time_ms, left_y, right_y, half_y)


def _eye_depths_mm(gaze: np.ndarray) -> list[np.ndarray]:
    low, high = _PLAUSIBLE_DISTANCE_MM
    depths = [gaze[f"{eye}_eye_z_mm"].copy() for eye in EYES]
    for eye, depth in zip(EYES, depths, strict=True):
        depth[~(gaze[f"{eye}_eye_valid"] & (depth > low) & (depth < high))] = np.nan
    return depths


def recording_constants(time_us: np.ndarray, gaze: np.ndarray) -> RecordingConstants:
    """From a run of consecutive stamps, and any fair sample of the rows."""
    rate_hz = sampling_rate_hz(time_us)
    (left_x, left_y), (right_x, right_y) = (eye_position(gaze, eye) for eye in EYES)
    left_z, right_z = _eye_depths_mm(gaze)
    halves = (middle_value(difference) / 2 for difference in (left_x - right_x, left_y - right_y, left_z - right_z))
    distance_mm = middle_value(np.concatenate([left_z, right_z]), np.nan)
    return RecordingConstants(_ANY_RATE_HZ if np.isnan(rate_hz) else rate_hz, distance_mm, *halves)


def _eye_distance_mm(
    gaze: np.ndarray, time_ms: np.ndarray, screen: Screen, constants: RecordingConstants
) -> np.ndarray:
    """The measured distance, smoothed so that its noise does not pass for eye movement. Else the screen's own."""
    usual_mm = constants.distance_mm
    if np.isnan(usual_mm) or not len(gaze):
        return np.full(len(gaze), screen.distance_mm, np.float32)
    left, right = _eye_depths_mm(gaze)
    distance = mean_of_eyes(time_ms, left, right, constants.half_z_mm)
    lost = np.isnan(distance)
    distance[lost] = _carried(time_ms, distance, np.flatnonzero(~lost), np.flatnonzero(lost), usual_mm)
    half = min(round(0.1 * constants.rate_hz), len(gaze))
    extra = moving_sum(distance - np.float32(usual_mm), half, half) / (2 * half + 1)
    return (usual_mm + extra).astype(np.float32)


def prepare_samples(gaze: np.ndarray, screen: Screen, constants: RecordingConstants) -> Samples:
    period_ms = 1000 / constants.rate_hz
    own_ms = gaze["time_us"] / 1000
    time_ms, delivered = fill_time(own_ms, period_ms)
    x, y = combine_eyes(gaze, constants)
    distance_mm = _eye_distance_mm(gaze, own_ms, screen, constants)
    x_deg, y_deg = screen.px_to_deg(x, y, distance_mm)
    traces = {"x": x, "y": y, "x_deg": x_deg, "y_deg": y_deg, "distance_mm": distance_mm}
    pupil_seen = _spread(gaze["left_pupil_valid"] | gaze["right_pupil_valid"], delivered, False)
    spread = {name: _spread(values, delivered, np.nan) for name, values in traces.items()}
    return Samples(period_ms, time_ms, delivered=delivered, pupil_seen=pupil_seen, **spread)


def angle_deg(x1_deg: np.ndarray, y1_deg: np.ndarray, x2_deg: np.ndarray, y2_deg: np.ndarray) -> np.ndarray:
    """The angle between gaze directions. Azimuth counts for less away from the horizon."""
    across = (x2_deg - x1_deg) * np.cos((y1_deg + y2_deg) * (np.pi / 360))
    return np.sqrt(across * across + (y2_deg - y1_deg) ** 2)


def speed_deg_s(samples: Samples, x_deg: np.ndarray, y_deg: np.ndarray, window_ms: float) -> np.ndarray:
    """The speed between the ends of a window around each row. With a window of one step, the step to that row."""
    steps = max(1, samples.rows_in(window_ms))
    speed = np.full(len(samples), np.nan, np.float32)
    if len(samples) > steps:
        elapsed_ms = (samples.time_ms[steps:] - samples.time_ms[:-steps]).astype(np.float32)
        np.maximum(elapsed_ms, steps * samples.period_ms / 2, out=elapsed_ms)
        moved = angle_deg(x_deg[:-steps], y_deg[:-steps], x_deg[steps:], y_deg[steps:])
        speed[(steps + 1) // 2 : len(samples) - steps // 2] = 1000 * moved / elapsed_ms
    return speed
