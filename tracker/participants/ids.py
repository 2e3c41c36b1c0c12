"""Giving out IDs, and finding who the user means by one."""

import getpass
import platform
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count

from tracker.errors import FovealError
from tracker.participants.identity import Person, Register, code_of, id_key
from tracker.session.info import Kind
from tracker.study.folder import Study

MAX_ID_LENGTH = 200
_LETTERS = "bcdfghjkmnpqrstvwxz"  # They spell no word, and none looks like a digit.


def checked_id(participant: str) -> str:
    name = participant.strip()
    if not name or not name.isprintable() or len(name) > MAX_ID_LENGTH:
        raise FovealError("The participant's ID is empty, very long or has control characters. Give one such as P01.")
    return name


def station_mark(study: Study) -> str:
    """Three letters for this computer, login and copy of the study."""
    login = ""
    with suppress(OSError, KeyError):
        login = getpass.getuser()
    number = int(code_of(platform.node(), login, str(study.folder.resolve())), 16)
    return "".join(_LETTERS[number // len(_LETTERS) ** place % len(_LETTERS)] for place in range(3))


def unused_ids(register: Register) -> Callable[[str], bool]:
    """A test of whether nobody has or has had an ID. Paper forms and backups still know people by their old ones."""
    given = _ever_given(register)
    return lambda name: id_key(name) not in given and not register.identities.has_withdrawn(id_key(name))


def _ever_given(register: Register) -> set[str]:
    recorded = [session.info.participant for person in register.people for session in person.sessions]
    unreadable = [path.stem for path in register.unreadable]
    return {id_key(name) for name in [*(person.id for person in register.people), *recorded, *unreadable]}


def propose_id(register: Register) -> str:
    """Such as `p07-kxd`. Stations cannot see each other's newest sessions, so each adds a mark of its own."""
    found = (re.fullmatch(r"p(\d{1,6})(-[a-z]{3})?", name) for name in _ever_given(register))
    first = 1 + max((int(match[1]) for match in found if match), default=0)
    mark = station_mark(register.study)
    is_unused = unused_ids(register)
    return next(name for name in (f"p{number:02}-{mark}" for number in count(first)) if is_unused(name))


def choose_person(people: Iterable[Person], name: str, kind: Kind | None = None) -> Person | None:
    """By ID, by marked ID, or by the name of a session's file. It never guesses between two."""
    people = [person for person in people if kind in (None, person.kind)]
    found = [person for person in people if person.answers_to(name)]
    found = found or [person for person in people if any(each.path.name == name for each in person.sessions)]
    if len(found) > 1:
        each = " or ".join(f"{one.marked_id} ({one.kind}, {one.sessions[0].path.name})" for one in found)
        raise FovealError(f"{len(found)} participants have the ID {name!r}, so nothing was changed. Name one: {each}.")
    return found[0] if found else None


def means_only(register: Register, name: str, person: Person) -> bool:
    """Whether a name in a list, such as that of exclusions, stands for this person and for nobody else."""
    if not person.answers_to(name):
        return False
    # A try-out is not analysed beside real participants, so it has no claim on their ID.
    rivals = register.named(name, "real" if person.kind == "real" else None)
    return all(rival is person for rival in rivals)
