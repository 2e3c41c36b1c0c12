"""How far the raters are, read from their sessions. Asking again reads only what has changed."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from tracker.errors import FovealError
from tracker.online.attention import count_failures
from tracker.online.serving import served_link
from tracker.online.settings import completion_code, load_online_settings, stored_secret
from tracker.participants.identity import Person, read_register
from tracker.participants.private import platform_id_of
from tracker.progress import Progress, no_progress
from tracker.session.info import Kind
from tracker.session.reader import Session
from tracker.study.folder import Study
from tracker.study.session_files import journal_path
from tracker.wording import some_of

RATER_COLUMNS = ["participant", "platform_id", "status", "pictures", "failed_checks", "code", "started_utc"]


class Standing(NamedTuple):
    link: str  # Empty unless the study is being served.
    pictures: pd.DataFrame  # `picture`, and the attentive `raters` who have been through a whole trial of it.
    raters: pd.DataFrame  # Private, since it holds the platform's IDs.
    unreadable: list[str]  # Session files, whose raters may be missing.


class _Sitting(NamedTuple):
    stamp: tuple
    session: Session
    pictures: set[str]
    judged: np.ndarray  # The responses that have a right answer.
    platform_id: str


class Tally:
    def __init__(self) -> None:
        self._sittings: dict[Path, _Sitting] = {}

    def standing(self, study: Study, kind: Kind, progress: Progress = no_progress) -> Standing:
        link = served_link(study, kind)
        unreadable = self._read(study, link, progress)
        sessions = [each.session for each in self._sittings.values()]
        wanted = [each for each in sessions if (each.info.kind, each.info.source) == (kind, "online")]
        settings = load_online_settings(study)
        secret = stored_secret(study)
        counts: Counter[str] = Counter()
        rows = []
        for person in read_register(study, wanted).people:
            sittings = [self._sittings[session.path] for session in person.originals]
            pictures = set().union(*(each.pictures for each in sittings))
            failures = sum(count_failures(each.judged, settings) for each in sittings)
            is_attentive = failures <= settings.failures_allowed
            counts.update(pictures if is_attentive else ())
            first = sittings[0].session.info
            has_code = any(session.info.complete for session in person.sessions) and bool(secret)
            code = completion_code(settings, secret, first.person) if has_code else ""
            status = _status(person) + ", failed the checks" * (not is_attentive)
            platform_id = sittings[0].platform_id
            rows.append([person.label, platform_id, status, len(pictures), failures, code, first.started_utc])
        names = [picture.name for picture in study.manifest.pictures if not picture.practice]
        return Standing(
            link,
            pd.DataFrame({"picture": names, "raters": np.array([counts[name] for name in names], int)}),
            pd.DataFrame(rows, columns=RATER_COLUMNS).sort_values("started_utc", kind="stable", ignore_index=True),
            unreadable,
        )

    def _read(self, study: Study, link: str, progress: Progress) -> list[str]:
        """Returns the names of the files that cannot be read."""
        paths = study.session_paths()
        self._sittings = {path: self._sittings[path] for path in paths if path in self._sittings}
        for done, path in enumerate(paths):
            progress("Reading sessions", done, len(paths))
            # A journal that is just being begun is read next time.
            with suppress(FovealError, OSError):
                stamp = _stamp(path, link)
                if path not in self._sittings or self._sittings[path].stamp != stamp:
                    self._sittings[path] = _sitting(study, Session(path), stamp)
        return [path.name for path in paths if path not in self._sittings and path.exists()]


def _stamp(path: Path, link: str) -> tuple:
    """A journal's rater is at work only while its server runs, so the link is a part of it."""
    with suppress(FileNotFoundError):
        return journal_path(path).stat().st_size, link
    return (path.stat().st_mtime_ns,)


def _sitting(study: Study, session: Session, stamp: tuple) -> _Sitting:
    trials = session.trials
    shown = session.table("presentations")
    whole = np.isin(shown["trial"], trials["trial"][trials["completed"] & ~trials["practice"]])
    names = {name.decode(errors="replace") for name in shown["name"][whole & (shown["kind"] == b"picture")].tolist()}
    responses = session.table("responses")
    judged = responses[np.isfinite(responses["correct"])]
    return _Sitting(stamp, session, names, judged, platform_id_of(study, session.path))


def _status(person: Person) -> str:
    if any(session.info.complete for session in person.sessions):
        return "finished"
    latest = person.sessions[-1]
    if latest.live and not latest.info.end_reason:
        return "at work"
    return {"stopped": "stopped", "abandoned": "went silent"}.get(latest.info.end_reason, "interrupted")


def summary(standing: Standing) -> str:
    """In one line."""
    status = standing.raters["status"].astype(str)
    counts = standing.pictures["raters"]
    parts = {
        "finished": status.eq("finished").sum(),
        "at work": status.eq("at work").sum(),
        "failed the checks": status.str.endswith("checks").sum(),
    }
    parts["broke off"] = len(status) - sum(parts.values())
    people = ", ".join(f"{count:,} {name}" for name, count in parts.items() if count)
    damaged = f" Not counted, as unreadable: {some_of(standing.unreadable)}." if standing.unreadable else ""
    if not people:
        return f"Nobody has begun yet.{damaged}"
    each = " to ".join(map(str, sorted({counts.min(), counts.max()}))) if len(counts) else "0"
    return f"Raters: {people}. For each picture: {each}.{damaged}"
