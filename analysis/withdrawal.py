"""Deleting a participant who withdraws, with everything derived from them."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from analysis.pictures.extraction.cache import cache_path
from analysis.readers.formats.sessions import session_fingerprint
from analysis.renaming import LISTS
from tracker.errors import FovealError
from tracker.files import cause_of, is_being_written, is_scratch, list_folder, safe_stem
from tracker.locks import locked
from tracker.participants.details import details_path, load_details
from tracker.participants.identity import (
    Person,
    Register,
    code_of,
    id_key,
    read_register,
    recording_key,
    save_identities,
)
from tracker.participants.ids import choose_person, means_only
from tracker.participants.ownership import private_answers
from tracker.session.info import Kind
from tracker.staging import clear_leftovers
from tracker.study.folder import Study
from tracker.study.session_files import journal_path, lock_path
from tracker.wording import counted


class NotAllDeleted(FovealError):
    """The message lists what is left, and why."""


@dataclass
class Withdrawal:
    """What would be deleted."""

    register: Register
    name: str
    person: Person | None
    """None if only leftovers remain."""
    files: list[Path]
    """Private answers and sessions."""
    derived: list[Path]
    doubts: list[str] = field(default_factory=list)
    """What may hold their data, and is not Foveal's to delete."""

    def preview(self) -> str:
        study = self.register.study
        lines = [str(path.relative_to(study.folder)) for path in self.files]
        if self.derived:
            lines.append(f"All results ({counted(len(self.derived), 'file')}), which can be made again without them")
        lines.append("Their exclusions, group and imported details")
        who = f"{self.person.label} ({self.person.kind})" if self.person else self.name or "those who withdrew"
        return "\n".join([f"To be deleted of {who}:", *(f"  {line}" for line in lines), *self.doubts])

    def ids(self) -> set[str]:
        """All that they have been called."""
        if self.person is None:
            return {self.name} - {""}
        return {self.person.id, *(session.info.participant for session in self.person.sessions)}

    def carry_out(self) -> None:
        """As the study is now, but of the person that was shown, whoever has their ID by now."""
        withdraw(
            self.register.study, self.person.marked_id if self.person else self.name, only_leftovers=not self.person
        )


def plan_withdrawal(study: Study, participant: str, kind: Kind | None = None) -> Withdrawal:
    """What earlier withdrawals have left goes too. With an empty ID, that is all."""
    clear_leftovers(study.folder)
    register = read_register(study)
    person = choose_person([*register.people, *register.returned], participant, kind) if participant else None
    plan = Withdrawal(register, participant, person, [], list(_derived_files(study)))
    sessions = [session for each in _leaving(plan) for session in each.sessions]
    for session in sessions:
        if session.live and session.info.source != "online":  # A server sees the mark, and lets the rater go.
            raise FovealError(f"{session.path} is still being recorded. Stop the session first.")
        if session.path.is_symlink():
            plan.doubts.append(f"{session.path.name} is a link. {session.path.resolve()} is yours to delete.")
    answers = _answers_of(plan)
    plan.files = answers + [session.path for session in sessions]
    _check_unreadable(plan)
    listed = any(id_key(name) == id_key(participant) for at in (False, True) for name in load_details(study, at))
    known = answers or listed or register.identities.has_withdrawn(id_key(participant))
    if participant and not person and (not known or register.named(participant)):
        raise FovealError(
            f"{study.folder} has no {kind + ' ' if kind else ''}participant {participant!r}. Check the ID."
        )
    return plan


def withdraw(study: Study, participant: str, kind: Kind | None = None, only_leftovers: bool = False) -> Withdrawal:
    """The person is marked first, so they count nowhere even if a file resists. It can be run again."""
    left: list[str] = []
    with locked(study.folder):
        plan = plan_withdrawal(study, participant, kind)
        if only_leftovers and plan.person:
            raise FovealError(f"Somebody has been recorded as {participant!r} meanwhile, so nothing was deleted.")
        codes = _codes(plan)
        with suppress(OSError):  # On a full disk, deleting makes the room.
            _mark(plan, codes)
        for path in [*plan.derived, *_abandoned_files(study)]:
            with _noting(left, path):
                _delete(path)
        for change in LISTS:
            with _noting(left, study.folder):
                change(study, _without(plan))
        for path in plan.files:
            for part in (journal_path(path), lock_path(path), path):
                with _noting(left, part):
                    _delete(part)
        with _noting(left, study.folder):
            _mark(plan, codes)
        _remove_empty_folders(study)
    if left:
        raise NotAllDeleted(
            "Not everything could be deleted. What is left counts in no new result. Mend this, and withdraw again:\n"
            + "\n".join(f"  {line}" for line in left)
        )
    return plan


