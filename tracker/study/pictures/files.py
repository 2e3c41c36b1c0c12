"""Picture files as the participant sees them: upright, RGB, with transparency filled in."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from tracker.colour import luminance_of_histogram
from tracker.errors import FovealError

PICTURE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
MAX_PICTURE_PIXELS = 170_000_000
_LUMINANCE_FIT = (480, 480)
Image.MAX_IMAGE_PIXELS = MAX_PICTURE_PIXELS  # Pillow's own limit is below today's largest cameras.


def find_pictures(folder: Path, suffixes: set[str] = PICTURE_SUFFIXES) -> list[Path]:
    """Every picture in a folder and its subfolders, less hidden files such as macOS's `._` companions."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def picture_size(path: Path) -> tuple[int, int]:
    """Upright width and height, from the header alone."""
    with _opened(path) as image:
        return (image.height, image.width) if _is_sideways(image) else image.size


def is_animated(path: Path) -> bool:
    """A camera's JPEG may hold a second frame too, but that is only its preview."""
    with _opened(path) as image:
        return image.format != "MPO" and getattr(image, "is_animated", False)


def mean_luminance(path: Path, background: str = "#000000") -> float:
    """From a histogram, so the picture needs only a rough shrinking."""
    image, size, profile = _decoded(path, _LUMINANCE_FIT, background)
    counts = _to_srgb(image.reduce(max(1, image.width // size[0])), profile).histogram()
    return round(luminance_of_histogram(np.reshape(counts, (3, 256))), 4)


def load_picture(path: Path, fit: tuple[int, int] | None = None, background: str = "#000000") -> Image.Image:
    """Decode to upright sRGB. With `fit`, shrink to lie inside it; a large JPEG is then never decoded whole."""
    image, size, profile = _decoded(path, fit, background)
    if image.size != size:
        image = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=3.0)
    return _to_srgb(image, profile)


def _decoded(
    path: Path, fit: tuple[int, int] | None, background: str
) -> tuple[Image.Image, tuple[int, int], bytes | None]:
    """The upright picture, the size at which it would fit, which is no larger, and its colour profile."""
    with _opened(path) as opened:
        sideways = _is_sideways(opened)
        turned = _orientation(opened) != 1
        width, height = (opened.height, opened.width) if sideways else opened.size
        scale = min(1.0, fit[0] / width, fit[1] / height) if fit else 1.0
        size = max(1, round(width * scale)), max(1, round(height * scale))
        opened.draft(None, (size[1], size[0]) if sideways else size)
        opened.load()
        profile = opened.info.get("icc_profile")
        return _flattened(ImageOps.exif_transpose(opened) if turned else opened, background), size, profile


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PICTURE_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except FileNotFoundError as error:
        raise FovealError(f"The picture {path} is missing. Put it back, or locate its folder.") from error
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise FovealError(
            f"The picture {path} is over the limit of {MAX_PICTURE_PIXELS // 10**6} megapixels. Save it smaller."
        ) from error
    except (OSError, SyntaxError, ValueError) as error:
        cause = "it is not a picture" if isinstance(error, Image.UnidentifiedImageError) else error
        raise FovealError(f"The picture {path} cannot be read: {cause}. Replace it or leave it out.") from error


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":  # Pillow turns these upright by itself.
        return 1
    # A PNG's own `getexif` decodes the whole picture, in case the tag comes after it.
    return Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)


def _is_sideways(image: Image.Image) -> bool:
    return _orientation(image) in (5, 6, 7, 8)


def _flattened(image: Image.Image, background: str) -> Image.Image:
    """In a mode that can be resized smoothly."""
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
        image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, background), image.convert("RGBA"))
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        with suppress(ImageCms.PyCMSError, OSError):  # Like any viewer, show a picture whose profile is damaged.
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if "sRGB" not in ImageCms.getProfileDescription(source):
                srgb = ImageCms.createProfile("sRGB")
                image = ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
    return image if image.mode == "RGB" else image.convert("RGB")
