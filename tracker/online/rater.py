"""One rater, over all their sittings. A sitting ends with a long silence or with the server."""

import threading
import time
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import cast

import numpy as np

from tracker.online.attention import count_failures, failed_checks
from tracker.online.pictures import Pictures
from tracker.online.reports import Refused, Report, Rows
from tracker.online.script import Script
from tracker.online.settings import OnlineSettings
from tracker.online.steps import Step
from tracker.online.writer import SittingWriter
from tracker.participants.history import Attendance
from tracker.participants.private import PrivateAnswers, platform_id_of, write_private
from tracker.session.info import SessionInfo, software_versions, utc_now
from tracker.session.tables import make_row
from tracker.study.folder import Study
from tracker.study.languages.lookup import Language
from tracker.study.planning.plan import Plan
from tracker.study.session_files import journal_path


@dataclass(eq=False)
class Rater:
    """Hold `lock` to call a method."""

    study: Study
    settings: OnlineSettings
    info: SessionInfo  # Of the latest sitting.
    script: Script
    platform_id: str = ""
    next_step: int = 0
    seen: set[int] = field(default_factory=set)  # The planned trials that ran whole, or were skipped.
    skipped: set[str] = field(default_factory=set)
    failures: int = 0
    at_work: bool = True
    heard_s: float = field(default_factory=time.monotonic)
    lock: threading.Lock = field(default_factory=threading.Lock)
    writer: SittingWriter | None = None
    has_sat: bool = False
    _private: PrivateAnswers = field(init=False)

    @property
    def is_attentive(self) -> bool:
        return self.failures <= self.settings.failures_allowed

    @property
    def has_place(self) -> bool:
        return self.is_attentive and (self.at_work or self.info.complete)

    def pictures_held(self) -> set[str]:
        """Those that they have seen through, and while they are at work those still to come."""
        held: set[str] = set()
        lost: set[str] = set()
        for at, step in enumerate(self.script.steps if self.is_attentive else []):
            if step.kind == "trial" and not self.script.plan.trials[step.plan_index].practice:
                counts = step.plan_index in self.seen or (self.at_work and at >= self.next_step)
                (held if counts else lost).update(self.script.pictures_of(step))
        return held - (lost - self.skipped)

    def leaves_out(self, step: Step) -> bool:
        """A picture that was skipped never comes back, and one that is broken must not hold anybody up."""
        names = self.script.pictures_of(step)
        return any(name in self.skipped or self.script.pictures.checked(name) is None for name in names)

    def due(self) -> int:
        """The next step that must be reported, or the number of steps if none is left."""
        steps = self.script.steps
        coming = range(self.next_step, len(steps))
        return next((at for at in coming if steps[at].is_stored and not self.leaves_out(steps[at])), len(steps))

    def sit_down(self) -> SittingWriter:
        """Begin a sitting, unless one is open."""
        if self.writer is None:
            changes = {"sitting": self.info.sitting + 1, "started_utc": utc_now(), "software": software_versions()}
            info = self.info.model_copy(update=changes | {"end_reason": "", "recovered": False} if self.has_sat else {})
            path = self._free_path()
            self._private = PrivateAnswers(participant=info.participant, person=info.person)
            if self.platform_id and not self.has_sat:
                self._private.platform_id = self.platform_id
                write_private(self.study, path, self._private)
            self.writer = SittingWriter(path, info, self.script.manifest, self.script.plan.design)
            self.info = info
            self.at_work = True
            self.has_sat = True
        return self.writer

    def _free_path(self) -> Path:
        names = (f"{self.info.participant}{f'_{number}' * (number > 1)}.h5" for number in count(1))
        paths = (self.study.sessions_dir / name for name in names)
        return next(path for path in paths if not path.exists() and not journal_path(path).exists())

    def store(self, at: int, report: Report) -> None:
        """On the disk when this returns. A step that is reported again is stored only once."""
        if at >= self.next_step and not self.info.complete:
            if at > self.due() or not self.script.steps[at].is_stored:
                raise Refused("That step is not due.")
            self._append(at, report)
        if self.writer:
            self.writer.sync()

    def _append(self, at: int, report: Report) -> None:
        step = self.script.steps[at]
        writer = self.sit_down()
        rows = Rows(self.script, step, report, writer.counts)
        for answer in rows.private:
            self._private.keep(answer.block, answer.trial, answer.question, answer.answer)
        if rows.private:
            write_private(self.study, writer.path, self._private)
        passed = [each for each in self.script.steps[self.next_step : at] if each.kind == "trial"]
        details = [f"{', '.join(self.script.pictures_of(each))}: skipped earlier, or broken." for each in passed]
        time_us = rows.tables["slides"]["onset_us"][0]
        notices = [make_row("notices", time_us=time_us, kind="left_out", detail=detail) for detail in details]
        info = None
        if "window_px" not in self.info.details:
            browser = {"window_px": list(report.window_px), "frame_ms": report.frame_ms}
            info = self.info.model_copy(update={"details": self.info.details | browser})
        writer.append(rows.tables | ({"notices": np.concatenate(notices)} if notices else {}), info)
        self.info = info or self.info
        self.next_step = at + 1
        if "responses" in rows.tables:
            self.failures += count_failures(rows.tables["responses"], self.settings)
        if "trials" in rows.tables:
            self._note_trials(rows.tables["trials"])

    def _note_trials(self, trials: np.ndarray) -> None:
        plan = self.script.plan
        self.seen.update(trials["plan_index"][trials["completed"] | trials["skipped"]].tolist())
        for index in trials["plan_index"][trials["skipped"]].tolist():
            self.skipped.update(plan.pictures_of(plan.trials[index]))

    def get_up(self, reason: str) -> SittingWriter | None:
        """End the sitting. The caller closes what is returned, which takes a while."""
        writer = self.writer
        if writer is not None:
            info = self.info.model_copy(update={"end_reason": reason, "complete": reason == "finished"})
            writer.append({}, info)
            writer.sync()
            self.info = info
        self.writer = None
        self.at_work = False
        return writer

    @classmethod
    def restored(cls, study: Study, settings: OnlineSettings, pictures: Pictures, earlier: Attendance) -> "Rater":
        """With the design and the texts that they began with, even if the study's have changed."""
        latest = earlier.sittings[-1]
        info = earlier.info
        assert latest.manifest and latest.design
        plan = Plan(latest.design, info.visit, info.groups, earlier.trials, earlier.subsets)
        checks = cast(list, info.details.get("checks", []))
        script = Script(latest.manifest, plan, Language(latest.manifest, info.language), checks, pictures)
        rater = cls(study, settings, info, script, failures=failed_checks(earlier.person.originals, settings))
        rater.has_sat = True
        rater.platform_id = platform_id_of(study, earlier.sittings[0].path)
        # Somebody who was cut off by the server's end is probably still there.
        rater.at_work = info.end_reason in ("", "crash", "signal")
        for session in earlier.sittings:
            rater._note_trials(session.trials)
        for at, step in enumerate(script.steps):
            done = step.plan_index < earlier.next_index if step.kind == "trial" else step.block in earlier.forms_done
            rater.next_step = at + 1 if done and step.is_stored else rater.next_step
        return rater
