"""The manifest: a study's pictures, protocol, screen and text."""

from collections import Counter
from typing import Literal
from unicodedata import normalize

from pydantic import Field, field_validator, model_validator

from tracker.models import Model
from tracker.study.model.design import Design
from tracker.study.model.settings import ProtocolSettings
from tracker.study.model.texts import Texts
from tracker.study.screen import Screen

MANIFEST_VERSION = 2
ValenceClass = Literal["unpleasant", "neutral", "pleasant"]
VALENCE_CLASSES: tuple[ValenceClass, ...] = ("unpleasant", "neutral", "pleasant")


def valence_class(valence: float | None) -> ValenceClass | None:
    """The class of a mean valence on 1-9, after Tavakoli et al. (2017)."""
    if valence is None or valence != valence:
        return None
    return "unpleasant" if valence < 4 else "pleasant" if valence > 6 else "neutral"


class Norms(Model):
    """Published mean ratings, on the manifest's `norms_scale`."""

    valence: float | None = None
    arousal: float | None = None
    dominance: float | None = None
    valence_men: float | None = None
    valence_women: float | None = None


class Picture(Model):
    path: str = Field(min_length=1)
    """Relative to the study folder. The file name identifies the picture in every table."""
    sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")
    """Empty for published data that came with no picture files."""
    width_px: int | None = Field(None, gt=0)
    height_px: int | None = Field(None, gt=0)
    luminance: float | None = Field(None, ge=0, le=1, exclude_if=lambda luminance: luminance is None)
    """Mean relative luminance, from 0 for black to 1 for white. Pictures that are shown together are matched on it."""
    norms: Norms = Field(default_factory=Norms)
    tags: dict[str, str | float] = Field(default_factory=dict)
    """Free columns, such as `category` and `theme`."""
    practice: bool = False
    """Shown only in practice trials."""

    @field_validator("path")
    @classmethod
    def _forward_slashes(cls, path: str) -> str:
        return path.replace("\\", "/")

    @field_validator("tags")
    @classmethod
    def _tidy_tags(cls, tags: dict[str, str | float]) -> dict[str, str | float]:
        return {key: normalize("NFC", tag.strip()) if isinstance(tag, str) else tag for key, tag in tags.items()}

    @property
    def name(self) -> str:
        """Composed, since macOS and the other systems spell an accented file name differently."""
        return normalize("NFC", self.path.rpartition("/")[2])


class Manifest(Model):
    """A Foveal study."""

    schema_path: str | None = Field(None, alias="$schema", exclude_if=lambda path: path is None)
    """Where an editor finds the JSON Schema."""
    version: int = Field(MANIFEST_VERSION, ge=1, le=MANIFEST_VERSION)
    title: str = "Untitled study"
    screen: Screen | None = None
    """The recording monitor."""
    px_per_degree: float | None = Field(None, gt=0)
    """Picture pixels in a degree, for published data with no screen."""
    picture_px: tuple[int, int] | None = None
    """Width and height of pictures that have no file."""
    norms_scale: tuple[float, float] = (1, 9)
    """The lowest and highest rating that the norms could take."""
    pictures_shareable: bool = False
    """Whether the pictures' licence lets the report embed them."""
    protocol: ProtocolSettings = Field(default_factory=ProtocolSettings)
    design: Design | None = None
    """The study's own blocks. Empty means those of the preset that `protocol` names."""
    language: str = "en"
    """The language of the study's own texts, and the one that participants read unless another is chosen."""
    translations: dict[str, dict[str, str]] = Field(default_factory=dict)
    """For each language, what each text becomes. These go before the translations that come with Foveal."""
    text: Texts = Field(default_factory=Texts)
    pictures: list[Picture] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check_pictures(self) -> "Manifest":
        low, high = self.norms_scale
        if low >= high:
            raise ValueError("norms_scale must run from low to high")
        for name, count in Counter(picture.name for picture in self.pictures).items():
            if count > 1:
                raise ValueError(f"{count} pictures are called {name!r}, and each needs a file name of its own")
        for picture in self.pictures:
            for measure, value in picture.norms:
                if value is not None and not low <= value <= high:
                    raise ValueError(f"{picture.name!r} has {measure} {value:g}, outside the scale {low:g}-{high:g}")
        return self

    def norm(self, picture: Picture, measure: str) -> float | None:
        """A norm mapped linearly onto 1-9."""
        value = getattr(picture.norms, measure)
        low, high = self.norms_scale
        # Rounded so that a value on a class boundary is not pushed across it by floating point.
        return None if value is None else round(1 + 8 * (value - low) / (high - low), 10)

    def valence_class(self, picture: Picture) -> ValenceClass | None:
        return valence_class(self.norm(picture, "valence"))

    def size_of(self, picture: Picture) -> tuple[int, int] | None:
        return (picture.width_px, picture.height_px) if picture.width_px and picture.height_px else self.picture_px
