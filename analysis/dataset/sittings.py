"""Which of a study's session files are analysed, and their trials and ratings as tables."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.dataset.cache import open_session
from analysis.dataset.settings import AnalysisSettings
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.session.info import Kind
from tracker.session.reader import Session
from tracker.session.tables import EYES
from tracker.study.folder import Study
from tracker.study.screen import Screen, place_picture

# The kind that is analysed is the first of these that the study holds.
KINDS: tuple[Kind, ...] = ("real", "pilot", "simulated", "replay", "mouse")


@dataclass
class Sitting:
    name: str
    session: Session | None = None
    sha256: str = ""
    left_out: str = ""


def open_sittings(study: Study, settings: AnalysisSettings, progress: Progress) -> tuple[Kind | None, list[Sitting]]:
    """The kind to analyse, and every session file in the order of recording, with the reason if it is left out."""
    paths, sittings, unread = study.session_paths(), [], []
    for done, path in enumerate(paths):
        progress("Opening sessions", done, len(paths))
        try:
            session, sha256 = open_session(path)
            if session.live:
                unread.append(Sitting(path.name, left_out="still being recorded"))
            else:
                sittings.append((session, Sitting(path.name, session, sha256)))
        except FovealError as error:
            unread.append(Sitting(path.name, left_out=without_folder(error, study)))
        except OSError as error:
            unread.append(Sitting(path.name, left_out=f"it cannot be read: {error.strerror}"))
    sittings.sort(key=lambda pair: (pair[0].info.started_utc, pair[0].info.sitting, len(pair[1].name), pair[1].name))
    present = {session.info.kind for session, _ in sittings if len(session.trials)}
    kind = settings.kind or next((kind for kind in KINDS if kind in present), None)
    first_with_hash: dict[str, str] = {}
    for session, sitting in sittings:
        original = first_with_hash.setdefault(sitting.sha256, sitting.name)
        if not len(session.trials):
            sitting.left_out = "it has no trials"
        elif session.info.kind != kind:
            sitting.left_out = f"a {session.info.kind} session, never pooled with {kind} ones"
        elif original != sitting.name:
            sitting.left_out = f"a copy of {original}"
    return kind, [sitting for _, sitting in sittings] + unread


def without_folder(error: FovealError, study: Study) -> str:
    """An error's text for the report, which travels to people who need not learn the analyst's folders."""
    return str(error).replace(f"{study.sessions_dir}{os.sep}", "")


def trial_rows(study: Study, session: Session) -> pd.DataFrame:
    """A session's trials, with who saw them, their scale and the calibration error in force."""
    trials = session.frame("trials")
    checks = validations(session, b"validation", b"drift")
    latest = np.searchsorted(checks["end_us"].to_numpy(), trials["onset_us"].to_numpy(), "right")
    shown_ms = (trials["offset_us"] - trials["onset_us"]) / 1000
    return trials.assign(
        participant=session.info.participant,
        session=session.path.name,
        task=trials["task"].replace("", "free-viewing"),
        has_gaze=session.sample_count > 0,
        has_fixation_table=len(session.table("fixations")) > 0,
        late_frames=np.nan if session.info.source == "imported" else trials["late_frames"],
        shown_ms=shown_ms.where(shown_ms > 0),
        calibration_error_deg=np.append(np.nan, checks["accuracy_deg"])[latest],
        px_per_degree=_px_per_degree(study, session.info.screen, trials),
    )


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


def _px_per_degree(study: Study, screen: Screen | None, trials: pd.DataFrame) -> pd.Series:
    zoom = (trials["picture_width_px"] / trials["width_px"].astype(float)).where(trials["width_px"] > 0)
    scale = zoom.where(zoom > 0) * (screen.px_per_degree if screen else np.nan)
    sizes = trials.loc[scale.isna(), ["picture_width_px", "picture_height_px"]]
    for (width, height), rows in sizes.groupby(list(sizes.columns)).groups.items():
        scale[rows] = assumed_px_per_degree(study, screen, width, height)
    return scale


def session_row(sitting: Sitting) -> dict[str, Any]:
    """What a session says of itself."""
    row: dict[str, Any] = {"session": sitting.name, "left_out": sitting.left_out}
    if sitting.session is None:
        return row
    info = sitting.session.info
    checks, closing = validations(sitting.session, b"validation"), validations(sitting.session, b"closing")
    return row | {
        "participant": info.participant,
        "kind": info.kind,
        "source": info.source,
        "sitting": info.sitting,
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
