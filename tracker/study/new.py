"""Building a study's manifest from a folder of pictures and a table of norms."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tracker.errors import FovealError
from tracker.files import sha256_of
from tracker.models import validated
from tracker.parallel import in_threads
from tracker.progress import Progress, no_progress
from tracker.study.folder import MANIFEST_NAME, Study
from tracker.study.languages.lookup import LANGUAGES, base_code
from tracker.study.manifest import Manifest, Picture
from tracker.study.pictures.collection import read_collection
from tracker.study.pictures.files import PICTURE_SUFFIXES, find_pictures, is_animated, mean_luminance, picture_size
from tracker.study.pictures.matching import NameMatcher, file_name
from tracker.study.presets.catalogue import pairing_notes
from tracker.study.screen import Screen
from tracker.wording import counted, some_of

_VIDEO_SUFFIXES = {".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ogv", ".webm", ".wmv"}


@dataclass
class NormsRow:
    picture: str
    norms: dict[str, float]
    tags: dict[str, str | float] = field(default_factory=dict)
    alias: str = ""
    """Another name that the picture's file may have, such as its number in the set."""


@dataclass
class NormsTable:
    path: Path
    scale: tuple[float, float]
    rows: list[NormsRow]
    notes: list[str] = field(default_factory=list)


def create_study(
    folder: Path,
    *,
    pictures: Path | None = None,
    norms: NormsTable | None = None,
    protocol: str = "free-viewing",
    pair_by: str = "",
    language: str = "en",
    screen: Screen | None = None,
    picture_px: tuple[float, float] | None = None,
    px_per_degree: float | None = None,
    title: str | None = None,
    progress: Progress = no_progress,
) -> tuple[Study, list[str]]:
    """Write a new manifest, and return notes on what did not match. Nothing is written unless all is well."""
    if (folder / MANIFEST_NAME).exists():
        raise FovealError(f"{folder} is a study already, and Foveal never overwrites one. Choose another folder.")
    if folder.is_file():
        raise FovealError(f"{folder} is a file, and a study is a folder. Choose another name.")
    if picture_px is not None and not all(side >= 1 and side == round(side) for side in picture_px):
        raise FovealError(
            "A picture's size is in whole pixels, such as 1024x768, but got {:g}x{:g}.".format(*picture_px)
        )
    settings: dict[str, Any] = {"screen": screen, "picture_px": picture_px, "px_per_degree": px_per_degree}
    settings |= {"title": title or folder.resolve().name, "protocol": {"name": protocol, "pair_by": pair_by}}
    if base_code(language) not in LANGUAGES:
        raise FovealError(
            f"Foveal has no texts in {language!r}, only in {', '.join(LANGUAGES)}. Make the study in one of these, "
            f"and add your own translation with `foveal texts STUDY --language {language}`."
        )
    study = Study(folder, validated(Manifest, settings | {"language": language}, f"The study {folder}"))
    notes: list[str] = []
    if pictures is not None:
        study.manifest, notes = _with_pictures(study, pictures, progress)
    if norms is not None:
        study.manifest, about_norms = _with_norms(study.manifest, norms)
        notes += about_norms
    notes += pairing_notes(study.manifest)
    if base_code(language) != "en":
        notes.append(f"The {LANGUAGES[base_code(language)]} texts are model-translated. Have them checked.")
    study.save()
    if pictures is not None:
        _remember(study, pictures)
    return study, notes


def add_pictures(study: Study, folder: Path, progress: Progress = no_progress) -> list[str]:
    """Add a folder's pictures and save. A picture that the study knew only by name gains its file."""
    study.manifest, notes = _with_pictures(study, folder, progress)
    study.save()
    _remember(study, folder)
    return notes + _unrated(study.manifest)


def measure_luminance(study: Study, progress: Progress = no_progress) -> list[str]:
    """Give a luminance to the pictures that joined the study without one, and save."""
    unmeasured = [picture for picture in study.manifest.pictures if picture.luminance is None]
    found = [picture for picture in unmeasured if study.picture_path(picture).is_file()]
    measured = in_threads(mean_luminance, list(map(study.picture_path, found)), "Measuring brightness", progress)
    for picture, luminance in zip(found, measured, strict=True):
        picture.luminance = luminance
    study.save()
    missing = len(unmeasured) - len(found)
    return [f"{counted(missing, 'picture')} with no file could not be measured."] if missing else []


def add_norms(study: Study, norms: NormsTable) -> list[str]:
    """Add or replace the norms and tags that the table gives, and save."""
    study.manifest, notes = _with_norms(study.manifest, norms)
    study.save()
    return notes


def _remember(study: Study, folder: Path) -> None:
    if not folder.resolve().is_relative_to(study.folder.resolve()):  # Pictures inside the study move with it.
        study.locate_pictures(folder)


def _changed(manifest: Manifest, source: Path, **changes: Any) -> Manifest:
    return validated(Manifest, manifest.model_dump(by_alias=True, exclude={"pictures"}) | changes, source)


def _with_pictures(study: Study, folder: Path, progress: Progress) -> tuple[Manifest, list[str]]:
    known = {picture.name: picture for picture in study.manifest.pictures}
    found, notes = _describe_folder(folder, study, progress)
    matcher = NameMatcher(picture.name for picture in found)
    fileless = {matcher.match(name): name for name, picture in known.items() if picture.sha256 is None}
    for picture in found:
        name = fileless.get(picture.name, picture.name)
        old = known.get(name)
        if old is not None and old.sha256 not in (None, picture.sha256):
            raise FovealError(f"The study has a different picture called {name!r} already. Rename the one in {folder}.")
        if old is not None and name != picture.name and study.session_paths():
            raise FovealError(f"The study's sessions call {picture.name!r} {name!r}. Give the file that name.")
        kept = {} if old is None else {"norms": old.norms, "tags": picture.tags | old.tags, "practice": old.practice}
        known[name] = picture.model_copy(update=kept)
    return _changed(study.manifest, folder, pictures=list(known.values())), notes


