"""IOVC and entropy over a whole study: for each picture, by the number of observers, and within groups."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.gaze.blur import Size
from analysis.gaze.density import map_entropy_bits
from analysis.gaze.iovc import TOLERANCE, centre_baseline, iovc
from tracker.parallel import in_threads
from tracker.progress import Progress

_CURVE_PICTURES = 40
_CURVE_COUNTS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
# Enough where scores are only averaged over many pictures, in which the errors cancel.
_POOLED_TOLERANCE = 0.01
_MAX_REMEMBERED = 20_000
_remembered: dict[object, np.ndarray] = {}


class Looks(NamedTuple):
    """The fixations in one picture's map. `who` holds positions in the participant categories."""

    picture: str
    rows: np.ndarray
    x: np.ndarray
    y: np.ndarray
    who: np.ndarray
    size: Size
    sigma_px: float

    def scores(self, among: np.ndarray | None = None) -> np.ndarray:
        """Each observer's ROC area. The answer is remembered, as most changes of settings leave it the same."""
        own = slice(None) if among is None else np.isin(self.who, among)
        arrays = self.x[own], self.y[own], self.who[own].astype(np.int64)
        scalars = self.size, self.sigma_px, TOLERANCE if among is None else _POOLED_TOLERANCE
        key = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest(), scalars
        if (areas := _remembered.get(key)) is None:
            if len(_remembered) > _MAX_REMEMBERED:
                _remembered.clear()
            areas = _remembered[key] = iovc(*arrays, *scalars)
        return areas

    def random(self) -> np.random.Generator:
        """The picture's own draws, which do not change with the other pictures in the set."""
        return np.random.default_rng(list(self.picture.encode()))


def each_picture(dataset: Dataset) -> Iterator[Looks]:
    fixations = dataset.fixations
    x, y, who = fixations["x"].to_numpy(), fixations["y"].to_numpy(), fixations["participant"].cat.codes.to_numpy()
    for picture, rows in dataset.mapped_rows.items():
        if geometry := dataset.geometry(picture):
            yield Looks(picture, rows, x[rows], y[rows], who[rows], *geometry)


def picture_congruency(dataset: Dataset, progress: Progress) -> tuple[pd.DataFrame, pd.Series]:
    """Each picture's IOVC, centre baseline and entropy, and each trial's own ROC area."""
    durations, trial_rows = dataset.fixations["duration_ms"].to_numpy(), dataset.fixations["trial_row"].to_numpy()
    of_trial = np.full(len(dataset.trials), np.nan)

    def measure(looks: Looks) -> dict[str, float]:
        weights = durations[looks.rows] if dataset.settings.weight == "duration" else None
        row = {"entropy_bits": map_entropy_bits(looks.x, looks.y, looks.size, looks.sigma_px, weights)}
        areas = looks.scores()
        if len(areas):
            _, observer, counts = np.unique(looks.who, return_inverse=True, return_counts=True)
            central = np.bincount(observer, centre_baseline(looks.x, looks.y, *looks.size)) / counts
            row.update(iovc_mean=areas.mean(), iovc_sd=areas.std(ddof=1), iovc_observers=len(areas))
            row["iovc_centre"] = central.mean()
            of_trial[trial_rows[looks.rows]] = areas[observer]
        return row

    pictures = list(each_picture(dataset))
    rows = in_threads(measure, pictures, "Comparing observers", progress)
    names = [looks.picture for looks in pictures]
    columns = ["iovc_mean", "iovc_sd", "iovc_observers", "iovc_centre", "entropy_bits"]
    table = pd.DataFrame(rows, names, columns, float)
    # In pixels of one size, or a file with twice the resolution would have two bits more for the same gaze.
    scales = dataset.pictures["px_per_degree"].reindex(names).dropna()
    table.loc[scales.index, "entropy_bits"] -= 2 * np.log2(scales / scales.median())
    return table, pd.Series(of_trial, dataset.trials.index)


def by_observer_count(dataset: Dataset, progress: Progress) -> pd.DataFrame:
    """IOVC from random subsets of the observers: a row for each of some pictures, a column for each count."""
    random = np.random.default_rng(0)
    seen = [(looks, np.unique(looks.who)) for looks in each_picture(dataset)]
    most = min(int(np.median([len(observers) for _, observers in seen] or [0])), _CURVE_COUNTS[-1])
    counts = [count for count in _CURVE_COUNTS if count < most] + [most]
    # Every count uses the same pictures, or the curve would mix the two influences.
    seen = [(looks, observers) for looks, observers in seen if len(observers) >= most > 2]
    rows = []
    for done, index in enumerate(random.permutation(len(seen))[:_CURVE_PICTURES]):
        progress("Varying the number of observers", done, min(len(seen), _CURVE_PICTURES))
        looks, observers = seen[index]
        drawn = looks.random().permutation(observers)
        rows.append([looks.scores(drawn[:count]).mean() for count in counts])
    return pd.DataFrame(rows, columns=counts, dtype=float)


def by_group(dataset: Dataset, groups: dict[str, str], progress: Progress) -> pd.DataFrame:
    """Each participant's mean ROC area, with all groups cut to one size on each picture.

    `own` is against the rest of their group. Those scores rise and fall together within a group, so an ANOVA on
    them finds differences that are not there. `all` is against every group alike, and can be tested.
    """
    participants = dataset.fixations["participant"].cat.categories
    group_of = np.array([groups.get(participant, "") for participant in participants], object)
    own, everyone, counts, sizes = np.zeros((4, len(participants)))
    for done, looks in enumerate(each_picture(dataset)):
        progress("Comparing groups", done, len(dataset.mapped_rows))
        observers = np.unique(looks.who)
        members = [observers[group_of[observers] == group] for group in sorted(set(groups.values()))]
        size = min(map(len, members))
        if size < 2:
            continue
        random = looks.random()
        drawn = [np.sort(random.choice(group, size, replace=False)) for group in members]
        for group in drawn:
            own[group] += looks.scores(group)
        pool = np.sort(np.concatenate(drawn))
        everyone[pool] += looks.scores(pool)
        counts[pool] += 1
        sizes[pool] += size
    totals = pd.DataFrame({"own": own, "all": everyone, "observers": sizes}, participants)
    return totals[counts > 0].div(counts[counts > 0], axis=0)
