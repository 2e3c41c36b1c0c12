"""Which of a study's session files are analysed, whose they are, and what each says of itself."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.cache import open_session
from analysis.dataset.settings import AnalysisSettings
from tracker.errors import FovealError
from tracker.online.attention import is_inattentive
from tracker.online.settings import load_online_settings
from tracker.participants.identity import Register, read_register
from tracker.progress import Progress
from tracker.session.info import Kind
from tracker.session.reader import Session
from tracker.session.tables import EYES
from tracker.study.folder import Study
from tracker.study.screen import Screen, place_picture

# The kind that is analysed is the first of these that the study holds.
KINDS: tuple[Kind, ...] = ("real", "online", "pilot", "simulated", "replay", "mouse")
INATTENTIVE = "the rater failed the attention checks"


@dataclass
class Sitting:
    name: str
    session: Session | None = None
    sha256: str = ""
    left_out: str = ""
    participant: str = ""  # The person's label.


class Sittings(NamedTuple):
    kind: Kind | None  # The one to analyse.
    files: list[Sitting]  # In the order of recording, each with the reason if it is left out.
    register: Register


def open_sittings(study: Study, settings: AnalysisSettings, progress: Progress) -> Sittings:
    opened, unread = _open_files(study, progress)
    register = read_register(study, opened)
    sittings = []
    originals = {}
    for session in sorted(opened, key=_order_of_recording):
        if person := register.whose(session.path):  # Somebody who has withdrawn is not even named.
            sittings.append((session, Sitting(session.path.name, session, opened[session], "", person.label)))
            originals[session] = person.original_of(session).path.name
    unread += [Sitting(path.name, left_out=without_folder(why, study)) for path, why in register.unreadable.items()]
    present = {session.info.kind for session, _ in sittings if _holds_data(session)}
    kind = settings.kind or next((kind for kind in KINDS if kind in present), None)
    inattentive = _inattentive(register)
    for session, sitting in sittings:
        if not _holds_data(session):
            sitting.left_out = "it has no trials"
        elif session.info.kind != kind:
            sitting.left_out = f"a {session.info.kind} session, never pooled with {kind} ones"
        elif (original := originals[session]) != sitting.name:
            sitting.left_out = f"a copy of {original}"
        elif session in inattentive:
            sitting.left_out = INATTENTIVE
    return Sittings(kind, [sitting for _, sitting in sittings] + unread, register)


def _inattentive(register: Register) -> set[Session]:
    raters = [person for person in register.people if person.sessions[0].info.source == "online"]
    if not raters:
        return set()
    settings = load_online_settings(register.study)
    return {session for rater in raters if is_inattentive(rater, settings) for session in rater.sessions}


def _open_files(study: Study, progress: Progress) -> tuple[dict[Session, str], list[Sitting]]:
    """Each closed session with its hash, and the files that cannot be used."""
    paths = study.session_paths()
    opened = {}
    unread = []
    for done, path in enumerate(paths):
        progress("Opening sessions", done, len(paths))
        try:
            session, sha256 = open_session(path)
            if session.live:
                unread.append(Sitting(path.name, left_out="still being recorded"))
            else:
                opened[session] = sha256
        except FovealError as error:
            unread.append(Sitting(path.name, left_out=without_folder(error, study)))
        except OSError as error:
            unread.append(Sitting(path.name, left_out=f"it cannot be read: {error.strerror}"))
    return opened, unread


def _order_of_recording(session: Session) -> tuple:
    info = session.info
    return info.started_utc, info.visit, info.sitting, len(session.path.name), session.path.name


def _holds_data(session: Session) -> bool:
    """A sitting may hold nothing but a questionnaire."""
    return bool(len(session.trials) or len(session.table("responses")))


def without_folder(error: FovealError | str, study: Study) -> str:
    """An error's text for the report, which travels to people who need not learn the analyst's folders."""
    return str(error).replace(f"{study.sessions_dir}{os.sep}", "")


def validations(session: Session, *kinds: bytes) -> pd.DataFrame:
    """The measured checks of these kinds in time order, with the mean accuracy of the eyes."""
    rows = session.table("validations")
    rows = np.sort(rows[np.isin(rows["kind"], kinds)], order="end_us")
    # A one-eyed participant's other eye was never calibrated.
    eyes = [session.info.eyes] if session.info.eyes in EYES else list(EYES)
    errors = np.array([rows[f"{eye}_accuracy_deg"] for eye in eyes], float)
    accuracy = np.ma.masked_invalid(errors).mean(axis=0).filled(np.nan)
    columns = {"end_us": rows["end_us"], "overridden": rows["overridden"], "accuracy_deg": accuracy}
    return pd.DataFrame({name: values[np.isfinite(accuracy) | rows["overridden"]] for name, values in columns.items()})


def assumed_px_per_degree(study: Study, screen: Screen | None, width_px: float, height_px: float) -> float:
    """Picture pixels in a degree where nothing recorded how large the picture stood."""
    screen = screen or study.manifest.screen
    if study.manifest.px_per_degree or screen is None:
        return study.manifest.px_per_degree or float("nan")
    if not (width_px > 0 and height_px > 0):
        return screen.px_per_degree
    placed = place_picture(screen, int(width_px), int(height_px), study.manifest.protocol.picture_width_deg)
    return screen.px_per_degree * width_px / placed.width_px


def session_row(sitting: Sitting) -> dict[str, Any]:
    """What a session says of itself."""
    row: dict[str, Any] = {"session": sitting.name, "left_out": sitting.left_out}
    if sitting.session is None:
        return row
    info = sitting.session.info
    checks = validations(sitting.session, b"validation")
    closing = validations(sitting.session, b"closing")
    return row | {
        "participant": sitting.participant,
        "kind": info.kind,
        "source": info.source,
        "visit": info.visit,
        "sitting": info.sitting,
        "language": info.language or "",
        "pupil_unit": info.pupil_unit,
        "complete": info.complete,
        "recovered": info.recovered,
        "device": info.device.model,
        "firmware": info.device.firmware,
        "sdk": info.device.sdk,
        "recorded_with": info.software.get("foveal", ""),
        **{f"screen_{name}": value for name, value in info.screen or ()},
        "screen_assumed": bool(info.details.get("screen_assumed")),
        "calibration_targets": _targets(sitting.session, "calibration_points"),
        "validation_targets": _targets(sitting.session, "validation_points"),
        "validations": len(checks),
        "overridden": bool(checks["overridden"].any()),
        "closing_error_deg": closing["accuracy_deg"].mean(),
    }


def _targets(session: Session, table: str) -> float:
    """The most targets that one attempt had."""
    attempts = session.table(table)["attempt"]
    return float(np.unique(attempts, return_counts=True)[1].max()) if len(attempts) else float("nan")
