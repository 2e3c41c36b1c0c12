"""What a path means to the window: a study, a session in a study, or a session on its own."""

import shutil
import tempfile
import weakref
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from tracker.errors import FovealError
from tracker.study.folder import MANIFEST_NAME, Study, open_study
from tracker.study.manifest import Manifest, Picture
from tracker.study.session_files import JOURNAL_SUFFIX, journal_path


@dataclass
class LoneSession(Study):
    """A study of one file. Its folder, for exclusions and areas, lies beside the file and is made when needed."""

    path: Path = field(kw_only=True)

    def __post_init__(self) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="foveal-"))
        weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)

    @property
    def results_dir(self) -> Path:
        """Merely looking at a file leaves nothing behind."""
        return self._scratch

    def session_paths(self) -> list[Path]:
        return [self.path]

    def picture_path(self, picture: Picture) -> Path:
        # The manifest is someone else's, so a path to another drive or a network share is not followed.
        relative = picture.name if PureWindowsPath(picture.path).anchor else picture.path
        beside = self.path.parent
        places = [beside / relative, beside.parent / relative, beside / picture.name]
        return self._located.get(picture.name) or next((place for place in places if place.is_file()), places[0])


def is_foreign(path: Path) -> bool:
    """Whether this is a file that can only be imported, such as another program's export."""
    return path.is_file() and path.name != MANIFEST_NAME and path.suffix.lower() not in (".h5", JOURNAL_SUFFIX)


def open_path(path: Path) -> tuple[Study, str | None]:
    """The study, and the name of the session to show first if the path named one."""
    from tracker.session.reader import Session

    path = path.absolute()
    if not path.exists() and not journal_path(path).exists():
        raise FovealError(f"{path} does not exist. Check the path.")
    if path.is_dir() or path.name == MANIFEST_NAME:
        inside = not (path / MANIFEST_NAME).exists() and (path.parent / MANIFEST_NAME).is_file()
        return open_study(path.parent if inside else path), None
    session = Session(path)
    if path.parent.name == "sessions" and (path.parent.parent / MANIFEST_NAME).is_file():
        study = open_study(path.parent.parent)
        if session.path in study.session_paths():
            return study, session.path.name
    manifest = session.manifest or Manifest(screen=session.info.screen)
    return LoneSession(session.path.with_suffix(".review"), manifest, path=session.path), session.path.name
