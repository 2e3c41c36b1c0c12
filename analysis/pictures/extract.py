"""A study's picture features as tables."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from analysis.pictures.cache import open_cache
from analysis.pictures.sets import SETS, chosen_sets
from analysis.pictures.settings import load_feature_settings
from analysis.pictures.store import FeatureStore
from tracker.errors import FovealError
from tracker.progress import Progress, no_progress
from tracker.study import Study

# Called with a picture's name and why it could not be read.
OnProblem = Callable[[str, str], None]


def log_problem(picture: str, message: str) -> None:
    logging.warning("%s", message)


def cache_path(study: Study) -> Path:
    return study.results_dir / "cache" / "pictures.sqlite"


def picture_paths(study: Study, pictures: Iterable[str] | None = None) -> dict[str, Path]:
    wanted = None if pictures is None else set(pictures)
    paths = {
        picture.name: study.picture_path(picture)
        for picture in study.manifest.pictures
        if wanted is None or picture.name in wanted
    }
    if not any(path.is_file() for path in paths.values()):
        example = f", such as {next(iter(paths.values()))}" if paths else ""
        raise FovealError(
            f"{study.folder} has no picture files to measure{example}. Add its pictures, or locate their folder."
        )
    return paths


@contextmanager
def study_store(
    study: Study, pictures: Iterable[str] | None = None, progress: Progress = no_progress
) -> Iterator[FeatureStore]:
    paths, weights = picture_paths(study, pictures), load_feature_settings(study).weights
    with open_cache(cache_path(study)) as cache:
        yield FeatureStore(cache, paths, study.manifest.protocol.background, weights, progress)


def picture_features(
    study: Study,
    sets: Iterable[str],
    progress: Progress = no_progress,
    pictures: Iterable[str] | None = None,
    on_problem: OnProblem = log_problem,
) -> dict[str, pd.DataFrame]:
    """A table for each set, indexed by picture, with finite values. Unreadable pictures have no row.

    A row depends on its own picture alone, so the tables may be split into folds freely.
    """
    with study_store(study, pictures, progress) as store:
        return _tables(store, sets, on_problem)


def file_features(
    paths: Mapping[str, Path],
    sets: Iterable[str],
    progress: Progress = no_progress,
    background: str = "#000000",
    weights: Mapping[str, str] | None = None,
    on_problem: OnProblem = log_problem,
) -> dict[str, pd.DataFrame]:
    """The same tables for pictures outside any study. Nothing is kept."""
    with open_cache(None) as cache:
        return _tables(FeatureStore(cache, paths, background, weights, progress), sets, on_problem)


def feature_recipes(study: Study, sets: Iterable[str]) -> dict[str, str]:
    """For each set, text that changes whenever its method or its weights do."""
    with open_cache(cache_path(study)) as cache:
        store = FeatureStore(cache, {}, weights=load_feature_settings(study).weights)
        return {feature_set.name: store.recipe(feature_set) for feature_set in chosen_sets(sets)}


def cached_features(study: Study, name: str) -> pd.DataFrame | None:
    """A set's table if it has been computed for some of the pictures as they now are. Nothing is measured."""
    if not cache_path(study).exists():
        return None
    try:
        with study_store(study) as store:
            table = store.table(SETS[name])
    except FovealError:  # The pictures or the weights have gone.
        return None
    return table if len(table) else None


def features_fingerprint(study: Study, sets: Iterable[str]) -> str:
    """Text that changes whenever a picture, a set's method or its weights do."""
    with study_store(study) as store:
        parts = [store.recipe(feature_set) for feature_set in chosen_sets(sets)], sorted(store.contents.items())
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _tables(store: FeatureStore, sets: Iterable[str], on_problem: OnProblem) -> dict[str, pd.DataFrame]:
    chosen = chosen_sets(sets)
    store.measure(chosen)
    for picture, message in store.problems.items():
        on_problem(picture, message)
    return {each.name: store.table(each).drop(columns=list(each.details)) for each in chosen}
