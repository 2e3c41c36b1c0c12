"""Which recordings are new to a study, and whose they are."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from analysis.readers.formats.sessions import session_fingerprint
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.recording import Recording
from tracker.errors import FovealError
from tracker.models import validated
from tracker.participants.identity import Person, Register, find_person, id_key, recording_key, token_from
from tracker.session.info import DeviceInfo, SessionInfo
from tracker.session.stamps import sampling_rate_hz
from tracker.wording import some_of


@dataclass
class Admitted:
    new: list[tuple[Recording, SessionInfo]] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """The study has these already."""
    withdrawn: list[str] = field(default_factory=list)
    readmitted: list[str] = field(default_factory=list)
    """The keys of withdrawn recordings that the user wants back."""

    def notes(self) -> list[str]:
        notes = []
        if again := list(dict.fromkeys(info.participant for _, info in self.new if info.sitting > 1)):
            notes.append(f"Participants who now have several sittings ({len(again)}): {some_of(again)}.")
        if self.withdrawn:
            notes.append(
                f"Withdrawn from the study, and left out ({len(self.withdrawn)}): {some_of(self.withdrawn)}. "
                "If they were deleted only to mend a mistake, import them with --again."
            )
        return notes


@dataclass
class _Held:
    """What the study has of one person, counting this import."""

    first_file: Path
    sittings: int = 0
    fixated: set[bytes] = field(default_factory=set)


def admit(register: Register, recordings: list[Recording], options: ReadOptions) -> Admitted:
    admitted = Admitted()
    fingerprints = {session_fingerprint(session) for person in register.people for session in person.sessions}
    namesakes = defaultdict(list)
    for person in register.people:
        namesakes[id_key(person.id)].append(person)
    held: dict[Person, _Held] = {}
    for recording in recordings:
        key = recording_key(recording.fingerprint)
        if recording.fingerprint in fingerprints:
            admitted.skipped.append(recording.name)
            continue
        if register.identities.has_withdrawn(key):
            if not options.again:
                admitted.withdrawn.append(recording.name)
                continue
            admitted.readmitted.append(key)
        fingerprints.add(recording.fingerprint)
        info = _info(recording)
        known = find_person(namesakes[id_key(info.participant)], info.participant, info.kind)
        person = known or Person(token_from(key), info.kind, info.participant, [])
        if person not in held:
            held[person] = _held_of(person) if known else _Held(recording.path)
        if not known:
            namesakes[id_key(person.id)].append(person)
        _take(recording, held[person], bool(known))
        who = {"participant": person.id, "person": person.token, "sitting": held[person].sittings}
        admitted.new.append((recording, info.model_copy(update=who)))
    return admitted


def _held_of(person: Person) -> _Held:
    tables = [session for session in person.sessions if len(session.table("fixations"))]
    return _Held(
        person.sessions[0].path,
        max(session.info.sitting for session in person.sessions),
        {picture for session in tables for picture in session.trials["picture"].tolist()},
    )


def _take(recording: Recording, held: _Held, known: bool) -> None:
    if known and recording.is_unnamed and recording.path != held.first_file:
        raise FovealError(
            f"{recording.path} names no participant, so it and {held.first_file} would be taken for one person. "
            "Name each file after its participant, or import it with an ID: the same one only for the same person."
        )
    if not recording.samples and len(recording.tables.get("fixations", ())):
        pictures = set(recording.trials["picture"].tolist())
        if both := sorted(name.decode() for name in pictures & held.fixated):
            raise FovealError(
                f"{recording.path}: the study has other fixations of {recording.participant!r} on {some_of(both, 2)} "
                "already. If this table replaces them, delete that participant's session first. "
                "If it is another person, give them another ID."
            )
        held.fixated |= pictures
    held.sittings += 1


def _info(recording: Recording) -> SessionInfo:
    """The file's name and its own name for the recording stay out, since either may be the participant's."""
    rate_hz = sampling_rate_hz(recording.pieces[0]()["time_us"]) if recording.samples else np.nan
    fields = {
        "participant": recording.participant,
        "source": "imported",
        "complete": bool(recording.trials["completed"].all()),
        "eyes": recording.eyes,
        "pupil_unit": recording.pupil_unit,
        "screen": recording.screen,
        "device": DeviceInfo(rate_hz=round(rate_hz, 1) if np.isfinite(rate_hz) else None),
        "details": {"format": recording.format, "fingerprint": recording.fingerprint} | recording.details,
    }
    return validated(SessionInfo, fields | recording.info, recording.path)