def _describe_folder(folder: Path, study: Study, progress: Progress) -> tuple[list[Picture], list[str]]:
    if not folder.is_dir():
        raise FovealError(f"{folder} is not a folder. Give the folder that holds the pictures.")
    results = study.results_dir.resolve()
    paths = [path for path in find_pictures(folder.resolve()) if not path.is_relative_to(results)]
    videos = [path.name for path in find_pictures(folder, _VIDEO_SUFFIXES)]
    notes = [f"Foveal shows no videos, so these are left out ({len(videos)}): {some_of(videos)}."] if videos else []
    if not paths:
        kinds = ", ".join(sorted(suffix[1:] for suffix in PICTURE_SUFFIXES))
        raise FovealError(" ".join([f"{folder} holds no pictures ({kinds}). Check the folder.", *notes]))

    credits = read_collection(folder).tags()

    def describe(path: Path) -> Picture:
        width, height = picture_size(path)
        measured = {"width_px": width, "height_px": height, "luminance": mean_luminance(path)}
        tags = dict(credits.get(path.name, {}))
        return Picture(path=_relative(path, study.folder), sha256=sha256_of(path), tags=tags, **measured)

    pictures = in_threads(describe, paths, "Reading pictures", progress)
    if animated := [path.name for path in paths if is_animated(path)]:
        notes.append(f"Only the first frame of an animated picture is shown ({len(animated)}): {some_of(animated)}.")
    return pictures, notes


def _relative(path: Path, folder: Path) -> str:
    with suppress(ValueError):
        return os.path.relpath(path, folder.resolve())
    return path.name  # On another Windows drive. The study finds it through its list of picture folders.


def _with_norms(manifest: Manifest, table: NormsTable) -> tuple[Manifest, list[str]]:
    pictures = {picture.name: picture for picture in manifest.pictures}
    has_files = any(picture.sha256 for picture in manifest.pictures)
    rows, unmatched = _match_rows(table, list(pictures))
    if has_files and not rows:
        raise FovealError(
            f"{table.path} names none of the study's pictures. It has {some_of([row.picture for row in unmatched], 2)}"
            f", and the pictures are {some_of(list(pictures), 2)}. Use the file names in its `picture` column."
        )
    if not has_files:  # Published data: the table is the list of pictures.
        rows |= {file_name(row.picture): row for row in unmatched}
        unmatched = []
    for name, row in rows.items():
        old = pictures.get(name) or Picture(path=name)
        norms = old.norms.model_copy(update=row.norms)
        pictures[name] = old.model_copy(update={"norms": norms, "tags": old.tags | row.tags})
    scale = table.scale if any(row.norms for row in table.rows) else manifest.norms_scale
    if scale != manifest.norms_scale:
        _refuse_mixed_scales(manifest, table, rows)
    changed = _changed(manifest, table.path, pictures=list(pictures.values()), norms_scale=scale)
    notes = [*table.notes, *_unrated(changed)]
    if unmatched:
        names = some_of([row.picture for row in unmatched])
        notes.append(f"Norms with no picture, left out ({len(unmatched)}): {names}.")
    return changed, notes


def _match_rows(table: NormsTable, names: list[str]) -> tuple[dict[str, NormsRow], list[NormsRow]]:
    matcher = NameMatcher(names)
    matched = []
    unmatched = []
    for row in table.rows:
        candidates = matcher.candidates(row.picture) or (matcher.candidates(row.alias) if row.alias else [])
        if len(candidates) > 1:
            raise FovealError(
                f"{table.path}: {row.picture!r} could be {' or '.join(candidates)}. Write the whole name."
            )
        if candidates:
            matched.append((candidates[0], row))
        else:
            unmatched.append(row)
    counts = Counter(name for name, _ in matched)
    rows = {}
    for name, row in matched:
        if counts[name] > 1:
            rivals = [other for known, other in matched if known == name]
            row = next((other for other in rivals if file_name(other.picture) == name), row)
            if file_name(row.picture) != name and any(other.norms != row.norms for other in rivals):
                written = " and ".join(repr(other.picture) for other in rivals)
                raise FovealError(f"{table.path}: {written} both name {name}, with different norms. Delete one.")
        rows[name] = row
    return rows, unmatched


def _refuse_mixed_scales(manifest: Manifest, table: NormsTable, rows: dict[str, NormsRow]) -> None:
    for picture in manifest.pictures:
        replaced = rows[picture.name].norms if picture.name in rows else {}
        if any(value is not None and measure not in replaced for measure, value in picture.norms):
            scales = ["{:g}-{:g}".format(*scale) for scale in (table.scale, manifest.norms_scale)]
            raise FovealError(
                f"{table.path} is on the scale {scales[0]}, but {picture.name!r} would keep norms on {scales[1]}. "
                "Put all norms in one table, on one scale."
            )


def _unrated(manifest: Manifest) -> list[str]:
    names = [picture.name for picture in manifest.pictures if picture.norms.valence is None]
    if len(names) in (0, len(manifest.pictures)):
        return []
    return [f"Pictures with no valence norm, and so no class ({len(names)}): {some_of(names)}."]
