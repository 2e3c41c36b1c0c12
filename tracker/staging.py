"""Making a set of files appear in a folder all together, or not at all.

They are written into `new` in a hidden folder beside it. The files that they replace then move to `old`, which is
where Windows refuses if one is open. Renaming `new` to `ready` is the point of no return. So whoever finds the hidden
folder after a kill knows what to do: move `ready` in if it is there, and else put `old` back.
"""

import errno
import os
import re
import shutil
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from tracker.errors import FovealError, WriteError
from tracker.files import (
    cannot_write,
    clear_scratch_files,
    make_folder,
    replacing,
    share_like,
    sync_folder,
    sync_to_disk,
)
from tracker.locks import drop_lock, locked, take_lock
from tracker.parallel import in_threads
from tracker.progress import no_progress

_NAME = re.compile(r"\.staging-[0-9a-f]{32}")
_STARTING_S = 5  # A writer has taken its lock by then. Until it has, its folder is empty.
_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@dataclass
class Staging:
    path: Path
    """Write here, with the names and subfolders that the files are to have."""
    obsolete: list[Path] = field(default_factory=list)
    """Files in the real folder that are to go at the same moment."""


@contextmanager
def staged(
    folder: Path, study: Path, last_step: Callable[[], object] | None = None, overwrite: bool = True
) -> Iterator[Staging]:
    """Files of the same names in `folder` are replaced, unless `overwrite` is off. Others stay.

    `study` is the folder of the study whose data these are. `last_step` runs under its lock just before the files
    appear, and can still call it all off by raising.
    """
    clear_leftovers(study)
    target = folder.resolve()
    hidden = _place_beside(target, study) / f".staging-{uuid.uuid4().hex}"
    signpost = study.resolve() / hidden.name
    staging = Staging(hidden / "new")
    lock = None
    try:
        with _on_signals(_exit, only_unhandled=True):
            if signpost != hidden:  # So that the study can clear it after a kill. A study may be read-only.
                with suppress(OSError):
                    signpost.write_bytes(os.fsencode(hidden))
            make_folder(hidden.parent)
            clear_leftovers(hidden.parent)
            make_folder(hidden)
            lock = take_lock(hidden / "lock", _STARTING_S)
            (hidden / "home").write_bytes(os.fsencode(hidden))
            (hidden / "target").write_bytes(os.fsencode(os.path.relpath(target, hidden.parent)))
            make_folder(staging.path)
            yield staging
            _make_durable(staging.path, target if target.exists() else target.parent)
            with locked(study if os.access(study, os.W_OK) else hidden):
                if last_step:
                    last_step()
                for name in [] if overwrite else _files_in(staging.path):
                    if os.path.lexists(target / name):
                        raise FovealError(f"{folder / name} has appeared meanwhile, so nothing was written. Try again.")
                with _signals_deferred():
                    _swap(hidden, target, [path.relative_to(folder) for path in staging.obsolete])
    except (OSError, FovealError) as error:
        raise _in_users_terms(error, hidden, folder) from error.__cause__
    finally:
        with _signals_deferred():
            with suppress(OSError):  # What cannot be put back yet stays for `clear_leftovers`.
                _settle(hidden, target)
            if lock:
                drop_lock(lock)
            _remove_if_settled(hidden, signpost)


def leftovers(folder: Path) -> list[Path]:
    """The hidden folders of writers that were killed or are still at work, or the signposts to them."""
    with suppress(OSError):
        return sorted(path for path in folder.iterdir() if _NAME.fullmatch(path.name))
    return []


def clear_leftovers(folder: Path) -> None:
    """Finish or undo what killed writers have left. Those still at work are not disturbed."""
    clear_scratch_files(folder)
    for found in leftovers(folder):
        with suppress(OSError):
            hidden = found if found.is_dir() else Path(os.fsdecode(found.read_bytes())).parent / found.name
            if (hidden / "target").exists():
                lock = take_lock(hidden / "lock")
                if lock is None:
                    continue
                try:
                    _settle(hidden, _target_of(hidden))
                finally:
                    drop_lock(lock)
            elif time.time() - found.stat().st_mtime < _STARTING_S:
                continue
            _remove_if_settled(hidden, found)


