"""Foveal's own sessions, read as recordings like any other file."""

from pathlib import Path

from analysis.readers.recording import Recording
from tracker.session.reader import Session

SESSION_FORMAT = "Foveal session"


def read_session(path: Path) -> Recording:
    session = Session(path)
    info = session.info
    return Recording(
        session.path,
        SESSION_FORMAT,
        info.participant,
        samples=session.sample_count,
        pieces=[session.gaze] if session.sample_count else [],
        eyes=info.eyes,
        trials=session.trials,
        tables={name: session.table(name) for name in ("fixations", "ratings", "validations")},
        geometry=info.screen.model_dump() if info.screen else {},
        info=dict(info) | {"kind": info.kind, "live": session.live},
    )
