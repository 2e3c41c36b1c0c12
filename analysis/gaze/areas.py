"""Measures on areas of interest. Durations sum fixations only, never the saccades between them."""

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.settings import Area

_KEYS = ["participant", "session", "trial", "picture"]
_PAIR = ["number", "trial_row"]  # An area and a trial.
_COUNTS = ["fixation_count", "total_fixation_ms", "visits", "revisits"]
_FIRSTS = {"start_ms": "time_to_first_fixation_ms", "before": "fixations_before", "duration_ms": "first_fixation_ms"}
_MEASURES = [*_FIRSTS.values(), *_COUNTS]


def contains(area: Area, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A rectangle holds its left and top edges only, so that rectangles side by side share no fixation."""
    if area.shape == "polygon":
        import shapely

        return shapely.intersects_xy(shapely.Polygon(area.points), x, y)
    (left, top), (right, bottom) = np.sort(area.points, axis=0)
    if area.shape == "rectangle":
        return (x >= left) & (x < right) & (y >= top) & (y < bottom)
    return ((2 * x - left - right) / (right - left)) ** 2 + ((2 * y - top - bottom) / (bottom - top)) ** 2 <= 1


def area_measures(dataset: Dataset, picture: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each analysed trial and area, and a row for each area with the means over trials.

    A fixation that began before the picture did not choose the area, and does not count.
    """
    trials = dataset.analysed
    trials_of = trials.groupby("picture").indices
    wanted = [
        (name, area)
        for name, areas in sorted(dataset.settings.areas.items())
        if picture in (None, name) and name in trials_of
        for area in areas
    ]
    if not wanted:
        by_trial = pd.DataFrame(columns=[*_KEYS, "area", *_MEASURES])
        return by_trial, _summary(by_trial)
    places = [trials_of[name] for name, _ in wanted]
    numbers = np.repeat(np.arange(len(wanted)), [len(rows) for rows in places])
    by_trial = trials[_KEYS].iloc[np.concatenate(places)].assign(area=[wanted[number][1].name for number in numbers])
    by_trial.index = pd.MultiIndex.from_arrays([numbers, by_trial.index], names=_PAIR)

    inside = _inside(dataset.fixations, wanted)
    each = inside.assign(enters=inside.groupby(_PAIR)["before"].diff().ne(1)).groupby(_PAIR)
    visits = each["enters"].sum()
    counts = pd.DataFrame(dict(zip(_COUNTS, [each.size(), each["duration_ms"].sum(), visits, visits - 1], strict=True)))
    firsts = each.head(1).set_index(_PAIR)[list(_FIRSTS)].rename(columns=_FIRSTS)
    by_trial = by_trial.join(firsts).join(counts.reindex(by_trial.index, fill_value=0)).reset_index(drop=True)
    return by_trial, _summary(by_trial)


def _inside(fixations: pd.DataFrame, wanted: list[tuple[str, Area]]) -> pd.DataFrame:
    """Each area's fixations in viewing order, with the area's number and how many fixations came before."""
    fixations = fixations[fixations["picture"].isin([name for name, _ in wanted]) & ~fixations["early"]]
    rows_of = fixations.groupby("picture", observed=True).indices
    x, y, on = (fixations[name].to_numpy() for name in ("x", "y", "on_picture"))
    found = []
    for name, area in wanted:
        rows = rows_of.get(name, np.empty(0, int))
        found.append(rows[contains(area, x[rows], y[rows]) & on[rows]])
    columns = fixations[["trial_row", "start_ms", "duration_ms"]].assign(
        before=fixations.groupby("trial_row").cumcount()
    )
    numbers = np.repeat(np.arange(len(wanted)), [len(rows) for rows in found])
    return columns.iloc[np.concatenate(found)].assign(number=numbers).reset_index(drop=True)


def _summary(by_trial: pd.DataFrame) -> pd.DataFrame:
    area = [by_trial["picture"], by_trial["area"]]
    looked = (by_trial["fixation_count"] > 0).groupby([*area, by_trial["participant"]]).any().groupby(level=[0, 1])
    means = by_trial[_MEASURES].astype(float).groupby(area, sort=False).mean()
    means.insert(0, "share_of_observers", looked.mean())
    means.insert(0, "observers", looked.size())
    return means.reset_index()
