"""Choosing the pictures that are shown together, each at most once and beside others about as bright."""

import random
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tracker.study.manifest import Manifest
from tracker.study.model.design import VALENCE_CLASS
from tracker.study.pictures.collection import CREDIT_TAGS
from tracker.study.rows import picture_row

NEUTRAL = "neutral"
MAX_KINDS = 12  # A tag with more values, such as a theme, is not picked unasked.


@dataclass(frozen=True)
class Kinds:
    """The pictures that are not for practice, by their value in one column."""

    column: str
    reference: str  # The value that the others are shown beside.
    pictures: dict[str, list[str]]

    @property
    def others(self) -> list[str]:
        return [kind for kind in self.pictures if kind != self.reference]


def compared_column(manifest: Manifest) -> str:
    """What the settings name, else valence class, else the tag with the fewest values that parts the pictures."""
    if manifest.protocol.pair_by or any(picture.norms.valence is not None for picture in manifest.pictures):
        return manifest.protocol.pair_by or VALENCE_CLASS
    values = Counter(tag for tag, _ in {pair for picture in manifest.pictures for pair in picture.tags.items()})
    usable = [tag for tag in sorted(values) if 1 < values[tag] <= MAX_KINDS and tag not in CREDIT_TAGS]
    return min(usable, key=values.__getitem__, default=VALENCE_CLASS)


def kinds_of(manifest: Manifest) -> Kinds:
    column = compared_column(manifest)
    pictures: dict[str, list[str]] = {}
    for picture in sorted(manifest.pictures, key=lambda picture: picture.name):
        if not picture.practice and (kind := picture_row(manifest, picture).get(column)):
            pictures.setdefault(kind, []).append(picture.name)
    pictures = dict(sorted(pictures.items()))
    wanted = (manifest.protocol.pair_with or NEUTRAL).casefold()
    commonest = max(pictures, key=lambda kind: len(pictures[kind]), default=NEUTRAL)
    named = (kind for kind in pictures if kind.casefold() == wanted)
    return Kinds(column, next(named, manifest.protocol.pair_with or commonest), pictures)


def make_pairs(manifest: Manifest, kinds: Kinds) -> list[tuple[str, ...]]:
    """As many pairs of another kind and the reference as there can be, with the other kinds as even as they allow."""
    references = kinds.pictures.get(kinds.reference, [])
    others = [kinds.pictures[kind] for kind in kinds.others]
    turns = sorted((turn, kind) for kind, names in enumerate(others) for turn in range(len(names)))
    quotas = Counter(kind for _, kind in turns[: len(references)])
    brightness = _brightness(manifest)
    partners = _matched(references, [(names, quotas[kind]) for kind, names in enumerate(others)], brightness)
    return sorted((partner, reference) for reference, partner in partners.items())


def array_kinds(kinds: Kinds) -> list[str]:
    """The kind in each of an array's four places. With fewer kinds, the reference is the first to get two."""
    if not kinds.others or kinds.reference not in kinds.pictures:
        return []
    commonest = sorted(kinds.others, key=lambda kind: -len(kinds.pictures[kind]))[:3]
    return [*sorted(commonest), kinds.reference, kinds.reference, *commonest][:4]


def make_arrays(manifest: Manifest, kinds: Kinds) -> list[tuple[str, ...]]:
    """Sets of four in the order of `array_kinds`, each built around a picture of the scarcest kind."""
    places = array_kinds(kinds)
    count = min((len(kinds.pictures[kind]) // places.count(kind) for kind in places), default=0)
    if not count:
        return []
    brightness = _brightness(manifest)
    free = {kind: list(kinds.pictures[kind]) for kind in places}
    anchors: list[str] = []
    columns = {}
    for place in sorted(range(4), key=lambda place: len(free[places[place]]) / places.count(places[place])):
        pool = free[places[place]]
        if anchors:
            partners = _matched(anchors, [(pool, count)], brightness)
            columns[place] = [partners[anchor] for anchor in anchors]
        else:
            by_brightness = sorted(pool, key=brightness.__getitem__)
            anchors = columns[place] = [by_brightness[index * len(pool) // count] for index in range(count)]
        free[places[place]] = sorted(set(pool) - set(columns[place]))
    return sorted(zip(*(columns[place] for place in range(4)), strict=True))


def _brightness(manifest: Manifest) -> dict[str, float]:
    """Random where luminance is unknown or not wanted, so that matching on it pairs by chance."""
    known = {picture.name: picture.luminance for picture in manifest.pictures if manifest.protocol.match_luminance}
    rng = random.Random(manifest.protocol.seed)
    chance = {name: rng.random() for name in sorted(picture.name for picture in manifest.pictures)}
    return chance | {name: luminance for name, luminance in known.items() if luminance is not None}


def _matched(anchors: list[str], pools: list[tuple[list[str], int]], brightness: Mapping[str, float]) -> dict[str, str]:
    """Partners for the anchors, with so many from each pool, at the least squared difference in brightness."""
    candidates = [name for names, _ in pools for name in names]
    own = tuple(brightness[name] for name in anchors)
    theirs = tuple(brightness[name] for name in candidates)
    quotas = tuple((len(names), quota) for names, quota in pools)
    return {anchors[anchor]: candidates[candidate] for anchor, candidate in _assignment(own, theirs, quotas)}


@lru_cache(maxsize=16)
def _assignment(
    anchors: tuple[float, ...], candidates: tuple[float, ...], quotas: tuple[tuple[int, int], ...]
) -> list[tuple[int, int]]:
    if not anchors or not candidates:
        return []
    from scipy.optimize import linear_sum_assignment

    costs = [np.subtract.outer(anchors, candidates) ** 2]
    pool_of = np.repeat(np.arange(len(quotas)), [size for size, _ in quotas])
    if len(quotas) > 1:  # Stand-ins take what a pool has beyond its quota. Their gain makes sure that each is used.
        costs += [
            np.tile(np.where(pool_of == pool, -2.0, np.inf), (n - quota, 1)) for pool, (n, quota) in enumerate(quotas)
        ]
    rows, columns = linear_sum_assignment(np.vstack(costs))
    return [(row, column) for row, column in zip(rows.tolist(), columns.tolist(), strict=True) if row < len(anchors)]
