"""Private answers, such as demographics. They stay out of the sessions, in one file a sitting under `private/`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import Field, model_validator

from tracker.files import list_folder, make_folder, write_text
from tracker.migration import upgrade_private
from tracker.models import Model, read_json, validated
from tracker.study.folder import Study


class PrivateAnswer(Model):
    block: str
    trial: int = -1
    """The trial's number in the session, or -1 outside any trial."""
    question: str
    answer: str


class PrivateAnswers(Model):
    participant: str
    person: str = ""
    """As in the session, so that the answers find their person whatever the files are called."""
    platform_id: str = Field("", exclude_if=lambda platform_id: not platform_id)
    """An online rater's ID on a recruiting platform. It is no answer, so no analysis or export ever sees it."""
    answers: list[PrivateAnswer] = Field(default_factory=list)
    """A question that was not answered has no row."""

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, fields: object) -> object:
        return upgrade_private(fields)

    @property
    def demographics(self) -> dict[str, str]:
        """What was answered outside the trials, by question. Private scores are among it."""
        return {row.question: row.answer for row in self.answers if row.trial < 0}

    def keep(self, block: str, trial: int, question: str, answer: str) -> None:
        """In place of any earlier answer to the same question."""
        rows = [row for row in self.answers if (row.block, row.trial, row.question) != (block, trial, question)]
        given = [PrivateAnswer(block=block, trial=trial, question=question, answer=answer)] if answer else []
        self.answers = rows + given


def private_path(study: Study, session: Path) -> Path:
    return study.private_dir / f"{session.stem}.json"


def write_private(study: Study, session: Path, answers: PrivateAnswers) -> None:
    make_folder(study.private_dir, private=True)
    write_text(private_path(study, session), answers.model_dump_json(indent=2) + "\n")


def platform_id_of(study: Study, session: Path) -> str:
    path = private_path(study, session)
    return validated(PrivateAnswers, read_json(path), path).platform_id if path.exists() else ""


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
