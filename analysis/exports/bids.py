"""A study as a BIDS 1.11 data set. Personal details stay out unless they are asked for."""

import re
import shutil
import unicodedata
from collections import Counter
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.exports.bids_files import write_json, write_tsv
from analysis.exports.bids_run import Run, write_run
from tracker import VERSION
from tracker.errors import FovealError
from tracker.files import list_folder
from tracker.parallel import in_processes
from tracker.participants.details import details_of
from tracker.participants.identity import Person, Register, read_register
from tracker.participants.ownership import private_answers
from tracker.participants.private import PrivateAnswers
from tracker.progress import Progress, no_progress
from tracker.session.reader import Session
from tracker.staging import clear_leftovers, staged
from tracker.study.folder import Study
from tracker.wording import counted

BIDS_VERSION = "1.11.0"
ON_REQUEST = ("demographics", "free-text", "dates", "paths", "serial-numbers")
_OLDEST_AGE = 89  # BIDS caps ages, since very old people are few enough to be recognised.
_SAMPLES_A_SECOND = 600_000  # About what one core writes.
_README = """# {title}

People looked at pictures while their gaze or their answers were recorded. Written by Foveal {version}.

Each sitting is one run under `sub-*/beh/`. `_physio.tsv.gz` holds one eye's gaze in screen pixels, with no filtering.
Its rate is fixed: where no sample came there is a row of n/a, marked in `padded`. `_events.tsv` has a row for each
trial, with its first picture, conditions and answers, and one for each further picture, word, key and marker.
Where only fixations are known, they are in `_beh.tsv`.
No exclusion has been applied. The pictures are not included: each is given by file name and SHA-256 hash.
"""


@dataclass
class _Subject:
    person: Person
    name: str  # In the study.
    label: str  # In BIDS.
    sessions: list[Session]
    private: dict[str, PrivateAnswers]  # By the file's stem, and only if they were asked for.


def export_bids(
    study: Study, folder: Path, include: Collection[str] = (), progress: Progress = no_progress
) -> list[str]:
    """Write the data set whole or not at all, and return what the user should know about it."""
    if unknown := sorted(set(include) - set(ON_REQUEST)):
        raise FovealError(f"{unknown[0]!r} is not something to include. Choose from {', '.join(ON_REQUEST)}.")
    clear_leftovers(study.folder)
    _require_empty(folder)
    register = read_register(study, progress=progress)
    for reason in register.unreadable.values():
        raise FovealError(reason)
    everything = [session for person in register.people for session in person.sessions]
    notes = [f"{each.path.name} is still being recorded, and was left out." for each in everything if each.live]
    subjects = _subjects(register, include)
    sessions = [session for subject in subjects for session in subject.sessions]
    if not sessions:
        raise FovealError(f"{study.folder} has no finished sessions to export. Record or import some first.")
    guess_s = sum(session.sample_count for session in sessions) / _SAMPLES_A_SECOND
    with staged(folder, study.folder, register.require_current, overwrite=False) as staging:
        in_processes(write_run, _runs(staging.path, subjects, include), "Writing BIDS", progress, guess_s)
        _write_participants(staging.path, register, subjects, "demographics" in include)
        _write_description(staging.path, study, sessions)
    notes.insert(
        0, f"Wrote {counted(len(sessions), 'session')} of {counted(len(subjects), 'participant')} to {folder}."
    )
    notes += register.notes()
    for kind, count in Counter(session.info.kind for session in sessions if session.info.kind != "real").items():
        notes.append(f"Marked with acq-{kind} in their file names: {counted(count, f'{kind} session')}.")
    if kept_back := [what for what in ON_REQUEST if what not in include]:
        notes.append(f"Left out: {', '.join(kept_back)}. Add any with --include.")
    return notes


def _require_empty(folder: Path) -> None:
    """Hidden files, such as Git's, may stay. What an earlier release left when it was killed may not."""
    if folder.is_file() or any(not path.name.startswith(".") for path in list_folder(folder)):
        raise FovealError(f"{folder} is not an empty folder, and Foveal overwrites nothing. Choose a new one.")
    for leftover in list_folder(folder, ".exporting-*"):
        shutil.rmtree(leftover)


def _subjects(register: Register, include: Collection[str]) -> list[_Subject]:
    private = private_answers(register) if {"demographics", "free-text"} & set(include) else {}
    sessions = {}
    for person in register.people:
        if own := [session for session in person.originals if _is_exported(session)]:
            sessions[person] = own
    names = {register.unique_label(person): person for person in sessions}
    subjects = []
    for name, label in subject_labels(list(names)).items():
        person = names[name]
        answers = {path.stem: each for path, each in private.get(person, {}).items()}
        subjects.append(_Subject(person, name, label, sessions[person], answers))
    return subjects


