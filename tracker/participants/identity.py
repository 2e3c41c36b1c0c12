"""Whose a session is. Recording, import, analysis, export and withdrawal all ask here.

An ID is only what a person is called. Letter case does not count in it, a try-out is never the real participant with
the same ID, and two stations may have given it to two people. So each person has a token, which their first session
makes up and the later ones repeat. New IDs are kept in `identities.json`, as a session never changes.
"""

import hashlib
import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from pydantic import Field, field_serializer

from tracker.errors import FovealError
from tracker.files import write_text
from tracker.locks import locked
from tracker.models import Model, read_json, validated
from tracker.progress import Progress, no_progress
from tracker.session.info import Kind
from tracker.session.reader import Session
from tracker.study.folder import Study
from tracker.study.session_files import folded

IDENTITIES_NAME = "identities.json"
_MARK = 6  # How much of the token a label shows.


class Identities(Model):
    renamed: dict[str, str] = Field(default_factory=dict)
    """The ID that a person has now, by their token."""
    assigned: dict[str, str] = Field(default_factory=dict)
    """Whose a session is, by its key, where the experimenter has said so."""
    withdrawn: set[str] = Field(default_factory=set)
    """One-way codes of those who withdrew and of their recordings, so that a stray copy is recognised."""

    def has_withdrawn(self, *secrets: str) -> bool:
        return bool(self.withdrawn) and any(code_of(secret) in self.withdrawn for secret in secrets)

    @field_serializer("withdrawn")
    def _sorted(self, codes: set[str]) -> list[str]:
        return sorted(codes)


@dataclass(eq=False)
class Person:
    token: str
    kind: Kind
    id: str
    sessions: list[Session]
    """In the order of visits and sittings."""
    shares_id: bool = False
    """Somebody else of this kind has the same ID."""
    keys: list[str] = field(default_factory=list)
    """One for each session, as `session_key` gives it."""

    @property
    def label(self) -> str:
        """What tables and windows call them: the ID, with a mark for as long as somebody else has it too."""
        return self.marked_id if self.shares_id else self.id

    @property
    def marked_id(self) -> str:
        """It names them and nobody else."""
        return self.id + self.mark

    @property
    def mark(self) -> str:
        return f"~{self.token[:_MARK]}"

    def original_of(self, session: Session) -> Session:
        """Of the files that hold one sitting, the one that counts: a backup may have copied it halfway."""
        keys = dict(zip(self.sessions, self.keys, strict=False))
        same = [each for each, key in keys.items() if key == keys.get(session)]
        if len(same) < 2:
            return session
        return min(same, key=lambda each: (-len(each.trials), each.info.recovered, len(each.path.name), each.path.name))

    @property
    def originals(self) -> list[Session]:
        return [session for session in self.sessions if self.original_of(session) is session]

    def answers_to(self, name: str) -> bool:
        """A marked ID stays theirs when they are renamed."""
        return id_key(name) == id_key(self.id) or id_key(name).endswith(self.mark)


@dataclass
class Register:
    """Everybody in a study."""

    study: Study
    identities: Identities
    people: list[Person]
    returned: list[Person] = field(default_factory=list)
    """People who withdrew, and whose sessions were copied in again. Nothing may use these."""
    unreadable: dict[Path, str] = field(default_factory=dict)
    """With the reason."""

    @cached_property
    def _by_session(self) -> dict[str, Person]:
        return {session.path.name: person for person in self.people for session in person.sessions}

    def whose(self, session: Path | str) -> Person | None:
        """None for a session that cannot be read, or whose participant has withdrawn."""
        return self._by_session.get(Path(session).name)

    def named(self, name: str, kind: Kind | None = None) -> list[Person]:
        return [person for person in self.people if kind in (None, person.kind) and person.answers_to(name)]

    def unique_label(self, person: Person) -> str:
        """For where kinds stand side by side, as in an export: a try-out gives way to others with its label."""
        alone = person.kind == "real" or len(self.named(person.label)) == 1
        return person.label if alone else f"{person.label}-{person.kind}"

    def require_current(self) -> None:
        """Call under the study's lock before storing what was computed, which may have taken a while."""
        require_unchanged(self.study, self.identities)

    def notes(self, kind: Kind | None = None) -> list[str]:
        """What the user must be told about who is who."""
        sharing = defaultdict(list)
        for person in self.people:
            if person.shares_id and kind in (None, person.kind):
                sharing[person.kind, id_key(person.id)].append(person)
        notes = [_shared_id(people) for people in sharing.values()]
        if self.returned:
            notes.append(
                "Sessions of somebody who has withdrawn were copied in again, and are left out. "
                "Delete them under Record, or with `foveal withdraw`."
            )
        return notes


def find_person(people: Iterable[Person], name: str, kind: Kind) -> Person | None:
    """Who a new session under this ID belongs to. None if they are new."""
    found = [person for person in people if person.kind == kind and person.answers_to(name)]
    if len(found) > 1:
        raise FovealError(_shared_id(found))
    return found[0] if found else None


def _shared_id(people: list[Person]) -> str:
    each = " and ".join(f"{person.label} ({person.sessions[0].path.name})" for person in people)
    return (
        f"{len(people)} different people have the same ID, {people[0].id}, and are kept apart as {each}. "
        "Give one of them a new ID under Record, or with `foveal rename`."
    )


@lru_cache(maxsize=100_000)
def id_key(participant: str) -> str:
    """IDs with the same key are the same ID."""
    return folded(participant.strip())


def new_token() -> str:
    return uuid.uuid4().hex


def token_from(key: str) -> str:
    """For somebody whose first session, with this key, brings no token. Every station arrives at the same one."""
    return code_of("person", key)


