"""The feature sets, by name. Their modules are imported only when a set is used."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from tracker.errors import FovealError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class FeatureSet:
    """A hand-made set's module has `COLUMNS` (name to meaning) and `measure(picture)` (name to value)."""

    name: str
    description: str
    version: int = 1  # Raise it whenever the set's values change, so that cached ones are not used.
    weights: str | None = None  # The pretrained model that a deep set uses by default.
    reads_text: bool = False  # Its model is open_clip's, and puts texts in the same space.
    details: tuple[str, ...] = ()  # Columns that explain the scores, and that no classifier is given.

    @property
    def deep(self) -> bool:
        return self.weights is not None

    @property
    def module(self) -> ModuleType:
        return import_module(f"analysis.pictures.features.{self.name}")


CONSTRUCTS = ("roundness", "angularity", "simplicity")
# The paper drops pictures whose two scores are zero. Foveal's seldom are, so a low score stands for none.
SHAPELESS_BELOW = 0.25
_CONSTRUCT_DETAILS = (
    *("circle_disparity", "circle_x", "circle_y", "circle_radius"),
    *("ellipse_ratio", "ellipse_x", "ellipse_y", "ellipse_major", "ellipse_minor", "ellipse_slope_deg"),
    "regions",
)

SETS = {
    feature_set.name: feature_set
    for feature_set in (
        FeatureSet("constructs", "Roundness, angularity and simplicity", details=_CONSTRUCT_DETAILS),
        FeatureSet("luminance", "Luminance and contrast"),
        FeatureSet("colour", "Saturation, hue, colour names and contrasts between regions"),
        FeatureSet("texture", "Tamura, wavelet and co-occurrence measures"),
        FeatureSet("composition", "Regions, depth of field, lines and the central third"),
        FeatureSet("faces", "Frontal faces and skin", version=3),
        FeatureSet("shape", "Line segments, angles and curves along contours", version=2),
        FeatureSet("phow", "Dense colour SIFT as a bag of 4096 words"),
        FeatureSet("vgg16", "The last 4096-unit layer of VGG16", weights="vgg16.tv_in1k"),
        FeatureSet("vgg19", "The last 4096-unit layer of VGG19", weights="vgg19.tv_in1k"),
        FeatureSet("classemes", "Scores of the 1000 ImageNet classes", weights="vgg16.tv_in1k"),
        FeatureSet("clip", "CLIP's picture embedding", weights="ViT-B-32-quickgelu/openai", reads_text=True),
        FeatureSet("siglip", "SigLIP's picture embedding", weights="ViT-B-16-SigLIP/webli", reads_text=True),
    )
}
# Cached like the others, but not offered as features.
SCREENING = FeatureSet("signature", "What screening needs: a tiny copy, and how much of the picture is text", version=3)
HANDMADE = ("constructs", "luminance", "colour", "texture", "composition", "faces", "shape")
_OTHER_NAMES = {"handmade": HANDMADE, "color": ("colour",), "contrast": ("luminance",)}


def chosen_sets(names: Iterable[str]) -> list[FeatureSet]:
    """The sets that these names mean, each once."""
    chosen = {}
    for typed in names:
        key = typed.strip().lower()
        for name in _OTHER_NAMES.get(key, (key,) if key else ()):
            if name not in SETS:
                raise FovealError(f"There is no picture feature set {typed!r}. Choose from {', '.join(SETS)}.")
            chosen[name] = SETS[name]
    if not chosen:
        raise FovealError(f"No picture feature set was named. Choose from {', '.join(SETS)}.")
    return list(chosen.values())


def shapeless(scores: "pd.DataFrame") -> "pd.Series":
    return (scores["roundness"] < SHAPELESS_BELOW) & (scores["angularity"] < SHAPELESS_BELOW)
