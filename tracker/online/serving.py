"""Whether a study is being served. Any window or command can find its server, and stop it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tracker.errors import FovealError
from tracker.files import write_text
from tracker.locks import drop_lock, take_lock
from tracker.online.settings import make_online_folder, online_folder
from tracker.session.info import Kind
from tracker.study.folder import Study

_PATIENCE_S = 1  # A window that only looks holds the lock for a moment.


def kind_of(pilot: bool) -> Kind:
    return "pilot" if pilot else "online"


def _link_path(study: Study, kind: Kind) -> Path:
    """The server runs for as long as this file is there. A signal would reach no other login, and kills on Windows."""
    return online_folder(study) / f"{kind}-link.txt"


@contextmanager
def sole_server(study: Study, kind: Kind) -> Iterator[None]:
    make_online_folder(study)
    lock = take_lock(_link_path(study, kind).with_suffix(".lock"), _PATIENCE_S)
    if lock is None:
        raise FovealError(f"Another Foveal is serving {study.folder} already. Use its link, or stop it under Record.")
    try:
        ask_to_stop(study, kind)  # A killed server has left its link.
        yield
    finally:
        ask_to_stop(study, kind)
        drop_lock(lock)


def announce(study: Study, kind: Kind, link: str) -> None:
    write_text(_link_path(study, kind), link)


def served_link(study: Study, kind: Kind) -> str:
    """Empty unless a server is running."""
    with suppress(FileNotFoundError):
        link = _link_path(study, kind).read_text(encoding="utf-8")
        lock = take_lock(_link_path(study, kind).with_suffix(".lock"))
        if lock is None:
            return link
        drop_lock(lock)
    return ""


def ask_to_stop(study: Study, kind: Kind) -> None:
    _link_path(study, kind).unlink(missing_ok=True)


def is_wanted(study: Study, kind: Kind) -> bool:
    """A disk that does not answer for a moment raises, and so stops nothing."""
    with suppress(FileNotFoundError):
        return bool(_link_path(study, kind).stat())
    return False
