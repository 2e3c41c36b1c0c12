"""Changing what a participant is called, or whose a session is. No session file changes."""

from collections.abc import Callable

from analysis.dataset.settings import load_settings, settings_path
from tracker.errors import FovealError
from tracker.files import write_text
from tracker.locks import locked
from tracker.participants.details import Rows, change_details, load_details
from tracker.participants.identity import (
    Person,
    Register,
    find_person,
    new_token,
    read_register,
    save_identities,
)
from tracker.participants.ids import checked_id, choose_person, means_only
from tracker.session.info import Kind
from tracker.study.folder import Study

NewName = Callable[[str], str | None]


class IdTaken(FovealError):
    """Somebody else has the ID. The two may be one person, which only the user knows."""


def rename(
    study: Study,
    participant: str,
    new_id: str,
    kind: Kind | None = None,
    session: str | None = None,
    same_person: bool = False,
) -> list[str]:
    """With `session`, only that file moves. `same_person` joins whoever has the new ID. Returns what to tell."""
    new_id = checked_id(new_id)
    with locked(study.folder):
        register = read_register(study)
        person = choose_person(register.people, participant, kind)
        if person is None:
            raise FovealError(f"{study.folder} has no participant {participant!r}. Check the ID.")
        keys = _keys_to_move(person, session)
        whole = keys == set(person.keys)
        holder = find_person([each for each in register.people if each is not person or not whole], new_id, person.kind)
        _check_joining(person, holder, new_id, same_person)
        new_id = holder.id if holder else new_id
        names = _listed_names(study) if whole else set()
        identities = register.identities.model_copy(deep=True)
        token = holder.token if holder else person.token if whole else new_token()
        if token != person.token:
            # Those that stay are pinned too, since one with no token is known only by the one that it follows.
            identities.assigned |= {key: token if key in keys else person.token for key in person.keys}
        identities.renamed[token] = new_id
        if whole and holder:
            identities.renamed.pop(person.token, None)
        else:
            identities.renamed.setdefault(person.token, person.id)
        # By way of a marked ID, so that a kill between two files leaves no exclusion without its person.
        marked = new_id + person.mark
        for change in LISTS if whole else ():
            change(study, lambda name: marked if means_only(register, name, person) else name)
        save_identities(study, identities)
        for change in LISTS if whole else ():
            change(study, lambda name: new_id if name == marked else name)
    what = person.label if whole else session
    return [
        f"{what} is now {new_id}. Results and exports keep the old ID until they are made again.",
        *_left_behind(register, person, names),
    ]


def _keys_to_move(person: Person, session: str | None) -> set[str]:
    if any(each.live for each in person.sessions):
        raise FovealError(f"{person.label} is being recorded right now. Rename them when the session has ended.")
    keys = {key for key, each in zip(person.keys, person.sessions, strict=True) if session in (None, each.path.name)}
    if not keys:
        names = ", ".join(each.path.name for each in person.sessions)
        raise FovealError(f"{person.label} has no session {session}. Choose from {names}.")
    return keys


def _check_joining(person: Person, holder: Person | None, new_id: str, same_person: bool) -> None:
    if holder is person:
        raise FovealError(f"That session is {person.label}'s already. Choose another ID for it.")
    if holder and not same_person:
        raise IdTaken(
            f"{holder.label} ({holder.sessions[0].path.name}) has that ID already. Choose another, "
            "or add --same-person if the two are one person."
        )
    if same_person and not holder:
        raise FovealError(f"No other {person.kind} participant has the ID {new_id!r}. Check it.")


def _listed_names(study: Study) -> set[str]:
    """Reading every list first also means that a rename does not stop halfway at one that cannot be read."""
    settings = load_settings(study)
    excluded = (item.participant for item in settings.exclusions if item.participant)
    return {*settings.groups, *excluded, *load_details(study, False), *load_details(study, True)}


def _left_behind(register: Register, person: Person, names: set[str]) -> list[str]:
    return [
        f"An exclusion, a group or a row of details names {name}, who was two people. It stays with that ID: check it."
        for name in sorted(names)
        if person.shares_id and person.answers_to(name) and not means_only(register, name, person)
    ]


def rename_in_settings(study: Study, new_name: NewName) -> None:
    """`new_name` takes an ID, or a session's file name. None removes what is said of it."""
    with locked(study.folder):
        before = load_settings(study)
        groups = {new: group for name, group in before.groups.items() if (new := new_name(name))}
        exclusions = [
            item.model_copy(update={"participant": item.participant and new_name(item.participant)})
            for item in before.exclusions
            if all(new_name(name) for name in (item.participant, item.session) if name)
        ]
        after = before.model_copy(update={"groups": groups, "exclusions": exclusions})
        if after != before:
            write_text(settings_path(study), after.model_dump_json(indent=2) + "\n")


def rename_in_details(study: Study, new_name: NewName) -> None:
    def renamed(rows: Rows) -> Rows:
        changed: Rows = {}
        for name, row in rows.items():
            if new := new_name(name):
                # A row that was listed under the new ID is meant for whoever has it.
                changed[new] = changed.get(new, {}) | row if new == name else row | changed.get(new, {})
        return changed

    for private in (False, True):
        change_details(study, private, renamed)


# Every list in a study that names people.
LISTS = (rename_in_settings, rename_in_details)
