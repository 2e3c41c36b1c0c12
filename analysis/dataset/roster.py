"""Who has been recorded in a study, whether they are done, and how good their data are."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.dataset.sittings import validations
from tracker.participants.history import Attendance, History, attendance_of, history_of
from tracker.participants.identity import Register, read_register
from tracker.participants.summary import whole_trial_loss
from tracker.progress import Progress
from tracker.session.reader import Session
from tracker.study.folder import Study

COLUMNS = [
    "participant",
    "marked_id",
    "kind",
    "source",
    "status",
    "trials",
    "accuracy_deg",
    "loss",
    "started",
    "session",
    "trials_left",
]


@dataclass
class Roster:
    register: Register
    history: History
    rows: pd.DataFrame
    """One a participant, over all their sittings. A file that cannot be read has a row of its own."""
    notes: list[str]


def roster(study: Study, progress: Progress) -> Roster:
    register = read_register(study, progress=progress)
    rows: list[dict[str, object]] = [
        {
            "participant": path.stem,
            "marked_id": path.name,
            "status": "Unreadable",
            "session": path.name,
            "trials_left": 0,
        }
        for path in register.unreadable
    ]
    history = history_of(register)
    for done, person in enumerate(register.people):
        progress("Measuring quality", done, len(register.people))
        rows.append(_row(history[person], person.originals))
    for person in register.returned:
        rows.append(_row(attendance_of(person), person.sessions) | {"status": "Withdrawn", "trials_left": 0})
    return Roster(
        register, history, pd.DataFrame(rows, columns=COLUMNS), [*register.notes(), *register.unreadable.values()]
    )


def _row(attendance: Attendance, sessions: list[Session]) -> dict[str, object]:
    info, left = attendance.info, attendance.trials_left
    closed = [session for session in sessions if not session.live and session.path.exists()]
    losses = [loss for session in closed for loss in _losses(session.path, session.path.stat().st_mtime_ns)]
    # The last validation of each sitting is the one that its trials were recorded under.
    errors = [error for session in closed for error in validations(session, b"validation")["accuracy_deg"].tail(1)]
    return {
        "participant": attendance.person.label,
        "marked_id": attendance.person.marked_id,
        "kind": "imported" if info.source == "imported" and info.kind == "real" else info.kind,
        "source": info.source,
        "status": "Recording" if attendance.live else f"{left} to go" if left else "Done",
        "trials": sum(int(_whole(session).sum()) for session in sessions),
        "accuracy_deg": pd.Series(errors, dtype=float).max(),
        "loss": np.mean(losses) if losses else np.nan,
        "started": None if info.source == "imported" else _local(min(session.info.started_utc for session in sessions)),
        "session": attendance.path.name,
        "trials_left": 0 if attendance.live else left,
    }


def _whole(session: Session) -> np.ndarray:
    return session.trials["completed"] & ~session.trials["practice"]


@lru_cache(maxsize=4096)
def _losses(path: Path, modified_ns: int) -> np.ndarray:
    return whole_trial_loss(Session(path))


def _local(utc: str) -> str:
    return pd.Timestamp(utc).to_pydatetime().astimezone().strftime("%Y-%m-%d %H:%M")
