"""Calibrating a Tobii, and keeping track of whose calibration it holds."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from tracker.devices.base import Step, StepResult
from tracker.devices.calibrated import NO_EYES, NOT_CALIBRATING, calibration_result, failed_calibration
from tracker.devices.tobii.calls import Call, bounded
from tracker.devices.tobii.link import Link, Normalised
from tracker.errors import FovealError
from tracker.study.screen import Point, Screen

# After 10 s the SDK gives up and calls that a success. A target gets all of that time, as one with no samples shows
# in the result. Other steps get less, since a late success would pass an earlier participant's calibration off as new.
LIMITS_S = {"enter": 9.0, "collect": 12.0, "discard": 9.0, "compute": 9.0, "leave": 9.0}
OVERRUN_S = 2.0  # How much longer the next step waits for a call that overran, as the device is busy until then.
_SAME_TARGET = 0.002  # Positions come back in single precision.
_DOING = {
    "enter": "entering calibration",
    "collect": "measuring a target",
    "discard": "discarding a target",
    "compute": "computing the calibration",
    "leave": "leaving calibration",
}


class Calibrator:
    def __init__(self, screen: Screen, now_us: Callable[[], int], put_rate_back: Callable[[Link], None]) -> None:
        self._screen = screen
        self._now_us = now_us
        self._put_rate_back = put_rate_back
        # Until this time, the device may have applied an earlier participant's calibration.
        self.foreign_until_us: float = -math.inf
        self._own: bytes | None = None  # This participant's last good calibration; empty if it could not be read.
        self._own_in_force = self._in_mode = False
        self._targets: set[Point] = set()  # Those tried since the mode was entered.
        self._overran: set[Point] = set()  # Those that the device may have measured after their dot had gone.
        self._call: Call[StepResult] | None = None
        self._on_device: Call[StepResult] | None = None  # It goes on after `_call` has given up on it.
        self._awaited: Step | None = None

    def forget_earlier_participant(self, link: Link) -> bool:
        """Entering calibration mode should clear the device. True if it then holds no calibration."""

        def clear() -> bool:
            link.leave()
            try:
                link.enter(None)
            finally:
                link.leave()
            return not link.calibration()

        self.foreign_until_us = math.inf
        with suppress(FovealError):
            if bounded("clearing the last calibration", clear):
                self.foreign_until_us = -math.inf
        self._put_rate_back(link)
        return self.foreign_until_us < 0

    def resume(self, link: Link) -> bool:
        """A device that lost power lost its calibration too. False if there is one that cannot be put back."""
        self._in_mode = False
        self._on_device = None
        bounded(_DOING["leave"], link.leave)
        if own := self._own:
            bounded("being given its calibration back", lambda: link.restore(own))
            self._own_in_force = True
        return self._own != b""

    def start(self, step: Step, link: Link | None) -> None:
        """Steps run one after another, so that Escape during a target still ends in leaving the mode."""
        earlier = self._call

        def after_earlier() -> StepResult:
            if link is None:
                raise FovealError("The Tobii is not connected. Check its cable.")
            if earlier is not None:
                earlier.wait()
            if self._on_device is not None:
                self._on_device.wait(OVERRUN_S)
                if self._on_device.is_running() and step.action != "leave":
                    raise FovealError("The Tobii is still busy with an earlier step. Unplug it, then plug it in again.")
            return self._run(step, link)

        self._call = Call(_DOING[step.action], after_earlier, 2 * max(LIMITS_S.values()) + OVERRUN_S)
        self._awaited = step

    def result(self) -> StepResult | None:
        if self._awaited is None or self._call is None or not self._call.is_over():
            return None
        step = self._awaited
        self._awaited = None
        try:
            return self._call.result()
        except FovealError as error:
            return failed_calibration(str(error)) if step.action == "compute" else StepResult(False, str(error))

    def finish(self, link: Link) -> None:
        if self._in_mode or (self._call is not None and not self._call.is_over()):
            self.start(Step("leave"), link)
        if self._call is not None:
            self._call.wait()
        self._awaited = None

    def _run(self, step: Step, link: Link) -> StepResult:
        self._on_device = call = Call(_DOING[step.action], lambda: self._perform(step, link), LIMITS_S[step.action])
        call.wait()
        if call.is_running() and step.action == "collect" and step.point is not None:
            self._overran.add(step.point)
        if not call.is_running() and step.action in ("compute", "leave"):  # Validation follows, still in the mode.
            self._put_rate_back(link)
        return call.result()

    def _perform(self, step: Step, link: Link) -> StepResult:
        if step.action == "enter":
            link.leave()  # A program that crashed may have left the device in the mode.
            self._in_mode = True
            self._own_in_force = False
            self._targets.clear()
            self._overran.clear()
            link.enter(None if step.eyes == "both" else step.eyes)
        elif step.action == "leave":
            link.leave()
            self._in_mode = False
            if self._own and not self._own_in_force:  # A recalibration that failed must not cost the good one.
                link.restore(self._own)
                self._own_in_force = True
        elif not self._in_mode:
            return NOT_CALIBRATING
        elif step.action == "compute":
            return self._compute(link)
        elif step.point is not None and step.action == "discard":
            link.discard(self._normalised(step.point))
            self._targets.discard(step.point)
        elif step.point is not None:
            self._discard_overrun(link)
            self._targets.add(step.point)
            if not link.collect(self._normalised(step.point)):
                return NO_EYES
        return StepResult(True)

    def _discard_overrun(self, link: Link) -> None:
        for target in list(self._overran):
            link.discard(self._normalised(target))
            self._overran.remove(target)

    def _compute(self, link: Link) -> StepResult:
        self._discard_overrun(link)
        self._own_in_force = False
        computed = bounded(_DOING["compute"], link.compute, LIMITS_S["compute"])  # A late answer must change nothing.
        if not computed.eyes:
            return failed_calibration()
        # Every target that was tried gets a row, so that a missed one can be named. Others are the device's own.
        samples = [(target, "left", np.empty((0, 2))) for target in sorted(self._targets)] + [
            (target, eye, np.column_stack(self._screen.normalised_to_px(*positions.T)))
            for reported, eye, positions in computed.samples
            for target in self._targets
            if math.dist(reported, self._normalised(target)) < _SAME_TARGET
        ]
        result = calibration_result(computed.eyes, samples)
        if result.ok:
            self.foreign_until_us = min(self.foreign_until_us, self._now_us())
            self._own = b""
            self._own_in_force = True
            with suppress(FovealError):
                self._own = bounded("handing over the calibration", link.calibration)
        return result

    def _normalised(self, target: Point) -> Normalised:
        x, y = self._screen.px_to_normalised(*target)
        return float(x), float(y)
