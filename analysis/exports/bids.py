"""A study as a BIDS 1.11 data set. Personal details stay out unless they are asked for."""

import re
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from analysis.exports.bids_files import write_json, write_tsv
from analysis.exports.bids_run import Run, write_run
from tracker import VERSION
from tracker.errors import FovealError
from tracker.parallel import in_threads
from tracker.participants.private import private_path, read_demographics, read_private
from tracker.progress import Progress, no_progress
from tracker.session.reader import Session
from tracker.study.folder import Study
from tracker.wording import counted

BIDS_VERSION = "1.11.0"
ON_REQUEST = ("demographics", "free-text", "dates", "paths", "serial-numbers")
_OLDEST_AGE = 89  # BIDS caps ages, since very old people are few enough to be recognised.
_README = """# {title}

People looked at pictures while their gaze or their ratings were recorded. Written by Foveal {version}.

Each sitting is one run under `sub-*/beh/`. `_physio.tsv.gz` holds one eye's gaze in screen pixels, with no filtering.
Rows are not evenly spaced, so take times from the `timestamp` column. `_events.tsv` has a row for each picture shown,
with its place on the screen and its ratings. Where only fixations are known, they are in `_beh.tsv`.
No exclusion has been applied. The pictures are not included: each is given by file name and SHA-256 hash.
"""


def export_bids(
    study: Study, folder: Path, include: Collection[str] = (), progress: Progress = no_progress
) -> list[str]:
    """Write the data set whole or not at all, and return what the user should know about it."""
    if unknown := sorted(set(include) - set(ON_REQUEST)):
        raise FovealError(f"{unknown[0]!r} is not something to include. Choose from {', '.join(ON_REQUEST)}.")
    if folder.exists() and (folder.is_file() or any(not path.name.startswith(".") for path in folder.iterdir())):
        raise FovealError(f"{folder} is not an empty folder, and Foveal overwrites nothing. Choose a new one.")
    found = [Session(path) for path in study.session_paths()]
    notes = [f"{session.path.name} is still being recorded, and was left out." for session in found if session.live]
    sessions = [session for session in found if not session.live and (session.sample_count or len(session.trials))]
    if not sessions:
        raise FovealError(f"{study.folder} has no finished sessions to export. Record or import some first.")
    sessions.sort(key=lambda session: (session.info.participant, session.info.sitting, session.info.started_utc))
    labels = subject_labels([session.info.participant for session in sessions])
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".exporting-", dir=folder if folder.exists() else folder.parent) as scratch:
        root = Path(scratch)
        _write_runs(root, study, sessions, labels, include, progress)
        _write_participants(root, study, sessions, labels, include)
        _write_description(root, study, sessions)
        folder.mkdir(exist_ok=True)
        # The description comes last, since without it no tool takes the folder for a data set.
        for path in sorted(root.iterdir(), key=lambda path: path.name == "dataset_description.json"):
            path.rename(folder / path.name)
    notes.insert(0, f"Wrote {counted(len(sessions), 'session')} of {counted(len(labels), 'participant')} to {folder}.")
    for kind, count in Counter(session.info.kind for session in sessions if session.info.kind != "real").items():
        notes.append(f"Marked with acq-{kind} in their file names: {counted(count, f'{kind} session')}.")
    if kept_back := [what for what in ON_REQUEST if what not in include]:
        notes.append(f"Left out: {', '.join(kept_back)}. Add any with --include.")
    return notes


def subject_labels(participants: list[str]) -> dict[str, str]:
    """BIDS labels are letters and digits. IDs that need no change keep their label, and no two share one."""
    labels: dict[str, str] = {}
    taken: set[str] = set()
    plain = {name: re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", name))[:60] for name in participants}
    for name in sorted(plain, key=lambda name: (plain[name] != name, name)):
        label, number = plain[name] or "x", 1
        while label.casefold() in taken:
            number += 1
            label = f"{plain[name]}x{number}"
        taken.add(label.casefold())
        labels[name] = label
    return dict(sorted(labels.items(), key=lambda item: item[1]))


def _write_runs(
    root: Path,
    study: Study,
    sessions: list[Session],
    labels: dict[str, str],
    include: Collection[str],
    progress: Progress,
) -> None:
    private = dict(read_private(study)) if "free-text" in include else {}
    sittings, numbers = Counter(session.info.participant for session in sessions), Counter[str]()
    runs = []
    for session in sessions:
        info, subject = session.info, f"sub-{labels[session.info.participant]}"
        numbers[subject] += 1
        task = _task(session)
        entities = [
            subject,
            "task-" + re.sub(r"[^a-z]", "", task),
            *([f"acq-{info.kind}"] if info.kind != "real" else []),
        ]
        entities += [f"run-{numbers[subject]}"] if sittings[info.participant] > 1 else []
        answers = private.get(private_path(study, session.path))
        (root / subject / "beh").mkdir(parents=True, exist_ok=True)
        prefix = root / subject / "beh" / "_".join(entities)
        runs.append(Run(session, prefix, task, include, answers.other_emotions if answers else {}))
    in_threads(write_run, runs, "Writing BIDS", progress)


def _task(session: Session) -> str:
    if session.manifest:
        return session.manifest.protocol.name
    tasks = {task.decode() for task in session.trials["task"].tolist()}
    return "combined" if len(tasks) > 1 else min(tasks, default="free-viewing")


def _write_participants(
    root: Path, study: Study, sessions: list[Session], labels: dict[str, str], include: Collection[str]
) -> None:
    kinds: dict[str, set[str]] = {name: set() for name in labels}
    for session in sessions:
        kinds[session.info.participant].add(session.info.kind)
    columns: dict[str, list[Any]] = {
        "participant_id": [f"sub-{label}" for label in labels.values()],
        "kind": [", ".join(sorted(kinds[name])) for name in labels],
    }
    meanings: dict[str, Any] = {"kind": {"Description": "real, or else pilot, simulated, mouse or replay"}}
    if any(name != label for name, label in labels.items()):
        columns["study_id"] = list(labels)
        meanings["study_id"] = {"Description": "The participant's ID in the study, which is not always a BIDS label"}
    # A pilot's made-up answers must not pass for those of the real participant with that ID.
    own = [each.path for each in sessions if each.info.kind == "real" or "real" not in kinds[each.info.participant]]
    answers = read_demographics(study, own) if "demographics" in include else {}
    for question in dict.fromkeys(question for name in labels for question in answers.get(name, {})):
        given = [answers.get(name, {}).get(question) for name in labels]
        columns[question] = [_age(answer) for answer in given] if question == "age" else given
        meanings[question] = {"Description": f"The participant's own answer on {question.replace('_', ' ')}"}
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
