"""Content groups: what a classifier could recognise instead of how a picture feels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.learning.inference import Score
from analysis.learning.inputs import Inputs
from analysis.learning.labelling import Labelling
from analysis.learning.runs import DETECTED
from analysis.statistics.anova import ALPHA
from tracker.errors import FovealError
from tracker.study.folder import Study

CONTENT_TAGS = ("theme", "category")


@dataclass(frozen=True)
class ContentGroups:
    name: str
    of_picture: pd.Series

    def codes(self, pictures: pd.Index) -> np.ndarray:
        """Pictures with no group form one together: they might share anything."""
        return pd.factorize(self.of_picture.reindex(pictures).fillna(""))[0]


def tag_names(study: Study) -> list[str]:
    return list(dict.fromkeys(name for picture in study.manifest.pictures for name in picture.tags))


def tag_groups(study: Study, column: str) -> ContentGroups | None:
    """Letter case and stray spaces are ignored, in the column's name and in its values."""
    names = [name for name in tag_names(study) if _plain(name) == _plain(column)]
    if not names:
        return None
    values = {
        picture.name: _plain(picture.tags[name])
        for picture in study.manifest.pictures
        for name in names
        if name in picture.tags
    }
    return ContentGroups(names[0], pd.Series(values, dtype=object))


def _plain(value: str | float) -> str:
    return " ".join(value.split()).casefold() if isinstance(value, str) else f"{value:.15g}"


def named_groups(study: Study, column: str) -> ContentGroups:
    groups = tag_groups(study, column)
    if groups is None:
        known = ", ".join(tag_names(study))
        way_out = f"Group by one of: {known}." if known else "Add one to the norms table, such as theme."
        raise FovealError(f"The pictures of {study.folder} have no column {column!r}. {way_out}")
    return groups


def content_groups(inputs: Inputs, column: str | None) -> ContentGroups | None:
    """The column asked for, else detected categories, else a column that usually describes content."""
    if column:
        return named_groups(inputs.study, column)
    if (detected := inputs.detected_categories()) is not None:
        return ContentGroups(DETECTED, detected)
    return next(filter(None, (tag_groups(inputs.study, tag) for tag in CONTENT_TAGS)), None)


def content_only_votes(labelling: Labelling, groups: np.ndarray) -> np.ndarray:
    """Guess each picture's class from the other pictures of its group. Ties and lone pictures split their vote."""
    own = np.eye(len(labelling.classes))[labelling.labels]
    counts = np.zeros((groups.max() + 1, len(labelling.classes)))
    np.add.at(counts, groups, own)
    shares = (counts[groups] - own) / (labelling.sizes - own)
    best = shares == shares.max(axis=1, keepdims=True)
    return best / best.sum(axis=1, keepdims=True)


def content_share(usual: Score, grouped: Score) -> float | None:
    """The share of the accuracy above chance that is lost on unseen content. None if there is none to lose."""
    if usual.p_corrected >= ALPHA:
        return None
    return float(np.clip((usual.mean_accuracy - grouped.mean_accuracy) / (usual.mean_accuracy - usual.chance), 0, 1))
