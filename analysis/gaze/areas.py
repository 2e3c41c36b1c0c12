"""Measures on areas of interest: those drawn on pictures, and the slots of slides with several pictures."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.dwell import FIRSTS, chosen_fixations, region_measures
from analysis.dataset.settings import Area

_KEYS = ["participant", "session", "visit", "trial", "trial_row", "presentation_row", "picture"]
_MEASURES = [*FIRSTS, "fixation_count", "total_fixation_ms", "visits", "revisits"]
_OF_FIXATION = ["trial_row", "slide_row", "presentation_row", "x", "y", "start_ms", "end_ms", "duration_ms"]


class _Regions(NamedTuple):
    table: pd.DataFrame  # A row for each area in each trial.
    inside: pd.DataFrame  # The fixations in them, in viewing order, each with its `region`, a row of that table.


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
    """A row for each analysed trial and area, and a row for each picture and area with the means over trials.

    Shapes that share a name are one area. So are slots that share a role, and they have no one `picture` then.
    """
    table, inside = _regions(dataset, picture)
    measures = region_measures(inside, inside["region"].to_numpy(), len(table))
    by_trial = table.join(measures.rename(columns={"dwell_ms": "total_fixation_ms"}))
    return by_trial, _means(by_trial, ["picture", "area"])


def pooled_areas(by_trial: pd.DataFrame) -> pd.DataFrame:
    """A row for each area's name, over all the pictures that have it."""
    pooled = _means(by_trial, ["area"])
    pooled.insert(
        1, "pictures", pooled["area"].map(by_trial[by_trial["picture"] != ""].groupby("area")["picture"].nunique())
    )
    return pooled


def area_fixations(dataset: Dataset) -> pd.DataFrame:
    """When gaze rested in each area: `trial_row`, `area`, `start_ms` and `end_ms`."""
    table, inside = _regions(dataset, None)
    rows = inside[["trial_row", "start_ms", "end_ms"]].assign(area=table["area"].to_numpy()[inside["region"]])
    return rows.reset_index(drop=True)


def _regions(dataset: Dataset, picture: str | None) -> _Regions:
    shown = dataset.presentations
    shown = shown[shown["trial_row"].isin(dataset.analysed.index)]
    in_company = shown[shown.duplicated("slide_row", keep=False)] if picture is None else shown[:0]
    drawn = {name: areas for name, areas in dataset.settings.areas.items() if picture in (None, name) and areas}
    shown = shown[shown["excluded"].eq("") & shown["picture"].isin(list(drawn))]
    names = pd.DataFrame(
        [(name, area) for name in sorted(drawn) for area in dict.fromkeys(shape.name for shape in drawn[name])],
        columns=["picture", "area"],
        dtype=object,
    )
    slots = in_company[_KEYS].assign(area=in_company["role"].where(in_company["role"] != "", in_company["slot"]))
    parts = pd.concat([slots, names.merge(shown[_KEYS], on="picture")], ignore_index=True)
    parts["region"] = parts.groupby(["trial_row", "area"], sort=False).ngroup()

    fixations = dataset.fixations
    wanted = fixations["trial_row"].isin(parts["trial_row"])
    fixations = chosen_fixations(fixations.loc[wanted, [*_OF_FIXATION, "early", "on_picture"]])
    fixations = fixations[fixations["on_picture"]].rename_axis("order").reset_index()
    inside = fixations.merge(
        parts[["presentation_row", "picture", "area", "region"]].reset_index(), on="presentation_row"
    )
    is_inside = (inside["index"] < len(slots)).to_numpy().copy()
    x, y = (inside[axis].to_numpy() for axis in "xy")
    for (name, area), rows in inside.groupby(["picture", "area"]).indices.items():
        for shape in drawn.get(name, ()):
            if shape.name == area:
                is_inside[rows] |= contains(shape, x[rows], y[rows])
    inside = inside[is_inside].drop_duplicates(["order", "region"]).sort_values("order", kind="stable")

    table = parts.drop_duplicates("region").set_index("region").rename_axis(None)
    table.loc[parts.groupby("region")["picture"].nunique() > 1, ["picture", "presentation_row"]] = "", -1
    return _Regions(table[[*_KEYS, "area"]], inside)


def _means(by_trial: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    keys = [by_trial[name] for name in by]
    looked = (by_trial["fixation_count"] > 0).groupby([*keys, by_trial["participant"]]).any().groupby(level=by)
    means = by_trial[_MEASURES].astype(float).groupby(keys, sort=False).mean()
    means.insert(0, "share_of_observers", looked.mean())
    means.insert(0, "observers", looked.size())
    return means.reset_index()
