"""Calibrating alone: position, nine points, validation, and what to do when it is not good enough."""

import math
from dataclasses import dataclass, replace

from tracker.protocol.calibration.collecting import CalibrationMode, Fit
from tracker.protocol.calibration.seating import one_eye_option, seat_participant, use_one_eye
from tracker.protocol.calibration.validation import Validation, validate
from tracker.protocol.sitting import Sitting, Stopped, microseconds
from tracker.protocol.views import Mark, Option, Page, Verdict
from tracker.session.tables import EYES
from tracker.study.model.names import fill
from tracker.study.screen import Point

_CHECK_WARNING_S = 3.0
_MOST_TO_REDO = 6  # With more bad points than this, the head's place is the likelier cause.
_NEIGHBOURS_REDONE = 2


def calibrate(sitting: Sitting, guided: bool = False) -> None:
    """Returns only after a validation has passed or the experimenter's override has been logged."""
    verdict = sitting.persist(_Calibration(sitting, guided).run)
    sitting.wanted -= {"recalibrate", "check"}
    if verdict is not None:
        sitting.ask(verdict)


def check_drift(sitting: Sitting) -> None:
    """Asks for a new calibration if gaze has drifted."""
    text = sitting.text
    passed = _check(sitting, "drift", "Drift check")
    sitting.wanted.discard("check")
    if not passed:
        sitting.wanted.add("recalibrate")
        sitting.ask(Page("drifted", text.failed_title, text.drifted, (Option("on", text.proceed),), "on"))


def closing_validation(sitting: Sitting) -> None:
    _check(sitting, "closing", "Closing validation")


def _check(sitting: Sitting, kind: str, activity: str) -> bool:
    def once() -> bool:
        onset_us = sitting.show(Page("check", sitting.text.calibration_title, sitting.text.check))
        sitting.choice(onset_us + microseconds(_CHECK_WARNING_S))
        return validate(sitting, kind).passed

    sitting.state.activity = activity
    return sitting.persist(once)


@dataclass
class _Calibration:
    sitting: Sitting
    guided: bool
    failures: int = 0

    def run(self) -> Verdict | None:
        """The page that says it passed, or None after an override."""
        sitting = self.sitting
        text = self.sitting.text
        while True:
            seat_participant(sitting)
            if self.guided:
                self._practise()
            sitting.state.activity = "Calibration"
            self._ask(Page("calibrate", text.calibration_title, text.calibration, (Option("on", text.start),), "on"))
            with CalibrationMode(sitting) as mode:
                choice, fit, validation = self._attempts(mode)
            if choice == "override":
                self._override(fit, validation)
                return None
            if choice == "passed":
                return self._verdict(text.passed_title, text.passed, validation)

    def _attempts(self, mode: CalibrationMode) -> tuple[str, Fit, Validation | None]:
        """Redo points until the result is `passed`, `override` or `restart`."""
        sitting = self.sitting
        points = mode.points
        kind = "full"
        while True:
            fit = mode.fit(points, kind)
            validation = validate(sitting, "validation") if fit.covers(sitting.info.eyes) and not fit.missed else None
            if validation is not None and validation.passed:
                return "passed", fit, validation
            self.failures += 1
            points = _points_to_redo(fit, validation)
            kind = "redo"
            choice = self._ask(self._failure(mode.points, points, fit, validation))
            if choice == "override" or choice == "restart":
                return choice, fit, validation
            if choice in EYES:
                use_one_eye(sitting, choice)
                points = fit.missed

    def _ask(self, page: Page) -> str | None:
        """An interruption must pass through here, so that the device leaves calibration mode."""
        self.sitting.show(page)
        choice = self.sitting.choice()
        if choice == "stop":
            raise Stopped("stopped")
        return choice

    def _practise(self) -> None:
        sitting = self.sitting
        text = self.sitting.text
        sitting.state.activity = "Practice calibration"
        self._ask(Page("guided", text.guided_title, text.guided, (Option("on", text.start),), "on"))
        with CalibrationMode(sitting) as mode:
            fit = mode.fit(mode.points, "practice", text.guided_captions)
            validation = validate(sitting, "practice") if fit.status != "failed" else None
        self.guided = False
        self._ask(replace(self._verdict(text.guided_done_title, text.guided_done, validation), name="guided-done"))

    def _verdict(self, title: str, body: str, validation: Validation | None) -> Verdict:
        text = self.sitting.text
        page = Verdict("passed", title, body, (Option("on", text.proceed),), "on")
        if validation is None:
            return page
        row = validation.row[0]
        names = dict(zip(EYES, text.eye_names, strict=True))
        figures = tuple(
            (names[eye], float(row[f"{eye}_accuracy_deg"]), float(row[f"{eye}_rms_deg"]), float(row[f"{eye}_loss"]))
            for eye in validation.shortfalls
        )
        return replace(page, passed=validation.passed, marks=validation.marks(), figures=figures)

    def _failure(self, every: list[Point], redo: list[Point], fit: Fit, validation: Validation | None) -> Verdict:
        sitting = self.sitting
        text = self.sitting.text
        needs_help = self.failures >= sitting.protocol.calibration.attempts
        if validation is not None:
            cause = text.failed_loss if "loss" in validation.shortfalls.values() else text.failed_accuracy
        elif 0 < len(fit.missed) < len(every):
            points = ", ".join(text.point_names[every.index(point)] for point in fit.missed)
            cause = fill(text.failed_missed, {"points": points})
        else:
            cause = text.failed_calibration
        # Giving up an eye that the tracker can calibrate is the experimenter's decision.
        good_eyes = [eye for eye in EYES if fit.status == f"{eye}-only"]
        if validation is not None and needs_help:
            good_eyes = [eye for eye, shortfall in validation.shortfalls.items() if not shortfall]
        options = [one_eye_option(sitting, eye) for eye in good_eyes if sitting.info.eyes == "both"]
        if needs_help:
            options = [Option("stop", text.stop), Option("override", text.override), *options]
        options.append(Option("restart", text.redo_all))
        if 0 < len(redo) <= _MOST_TO_REDO:
            options.append(Option("redo", text.redo_points))
        else:
            redo = []
        page = self._verdict(text.experimenter_title if needs_help else text.failed_title, cause, validation)
        return replace(
            page,
            name="experimenter" if needs_help else "failed",
            options=tuple(options),
            default=None if needs_help else options[-1].name,
            warning=fit.detail if needs_help else "",
            marks=(*page.marks, *(Mark(point, bad=point in redo) for point in every)),
        )

    def _override(self, fit: Fit, validation: Validation | None) -> None:
        """Even then, the session says how good its gaze is."""
        sitting = self.sitting
        sitting.notice("override", f"The experimenter went on after {self.failures} failures. Last fit: {fit.status}.")
        validation = validation or validate(sitting, "validation")
        validation.row["overridden"] = True
        validation.store(sitting)


def _points_to_redo(fit: Fit, validation: Validation | None) -> list[Point]:
    """Those that were missed. Or else, of the four points around each bad validation target, the worst fitted."""
    if validation is None:
        return fit.missed
    redo: set[Point] = set()
    for target in validation.bad_targets:
        around = sorted(fit.errors_px, key=lambda point: math.dist(point, target))[:4]
        redo.update(sorted(around, key=fit.errors_px.__getitem__)[-_NEIGHBOURS_REDONE:])
    return sorted(redo)
