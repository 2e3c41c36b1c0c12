"""Who has sat in a study so far, and where each of them left off."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from tracker.errors import FovealError
from tracker.session.info import Kind, SessionInfo
from tracker.session.reader import Session
from tracker.study.folder import Study
from tracker.study.plan import Planned
from tracker.study.session_files import folded


@dataclass
class Attendance:
    """One participant's sittings of one kind. `path` and `info` are the latest sitting's."""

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


History = dict[tuple[Kind, str], Attendance]


def history_key(info: SessionInfo) -> tuple[Kind, str]:
    """`p01` and `P01` are one participant. A pilot or a simulation under the same ID is another."""
    return info.kind, folded(info.participant)


def read_history(study: Study) -> History:
    history: History = {}
    for path in study.session_paths():
        try:
            add_to_history(history, Session(path))
        except FovealError:  # Review reports a damaged file. It must not keep the next participant waiting.
            continue
    return history


def add_to_history(history: History, session: Session) -> None:
    trials = session.trials
    attendance = history.setdefault(history_key(session.info), Attendance(session.path, session.info))
    if session.info.sitting > attendance.info.sitting:
        attendance.path, attendance.info = session.path, session.info
    attendance.live |= session.live
    attendance.next_index = max(attendance.next_index, int(trials["plan_index"].max(initial=-1)) + 1)
    for names, rows in (attendance.seen, ~trials["practice"]), (attendance.skipped, trials["skipped"]):
        names.update(name.decode(errors="replace") for name in trials["picture"][rows])


def times_shown(history: History, kind: Kind) -> Counter[str]:
    return Counter(name for key, attendance in history.items() if key[0] == kind for name in attendance.seen)
