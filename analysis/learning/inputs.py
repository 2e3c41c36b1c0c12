"""A study as classifiers see it: labels, feature sets and content groups, each loaded once and only if needed."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset, load_dataset, load_pictures
from analysis.dataset.settings import load_settings
from analysis.learning.gaze_features import gaze_predictors
from analysis.learning.labelling import Labelling, NotEnoughData
from analysis.learning.predictors import Predictors
from analysis.learning.request import GAZE_SETS, Request, Target
from analysis.learning.runs import DETECTED, Run
from analysis.learning.viewing import Viewing, viewings_of
from analysis.pictures.extraction.extract import cached_features, features_fingerprint, picture_features
from analysis.pictures.extraction.settings import load_feature_settings
from analysis.pictures.sets import CONSTRUCTS, SETS
from tracker import VERSION
from tracker.errors import FovealError
from tracker.progress import Progress, no_progress
from tracker.study.folder import Study
from tracker.study.manifest import VALENCE_CLASSES

# Raise it whenever a feature or a classifier changes, so that stored results and saved models are not used.
METHOD_VERSION = 1
VALENCE_BOUNDARIES = (4.0, 6.0)


def picture_set_of(name: str) -> str:
    """The picture set that holds these features: each construct can also be used alone."""
    return "constructs" if name in CONSTRUCTS else name


def picture_predictors(name: str, table: pd.DataFrame) -> Predictors:
    if name in CONSTRUCTS:
        return Predictors(table[[name]].to_numpy())
    return Predictors(table.to_numpy(), "rows" if SETS[name].deep or name == "phow" else "columns")


class Inputs:
    def __init__(self, study: Study, progress: Progress = no_progress, dataset: Dataset | None = None) -> None:
        self.study = study
        self.progress = progress
        self.notes: list[str] = []
        self._settings = dataset.settings if dataset else load_settings(study)
        self._dataset: Dataset | FovealError | None = dataset
        self._sets: dict[str, tuple[pd.Index, Predictors] | FovealError] = {}
        self._fingerprints: dict[str, str] = {}

    @property
    def dataset(self) -> Dataset:
        if self._dataset is None:
            try:
                self._dataset = load_dataset(self.study, self._settings, self.progress)
            except FovealError as error:
                self._dataset = error
        if isinstance(self._dataset, FovealError):
            raise self._dataset
        return self._dataset

    @cached_property
    def pictures(self) -> pd.DataFrame:
        return load_pictures(self.study, self._settings)

    @cached_property
    def viewings(self) -> dict[str, Viewing]:
        viewings = viewings_of(self.dataset)
        if not viewings:
            raise NotEnoughData(
                f"{self.study.folder} has no analysed fixations on a picture of known size. Check the "
                "exclusions and, for imported data, picture_px in the manifest."
            )
        return viewings

    def feature_set(self, name: str) -> tuple[pd.Index, Predictors]:
        """The pictures that have this set, and their features. Asking again for a set that failed fails at once."""
        if name not in self._sets:
            try:
                self._sets[name] = self._load(name)
            except FovealError as error:
                self._sets[name] = error
        found = self._sets[name]
        if isinstance(found, FovealError):
            raise found
        return found

    def measure_together(self, features: Sequence[str]) -> None:
        """Hand-made sets share a decode and a segmentation if they are measured in one pass."""
        sets = {picture_set_of(name) for name in features if name not in GAZE_SETS}
        if len(handmade := sorted(name for name in sets if not SETS[name].deep)) > 1:
            self._tables(handmade)

    def predictor_sets(self, features: Sequence[str], pictures: pd.Index) -> dict[str, Predictors]:
        found = {name: self.feature_set(name) for name in features}
        return {name: predictors.take(index.get_indexer(pictures)) for name, (index, predictors) in found.items()}

    def having(self, features: Sequence[str], pictures: pd.Index) -> pd.Index:
        for name in features:
            pictures = pictures[pictures.isin(self.feature_set(name)[0])]
        return pictures

    def labelled(self, request: Request, target: Target) -> pd.Index:
        """The pictures that fall in one of the classes, in name order so that the manifest's order has no effect."""
        ratings = self.pictures[target].astype(float).round(6).dropna()
        if ratings.empty:
            raise NotEnoughData(f"No picture has {target} norms or ratings. Add norms, or record SAM ratings.")
        if cuts := request.cuts(target):
            ratings = ratings[(ratings < cuts[0]) | (ratings > cuts[1])]
        return ratings.index.sort_values()

    def labelling(self, request: Request, target: Target, pictures: pd.Index) -> Labelling:
        ratings = self.pictures.loc[pictures, target].to_numpy(float).round(6)
        if cuts := request.cuts(target):
            middle = sum(cuts) / 2
            return Labelling((f"low {target}", f"high {target}"), (middle,), (ratings > middle).astype(int), ratings)
        labels = [VALENCE_CLASSES.index(name) for name in self.pictures.loc[pictures, "valence_class"]]
        return Labelling(VALENCE_CLASSES, VALENCE_BOUNDARIES, np.array(labels, int), ratings)

    def detected_categories(self) -> pd.Series | None:
        """Each picture's likeliest ImageNet class, if `classemes` has been measured for every readable picture."""
        table = cached_features(self.study, "classemes")
        if table is None:
            return None
        missing = set(self.pictures.index) - set(table.index)
        unmeasured = [each for each in self.study.manifest.pictures if each.name in missing]
        present = sum(self.study.picture_path(picture).is_file() for picture in unmeasured)
        # A few may be unreadable. More than that is a run that was stopped.
        return table.idxmax(axis=1) if present <= 0.05 * len(self.pictures) else None

    def is_simulated(self, features: Sequence[str], target: Target) -> bool:
        """Whether simulated observers gave the gaze or the ratings."""
        pictures = self.pictures
        rated = pictures.attrs["class_source"] == "ratings" or pictures[f"norm_{target}"].isna().all()
        return pictures.attrs["kind"] == "simulated" and bool(rated or any(name in GAZE_SETS for name in features))

    def fingerprint(self, run: Run) -> str:
        """Changes whenever the labels, the tags or a set's inputs do, and when one of those comes or goes."""
        tags = [(picture.name, picture.tags) for picture in self.study.manifest.pictures]
        labels = self.pictures[["valence", "arousal", "gender_agreed"]].to_csv()
        shapeless = run.request.paper == "lu" and load_feature_settings(self.study).drop_shapeless
        sets = {"gaze" if name in GAZE_SETS else picture_set_of(name) for name in run.features}
        sets |= {"classemes"} if run.groups == DETECTED else set()
        parts = [VERSION, METHOD_VERSION, labels, tags, shapeless, *map(self._fingerprint_of, sorted(sets))]
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    def _fingerprint_of(self, name: str) -> str:
        if name not in self._fingerprints:
            try:
                found = self.dataset.fingerprint if name == "gaze" else features_fingerprint(self.study, [name])
            except FovealError:
                found = "unavailable"
            self._fingerprints[name] = found
        return self._fingerprints[name]

    def _load(self, name: str) -> tuple[pd.Index, Predictors]:
        if name in GAZE_SETS:
            return pd.Index(list(self.viewings)), gaze_predictors(name, list(self.viewings.values()), self.progress)
        table = self._tables([picture_set_of(name)])[picture_set_of(name)]
        return table.index, picture_predictors(name, table)

    def _tables(self, sets: list[str]) -> dict[str, pd.DataFrame]:
        for name in sets:  # Taken first, so that a picture changed during the run makes the result stale.
            self._fingerprint_of(name)
        return picture_features(self.study, sets, self.progress, self.pictures.index, self._note_problem)

    def _note_problem(self, picture: str, message: str) -> None:
        if (note := f"{picture} could not be read, and is left out of the picture sets.") not in self.notes:
            self.notes.append(note)
