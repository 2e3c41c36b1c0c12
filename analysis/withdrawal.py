"""Deleting a participant who withdraws, with everything derived from them."""

import re
import shutil
from pathlib import Path

from analysis.dataset.settings import forget_participant
from analysis.pictures.extraction.extract import cache_path
from analysis.readers.importing.importer import clear_staging
from tracker.errors import FovealError
from tracker.files import is_scratch, safe_stem
from tracker.participants.private import read_private
from tracker.session.reader import Session
from tracker.study.folder import Study
from tracker.study.session_files import journal_path, lock_path


def files_of(study: Study, participant: str) -> list[Path]:
    """The participant's private answers, then their sessions."""
    found = [path for path, answers in read_private(study) if answers.participant == participant]
    found += [path for path in study.session_paths() if _belongs_to(path, participant)]
    if not found:
        raise FovealError(f"{study.folder} has no participant {participant!r}. Check the ID and its letter case.")
    return found


def withdraw(study: Study, participant: str) -> list[Path]:
    """The sessions go last, so that a withdrawal that is cut short can be run again."""
    files = files_of(study, participant)
    _delete_all_but(study.results_dir, cache_path(study))  # Picture features owe nothing to any participant.
    forget_participant(study, participant, tuple(path.name for path in files))
    for path in filter(is_scratch, [*study.sessions_dir.glob(".*"), *study.private_dir.glob(".*")]):
        path.unlink(missing_ok=True)  # A crash left it half-written, so nothing says whose it is.
    clear_staging(study)
    for path in files:
        for part in (journal_path(path), lock_path(path), path):
            part.unlink(missing_ok=True)
    return files


def _belongs_to(path: Path, participant: str) -> bool:
    try:
        session = Session(path)
    except FovealError as error:
        if re.fullmatch(re.escape(safe_stem(participant)) + r"(_\d+)?", path.stem):
            raise FovealError(f"{error} It may be {participant}'s: delete or mend it, then try again.") from error
        return False
    if session.live and session.info.participant == participant:
        raise FovealError(f"{path} is still being recorded. Stop the session first.")
    return session.info.participant == participant


def _delete_all_but(folder: Path, kept: Path) -> None:
    for item in folder.glob("*"):
        if item.is_symlink() or item.is_file():
            if not (item.parent == kept.parent and item.name.startswith(kept.name)):
                item.unlink()
        elif item in kept.parents:
            _delete_all_but(item, kept)
        else:
            shutil.rmtree(item)
