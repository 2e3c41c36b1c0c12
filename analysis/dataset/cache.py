"""Each session's detected events, kept under results/ so that a new participant does not redo the others.

An entry's name holds the hash of the session's bytes and of the code that made it, so none can be stale.
"""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import scipy

from analysis import events
from analysis.events.pupil import PupilTraces
from tracker import VERSION, migration
from tracker.files import replacing
from tracker.hashes import content_hash
from tracker.session import stamps
from tracker.session.questions import Question, asked_questions
from tracker.session.reader import Session
from tracker.study import screen
from tracker.study.folder import Study
from tracker.study.manifest import Manifest
from tracker.study.model.design import Design
from tracker.study.session_files import journal_path

_TABLES = ("slides", "fixations", "saccades")


@dataclass
class Detected:
    slides: pd.DataFrame  # The quality of each slide that was analysed.
    fixations: pd.DataFrame
    saccades: pd.DataFrame
    pupil: PupilTraces  # In the order of `slides`.
    quality: dict[str, float]


class Planned(NamedTuple):
    """What a session's own manifest says."""

    protocol: dict[str, Any]
    design: str  # A hash, or empty for a preset.
    questions: dict[str, Question]
    blocks: Design | None = None  # What was run, a preset included.


class _ClosedSession(Session):
    """A closed file never changes, so its small tables are read once."""

    def __init__(self, path: Path) -> None:
        self._tables: dict[str, np.ndarray] = {}
        super().__init__(path)

    def table(self, name: str) -> np.ndarray:
        if name in ("gaze", "eye_openness"):
            return super().table(name)
        if name not in self._tables:
            self._tables[name] = super().table(name)
            self._tables[name].flags.writeable = False
        return self._tables[name]


@lru_cache(maxsize=256)
def _closed_session(path: Path, _sha256: str) -> Session:
    return _ClosedSession(path)


def open_session(path: Path) -> tuple[Session, str]:
    """A session and the hash of its contents, which is empty while it is being recorded."""
    journal = journal_path(path)
    if journal.exists() or not path.is_file():
        session = Session(path)  # This rebuilds it, if it can.
        return session, "" if session.live else content_hash(journal if journal.exists() else path)
    sha256 = content_hash(path)
    return _closed_session(path, sha256), sha256


@lru_cache(maxsize=256)
def planned(path: Path, sha256: str) -> Planned:
    # A copy, or every remembered session would keep its own manifest.
    session = copy(_closed_session(path, sha256))
    manifest = None if session.info.source == "imported" else session.manifest
    if manifest is None:
        return Planned({}, "", asked_questions(session))
    return Planned(
        manifest.protocol.model_dump(mode="json"), design_hash(manifest), asked_questions(session), session.design
    )


def design_hash(manifest: Manifest) -> str:
    return hashlib.sha256(manifest.design.model_dump_json().encode()).hexdigest() if manifest.design else ""


@cache
def code_hash() -> str:
    """Changes with anything that detection rests on."""
    digest = hashlib.sha256(f"{VERSION} {np.__version__} {scipy.__version__}".encode())
    sources = [path for path in Path(events.__file__).parent.rglob("*.*") if "__pycache__" not in path.parts]
    for path in [
        *sorted(sources),
        *(Path(name) for name in (screen.__file__, stamps.__file__, migration.__file__, __file__)),
    ]:
        digest.update(path.read_bytes() if path.is_file() else b"")
    return digest.hexdigest()[:12]


def _folder(study: Study) -> Path:
    return study.results_dir / "cache" / "events"


def detected(study: Study, session: Session, sha256: str, detector: str) -> Detected:
    path = _folder(study) / f"{sha256[:32]}-{code_hash()}-{detector}.npz"
    with (
        suppress(OSError, ValueError, KeyError, EOFError, BadZipFile),
        path.open("rb") as file,
        np.load(file) as stored,
    ):
        return _unpack(stored)
    arrays = _detect(session, detector)
    # A read-only study can still be looked at.
    with suppress(OSError), replacing(path) as scratch, scratch.open("wb") as output:
        np.savez(output, **arrays)
    if not session.path.exists():  # Its participant was withdrawn meanwhile.
        with suppress(OSError):
            path.unlink()
    return _unpack(arrays)


def prune(study: Study, sha256s: Collection[str]) -> None:
    """Delete what belongs to no present session, such as a withdrawn participant's events."""
    wanted = {f"{sha256[:32]}-{code_hash()}" for sha256 in sha256s}
    for path in _folder(study).glob("*.npz"):
        if path.name.rpartition("-")[0] not in wanted:
            with suppress(OSError):
                path.unlink()


def _detect(session: Session, detector: str) -> dict[str, Any]:
    from analysis.events.slides import session_events, session_quality

    found = session_events(session, detector)
    return {
        "slides": found.quality.to_records(index=False),
        "fixations": found.fixations.to_records(index=False),
        "saccades": found.saccades.to_records(index=False),
        "pupil": found.pupil.sizes,
        "pupil_ms": found.pupil.length_ms,
        "quality": np.array(json.dumps(session_quality(session, found.quality))),
    }


def _unpack(arrays: Any) -> Detected:
    return Detected(
        **{name: pd.DataFrame(arrays[name]) for name in _TABLES},
        pupil=PupilTraces(arrays["pupil"], arrays["pupil_ms"]),
        quality=json.loads(arrays["quality"].item()),
    )
