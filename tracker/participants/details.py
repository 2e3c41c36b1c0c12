"""What the lab knows of its participants, such as their group or a score from a clinic, brought in from a table."""

from collections.abc import Callable
from pathlib import Path

from pydantic import Field

from tracker.errors import FovealError
from tracker.files import list_folder, make_folder, write_text
from tracker.locks import locked
from tracker.models import Model, read_json, validated
from tracker.participants.identity import Person, Register, id_key
from tracker.study.folder import Study
from tracker.study.languages.translating import languages_offered
from tracker.study.presets.designs import design_of

Rows = dict[str, dict[str, str]]


class Details(Model):
    participants: Rows = Field(default_factory=dict)
    """By ID, then by column. Somebody may be listed before they are recorded."""


def details_path(study: Study, private: bool) -> Path:
    return (study.private_dir / "imported" if private else study.folder) / "participants.json"


def load_details(study: Study, private: bool) -> Rows:
    path = details_path(study, private)
    there = path in list_folder(path.parent)  # `exists` would take a closed folder for an empty one.
    return validated(Details, read_json(path), path).participants if there else {}


def change_details(study: Study, private: bool, change: Callable[[Rows], Rows]) -> None:
    with locked(study.folder):
        before = load_details(study, private)
        after = {name: row for name, row in change(load_details(study, private)).items() if row}
        if after != before:
            if private:
                make_folder(study.private_dir, private=True)
            write_text(details_path(study, private), Details(participants=after).model_dump_json(indent=2) + "\n")


def details_of(register: Register, private: bool) -> dict[Person, dict[str, str]]:
    """Each person's columns. A row under an ID that two people have is neither's until one is renamed."""
    rows = {id_key(name): row for name, row in load_details(register.study, private).items()}
    marked = {name[name.rindex("~") :]: row for name, row in rows.items() if "~" in name}
    return {person: marked.get(person.mark, {}) | rows.get(id_key(person.label), {}) for person in register.people}


def _listed(study: Study, participant: str, private: bool) -> dict[str, str]:
    rows = [row for name, row in load_details(study, private).items() if id_key(name) == id_key(participant)]
    return {column.casefold(): value for row in rows for column, value in row.items()}


def listed_groups(study: Study, participant: str) -> dict[str, str]:
    """The levels that the lab has chosen for somebody, in columns named after the design's groups."""
    groups = design_of(study.manifest).groups
    if not groups:
        return {}
    shared = _listed(study, participant, False)
    private = _listed(study, participant, True)
    chosen = {}
    for name, levels in groups.items():
        if name.casefold() in private:
            raise FovealError(
                f"The column {name!r} of the participants' table is private, but the design has a group of that name, "
                "which every session stores. Import the table again, which shares it, or rename the group."
            )
        if given := shared.get(name.casefold()):
            chosen[name] = _one_of({level: level for level in levels}, given, f"{name} of {participant}")
    return chosen


def listed_language(study: Study, participant: str) -> str | None:
    """From a shared column called `language`, which holds a code or the name that Record shows."""
    given = _listed(study, participant, False).get("language")
    return _one_of(languages_offered(study.manifest), given, f"language of {participant}") if given else None


def _one_of(names: dict[str, str], given: str, what: str) -> str:
    for key, name in names.items():
        if given.casefold() in (key.casefold(), name.casefold()):
            return key
    raise FovealError(
        f"The participants' table gives {given!r} as the {what}, which is not one of {', '.join(names)}. "
        "Correct the table, and import it again."
    )