def _is_exported(session: Session) -> bool:
    return not session.live and bool(session.sample_count or len(session.trials) or len(session.table("responses")))


def subject_labels(participants: list[str]) -> dict[str, str]:
    """BIDS labels are letters and digits. IDs that need no change keep their label, and no two share one."""
    labels: dict[str, str] = {}
    taken: set[str] = set()
    plain = {name: _letters(name) for name in participants}
    for name in sorted(plain, key=lambda name: (plain[name] != name, name)):
        label = plain[name] or "x"
        number = 1
        while label.casefold() in taken:
            number += 1
            label = f"{plain[name]}x{number}"
        taken.add(label.casefold())
        labels[name] = label
    return dict(sorted(labels.items(), key=lambda item: item[1]))


def _runs(root: Path, subjects: list[_Subject], include: Collection[str]) -> list[Run]:
    """A visit is what BIDS calls a session, and a sitting is a run."""
    has_visits = any(session.info.visit > 1 for subject in subjects for session in subject.sessions)
    runs = []
    for subject in subjects:
        sittings = Counter(session.info.visit for session in subject.sessions)
        numbers = Counter[int]()
        for session in subject.sessions:
            info = session.info
            numbers[info.visit] += 1
            task = _task(session)
            folders = [f"sub-{subject.label}", *[f"ses-{info.visit}"] * has_visits]
            entities = [*folders, f"task-{_letters(task).lower() or 'x'}"]
            entities += [f"acq-{info.kind}"] if info.kind != "real" else []
            entities += [f"run-{numbers[info.visit]}"] if sittings[info.visit] > 1 else []
            folder = root.joinpath(*folders, "beh")
            folder.mkdir(parents=True, exist_ok=True)
            answers = subject.private.get(session.path.stem) if "free-text" in include else None
            private = [row for row in answers.answers if row.trial >= 0] if answers else []
            runs.append(Run(session, folder / "_".join(entities), task, include, private))
    return runs


def _letters(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", text))[:60]


def _task(session: Session) -> str:
    manifest = copy(session).manifest  # Or the session would keep it, and take it along to another process.
    if manifest and not manifest.design:
        return manifest.protocol.name
    tasks = {task.decode() for task in session.trials["task"].tolist()}
    return "combined" if len(tasks) > 1 else min(tasks, default="") or "free-viewing"


def _write_participants(root: Path, register: Register, subjects: list[_Subject], with_private: bool) -> None:
    columns: dict[str, list[Any]] = {
        "participant_id": [f"sub-{subject.label}" for subject in subjects],
        "kind": [subject.person.kind for subject in subjects],
    }
    meanings: dict[str, Any] = {"kind": {"Description": "real, or else pilot, simulated, mouse or replay"}}
    if any(subject.name != subject.label for subject in subjects):
        columns["study_id"] = [subject.name for subject in subjects]
        meanings["study_id"] = {"Description": "The participant's ID in the study, which is not always a BIDS label"}
    tables = [details_of(register, private) for private in (False, True)[: 1 + with_private]]
    facts: list[dict[str, str]] = []
    for subject in subjects:
        given = [table.get(subject.person, {}) for table in tables]
        given += [session.info.groups for session in subject.sessions]
        given += [answers.demographics for answers in subject.private.values() if with_private]
        facts.append({name: value for part in given for name, value in part.items()})
    for name in dict.fromkeys(name for own in facts for name in own):
        values = [own.get(name) for own in facts]
        column = f"own_{name}" if name in ("participant_id", "kind", "study_id") else name
        columns[column] = [_age(value) for value in values] if name == "age" else values
        meanings[column] = {"Description": f"The participant's {name.replace('_', ' ')}"}
    if "age" in meanings:
        meanings["age"] = {"Description": f"Age, capped at {_OLDEST_AGE}", "Units": "year"}
    write_tsv(root / "participants.tsv", columns)
    write_json(root / "participants.json", meanings)


def _age(answer: str | None) -> int | None:
    return min(int(answer), _OLDEST_AGE) if answer and answer.strip().isdecimal() else None


def _write_description(root: Path, study: Study, sessions: list[Session]) -> None:
    simulated = any(session.info.kind == "simulated" for session in sessions)
    title = study.manifest.title + (" (contains simulated data)" if simulated else "")
    description = {
        "Name": title,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "Foveal", "Version": VERSION}],
    }
    write_json(root / "dataset_description.json", description)
    warning = "\nFiles marked `acq-simulated` were made up by Foveal's simulator. No person produced them.\n"
    text = _README.format(title=title, version=VERSION) + (warning if simulated else "")
    (root / "README").write_text(text, encoding="utf-8")
