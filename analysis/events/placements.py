"""Where many pictures stood, all at once."""

import numpy as np
import pandas as pd

from tracker.study.screen import Placement


def placements(rows: np.ndarray | pd.DataFrame) -> Placement:
    """A placement whose fields are arrays. A picture of unknown place or size is taken in screen pixels."""
    left, top, width, height, own_width, own_height = (np.asarray(rows[name], float) for name in Placement._fields)
    placed = (width > 0) & (height > 0)
    sized = placed & (own_width > 0) & (own_height > 0)
    width = np.where(placed, width, 1)
    height = np.where(placed, height, 1)
    sizes = width, height, np.where(sized, own_width, width), np.where(sized, own_height, height)
    return Placement(np.nan_to_num(left), np.nan_to_num(top), *sizes)  # type: ignore[arg-type]


def nearest_rectangles(
    x: np.ndarray, y: np.ndarray, slide: np.ndarray, rectangles: pd.DataFrame, slide_of_rectangle: np.ndarray
) -> np.ndarray:
    """For each point, the position of the nearest rectangle on its slide, or -1. Rectangles are sorted by slide.

    Where two overlap, the later one is drawn on top and gets the point.
    """
    left, top, width, height = (rectangles[name].to_numpy(float) for name in Placement._fields[:4])
    first = np.searchsorted(slide_of_rectangle, slide)
    counts = np.searchsorted(slide_of_rectangle, slide, "right") - first
    nearest = np.where(counts > 0, first, -1)
    least = np.full(len(x), np.inf)
    for place in range(counts.max(initial=0)):
        points = np.flatnonzero(counts > max(place, 1))
        at = first[points] + place
        across = np.abs(x[points] - left[at] - width[at] / 2) - width[at] / 2
        down = np.abs(y[points] - top[at] - height[at] / 2) - height[at] / 2
        distance = np.hypot(across.clip(0), down.clip(0))
        nearer = distance <= least[points]
        nearest[points[nearer]] = at[nearer]
        least[points[nearer]] = distance[nearer]
    return nearest
