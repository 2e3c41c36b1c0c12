"""Measures on areas of interest. Durations sum fixations only, never the saccades between them."""

import numpy as np
import pandas as pd

from analysis.gaze.dataset import Dataset
from analysis.gaze.settings import Area

_KEYS = ["participant", "session", "trial", "picture"]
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
    wanted = {name: areas for name, areas in dataset.settings.areas.items() if picture in (None, name)}
    fixations = dataset.fixations[dataset.fixations["picture"].isin(list(wanted)) & ~dataset.fixations["early"]]
    fixations = fixations.assign(before=fixations.groupby("trial_row").cumcount())
    rows_of = fixations.groupby("picture", observed=True).indices
    parts = [
        _trial_measures(area, trials[_KEYS], fixations.iloc[rows_of.get(name, [])])
        for name, trials in dataset.analysed[dataset.analysed["picture"].isin(list(wanted))].groupby("picture")
        for area in wanted[name]
    ]
    by_trial = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*_KEYS, "area", *_MEASURES])
    return by_trial, _summary(by_trial)


def _trial_measures(area: Area, trials: pd.DataFrame, fixations: pd.DataFrame) -> pd.DataFrame:
    inside = fixations[contains(area, fixations["x"].to_numpy(), fixations["y"].to_numpy()) & fixations["on_picture"]]
    each = inside.groupby("trial_row")
    visits = each["before"].diff().ne(1).groupby(inside["trial_row"]).sum()
    counts = pd.DataFrame(dict(zip(_COUNTS, [each.size(), each["duration_ms"].sum(), visits, visits - 1], strict=True)))
    firsts = each.head(1).set_index("trial_row")[list(_FIRSTS)].rename(columns=_FIRSTS)
    return trials.assign(area=area.name).join(firsts).join(counts.reindex(trials.index, fill_value=0))


def _summary(by_trial: pd.DataFrame) -> pd.DataFrame:
    area = [by_trial["picture"], by_trial["area"]]
    looked = (by_trial["fixation_count"] > 0).groupby([*area, by_trial["participant"]]).any().groupby(level=[0, 1])
    means = by_trial[_MEASURES].astype(float).groupby(area, sort=False).mean()
    means.insert(0, "share_of_observers", looked.mean())
    means.insert(0, "observers", looked.size())
    return means.reset_index()
