"""The names of a session's files."""

from itertools import count
from pathlib import Path
from unicodedata import normalize

from tracker.files import list_folder, safe_stem

JOURNAL_SUFFIX = ".journal"


def journal_path(session: Path) -> Path:
    return session.with_name(session.name + JOURNAL_SUFFIX)


def lock_path(session: Path) -> Path:
    return session.with_name(session.name + ".lock")


def session_paths(folder: Path) -> list[Path]:
    """Every session in a folder, counting those of which only the journal survives."""
    found = {path.with_suffix("") if path.suffix == JOURNAL_SUFFIX else path for path in list_folder(folder)}
    return sorted(path for path in found if path.suffix.lower() == ".h5" and not path.name.startswith("."))


def folded(name: str) -> str:
    """Without what some systems ignore in a name: letter case, and how an accent is spelt."""
    return normalize("NFC", name).casefold()


def unused_session_path(folder: Path, participant: str) -> Path:
    return unused_session_paths(folder, [participant])[0]


def unused_session_paths(folder: Path, participants: list[str]) -> list[Path]:
    """`ID.h5`, then `ID_2.h5` and so on. The names differ on any system that the folder is copied to."""
    taken = {folded(path.name) for path in session_paths(folder)}
    paths = []
    for stem in map(safe_stem, participants):
        names = (f"{stem}.h5" if sitting == 1 else f"{stem}_{sitting}.h5" for sitting in count(1))
        paths.append(folder / next(name for name in names if folded(name) not in taken))
        taken.add(folded(paths[-1].name))
    return paths
