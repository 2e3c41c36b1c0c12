"""A group of picture files with their measurements: work out what the cache lacks, then read tables from it."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.pictures.extraction import deep
from analysis.pictures.extraction.cache import FeatureCache
from analysis.pictures.extraction.jobs import Job, Unmeasured
from analysis.pictures.sets import FeatureSet
from tracker.errors import FovealError
from tracker.progress import Progress, no_progress
from tracker.study.pictures.files import load_picture

HANDMADE_BATCH = 4
DEEP_BATCH = 16
_CLASS_NAMES = ("names", "imagenet")


class FeatureStore:
    """`problems` has a message for each picture that could not be read. Such a picture has no row in any table."""

    def __init__(
        self,
        cache: FeatureCache,
        paths: Mapping[str, Path],
        background: str = "#000000",
        weights: Mapping[str, str] | None = None,
        progress: Progress = no_progress,
    ) -> None:
        self.paths = paths
        self.contents: dict[str, str] = {}
        self.problems: dict[str, str] = {}
        self._cache = cache
        self._background = background
        self._weights = weights or {}
        self._progress = progress
        for done, (name, path) in enumerate(paths.items()):
            if done % 100 == 0:
                progress("Checking pictures", done, len(paths))
            try:
                # The background shows through transparent pixels, which a JPEG cannot have.
                backdrop = "" if path.suffix.lower() in (".jpg", ".jpeg") else background.lower()
                self.contents[name] = cache.digest(path) + backdrop
            except OSError as error:
                self.problems[name] = f"The picture {path} cannot be opened: {error.strerror}. Put it back or drop it."
        cache.put()

    def weights_of(self, feature_set: FeatureSet) -> str | None:
        return self._weights.get(feature_set.name, feature_set.weights) if feature_set.deep else None

    def recipe(self, feature_set: FeatureSet) -> str:
        """The set with everything but the picture that its values depend on."""
        weights = self.weights_of(feature_set) or ""
        file = deep.weights_file(weights)
        return f"{feature_set.name} {feature_set.version} {self._cache.digest(file) if file else weights}".strip()

    def measure(self, sets: Sequence[FeatureSet], workers: int | None = None, cluster: str | None = None) -> None:
        """Compute what is not yet cached, storing each batch as it comes."""
        recipes = {feature_set.name: self.recipe(feature_set) for feature_set in sets}
        passes: dict[str | None, list[FeatureSet]] = {}
        for feature_set in sets:
            passes.setdefault(self.weights_of(feature_set), []).append(feature_set)
        plans = {weights: self._missing(served, recipes) for weights, served in passes.items()}
        for weights, pictures in plans.items():
            # Refuse before any work is done. An unreadable picture is never cached, but needs no PyTorch either.
            if weights and not cluster and not deep.deep_available():
                for picture in filter(_is_readable, pictures):
                    deep.require_deep(picture.sets[0].name)
        for weights, pictures in plans.items():
            if pictures:
                self._run(pictures, weights, recipes, workers, cluster)
        if "classemes" in recipes:
            self._class_names()
        if not self.contents:
            raise FovealError(
                f"None of the {len(self.paths)} pictures can be read. {next(iter(self.problems.values()))}"
            )

    def count(self, feature_set: FeatureSet) -> int:
        recipe = self.recipe(feature_set)
        return sum(self._cache.has(recipe, content) for content in self.contents.values())

    def table(self, feature_set: FeatureSet, names: Sequence[str] | None = None) -> pd.DataFrame:
        """The rows that the cache has, indexed by picture."""
        recipe = self.recipe(feature_set)
        found = {
            name: row
            for name in (self.contents if names is None else names)
            if (row := self._cache.get(recipe, self.contents[name])) is not None
        }
        index = pd.Index(list(found), name="picture")
        if not found:
            return pd.DataFrame(index=index)
        values = np.stack(list(found.values()))
        return pd.DataFrame(values, index=index, columns=self._columns(feature_set, values.shape[1]), copy=False)

    def _missing(self, sets: list[FeatureSet], recipes: dict[str, str]) -> list[Unmeasured]:
        pictures = []
        for content, name in {content: name for name, content in self.contents.items()}.items():
            lacking = tuple(each for each in sets if not self._cache.has(recipes[each.name], content))
            if lacking:
                pictures.append(Unmeasured(self.paths[name], content, lacking))
        return pictures

    def _run(
        self,
        pictures: list[Unmeasured],
        weights: str | None,
        recipes: dict[str, str],
        workers: int | None,
        cluster: str | None,
    ) -> None:
        from analysis.pictures.extraction.runners import run_locally, run_on_cluster

        size = DEEP_BATCH if weights else HANDMADE_BATCH
        jobs = [
            Job(pictures[start : start + size], self._background, weights) for start in range(0, len(pictures), size)
        ]
        stage = f"Running {weights}" if weights else "Measuring pictures"
        done = 0
        failed = {}
        self._progress(stage, done, len(pictures))
        with closing(run_on_cluster(jobs, cluster) if cluster else run_locally(jobs, workers)) as results:
            for outcomes in results:
                self._cache.put(
                    (recipes[name], outcome.content, row)
                    for outcome in outcomes
                    for name, row in outcome.values.items()
                )
                failed.update({outcome.content: outcome.problem for outcome in outcomes if outcome.problem})
                done += len(outcomes)
                self._progress(stage, done, len(pictures))
        tried = {picture.content: str(picture.path) for picture in pictures if picture.content in failed}
        for name, content in list(self.contents.items()):
            if content in failed:  # Copies of one damaged file are tried once, and each is named.
                self.problems[name] = failed[content].replace(tried[content], str(self.paths[name]))
                del self.contents[name]

    def _columns(self, feature_set: FeatureSet, count: int) -> list[str]:
        if not feature_set.deep:
            return list(feature_set.module.COLUMNS)
        if feature_set.name == "classemes":
            return self._class_names()
        return [f"{feature_set.name}_{unit:04d}" for unit in range(count)]

    def _class_names(self) -> list[str]:
        """They are cached too, so that computed scores can be used where PyTorch is not installed."""
        names = self._cache.get(*_CLASS_NAMES)
        if names is None:
            names = np.array(deep.imagenet_names())
            self._cache.put([(*_CLASS_NAMES, names)])
        return names.tolist()


def _is_readable(picture: Unmeasured) -> bool:
    try:
        load_picture(picture.path, (8, 8))
    except FovealError:
        return False
    return True
