"""A study folder: where its manifest, sessions, private answers and results live."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from tracker.errors import FovealError
from tracker.files import decode_text, require_usable, write_text
from tracker.locks import locked
from tracker.migration import upgrade_manifest
from tracker.models import read_json, validated
from tracker.saving import save_changes
from tracker.staging import clear_leftovers
from tracker.study.manifest import MANIFEST_VERSION, Manifest, Picture
from tracker.study.pictures.files import find_pictures
from tracker.study.session_files import session_paths

MANIFEST_NAME = "stimuli_manifest.json"
# Where to look for pictures after the study has moved. Kept out of the manifest, which travels inside sessions.
PICTURE_FOLDERS_NAME = "picture_folders.txt"


@dataclass
class Study:
    folder: Path
    manifest: Manifest
    stored: object = field(default=None, repr=False, compare=False)
    """The manifest's JSON as it was read or last saved. What differs from it is this user's change."""

    @property
    def sessions_dir(self) -> Path:
        return self.folder / "sessions"

    @property
    def private_dir(self) -> Path:
        return self.folder / "private"

    @property
    def results_dir(self) -> Path:
        return self.folder / "results"

    def session_paths(self) -> list[Path]:
        return session_paths(self.sessions_dir)

    def require_recordable(self) -> None:
        for folder in (self.sessions_dir, self.private_dir):
            require_usable(folder)

    def save(self) -> None:
        """Save what was changed since the study was opened. Edits made elsewhere meanwhile are kept, and taken on."""
        path = self.folder / MANIFEST_NAME
        if self.stored is None:
            write_text(path, self.manifest.model_dump_json(indent=2) + "\n")
        else:
            before = parse_manifest(self.stored, path)
            self.manifest = save_changes(path, before, self.manifest, lambda: parse_manifest(read_json(path), path))
        self.stored = self.manifest.model_dump(mode="json")

    def with_manifest(self, manifest: Manifest) -> "Study":
        """The same study with a changed manifest, ready to be saved."""
        return Study(self.folder, manifest, self.stored)

    def picture_path(self, picture: Picture) -> Path:
        """Where the manifest says, else the file of that name in a located folder. The path may not exist."""
        path = Path(os.path.normpath(self.folder.resolve() / picture.path))
        return path if path.exists() else self._located.get(picture.name, path)

    def locate_pictures(self, folder: Path) -> None:
        """Remember a folder to search for pictures that are not where the manifest says."""
        with locked(self.folder):
            folders = dict.fromkeys([*self._picture_folders(), str(folder.resolve())])
            write_text(self.folder / PICTURE_FOLDERS_NAME, "\n".join(folders) + "\n")
        self.__dict__.pop("_located", None)

    def _picture_folders(self) -> list[str]:
        path = self.folder / PICTURE_FOLDERS_NAME
        lines = decode_text(path.read_bytes(), path).splitlines() if path.exists() else []
        return [line for line in lines if line.strip()]

    @cached_property
    def _located(self) -> dict[str, Path]:
        paths = (path for folder in self._picture_folders() for path in find_pictures(self.folder / folder))
        return {normalize("NFC", path.name): path for path in paths}


def open_study(path: Path) -> Study:
    """Open a study by its folder or its manifest."""
    folder = path.parent if path.name == MANIFEST_NAME else path
    manifest_path = folder / MANIFEST_NAME
    if not manifest_path.is_file():
        raise FovealError(f"{folder} is not a study: it has no {MANIFEST_NAME}. Make one with `foveal new`.")
    clear_leftovers(folder)
    stored = read_json(manifest_path)
    return Study(folder, parse_manifest(stored, manifest_path), stored)


def parse_manifest(data: object, source: Path) -> Manifest:
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > MANIFEST_VERSION:
        raise FovealError(
            f"{source} has manifest version {version}, and this Foveal reads up to {MANIFEST_VERSION}. Upgrade Foveal."
        )
    return validated(Manifest, upgrade_manifest(data), source)