def code_of(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def load_identities(study: Study) -> Identities:
    path = study.folder / IDENTITIES_NAME
    return validated(Identities, read_json(path), path) if path.exists() else Identities()


def require_unchanged(study: Study, identities: Identities) -> None:
    if load_identities(study) != identities:
        raise FovealError(
            f"Somebody in {study.folder} was withdrawn or renamed meanwhile, so nothing was saved. Start again."
        )


def save_identities(study: Study, identities: Identities) -> None:
    """Hold the study's lock from loading to saving."""
    write_text(study.folder / IDENTITIES_NAME, identities.model_dump_json(indent=2) + "\n")


def readmit(study: Study, keys: list[str]) -> None:
    """Forget that these recordings were withdrawn."""
    if keys:
        with locked(study.folder):
            identities = load_identities(study)
            identities.withdrawn -= {code_of(secret) for key in keys for secret in (key, token_from(key))}
            save_identities(study, identities)


def read_register(
    study: Study, sessions: Iterable[Session] | None = None, progress: Progress = no_progress
) -> Register:
    """Give `sessions` if all of the study's are open already."""
    register = Register(study, load_identities(study), [])
    keys: dict[Session, str] = {}
    given: list[Session | Path] = [*(study.session_paths() if sessions is None else sessions)]
    for done, item in enumerate(given):
        progress("Reading sessions", done, len(given))
        path = item if isinstance(item, Path) else item.path
        try:
            session = Session(item) if isinstance(item, Path) else item
            keys[session] = session_key(session)
        except FovealError as error:
            register.unreadable[path] = str(error)
        except OSError as error:
            register.unreadable[path] = f"{path} cannot be read: {error.strerror}. Ask its owner to share it."
    identities = register.identities
    sharing = defaultdict(list)
    for (kind, token), own in _by_person(keys, identities).items():
        person = Person(token, kind, identities.renamed.get(token, own[0].info.participant), own)
        person.keys = [keys[session] for session in own]
        if identities.has_withdrawn(token, *person.keys):
            register.returned.append(person)
        else:
            register.people.append(person)
            sharing[kind, id_key(person.id)].append(person)
    for people in sharing.values():
        for person in people:
            person.shares_id = len(people) > 1
    register.people.sort(key=lambda person: (id_key(person.id), person.kind, person.token))
    return register


def recording_key(fingerprint: str) -> str:
    """The key that a session has if it was imported from a recording with this fingerprint."""
    return code_of("recording", fingerprint)


def session_key(session: Session) -> str:
    """The same for a session and its copies, whatever their files are called."""
    info = session.info
    if "fingerprint" in info.details:
        return recording_key(str(info.details["fingerprint"]))
    facts: list[object] = [id_key(info.participant), info.kind, *_place(session), info.started_utc]
    if info.person:
        return code_of(*facts, info.person)
    # Two stations can start in the same second, so the data must tell their sessions apart.
    onsets_us = session.trials["onset_us"].tolist()
    gaze = session.gaze(onsets_us[0], onsets_us[0] + 500_000)["left_x_px"].tobytes() if onsets_us else b""
    return code_of(*facts, onsets_us[:1], session.trials["picture"][:1].tolist(), gaze)


def _place(session: Session) -> tuple[int, int]:
    return getattr(session.info, "visit", 1), session.info.sitting


def _by_person(keys: dict[Session, str], identities: Identities) -> dict[tuple[Kind, str], list[Session]]:
    people = defaultdict(list)
    tokens: dict[str, str] = {}  # By session key, so that a copy goes with its original.
    latest: dict[tuple[Kind, str], dict[str, Session]] = defaultdict(dict)  # By the recorded ID, then by token.
    for session in sorted(keys, key=lambda each: (_place(each), each.info.started_utc, keys[each], each.path.name)):
        info = session.info
        key = keys[session]
        namesakes = latest[info.kind, id_key(info.participant)]
        token = identities.assigned.get(key) or info.person or tokens.get(key) or _resumed(session, namesakes)
        tokens[key] = token or token_from(key)
        namesakes[tokens[key]] = session
        people[info.kind, tokens[key]].append(session)
    return people


def _resumed(session: Session, namesakes: dict[str, Session]) -> str:
    """For a session with no token: that of the person whose latest session it goes on from, if there is one."""
    fitting = [token for token, earlier in namesakes.items() if _can_follow(earlier, session)]

    def likeness(token: str) -> tuple[bool, bool, str]:
        earlier = namesakes[token]
        reached = earlier.trials["plan_index"].max(initial=-1)
        seamless = reached + 1 in session.trials["plan_index"][:1]
        return earlier.info.device == session.info.device, seamless, earlier.info.started_utc

    return max(fitting, key=likeness, default="")


def _named_after_file(session: Session) -> bool:
    details = session.info.details
    return not details.get("recording") and Path(str(details.get("file"))).stem == session.info.participant


def _can_follow(earlier: Session, later: Session) -> bool:
    if "imported" in (earlier.info.source, later.info.source):  # Only an ID that the user gave can tell.
        if _named_after_file(earlier) and _named_after_file(later):
            return False
        return _place(earlier) < _place(later) or earlier.info.participant != later.info.participant
    if _place(earlier) >= _place(later):
        return False
    if _place(earlier)[0] < _place(later)[0] or not len(earlier.trials):
        return True
    same_plan = earlier.info.details.get("plan") == later.info.details.get("plan")
    reached = earlier.trials["plan_index"].max()
    repeats = "plan" in later.info.details and (later.trials["plan_index"] <= reached).any()
    return same_plan and not repeats
