"""Who has sat in a study so far, and where each of them left off."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np

from tracker.participants.identity import Person, Register, find_person, read_register
from tracker.session.info import Kind, SessionInfo
from tracker.session.reader import Session
from tracker.study.folder import Study
from tracker.study.planning.plan import Trial


@dataclass
class Attendance:
    """One visit of one participant. `path` and `info` are its latest sitting's."""

    person: Person
    sittings: list[Session]
    next_index: int = 0  # The first planned trial that has not been exposed.
    forms_done: set[str] = field(default_factory=set)  # By the names of their blocks.
    # The next three cover all of the person's visits.
    live: bool = False
    seen: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)

    @property
    def path(self) -> Path:
        return self.sittings[-1].path

    @property
    def info(self) -> SessionInfo:
        return self.sittings[-1].info

    @cached_property
    def trials(self) -> list[Trial]:
        return [Trial(*row) for row in cast(list, self.info.details.get("plan", []))]

    @property
    def subsets(self) -> dict[str, list[str]]:
        return cast(dict, self.info.details.get("subsets", {}))

    @property
    def to_go(self) -> list[int]:
        """Where in the plan the trials are that have yet to be shown, practice aside."""
        coming = enumerate(self.trials[self.next_index :], start=self.next_index)
        return [at for at, trial in coming if not trial.practice and self.skipped.isdisjoint(trial.values.values())]

    @property
    def trials_left(self) -> int:
        return len(self.to_go)

    @property
    def finished(self) -> bool:
        """No trial is left, and no form after the last one."""
        return not self.trials_left and self.forms_done >= set(cast(list, self.info.details.get("closing_forms", [])))


History = dict[Person, Attendance]  # Each person's latest visit.


def read_history(study: Study) -> History:
    """Review reports a damaged file. It must not keep the next participant waiting."""
    return history_of(read_register(study))


def history_of(register: Register) -> History:
    return {person: attendance_of(person) for person in register.people}


def find_attendance(history: History, participant: str, kind: Kind) -> Attendance | None:
    """None for somebody new. An ID that two people have is an error."""
    person = find_person(history, participant, kind)
    return history[person] if person else None


def add_to_history(history: History, session: Session) -> None:
    """Take in a session that was recorded since the history was read."""
    info = session.info
    person = find_person(history, info.participant, info.kind) or Person(info.person, info.kind, info.participant, [])
    person.sessions.append(session)
    history[person] = attendance_of(person)


def attendance_of(person: Person, visit: int | None = None) -> Attendance:
    """Of a visit that the person has begun: by default their latest."""
    visit = visit or max(session.info.visit for session in person.sessions)
    attendance = Attendance(person, [session for session in person.sessions if session.info.visit == visit])
    for session in person.sessions:
        trials = session.trials
        pictures = session.table("presentations")
        pictures = pictures[pictures["kind"] == b"picture"]
        attendance.live |= session.live
        for names, rows in (attendance.seen, ~trials["practice"]), (attendance.skipped, trials["skipped"]):
            names.update(_decoded(pictures["name"][np.isin(pictures["trial"], trials["trial"][rows])]))
    for session in attendance.sittings:
        slides = session.table("slides")
        attendance.next_index = max(attendance.next_index, int(session.trials["plan_index"].max(initial=-1)) + 1)
        attendance.forms_done.update(_decoded(slides["block"][(slides["trial"] < 0) & (slides["ended_by"] == b"form")]))
    return attendance


def _decoded(names: np.ndarray) -> list[str]:
    return [name.decode(errors="replace") for name in names.tolist()]


def times_shown(history: History, kind: Kind) -> Counter[str]:
    return Counter(name for person, attendance in history.items() if person.kind == kind for name in attendance.seen)


def numbers_held(history: History, kind: Kind) -> list[int]:
    """The places in the counterbalancing that are filled. Somebody who broke off their first visit holds none."""
    holding = [each for each in history.values() if each.live or each.info.visit > 1 or each.finished]
    return [each.info.number for each in holding if each.person.kind == kind and each.info.number]
