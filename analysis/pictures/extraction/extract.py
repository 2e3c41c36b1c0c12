"""A study's picture features as tables."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis.pictures.extraction.cache import cache_path, open_cache
from analysis.pictures.extraction.settings import FeatureSettings, load_feature_settings
from analysis.pictures.extraction.store import FeatureStore
from analysis.pictures.sets import SETS, FeatureSet, chosen_sets
from tracker import VERSION
from tracker.errors import FovealError
from tracker.files import write_text
from tracker.progress import Progress, no_progress
from tracker.study.folder import Study

# Called with a picture's name and why it could not be read.
OnProblem = Callable[[str, str], None]
ROWS_A_PART = 1000


class Written(NamedTuple):
    files: dict[str, Path]
    pictures: int
    problems: dict[str, str]  # For each picture that could not be read, why.


def log_problem(picture: str, message: str) -> None:
    logging.warning("%s", message)


def features_path(study: Study, name: str) -> Path:
    return study.results_dir / "features" / f"{name}.csv"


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
    study: Study,
    pictures: Iterable[str] | None = None,
    progress: Progress = no_progress,
    settings: FeatureSettings | None = None,
) -> Iterator[FeatureStore]:
    paths = picture_paths(study, pictures)
    weights = (settings or load_feature_settings(study)).weights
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


def write_features(
    study: Study,
    sets: Iterable[str],
    progress: Progress = no_progress,
    workers: int | None = None,
    cluster: str | None = None,
    settings: FeatureSettings | None = None,
) -> Written:
    """Write results/features/SET.csv, and beside it SET.json with what made it and what its columns mean."""
    from analysis.exports.tables import write_csv

    chosen = chosen_sets(sets)
    files = {}
    with study_store(study, progress=progress, settings=settings) as store:
        store.measure(chosen, workers, cluster)
        for each in chosen:
            files[each.name] = path = features_path(study, each.name)
            write_csv(_in_parts(store, each, progress), path)
            stamp = {"foveal": VERSION, "set": each.description, "recipe": store.recipe(each)}
            meanings = {} if each.deep or each.name == "phow" else {"columns": each.module.COLUMNS}
            write_text(path.with_suffix(".json"), json.dumps(stamp | meanings, indent=2, ensure_ascii=False) + "\n")
        return Written(files, len(store.contents), store.problems)


def _in_parts(store: FeatureStore, feature_set: FeatureSet, progress: Progress) -> Iterator[pd.DataFrame]:
    """So that a table of any length is never in memory whole."""
    names = list(store.contents)
    for start in range(0, len(names), ROWS_A_PART):
        progress("Writing tables", start, len(names))
        # Single precision is more than these measures have, and reads better.
        yield store.table(feature_set, names[start : start + ROWS_A_PART]).astype("float32").reset_index()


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


def measured_counts(study: Study, progress: Progress = no_progress) -> dict[str, int]:
    """For each set, how many of the pictures as they now are have been measured."""
    counts = dict.fromkeys(SETS, 0)
    with study_store(study, progress=progress) as store:
        for name, feature_set in SETS.items():
            with suppress(FovealError):  # Its weights have gone, which measuring will explain.
                counts[name] = store.count(feature_set)
    return counts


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
