"""A study's choice of pretrained weights, kept beside its manifest so that every command uses the same."""

from pydantic import Field

from tracker.files import write_text
from tracker.models import Model, read_json, validated
from tracker.study import Study

SETTINGS_NAME = "features.json"


class FeatureSettings(Model):
    weights: dict[str, str] = Field(default_factory=dict)
    """For a deep set, the model's name or the folder of its weights, where that is not the default."""


def load_feature_settings(study: Study) -> FeatureSettings:
    path = study.folder / SETTINGS_NAME
    return validated(FeatureSettings, read_json(path), path) if path.exists() else FeatureSettings()


def save_feature_settings(study: Study, settings: FeatureSettings) -> None:
    write_text(study.folder / SETTINGS_NAME, settings.model_dump_json(indent=2) + "\n")
