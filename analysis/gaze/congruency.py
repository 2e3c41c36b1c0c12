"""IOVC and entropy over a whole study: for each picture, by the number of observers, and within groups."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.memo import Memo
from analysis.gaze.blur import Size
from analysis.gaze.density import map_entropy_bits
from analysis.gaze.iovc import TOLERANCE, centre_baseline, iovc
from tracker.parallel import in_threads
from tracker.progress import Progress

_COLUMNS = ["iovc_mean", "iovc_sd", "iovc_observers", "iovc_centre", "entropy_bits", "iovc_equal", "entropy_equal_bits"]
# The pictures with the fewest observers are left out, so that they do not cut all the others down to their number.
_SHARE_WITH_TOO_FEW = 0.05
_CURVE_PICTURES = 40
_CURVE_COUNTS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
# Enough where scores are only averaged over many pictures, in which the errors cancel.
_POOLED_TOLERANCE = 0.01


class MappedFixations(NamedTuple):
    """The fixations in one picture's map. `who` holds positions in the participant categories."""

    picture: str
    rows: np.ndarray
    x: np.ndarray
    y: np.ndarray
    who: np.ndarray
    size: Size
    sigma_px: float
    memo: Memo

    def scores(self, among: np.ndarray | None = None) -> np.ndarray:
        """Each observer's ROC area."""
        own = np.ones(len(self.who), bool) if among is None else np.isin(self.who, among, kind="table")
        # Numbered afresh, so that a new participant changes nothing for the pictures that they did not see.
        who = np.unique(self.who[own], return_inverse=True)[1]
        tolerance = TOLERANCE if own.all() else _POOLED_TOLERANCE
        arguments = self.x[own], self.y[own], who, self.size, self.sigma_px, tolerance
        return np.array(self.memo.call(list[float], _areas, *arguments))

    def random(self) -> np.random.Generator:
        """The picture's own draws, which do not change with the other pictures in the set."""
        return np.random.default_rng(list(self.picture.encode()))


def _areas(x: np.ndarray, y: np.ndarray, who: np.ndarray, size: Size, sigma_px: float, tolerance: float) -> list[float]:
    return iovc(x, y, who, size, sigma_px, tolerance).tolist()


def each_picture(dataset: Dataset) -> Iterator[MappedFixations]:
    fixations = dataset.fixations
    x = fixations["x"].to_numpy()
    y = fixations["y"].to_numpy()
    who = fixations["participant"].cat.codes.to_numpy()
    for picture, rows in dataset.mapped_rows.items():
        if geometry := dataset.geometry(picture):
            yield MappedFixations(picture, rows, x[rows], y[rows], who[rows], *geometry, dataset.memo)


