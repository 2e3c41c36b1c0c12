"""Flag pictures that an experimenter may not want: copies, faces, text and explicit ones. Nothing is dropped here."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.pictures.extraction import deep
from analysis.pictures.extraction.cache import open_cache
from analysis.pictures.extraction.extract import study_store
from analysis.pictures.extraction.store import FeatureStore
from analysis.pictures.features.duplicates import THUMBNAIL_PX, near_duplicates
from analysis.pictures.screening.content import CONTENTS, content_chances
from analysis.pictures.sets import SCREENING, SETS
from tracker.errors import FovealError
from tracker.progress import Progress, no_progress
from tracker.study.folder import Study
from tracker.study.pictures.files import find_pictures, picture_size
from tracker.wording import counted

KINDS = ("duplicate", "face", "text", "explicit", "unreadable")
MOSTLY_TEXT = 0.6
NOT_CHECKED = (
    "Nude and gory pictures were not looked for, and about four faces in ten are missed. Both need the `deep` extra."
)


class Flag(NamedTuple):
    picture: str
    kind: str
    detail: str
    original: str = ""  # For a duplicate, the picture that is not flagged: the larger, or else the first.


class Screened(NamedTuple):
    pictures: int
    flags: list[Flag]
    contents: dict[str, str]  # What each picture's file held, so that a decision lapses if it changes.
    not_checked: str = ""


def screen_study(study: Study, progress: Progress = no_progress, workers: int | None = None) -> Screened:
    with study_store(study, progress=progress) as store:
        return screen_store(store, progress, workers)


def screen_folder(folder: Path, progress: Progress = no_progress, workers: int | None = None) -> Screened:
    """Pictures are named by their path within the folder, and nothing is written there."""
    paths = {path.relative_to(folder).as_posix(): path for path in find_pictures(folder)}
    if not paths:
        raise FovealError(f"{folder} is not a folder with pictures in it. Give a picture folder or a study.")
    with open_cache(None) as cache:
        return screen_store(FeatureStore(cache, paths, progress=progress), progress, workers)


def screen_store(store: FeatureStore, progress: Progress = no_progress, workers: int | None = None) -> Screened:
    by_model = deep.deep_available()
    weights = str(store.weights_of(SETS["siglip"]))
    if by_model and weights != SETS["siglip"].weights and deep.weights_file(weights) is None:
        raise FovealError(f"Screening needs {SETS['siglip'].weights}, and `siglip` is set to {weights}. Set it back.")
    store.measure([SCREENING, SETS["siglip" if by_model else "faces"]], workers)
    signatures = store.table(SCREENING)
    thumbnails = signatures.to_numpy()[:, 1:].reshape(-1, THUMBNAIL_PX, THUMBNAIL_PX)
    flags = [
        *_duplicates(store, list(signatures.index), thumbnails, progress),
        *(_by_model(store) if by_model else _by_rules(store, signatures["text"] / 255)),
        *(Flag(name, "unreadable", message) for name, message in store.problems.items()),
    ]
    return Screened(len(store.paths), flags, store.contents, "" if by_model else NOT_CHECKED)


def _by_model(store: FeatureStore) -> list[Flag]:
    chances = content_chances(store.table(SETS["siglip"]))
    return [
        Flag(str(name), content.kind, content.detail)
        for content in CONTENTS
        for name in chances.index[chances[content.detail] >= content.threshold]
    ]


def _by_rules(store: FeatureStore, text: pd.Series) -> list[Flag]:
    faces = store.table(SETS["faces"])["face_count"]
    return [
        *(Flag(str(name), "face", counted(int(count), "face")) for name, count in faces[faces > 0].items()),
        *(Flag(str(name), "text", "mostly text") for name in text.index[text >= MOSTLY_TEXT]),
    ]


def _duplicates(store: FeatureStore, names: list[str], thumbnails: np.ndarray, progress: Progress) -> list[Flag]:
    firsts: dict[str, int] = {}
    flags = {}
    for index, name in enumerate(names):
        if (first := firsts.setdefault(store.contents[name], index)) != index:
            flags[name] = Flag(name, "duplicate", f"the same file as {names[first]}", names[first])
    distinct = list(firsts.values())
    pairs = near_duplicates(thumbnails[distinct], progress)
    pixels = cache(lambda name: np.prod(picture_size(store.paths[name])))
    for pair in sorted(pairs, key=pairs.__getitem__):
        both = [names[distinct[index]] for index in pair]
        original, copy = sorted(both, key=pixels, reverse=True)
        flags[copy] = Flag(copy, "duplicate", f"looks like {original}", original)
    return [flags[name] for name in names if name in flags]
