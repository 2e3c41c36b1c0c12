"""The study's pictures as a browser gets them."""

import hashlib
import io
import zlib
from collections.abc import Callable
from contextlib import suppress

from PIL import ExifTags, Image

from tracker.errors import FovealError
from tracker.files import sha256_of
from tracker.study.folder import Study
from tracker.study.manifest import Picture
from tracker.study.pictures.copies import mean_luminance_copy, scrambled_copy
from tracker.study.pictures.files import load_picture
from tracker.study.stimuli import Checked, check_pictures

LARGEST_PX = 2048
_QUALITY = 92
_END_OF_IMAGE = b"\xff\xd9"
_START_OF_SCAN = 0xDA
_METADATA = {*range(0xE1, 0xEE), 0xEF, 0xFE}  # Comments, and every APP segment but the two that tell the colour model.


class Pictures:
    """Each is checked when it is first wanted, as checking tens of thousands would hold up the start."""

    def __init__(self, study: Study, on_broken: Callable[[str, str], None]) -> None:
        self._study = study
        self._on_broken = on_broken
        self._found: dict[str, Checked | None] = {}
        self.listed: dict[str, Picture] = {picture.name: picture for picture in study.manifest.pictures}

    def checked(self, name: str) -> Checked | None:
        """None for one that cannot be shown."""
        if name not in self._found:
            try:
                if name not in self.listed:
                    raise FovealError(f"{name} has left the study.")
                self._found[name] = self._check(self.listed[name])
            except FovealError as error:
                self._give_up(name, error)
        return self._found[name]

    def _check(self, picture: Picture) -> Checked:
        """A file that is as it joined the study was decoded then."""
        path = self._study.picture_path(picture)
        with suppress(OSError):
            if picture.width_px and picture.height_px and picture.sha256 and sha256_of(path) == picture.sha256:
                return Checked(path, (picture.width_px, picture.height_px), picture.sha256, {})
        return check_pictures(self._study, [picture])[picture.name]

    def _give_up(self, name: str, error: Exception) -> None:
        self._found[name] = None
        self._on_broken(name, str(error))

    def jpeg(self, name: str, kind: str, background: str) -> bytes | None:
        """Upright, in sRGB, and without what its file says of place, author or title."""
        found = self.checked(name)
        if found is None or found.path is None:
            return None
        try:
            data = found.path.read_bytes()
            if hashlib.sha256(data).hexdigest() != found.sha256:
                raise FovealError(f"The picture {found.path} has changed since it joined the study.")
            if kind == "picture" and (bare := _bare_jpeg(data)):
                return bare
            image = load_picture(found.path, (LARGEST_PX, LARGEST_PX), background)
        except (FovealError, FileNotFoundError) as error:
            self._give_up(name, error)
            return None
        if kind == "scrambled":
            image = scrambled_copy(image, zlib.crc32(found.path.name.encode(errors="replace")))
        elif kind == "mean-luminance":
            image = mean_luminance_copy(image)
        image.info.clear()
        output = io.BytesIO()
        image.save(output, "JPEG", quality=_QUALITY, subsampling=0)
        return output.getvalue()


def _bare_jpeg(data: bytes) -> bytes | None:
    """A JPEG that is fit to show, less its metadata. Encoding it anew would cost quality, and ten times the time."""
    with Image.open(io.BytesIO(data)) as image:
        if image.format != "JPEG" or image.mode not in ("RGB", "L") or max(image.size) > LARGEST_PX:
            return None
        is_srgb = b"sRGB" in (image.info.get("icc_profile") or b"sRGB")
        if not is_srgb or image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
            return None
    kept = [data[:2]]
    at = 2
    while at + 4 < len(data) and data[at] == 0xFF and 0xC0 <= data[at + 1] < 0xFF:
        if data[at + 1] == _START_OF_SCAN:
            end = data.find(_END_OF_IMAGE, at)
            return b"".join([*kept, data[at:end], _END_OF_IMAGE]) if end > 0 else None
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4], "big")
        if data[at + 1] not in _METADATA:
            kept.append(data[at:end])
        at = end
    return None