def picture_congruency(dataset: Dataset, progress: Progress) -> tuple[pd.DataFrame, pd.Series]:
    """Each picture's IOVC, centre baseline and entropy, and each presentation's own ROC area.

    Both rise with the number of observers, so pictures are compared by `iovc_equal` and `entropy_equal_bits`.
    """
    durations = dataset.fixations["duration_ms"].to_numpy()
    shown = dataset.fixations["presentation_row"].to_numpy()
    of_presentation = np.full(len(dataset.presentations), np.nan)
    pictures = list(each_picture(dataset))
    counts = [len(np.unique(mapped.who)) for mapped in pictures]
    most = max(counts, default=0)
    equal = max(2, int(np.quantile(counts or [0], _SHARE_WITH_TOO_FEW, method="lower")))

    def entropy(mapped: MappedFixations, own: np.ndarray | slice) -> float:
        weights = durations[mapped.rows][own] if dataset.settings.weight == "duration" else None
        return map_entropy_bits(mapped.x[own], mapped.y[own], mapped.size, mapped.sigma_px, weights)

    def measure(mapped: MappedFixations) -> dict[str, float]:
        row = {"entropy_bits": entropy(mapped, slice(None))}
        areas = mapped.scores()
        observers, observer, each = np.unique(mapped.who, return_inverse=True, return_counts=True)
        if len(areas):
            central = np.bincount(observer, centre_baseline(mapped.x, mapped.y, *mapped.size)) / each
            row.update(iovc_mean=areas.mean(), iovc_sd=areas.std(ddof=1), iovc_observers=len(areas))
            row["iovc_centre"] = central.mean()
            of_presentation[shown[mapped.rows]] = areas[observer]
        if len(areas) == equal == most:
            row.update(iovc_equal=row["iovc_mean"], entropy_equal_bits=row["entropy_bits"])
        elif len(areas) >= equal:
            # One draw, as a mean over many would vary less wherever there are more observers to draw from.
            drawn = mapped.random().permutation(observers)[:equal]
            row["iovc_equal"] = mapped.scores(drawn).mean()
            row["entropy_equal_bits"] = entropy(mapped, np.isin(mapped.who, drawn))
        return row

    rows = in_threads(measure, pictures, "Comparing observers", progress)
    names = [mapped.picture for mapped in pictures]
    table = pd.DataFrame(rows, names, _COLUMNS, float)
    table["equal_observers"] = np.where(table["iovc_equal"].notna(), equal, np.nan)
    # In pixels of one size, or a file with twice the resolution would have two bits more for the same gaze.
    scales = dataset.pictures["px_per_degree"].reindex(names).dropna()
    for column in ("entropy_bits", "entropy_equal_bits"):
        table.loc[scales.index, column] -= 2 * np.log2(scales / scales.median())
    return table, pd.Series(of_presentation, dataset.presentations.index)


def by_observer_count(dataset: Dataset, progress: Progress) -> pd.DataFrame:
    """IOVC from random subsets of the observers: a row for each of some pictures, a column for each count."""
    random = np.random.default_rng(0)
    seen = [(mapped, np.unique(mapped.who)) for mapped in each_picture(dataset)]
    most = min(int(np.median([len(observers) for _, observers in seen] or [0])), _CURVE_COUNTS[-1])
    counts = [count for count in _CURVE_COUNTS if count < most] + [most]
    # Every count uses the same pictures, or the curve would mix the two influences.
    seen = [(mapped, observers) for mapped, observers in seen if len(observers) >= most > 2]
    rows = []
    for done, index in enumerate(random.permutation(len(seen))[:_CURVE_PICTURES]):
        progress("Varying the number of observers", done, min(len(seen), _CURVE_PICTURES))
        mapped, observers = seen[index]
        drawn = mapped.random().permutation(observers)
        rows.append([mapped.scores(drawn[:count]).mean() for count in counts])
    return pd.DataFrame(rows, columns=counts, dtype=float)


def by_group(dataset: Dataset, groups: dict[str, str], progress: Progress) -> pd.DataFrame:
    """Each participant's mean ROC area, with all groups cut to one size on each picture.

    `own` is against the rest of their group. Those scores rise and fall together within a group, so an ANOVA on
    them finds differences that are not there. `all` is against every group alike, and can be tested.
    """
    participants = dataset.fixations["participant"].cat.categories
    group_of = np.array([groups.get(participant, "") for participant in participants], object)
    own, everyone, counts, sizes = np.zeros((4, len(participants)))
    for done, mapped in enumerate(each_picture(dataset)):
        progress("Comparing groups", done, len(dataset.mapped_rows))
        observers = np.unique(mapped.who)
        members = [observers[group_of[observers] == group] for group in sorted(set(groups.values()))]
        size = min(map(len, members))
        if size < 2:
            continue
        random = mapped.random()
        drawn = [np.sort(random.choice(group, size, replace=False)) for group in members]
        for group in drawn:
            own[group] += mapped.scores(group)
        pool = np.sort(np.concatenate(drawn))
        everyone[pool] += mapped.scores(pool)
        counts[pool] += 1
        sizes[pool] += size
    totals = pd.DataFrame({"own": own, "all": everyone, "observers": sizes}, participants)
    return totals[counts > 0].div(counts[counts > 0], axis=0)
