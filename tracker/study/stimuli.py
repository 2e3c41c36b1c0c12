"""Checking picture files before anybody waits for them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tracker.errors import FovealError
from tracker.files import sha256_of
from tracker.parallel import in_threads
from tracker.progress import Progress, no_progress
from tracker.study.folder import Study
from tracker.study.manifest import Picture
from tracker.study.pictures.files import load_picture, picture_size

_PROBLEMS_LISTED = 5


class Checked(NamedTuple):
    path: Path | None
    size: tuple[int, int]
    sha256: str
    norms: dict[str, float]  # On 1-9.


def check_pictures(
    study: Study, pictures: Sequence[Picture], need_files: bool = True, progress: Progress = no_progress
) -> dict[str, Checked]:
    """Decode each picture and compare it with its hash. One error names all that is wrong."""

    def check(picture: Picture) -> Checked | str:
        try:
            return _check(study, picture, need_files)
        except FovealError as error:
            return str(error)

    found = in_threads(check, pictures, "Checking pictures", progress)
    checked = {picture.name: each for picture, each in zip(pictures, found, strict=True) if isinstance(each, Checked)}
    problems = [each for each in found if isinstance(each, str)]
    if len(problems) > _PROBLEMS_LISTED:
        problems[_PROBLEMS_LISTED:] = [f"{len(problems) - _PROBLEMS_LISTED} more pictures have problems."]
    if problems:
        raise FovealError("\n".join(problems))
    return checked


def _check(study: Study, picture: Picture, need_file: bool) -> Checked:
    manifest = study.manifest
    path = study.picture_path(picture)
    norms = {measure: value for measure, _ in picture.norms if (value := manifest.norm(picture, measure)) is not None}
    if not need_file and picture.sha256 is None and not path.exists() and (size := manifest.size_of(picture)):
        return Checked(None, size, "", norms)
    load_picture(path, fit=(64, 64))
    sha256 = sha256_of(path)
    if picture.sha256 not in (None, sha256):
        raise FovealError(
            f"The picture {path} has changed since it joined the study. "
            "Put the original back, or set its `sha256` in the manifest to null to accept the new one."
        )
    return Checked(path, picture_size(path), sha256, norms)
