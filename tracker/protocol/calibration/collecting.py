"""The device's side of a calibration: entering its mode, collecting points, and always leaving again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat

import numpy as np

from tracker.calibration.judging import eyes_in_use
from tracker.calibration.points import CALIBRATION_POINTS, in_pixels
from tracker.devices.base import Step, StepResult
from tracker.protocol.calibration.targets import show_target, shuffled
from tracker.protocol.sitting import LOOK_EVERY_US, Sitting
from tracker.protocol.views import Blank, Target
from tracker.session.tables import blank_rows
from tracker.study.screen import Point

_STEP_LIMIT_US = 30_000_000  # Trackers time out by themselves before this.
_NO_ANSWER = StepResult(False, "The tracker did not answer.")
_SAME_POINT_PX = 2
_READING_S = 1.2


@dataclass
class Fit:
    status: str = "failed"
    detail: str = ""
    missed: list[Point] = field(default_factory=list)
    errors_px: dict[Point, float] = field(default_factory=dict)  # At each point, for the worse eye.

    def covers(self, eyes: str) -> bool:
        return self.status in ("success", f"{eyes}-only")


class CalibrationMode:
    """Points are kept for as long as the device stays in its mode, so some can be redone alone."""

    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting
        self.points = in_pixels(CALIBRATION_POINTS, sitting.screen)
        self._entered = self._pending = False
        self._collected: set[Point] = set()

    def __enter__(self) -> "CalibrationMode":
        return self

    def __exit__(self, *_: object) -> None:
        sitting = self._sitting
        if self._entered or self._pending:
            if isinstance(sitting.view, Target):
                sitting.show(Blank(sitting.view.colour, in_trial=False))
            sitting.rig.start_step(Step("leave"))
            self._result(interruptible=False)

    def fit(self, points: Sequence[Point], kind: str, captions: Sequence[str] = ()) -> Fit:
        sitting = self._sitting
        attempt = sitting.next_number("calibrations")
        start_us = sitting.rig.now_us()

        def log(status: str) -> None:
            end_us = sitting.rig.now_us()
            sitting.write("calibrations", attempt=attempt, kind=kind, start_us=start_us, end_us=end_us, status=status)

        status = "abandoned"
        log(status)
        try:
            result = self._collect_and_compute(points, captions)
            status = result.status or "failed"
        finally:
            log(status)
        rows = blank_rows("calibration_points") if result.points is None else result.points.copy()
        rows["attempt"] = attempt
        sitting.rig.write("calibration_points", rows)
        if not result.ok:
            sitting.notice("calibration_failed", result.detail)
            return Fit(
                detail=result.detail, missed=[p for p in self.points if self._entered and p not in self._collected]
            )
        errors = {point: self._error_px(rows, point) for point in self.points}
        return Fit(status, missed=[point for point, error in errors.items() if math.isnan(error)], errors_px=errors)

    def _collect_and_compute(self, points: Sequence[Point], captions: Sequence[str]) -> StepResult:
        sitting = self._sitting
        sitting.show(Blank(sitting.protocol.mask_colour, in_trial=False))
        if not self._entered:
            result = self._step(Step("enter", eyes=sitting.info.eyes))
            if not result.ok:
                return result
            self._entered = True
            points = self.points
        for point in self._collected.intersection(points):
            self._step(Step("discard", point))
            self._collected.discard(point)
        for point, caption in zip(shuffled(points, sitting), chain(captions, repeat("")), strict=False):
            show_target(sitting, point, caption, _READING_S if caption else 0)
            if self._step(Step("collect", point)).ok or self._step(Step("collect", point)).ok:  # A blink costs one try.
                self._collected.add(point)
        return self._step(Step("compute"))

    def _error_px(self, rows: np.ndarray, point: Point) -> float:
        """NaN if the device has nothing for an eye that it calibrated, whatever it said when collecting."""
        here = rows[np.hypot(rows["target_x_px"] - point[0], rows["target_y_px"] - point[1]) < _SAME_POINT_PX]
        eyes = [eye for eye in eyes_in_use(self._sitting.info.eyes) if rows[f"{eye}_samples"].any()]
        if not len(here) or not eyes:
            return math.nan
        return float(np.max([np.hypot(here[f"{eye}_x_px"] - point[0], here[f"{eye}_y_px"] - point[1]) for eye in eyes]))

    def _step(self, step: Step) -> StepResult:
        self._pending = True
        self._sitting.rig.start_step(step)
        return self._result(interruptible=True)

    def _result(self, interruptible: bool) -> StepResult:
        sitting = self._sitting
        rig = self._sitting.rig
        limit_us = rig.now_us() + _STEP_LIMIT_US
        while (result := rig.step_result()) is None and rig.now_us() < limit_us:
            if interruptible:
                sitting.wait(rig.now_us() + LOOK_EVERY_US)
            else:
                event = sitting.stage.wait(rig.now_us() + LOOK_EVERY_US)
                sitting.look_around()
                if event is not None and event.kind in ("close", "quit"):
                    sitting.wanted.add("stop")
        self._pending = False
        return result or _NO_ANSWER
