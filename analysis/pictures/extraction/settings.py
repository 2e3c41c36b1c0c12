"""A study's choices about its pictures' features, kept beside its manifest so that every command uses the same."""

from functools import partial
from pathlib import Path

from pydantic import Field

from analysis.pictures.sets import chosen_sets
from tracker.errors import FovealError
from tracker.models import Model, read_json, validated
from tracker.saving import save_changes
from tracker.study.folder import Study

SETTINGS_NAME = "features.json"


class FeatureSettings(Model):
    weights: dict[str, str] = Field(default_factory=dict)
    """For a deep set, the model's name or the folder of its weights, where that is not the default."""
    drop_shapeless: bool = False
    """Leave pictures with neither roundness nor angularity out of the correlations."""


def load_feature_settings(study: Study) -> FeatureSettings:
    path = study.folder / SETTINGS_NAME
    return validated(FeatureSettings, read_json(path), path) if path.exists() else FeatureSettings()


def save_feature_settings(study: Study, settings: FeatureSettings, before: FeatureSettings | None = None) -> None:
    """`before` is what the user started from. Whatever somebody else has changed since then is kept."""
    load = partial(load_feature_settings, study)
    save_changes(study.folder / SETTINGS_NAME, before or load(), settings, load)


def with_weights(settings: FeatureSettings, name: str, weights: str) -> FeatureSettings:
    """`weights` is a model's name, a folder or a file. `default` goes back to Foveal's choice."""
    from analysis.pictures.extraction.deep import weights_file

    feature_set = chosen_sets([name])[0]
    if not feature_set.deep:
        raise FovealError(
            f"The set {feature_set.name!r} has no weights. Only vgg16, vgg19, classemes, clip and siglip do."
        )
    path = Path(weights).expanduser()
    chosen = dict(settings.weights)
    if weights in ("", "default", feature_set.weights):
        chosen.pop(feature_set.name, None)
    else:
        chosen[feature_set.name] = str(path.resolve()) if path.exists() else weights
        weights_file(chosen[feature_set.name])
    return settings.model_copy(update={"weights": chosen})
