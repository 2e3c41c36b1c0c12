"""Who is due for a visit, and what starting a session would mean for somebody."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from tracker.participants.history import Attendance, attendance_of
from tracker.study.model.design import Design
from tracker.wording import counted


class Prospect(NamedTuple):
    allowed: bool
    resumes: bool = False
    hint: str = ""


def due_on(attendance: Attendance, design: Design) -> date | None:
    """The day of their next visit, counted from the latest sitting. None if there is no other."""
    info = attendance.info
    if info.visit >= len(design.visits) or info.source == "imported":
        return None
    day = datetime.fromisoformat(info.started_utc).astimezone() + timedelta(design.visits[info.visit].after_days)
    return day.date()


def next_visit(attendance: Attendance, design: Design) -> int | None:
    """The one to resume or to begin. None while they are being recorded, and once they are done."""
    if attendance.live:
        return None
    if not attendance.finished:
        return attendance.info.visit
    return attendance.info.visit + 1 if due_on(attendance, design) else None


def is_due(attendance: Attendance, design: Design) -> bool:
    day = due_on(attendance, design)
    return attendance.finished and not attendance.live and day is not None and day <= date.today()


def status(attendance: Attendance, design: Design) -> str:
    visit = next_visit(attendance, design)
    if visit is None:
        return "Recording" if attendance.live else "Done"
    if attendance.finished:
        return f"Visit {visit} {'due since' if is_due(attendance, design) else 'on'} {due_on(attendance, design)}"
    return f"Visit {visit}: {_left(attendance)}" if len(design.visits) > 1 else _left(attendance)


def _left(attendance: Attendance) -> str:
    return f"{attendance.trials_left or 'questions'} to go"


def prospect(known: Attendance | None, design: Design, visit: int) -> Prospect:
    """`known` is the latest visit of whoever has the ID."""
    reached = known.info.visit if known else 0
    if visit > reached + 1:
        return Prospect(False, hint=f"Visit {reached + 1} comes first for that ID. Check the ID and the visit.")
    if known is None:
        return Prospect(True)
    if known.live:
        return Prospect(False, hint="That ID is being recorded right now.")
    if visit > reached:
        return Prospect(True, hint=_on_coming_back(known, design))
    earlier = known if visit == reached else attendance_of(known.person, visit)
    if not earlier.finished:
        return Prospect(True, True, f"Goes on after a new calibration, with {_left(earlier)}.")
    if coming := next_visit(known, design):
        return Prospect(
            False, hint=f"That ID has had visit {visit}. If this is the same person, choose visit {coming}."
        )
    return Prospect(False, hint="That ID is taken, and nothing is ever overwritten. Choose another.")


def _on_coming_back(known: Attendance, design: Design) -> str:
    if not known.finished:
        return f"Visit {known.info.visit} is unfinished, with {_left(known)}."
    day = due_on(known, design)
    if day is None or day == date.today():
        return ""
    days = (day - date.today()).days
    return f"This is {counted(abs(days), 'day')} {'early' if days > 0 else 'late'}: it is due on {day}."
