"""Who has sat in a study so far, and where each of them left off."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from tracker.participants.identity import Person, Register, find_person, read_register
from tracker.session.info import Kind, SessionInfo
from tracker.session.reader import Session
from tracker.study.folder import Study
from tracker.study.plan import Planned


@dataclass
class Attendance:
    """One participant's sittings of one kind. `path` and `info` are the latest sitting's."""

    person: Person
    path: Path
    info: SessionInfo
    live: bool = False
    next_index: int = 0  # The first planned trial whose picture has not been up.
    seen: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)

    @property
    def plan(self) -> list[Planned]:
        return [Planned(*row) for row in cast(list, self.info.details.get("plan", []))]

    @property
    def to_go(self) -> list[int]:
        """Where in the plan the trials are that have yet to be shown, practice aside."""
        coming = enumerate(self.plan[self.next_index :], start=self.next_index)
        return [index for index, trial in coming if not trial.practice and trial.picture not in self.skipped]

    @property
    def trials_left(self) -> int:
        return len(self.to_go)


History = dict[Person, Attendance]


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


def attendance_of(person: Person) -> Attendance:
    latest = person.sessions[-1]
    attendance = Attendance(person, latest.path, latest.info)
    for session in person.sessions:
        trials = session.trials
        attendance.live |= session.live
        attendance.next_index = max(attendance.next_index, int(trials["plan_index"].max(initial=-1)) + 1)
        for names, rows in (attendance.seen, ~trials["practice"]), (attendance.skipped, trials["skipped"]):
            names.update(name.decode(errors="replace") for name in trials["picture"][rows])
    return attendance


def times_shown(history: History, kind: Kind) -> Counter[str]:
    return Counter(name for person, attendance in history.items() if person.kind == kind for name in attendance.seen)
