"""Measuring gaze on known targets, and judging it against the study's thresholds."""

from dataclasses import dataclass

import numpy as np

from tracker.calibration.judging import describe, eyes_in_use, shortfall
from tracker.calibration.points import VALIDATION_POINTS, in_pixels
from tracker.calibration.quality import mean_quality, measure_target
from tracker.protocol.calibration.targets import show_target, shuffled
from tracker.protocol.sitting import Sitting, microseconds
from tracker.protocol.views import Blank, Mark
from tracker.session.tables import make_row
from tracker.study.screen import Point

_LATE_SAMPLES_US = 1_000_000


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
        sitting.state.validation = f"Validation {describe(self.row[0], sitting.info.eyes)}"


def validate(sitting: Sitting, kind: str) -> Validation:
    settings = sitting.protocol.calibration
    rig = sitting.rig
    screen = sitting.screen
    start_us = rig.now_us()
    spans = []
    for target in shuffled(in_pixels(VALIDATION_POINTS, screen), sitting):
        show_target(sitting, target)
        spans.append((target, rig.now_us(), rig.now_us() + microseconds(settings.measure_s)))
        sitting.choice(spans[-1][2])
    end_us = sitting.show(Blank(sitting.protocol.mask_colour, in_trial=False))
    sitting.until(lambda: (sitting.status.last_sample_us or 0) >= end_us, end_us + _LATE_SAMPLES_US)
    gaze = rig.recent_gaze(start_us, end_us)
    attempt = sitting.next_number("validations")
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
