"""What the last analysis left for the next, and whether it still holds. Finding that out loads no heavy library.

It may come from private answers, so it lies under private/ wherever a study has that folder.
"""

import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from analysis.dataset.settings import AnalysisSettings, settings_path
from tracker import VERSION
from tracker.errors import FovealError
from tracker.files import list_folder, make_folder, sha256_of
from tracker.hashes import content_hash, file_stamp
from tracker.parallel import in_threads
from tracker.participants.identity import Register
from tracker.progress import Progress, no_progress
from tracker.staging import staged
from tracker.study.folder import Study
from tracker.study.session_files import journal_path

REPORT_NAME = "report.html"
_NAME = "cache/last-run.zip"
_LIBRARIES = ("numpy", "scipy", "pandas", "matplotlib")


def private_results_dir(study: Study) -> Path:
    return study.private_dir / "results"


class LastRun:
    """Make it before the study is read, so that whatever changes meanwhile counts as a change."""

    def __init__(self, study: Study, settings: AnalysisSettings, progress: Progress = no_progress) -> None:
        self._study = study
        self._folder = private_results_dir(study) if study.private_dir.exists() else study.results_dir
        self._run = self._read("run") or {}
        self._hashes: dict[str, str] = {}
        self._written: dict[str, str] = {}
        self._inputs = None
        with suppress(OSError, FovealError):
            self._inputs = self._inputs_code(settings, progress)

    @property
    def is_current(self) -> bool:
        return self._inputs is not None and self._inputs == self._run.get("inputs")

    def summary(self, share_private: bool) -> dict[str, Any] | None:
        """None unless analysing again would only write the very files that are there."""
        if not self.is_current or self._run["share_private"] != share_private:
            return None
        with suppress(OSError):
            if all(sha256_of(self._study.folder / name) == sha256 for name, sha256 in self._run["written"].items()):
                return self._run["summary"]
        return None

    def snapshot(self) -> Any:
        return self._read("snapshot") if self.is_current else None

    def steps(self) -> dict[str, str]:
        """For a `Memo`. They hold under any settings and data."""
        return self._read("steps") or {}

    def note_written(self, staging: Path, folder: Path) -> None:
        for path in _files_under(staging):
            name = folder.relative_to(self._study.folder) / path.relative_to(staging)
            self._written[name.as_posix()] = sha256_of(path)

    def save(self, register: Register, share_private: bool, summary: dict, snapshot: object, steps: dict) -> None:
        """A failure only costs the next run some time."""
        is_whole = not register.unreadable  # A file that was locked may open next time, with the same bytes.
        run = {
            "inputs": self._inputs if is_whole else None,
            "hashes": self._hashes,
            "written": self._written,
            "share_private": share_private,
            "summary": summary,
        }
        self._written = {}
        with (
            suppress(OSError, FovealError),
            staged(self._folder, self._study.folder, register.require_current) as staging,
        ):
            make_folder((staging.path / _NAME).parent)
            with ZipFile(staging.path / _NAME, "x") as archive:
                for name, content in {"run": run, "snapshot": snapshot, "steps": steps}.items():
                    archive.writestr(f"{_code_version()}/{name}.json", json.dumps(content))

    def _read(self, name: str) -> Any:
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), ZipFile(self._folder / _NAME) as archive:
            return json.loads(archive.read(f"{_code_version()}/{name}.json"))
        return None

    def _inputs_code(self, settings: AnalysisSettings, progress: Progress) -> str | None:
        study = self._study
        sessions = study.session_paths()
        if any(journal_path(path).exists() for path in sessions):  # It is being recorded, or waits to be rebuilt.
            return None
        paths = [path for path in list_folder(study.folder, "*.json") if path != settings_path(study)] + sessions
        for folder in (study.private_dir, study.results_dir / "features", study.results_dir / "classify"):
            paths += _files_under(folder, private_results_dir(study))
        named = [(path.relative_to(study.folder).as_posix(), path) for path in paths]
        named += [(picture.name, study.picture_path(picture)) for picture in study.manifest.pictures]
        hashes = in_threads(lambda each: self._hash(*each), named, "Looking for changes", progress)
        contents = [(name, sha256) for (name, _), sha256 in zip(named, hashes, strict=True)]
        return _code(study.manifest.model_dump_json(), settings.model_dump_json(), contents)

    def _hash(self, name: str, path: Path) -> str:
        try:
            stamp = file_stamp(path)
        except FileNotFoundError:
            return ""
        if stamp is None:
            return content_hash(path)
        key = _code(name, stamp)
        self._hashes[key] = self._run.get("hashes", {}).get(key) or content_hash(path)
        return self._hashes[key]


def _files_under(folder: Path, but: Path | None = None) -> Iterator[Path]:
    for path in list_folder(folder):
        if path != but and not path.name.startswith("."):
            yield from _files_under(path, but) if path.is_dir() else [path]


def _code(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


@cache
def _code_version() -> str:
    """Changes with any of Foveal's source files, or a library that results rest on."""
    top = Path(__file__).parents[1]
    paths = sorted(path for name in ("analysis", "tracker") for path in (top / name).rglob("*.*"))
    stamps = [(path.name, path.stat().st_mtime_ns) for path in paths if "__pycache__" not in path.parts]
    return _code(VERSION, sys.version, [version(name) for name in _LIBRARIES], stamps)
