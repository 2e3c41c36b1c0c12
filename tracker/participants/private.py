"""Demographics and free text. They stay out of the sessions, in one file a sitting under `private/`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import Field

from tracker.files import list_folder, make_folder, write_text
from tracker.models import Model, read_json, validated
from tracker.study.folder import Study


class PrivateAnswers(Model):
    participant: str
    person: str = ""
    """As in the session, so that the answers find their person whatever the files are called."""
    demographics: dict[str, str] = Field(default_factory=dict)
    """By question. One that was not answered is absent."""
    other_emotions: dict[int, str] = Field(default_factory=dict)
    """What was typed beside Other, by the trial's number in the session."""


def private_path(study: Study, session: Path) -> Path:
    return study.private_dir / f"{session.stem}.json"


def write_private(study: Study, session: Path, answers: PrivateAnswers) -> None:
    make_folder(study.private_dir, private=True)
    write_text(private_path(study, session), answers.model_dump_json(indent=2) + "\n")


def read_private(study: Study) -> Iterator[tuple[Path, PrivateAnswers]]:
    """Each sitting's file and its answers. Other files that a lab keeps in the folder are passed over."""
    for path in list_folder(study.private_dir, "[!.]*.json"):
        data = read_json(path)
        if isinstance(data, dict) and "participant" in data:
            yield path, validated(PrivateAnswers, data, path)


def read_demographics(study: Study, sessions: Iterable[Path] | None = None) -> dict[str, dict[str, str]]:
    """Participant to question to answer. Empty if `private/` has been deleted.

    A pilot or a simulation may share an ID with a real participant, so an analysis names the sessions that it uses.
    """
    wanted = None if sessions is None else {private_path(study, session) for session in sessions}
    found: dict[str, dict[str, str]] = {}
    for path, answers in read_private(study):
        if wanted is None or path in wanted:
            found.setdefault(answers.participant, {}).update(answers.demographics)
    return found
