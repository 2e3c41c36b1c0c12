"""Measuring gaze on known targets, and judging it against the study's thresholds."""

from dataclasses import dataclass

import numpy as np

from tracker.calibration.quality import mean_quality, measure_target
from tracker.calibration.targets import VALIDATION_POINTS, in_pixels, show_target, shuffled
from tracker.devices.base import Point
from tracker.protocol.settings import CalibrationSettings
from tracker.protocol.sitting import Sitting, microseconds
from tracker.protocol.views import Blank, Mark
from tracker.session.tables import EYES, make_row

_LATE_SAMPLES_US = 1_000_000


def eyes_in_use(eyes: str) -> tuple[str, ...]:
    return (eyes,) if eyes in EYES else EYES


def shortfall(row: np.void, eye: str, settings: CalibrationSettings, max_error_deg: float) -> str:
    """`loss`, `accuracy` or nothing, for one target's row or a whole validation's."""
    if not row[f"{eye}_loss"] <= settings.max_loss or np.isnan(row[f"{eye}_accuracy_deg"]):
        return "loss"
    noisy = settings.max_rms_deg is not None and not row[f"{eye}_rms_deg"] <= settings.max_rms_deg
    return "accuracy" if noisy or row[f"{eye}_accuracy_deg"] > max_error_deg else ""


def describe(row: np.void, eyes: str) -> str:
    """A `validations` row in a sentence, for the experimenter."""
    result = "overridden" if row["overridden"] else "passed" if row["passed"] else "failed"
    figures = [
        f"{eye} eye {row[f'{eye}_accuracy_deg']:.2f}° off, {row[f'{eye}_rms_deg']:.2f}° RMS, "
        f"{row[f'{eye}_loss']:.0%} lost"
        if np.isfinite(row[f"{eye}_accuracy_deg"])
        else f"{eye} eye not seen"
        for eye in eyes_in_use(eyes)
    ]
    return f"{result}: {'; '.join(figures)}"


@dataclass
class Validation:
    row: np.ndarray
    points: np.ndarray
    shortfalls: dict[str, str]  # For each eye in use.
    bad_targets: list[Point]

    @property
    def passed(self) -> bool:
        return not any(self.shortfalls.values())

    def marks(self) -> tuple[Mark, ...]:
        return tuple(Mark(_target(row), (self._gaze(row, "left"), self._gaze(row, "right"))) for row in self.points)

    def _gaze(self, row: np.void, eye: str) -> Point | None:
        seen = eye in self.shortfalls and np.isfinite(row[f"{eye}_x_px"])
        return (float(row[f"{eye}_x_px"]), float(row[f"{eye}_y_px"])) if seen else None

    def store(self, sitting: Sitting) -> None:
        sitting.rig.write("validations", self.row)
        sitting.standing.validation = f"Validation {describe(self.row[0], sitting.info.eyes)}"


def validate(sitting: Sitting, kind: str) -> Validation:
    settings, rig, screen = sitting.protocol.calibration, sitting.rig, sitting.screen
    start_us, spans = rig.now_us(), []
    for target in shuffled(in_pixels(VALIDATION_POINTS, screen), sitting):
        show_target(sitting, target)
        spans.append((target, rig.now_us(), rig.now_us() + microseconds(settings.measure_s)))
        sitting.choice(spans[-1][2])
    end_us = sitting.show(Blank(sitting.protocol.mask_colour, in_trial=False))
    sitting.until(lambda: (sitting.status.last_sample_us or 0) >= end_us, end_us + _LATE_SAMPLES_US)
    gaze, attempt = rig.recent_gaze(start_us, end_us), sitting.next_attempt("validations")
    points = np.concatenate(
        [measure_target(gaze, point, screen, start, end, rig.device.rate_hz, attempt) for point, start, end in spans]
    )
    row = make_row("validations", attempt=attempt, kind=kind, start_us=start_us, end_us=end_us, **mean_quality(points))
    max_error_deg = settings.max_drift_deg if kind in ("drift", "closing") else settings.max_error_deg
    eyes = eyes_in_use(sitting.info.eyes)
    # A mean over the targets that were seen would hide one at which an eye was never found.
    shortfalls = {
        eye: "loss"
        if np.isnan(points[f"{eye}_accuracy_deg"]).any()
        else shortfall(row[0], eye, settings, max_error_deg)
        for eye in eyes
    }
    bad = [_target(point) for point in points if any(shortfall(point, eye, settings, max_error_deg) for eye in eyes)]
    validation = Validation(row, points, shortfalls, bad)
    row["passed"] = validation.passed
    rig.write("validation_points", points)
    validation.store(sitting)
    return validation


def _target(row: np.void) -> Point:
    return float(row["target_x_px"]), float(row["target_y_px"])