def _leaving(plan: Withdrawal) -> list[Person]:
    return list(dict.fromkeys([*filter(None, [plan.person]), *plan.register.returned]))


def _answers_of(plan: Withdrawal) -> list[Path]:
    register = plan.register
    owned = private_answers(register)
    leaving = _leaving(plan)
    paths = [path for person in leaving for path in owned.get(person, {})]
    staying = [person for person in register.people if person not in leaving]
    in_use = {id_key(session.info.participant) for person in staying for session in person.sessions}
    tokens = {person.token for person in leaving}
    for path, answers in owned.get(None, {}).items():  # Their sessions are gone, or two people's fit.
        named = id_key(answers.participant) in map(id_key, plan.ids())
        marked = answers.person in tokens or register.identities.has_withdrawn(answers.person)
        if marked or (named and id_key(answers.participant) not in in_use):
            paths.append(path)
        elif named:
            plan.doubts.append(f"{path} stays, since it may be somebody else's. Delete it if it is theirs.")
    return sorted(paths)


def _check_unreadable(plan: Withdrawal) -> None:
    for path, reason in plan.register.unreadable.items():
        for name in plan.ids():
            if path.name == name or re.fullmatch(re.escape(safe_stem(name)) + r"(_\d+)?", path.stem, re.IGNORECASE):
                raise FovealError(f"{reason} It may be {name}'s: delete or mend it, then try again.")
        plan.doubts.append(f"{path} cannot be read, so Foveal cannot tell whose it is.")


def _codes(plan: Withdrawal) -> set[str]:
    secrets = [id_key(name) for name in plan.ids()]
    for person in _leaving(plan):
        secrets += [person.token, *person.keys, *(session.info.person for session in person.sessions)]
        secrets += [recording_key(session_fingerprint(session)) for session in person.sessions]
    # A session that was given to somebody else still holds the token that it was recorded with.
    kept = {person.token for person in plan.register.people if person is not plan.person}
    return {code_of(secret) for secret in secrets if secret and secret not in kept}


def _mark(plan: Withdrawal, codes: set[str]) -> None:
    identities = plan.register.identities.model_copy(deep=True)
    identities.withdrawn |= codes
    for person in _leaving(plan):
        identities.renamed.pop(person.token, None)
    if identities != plan.register.identities:
        save_identities(plan.register.study, identities)


def _without(plan: Withdrawal) -> Callable[[str], str | None]:
    register = plan.register
    files = {path.name for path in plan.files}
    ids = {id_key(name) for name in plan.ids()}

    def new_name(name: str) -> str | None:
        theirs = any(means_only(register, name, person) for person in _leaving(plan))
        return None if theirs or name in files or (id_key(name) in ids and not register.named(name)) else name

    return new_name


def _derived_folders(study: Study) -> list[Path]:
    return [study.results_dir, study.private_dir / "results"]


def _derived_files(study: Study) -> Iterator[Path]:
    kept = cache_path(study)  # Picture features owe nothing to any participant.
    for folder in _derived_folders(study):
        for path in _files_under(folder):
            if not (path.parent == kept.parent and path.name.startswith(kept.name)):
                yield path


def _abandoned_files(study: Study) -> Iterator[Path]:
    """A kill left them half-written, so nothing says whose they are."""
    for folder in (study.folder, study.sessions_dir, study.private_dir, details_path(study, True).parent):
        for path in list_folder(folder, ".*"):
            with suppress(FileNotFoundError):
                if is_scratch(path) and not is_being_written(path):
                    yield path
    for folder in list_folder(study.folder, ".importing-*"):
        yield from _files_under(folder)


def _files_under(folder: Path) -> Iterator[Path]:
    for path in list_folder(folder):
        if path.is_dir() and not path.is_symlink():
            yield from _files_under(path)
        else:
            yield path


def _remove_empty_folders(study: Study) -> None:
    for top in [*_derived_folders(study), *list_folder(study.folder, ".importing-*")]:
        for folder, _, _ in os.walk(top, topdown=False):
            with suppress(OSError):
                Path(folder).rmdir()


def _delete(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except PermissionError:  # Windows refuses a read-only file.
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
        path.unlink()


@contextmanager
def _noting(left: list[str], path: Path) -> Iterator[None]:
    try:
        yield
    except FovealError as error:
        left.append(str(error))
    except OSError as error:
        left.append(f"{error.filename or path}: {cause_of(error)}.")
