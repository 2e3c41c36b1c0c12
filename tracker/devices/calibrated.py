"""The outcome of a calibration, in the same form for every tracker."""

from collections.abc import Collection, Iterable

import numpy as np

from tracker.devices.base import StepResult
from tracker.session.tables import EYES, blank_rows
from tracker.study.screen import Point

NOT_CALIBRATING = StepResult(False, "The tracker is not in calibration mode.")
NO_EYES = StepResult(False, "The tracker did not see the eyes at this target.")


def failed_calibration(detail: str = "The tracker could not compute a calibration.") -> StepResult:
    return StepResult(False, detail, "failed", blank_rows("calibration_points"))


def calibration_result(eyes: Collection[str], samples: Iterable[tuple[Point, str, np.ndarray]]) -> StepResult:
    """From the eyes that succeeded, and (target, eye, rows of x and y in pixels) for the samples that were used.

    A target that is listed twice gets one row. A success that rests on no sample is a failure.
    """
    by_target: dict[Point, dict[str, list[np.ndarray]]] = {}
    for target, eye, positions in samples:
        by_target.setdefault(target, {}).setdefault(eye, []).extend(positions[np.isfinite(positions).all(axis=1)])
    rows = blank_rows("calibration_points", len(by_target))
    for row, (target, by_eye) in zip(rows, by_target.items(), strict=True):
        row["target_x_px"], row["target_y_px"] = target
        for eye in eyes:
            if used := by_eye.get(eye):
                row[f"{eye}_samples"] = len(used)
                row[f"{eye}_x_px"], row[f"{eye}_y_px"] = np.mean(used, axis=0)
    good = [eye for eye in EYES if rows[f"{eye}_samples"].any()]
    if not good:
        return failed_calibration("The tracker found no usable calibration target.")
    return StepResult(True, status="success" if len(good) == 2 else f"{good[0]}-only", points=rows)
