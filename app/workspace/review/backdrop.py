"""A picture as gaze is drawn on it."""

from dataclasses import dataclass

from PySide6.QtGui import QImage

from app.workspace.widgets.images import load_image
from tracker.errors import FovealError
from tracker.hashes import content_hash
from tracker.study.folder import Study
from tracker.study.manifest import Picture
from tracker.study.pictures.files import picture_size

PICTURE_FIT = (2048, 1536)


@dataclass
class Backdrop:
    """`size` is in the pixels that areas of interest use."""

    name: str
    size: tuple[int, int] | None
    image: QImage | None = None
    file_size: tuple[int, int] | None = None  # Read only where the manifest gives no size.
    problem: str = ""


def load_backdrop(
    study: Study, name: str, sha256: str = "", fit: tuple[int, int] = PICTURE_FIT, background: str = ""
) -> Backdrop:
    """`sha256` is the hash of the file that was shown, and `background` the colour behind it, where they are known."""
    listed = next((picture for picture in study.manifest.pictures if picture.name == name), None)
    backdrop = Backdrop(name, study.manifest.size_of(listed) if listed else study.manifest.picture_px)
    if not name:
        return backdrop
    # A name in a session is never followed as a path.
    path = study.picture_path(listed or Picture(path=Picture(path=name).name or "_"))
    if not path.is_file():
        backdrop.problem = "The picture file was not found, so the gaze is shown on grey."
        return backdrop
    try:
        backdrop.image = load_image(path, fit, background or study.manifest.protocol.background)
        backdrop.file_size = None if backdrop.size else picture_size(path)
        if sha256 and content_hash(path) != sha256:
            backdrop.problem = "This file is not the one that was shown: its contents have changed."
    except FovealError as error:
        backdrop.problem = str(error)
    return backdrop
