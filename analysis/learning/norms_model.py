"""Predicting valence and arousal as numbers, with intervals, by kernel ridge regression on a picture embedding."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GroupKFold

from analysis.learning.archive import check_model_path, read_archive, write_archive
from analysis.learning.content_groups import CONTENT_TAGS, named_groups, tag_groups
from analysis.learning.inputs import Inputs
from analysis.learning.request import Target
from analysis.pictures.extraction.extract import feature_recipes, picture_features
from analysis.pictures.sets import SETS
from tracker import VERSION
from tracker.errors import FovealError
from tracker.models import Model
from tracker.progress import Progress, no_progress
from tracker.study.folder import Study

FORMAT = "foveal-norms"
TARGETS: tuple[Target, ...] = ("valence", "arousal")
COVERAGE = 0.9
MIN_PICTURES = 30
_FOLDS = 10
_LANDMARKS = 2000  # Up to this many pictures the kernel is exact. Past it, memory stays in proportion.
_PENALTIES = np.logspace(-3, 2, 11)


class Accuracy(Model):
    """Of predictions for pictures that the model was not trained on."""

    pictures: int
    r: float
    margin: float
    """That share of them, `COVERAGE`, lay within this of their norm."""


class NormsHeader(Model):
    format: Literal["foveal-norms"]
    foveal_version: str
    features: str
    recipe: str
    background: str
    held_out: str | None
    """The column whose groups were held out together."""
    accuracy: dict[str, Accuracy]
    simulated: bool

    def lines(self) -> list[str]:
        held_out = f"each {self.held_out}" if self.held_out else "pictures"
        return [
            f"{target.capitalize()}: r = {found.r:.2f} over {found.pictures:,} pictures, with {held_out} held out. "
            f"{COVERAGE:.0%} lay within {found.margin:.2f} of their norm, on 1-9."
            for target, found in self.accuracy.items()
        ]


@dataclass
class NormsModel:
    header: NormsHeader
    arrays: dict[str, np.ndarray]

    def predict(self, embeddings: pd.DataFrame) -> pd.DataFrame:
        """A table of norms on 1-9, marked as predicted."""
        kernel = rbf_kernel(embeddings.to_numpy(float), self.arrays["landmarks"], float(self.arrays["gamma"]))
        table = pd.DataFrame({"picture": embeddings.index, "norms_from": "predicted"})
        for target, accuracy in self.header.accuracy.items():
            mean = kernel @ self.arrays[f"{target}.weights"] + self.arrays[f"{target}.intercept"]
            for suffix, shift in ("", 0), ("_low", -accuracy.margin), ("_high", accuracy.margin):
                table[target + suffix] = (mean + shift).clip(1, 9).round(2)
        return table.assign(scale_low=1, scale_high=9)


def train_norms_model(
    study: Study, path: Path, features: str = "clip", group_by: str | None = None, progress: Progress = no_progress
) -> NormsHeader:
    """From the norms or ratings that the analysis uses. Pictures whose norms are themselves predicted are left out."""
    check_model_path(path)
    embeddings = [name for name, each in SETS.items() if each.deep]
    if features not in embeddings:
        raise FovealError(f"Norms are predicted from one of {', '.join(embeddings)}, and not from {features!r}.")
    inputs = Inputs(study, progress)
    guessed = [picture.name for picture in study.manifest.pictures if picture.tags.get("norms_from") == "predicted"]
    norms = inputs.pictures[list(TARGETS)].astype(float).drop(guessed, errors="ignore").dropna(how="all").sort_index()
    _require_enough(study, norms)
    table = picture_features(study, [features], progress, norms.index)[features]
    norms = norms[norms.index.isin(table.index)]
    usual = (tag_groups(study, tag) for tag in (CONTENT_TAGS[0], "word"))
    groups = named_groups(study, group_by) if group_by else next(filter(None, usual), None)
    codes = groups.codes(norms.index) if groups else np.arange(len(norms))
    progress("Fitting", 0, 1)
    accuracy, arrays = fit(table.loc[norms.index].to_numpy(float), norms[_require_enough(study, norms)], codes)
    header = NormsHeader(
        format="foveal-norms",
        foveal_version=VERSION,
        features=features,
        recipe=feature_recipes(study, [features])[features],
        background=study.manifest.protocol.background,
        held_out=groups.name if groups else None,
        accuracy=accuracy,
        simulated=any(inputs.is_simulated([features], target) for target in TARGETS if target in accuracy),
    )
    write_archive(path, header, arrays)
    return header


def _require_enough(study: Study, norms: pd.DataFrame) -> list[Target]:
    """The targets that can be learnt."""
    targets = [target for target in TARGETS if norms[target].count() >= MIN_PICTURES and norms[target].nunique() > 1]
    if not targets:
        raise FovealError(f"{study.folder} has under {MIN_PICTURES} readable pictures with norms or ratings. Add more.")
    return targets


def fit(
    embeddings: np.ndarray, norms: pd.DataFrame, groups: np.ndarray
) -> tuple[dict[str, Accuracy], dict[str, np.ndarray]]:
    """The penalty is chosen inside each fold. An interval is as wide as the held-out errors were."""
    gamma = 1 / max(2 * embeddings.var(axis=0).sum(), 1e-12)  # Over the mean squared distance between pictures.
    kernel = Nystroem(gamma=gamma, n_components=min(len(embeddings), _LANDMARKS), random_state=0)
    mapped = kernel.fit_transform(embeddings)
    accuracy = {}
    arrays = {"landmarks": kernel.components_, "gamma": np.array(gamma)}
    for target, column in norms.items():
        rated = column.notna().to_numpy()
        x = mapped[rated]
        y = column.to_numpy()[rated]
        if (count := len(np.unique(groups[rated]))) < 3:
            raise FovealError(f"Holding groups out needs at least 3, and there are {count}. Group by another column.")
        guesses = np.empty_like(y)
        for train, test in GroupKFold(min(_FOLDS, count)).split(x, y, groups[rated]):
            guesses[test] = RidgeCV(_PENALTIES).fit(x[train], y[train]).predict(x[test])
        margin = np.quantile(np.abs(guesses - y), min(1, COVERAGE * (1 + 1 / len(y))), method="higher")
        accuracy[str(target)] = Accuracy(pictures=len(y), r=np.corrcoef(guesses, y)[0, 1], margin=margin)
        ridge = RidgeCV(_PENALTIES).fit(x, y)
        arrays[f"{target}.weights"] = kernel.normalization_.T @ ridge.coef_
        arrays[f"{target}.intercept"] = np.array(ridge.intercept_)
    return accuracy, arrays


def load_norms_model(path: Path) -> NormsModel:
    return NormsModel(*read_archive(path, NormsHeader))
