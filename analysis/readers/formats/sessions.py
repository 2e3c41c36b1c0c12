"""Foveal's own sessions, read as recordings like any other file."""

from hashlib import sha256
from pathlib import Path

from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.recording import Recording
from tracker.progress import Progress
from tracker.session.reader import Session

SESSION_FORMAT = "Foveal session"


def read_session(path: Path, options: ReadOptions, progress: Progress) -> list[Recording]:
    session = Session(path)
    info = session.info
    recording = Recording(
        session.path,
        SESSION_FORMAT,
        info.participant,
        samples=session.sample_count,
        pieces=[session.gaze] if session.sample_count else [],
        eyes=info.eyes,
        trials=session.trials,
        tables={name: session.table(name) for name in ("fixations", "responses", "validations")},
        geometry=info.screen.model_dump() if info.screen else {},
        info=dict(info) | {"live": session.live},
    )
    return [recording]


def session_fingerprint(session: Session) -> str:
    """What a session is known by, in an export too, so that neither its source nor its export is imported beside it."""
    if isinstance(imported := session.info.details.get("fingerprint"), str):
        return imported
    info = session.info
    facts = f"{info.participant} {info.sitting} {session.sample_count}"
    if session.version > 1:  # Those of the first format are in exports already, and must stay as they were.
        facts += f" {info.visit} {info.person}"
    return sha256(facts.encode() + session.stored_table("trials").tobytes()).hexdigest()