def _target_of(hidden: Path) -> Path:
    """One that was copied or moved with its study reaches no further than beside itself. Its files then go with it."""
    target = (hidden.parent / os.fsdecode((hidden / "target").read_bytes())).resolve()
    home = hidden / "home"
    is_home = home.exists() and home.read_bytes() == os.fsencode(hidden.resolve())
    return target if is_home or target.parent == hidden.parent.resolve() else hidden / "discarded"


def _place_beside(target: Path, study: Path) -> Path:
    """On the target's own disk if there is room beside it, since only there is a move one step."""
    existing = next(place for place in target.parents if place.exists()) if target.parents else target
    return target.parent if os.access(existing, os.W_OK) and not os.path.ismount(target) else study.resolve()


def _files_in(folder: Path) -> list[Path]:
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def _make_durable(new: Path, destination: Path) -> None:
    paths = [new, *new.rglob("*")]
    for path in paths:
        share_like(path, destination)
    in_threads(sync_to_disk, [path for path in paths if path.is_file()], "Saving", no_progress)


def _swap(hidden: Path, target: Path, obsolete: Iterable[Path]) -> None:
    new = hidden / "new"
    ready = hidden / "ready"
    if not target.exists() and hidden.parent == target.parent:
        new.rename(target)
        sync_folder(target.parent)
        return
    names = _files_in(new)
    for name in dict.fromkeys([*names, *obsolete]):
        if (target / name).is_dir():
            raise IsADirectoryError(errno.EISDIR, "it is a folder", str(target / name))
        if os.path.lexists(target / name):
            _move(target / name, hidden / "old" / name)
    new.rename(ready)
    sync_folder(hidden)
    try:
        _move_all(ready, target)
    except OSError:
        for name in names:
            if not (ready / name).exists():
                _move(target / name, ready / name)
        ready.rename(new)
        raise


def _settle(hidden: Path, target: Path) -> None:
    source = hidden / "ready" if (hidden / "ready").exists() else hidden / "old"
    _move_all(source, target)
    for name in ("old", "new", "ready", "target"):  # In this order, a kill at any point still leaves the right signs.
        path = hidden / name
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _remove_if_settled(hidden: Path, signpost: Path) -> None:
    if not (hidden / "target").exists():
        shutil.rmtree(hidden, ignore_errors=True)
        with suppress(OSError):
            signpost.unlink()


def _move_all(source: Path, target: Path) -> None:
    for name in _files_in(source):
        if not os.path.lexists(target / name):  # What has come since a kill is newer.
            _move(source / name, target / name)
    sync_folder(target)


def _move(source: Path, target: Path) -> None:
    make_folder(target.parent)
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with replacing(target) as scratch:
            shutil.copyfile(source, scratch)
        source.unlink()


def _in_users_terms(error: Exception, hidden: Path, folder: Path) -> Exception:
    """The error with the real folder's name in place of the hidden one's."""
    if isinstance(error, OSError) and not isinstance(error, WriteError):
        path = Path(error.filename or folder)
        if not (path.is_relative_to(hidden) or path.resolve().is_relative_to(folder.resolve())):
            return cannot_write(folder, error) if path == hidden.parent else error
        error = cannot_write(path, error)
    inside = re.compile(re.escape(str(hidden)) + r"([\\/](new|ready|old|lock|target))?")
    if inside.search(str(error)):
        error.args = (inside.sub(lambda _: str(folder), str(error)),)
    return error


def _exit(number: int) -> None:
    raise SystemExit(128 + number)


@contextmanager
def _on_signals(handle: Callable[[int], object], only_unhandled: bool = False) -> Iterator[None]:
    """Only the main thread can. Elsewhere a signal is like a kill, and `clear_leftovers` makes it good."""
    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in _STOPS:
            if not only_unhandled or signal.getsignal(number) == signal.SIG_DFL:
                before[number] = signal.signal(number, lambda number, _: handle(number))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    caught: list[int] = []
    try:
        with _on_signals(caught.append):
            yield
    finally:
        if caught:
            signal.raise_signal(caught[0])
