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
from tracker.participants.visits import is_due, status
from tracker.progress import Progress
from tracker.session.reader import Session
from tracker.study.folder import Study
from tracker.study.presets.designs import design_of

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
    "waiting",  # Nothing is to be done for them today.
]


@dataclass
class Roster:
    register: Register
    history: History
    rows: pd.DataFrame
    """One a participant, over all their sittings. A file that cannot be read has a row of its own."""
    due: int
    """How many are due for a later visit."""
    notes: list[str]


def roster(study: Study, progress: Progress) -> Roster:
    register = read_register(study, progress=progress)
    history = history_of(register)
    design = design_of(study.manifest)
    rows: list[dict[str, object]] = [
        {
            "participant": path.stem,
            "marked_id": path.name,
            "status": "Unreadable",
            "session": path.name,
            "waiting": False,
        }
        for path in register.unreadable
    ]
    for done, attendance in enumerate(history.values()):
        progress("Measuring quality", done, len(history))
        waiting = attendance.finished and not attendance.live and not is_due(attendance, design)
        rows.append(_row(attendance) | {"status": status(attendance, design), "waiting": waiting})
    rows += [_row(attendance_of(person)) | {"status": "Withdrawn", "waiting": False} for person in register.returned]
    return Roster(
        register,
        history,
        pd.DataFrame(rows, columns=COLUMNS).astype({"waiting": bool}),
        sum(is_due(attendance, design) for attendance in history.values()),
        [*register.notes(), *register.unreadable.values()],
    )


def _row(attendance: Attendance) -> dict[str, object]:
    info = attendance.info
    sessions = attendance.person.originals
    closed = [session for session in sessions if not session.live and session.path.exists()]
    losses = [loss for session in closed for loss in _losses(session.path, session.path.stat().st_mtime_ns)]
    # The last validation of each sitting is the one that its trials were recorded under.
    errors = [error for session in closed for error in validations(session, b"validation")["accuracy_deg"].tail(1)]
    return {
        "participant": attendance.person.label,
        "marked_id": attendance.person.marked_id,
        "kind": "imported" if info.source == "imported" and info.kind == "real" else info.kind,
        "source": info.source,
        "trials": sum(int(_whole(session).sum()) for session in sessions),
        "accuracy_deg": pd.Series(errors, dtype=float).max(),
        "loss": np.mean(losses) if losses else np.nan,
        "started": None if info.source == "imported" else _local(min(session.info.started_utc for session in sessions)),
        "session": attendance.path.name,
    }


def _whole(session: Session) -> np.ndarray:
    return session.trials["completed"] & ~session.trials["practice"]


@lru_cache(maxsize=4096)
def _losses(path: Path, modified_ns: int) -> np.ndarray:
    return whole_trial_loss(Session(path))


def _local(utc: str) -> str:
    return pd.Timestamp(utc).to_pydatetime().astimezone().strftime("%Y-%m-%d %H:%M")
