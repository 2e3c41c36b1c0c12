"""How a region was looked at, be it a whole picture or an area. Durations sum fixations, never saccades."""

import numpy as np
import pandas as pd

from analysis.events.runs import ranks

FIRSTS = ["time_to_first_fixation_ms", "fixations_before", "first_fixation_ms"]


def chosen_fixations(fixations: pd.DataFrame) -> pd.DataFrame:
    """With the number before each on its slide. One that began before the slide did chose nothing on it."""
    rows = fixations[~fixations["early"]]
    return rows.assign(before=ranks(rows["slide_row"].to_numpy()))


def region_measures(inside: pd.DataFrame, region: np.ndarray, count: int) -> pd.DataFrame:
    """A row for each of `count` regions, from the chosen fixations inside them in viewing order."""
    order = np.argsort(region, kind="stable")
    region = region[order]
    start_ms, before, duration_ms, slide = (
        inside[name].to_numpy()[order] for name in ("start_ms", "before", "duration_ms", "slide_row")
    )
    is_first = np.diff(region, prepend=-1) != 0
    enters = is_first | (np.diff(before, prepend=-1) != 1) | (np.diff(slide, prepend=-1) != 0)
    firsts = np.full((count, len(FIRSTS)), np.nan)
    firsts[region[is_first]] = np.column_stack([start_ms, before, duration_ms])[is_first]
    visits = np.bincount(region[enters], minlength=count)
    return pd.DataFrame(firsts, columns=FIRSTS).assign(
        fixation_count=np.bincount(region, minlength=count),
        dwell_ms=np.bincount(region, np.nan_to_num(duration_ms), count).astype(float).round(3),
        visits=visits,
        revisits=(visits - 1).clip(0),
    )


def presentation_measures(presentations: pd.DataFrame, fixations: pd.DataFrame, measured: np.ndarray) -> pd.DataFrame:
    """Each picture's share and first look are among the pictures of its slide."""
    rows = chosen_fixations(
        fixations[["slide_row", "presentation_row", "start_ms", "duration_ms", "early", "on_picture"]]
    )
    rows = rows[rows["on_picture"] & (rows["presentation_row"] >= 0)]
    measures = region_measures(rows, rows["presentation_row"].to_numpy(), len(presentations))
    slide = measures.groupby(presentations["slide_row"].to_numpy())
    earliest = slide["fixations_before"].transform("min")
    measures["dwell_share"] = measures["dwell_ms"] / slide["dwell_ms"].transform("sum")
    measures["first_look"] = measures["fixations_before"].eq(earliest).astype(float).where(earliest.notna())
    return measures.where(pd.Series(measured), axis=0)
