"""Sessions that hold fixations but no gaze. Each step from one fixation to the next stands for a saccade."""

import numpy as np

from analysis.events.cutting import on_picture, placements, ranks, saccade_geometry
from analysis.events.measures import Columns
from analysis.events.samples import angle_deg
from tracker.study.screen import Screen


def imported_events(trials: np.ndarray, rows: np.ndarray, screen: Screen | None) -> tuple[Columns, Columns, Columns]:
    """The fixations, saccades and counts of these trials, from the rows of a session's `fixations` table."""
    rows = rows[np.isin(rows["trial"], trials["trial"])]
    order = np.argsort(trials["trial"])
    owner = order[np.searchsorted(trials["trial"], rows["trial"], sorter=order)]
    by_trial = np.argsort(owner, kind="stable")
    rows, owner = rows[by_trial], owner[by_trial]
    shown, x, y = trials[owner], rows["x_px"], rows["y_px"]
    fixations = {
        "trial": rows["trial"],
        "fixation": ranks(owner),
        "duration_ms": rows["duration_ms"],
        "x": x,
        "y": y,
        "on_picture": on_picture(shown, x, y),
    }
    start = np.flatnonzero(owner[1:] == owner[:-1])
    end = start + 1
    saccades = {
        "trial": rows["trial"][start],
        "saccade": ranks(owner[start]),
        **saccade_geometry(shown[start], x[start], y[start], x[end], y[end]),
    }
    if screen is not None:
        x_deg, y_deg = screen.px_to_deg(*placements(shown).to_screen(x, y))
        amplitude = angle_deg(x_deg[start], y_deg[start], x_deg[end], y_deg[end])
        saccades["amplitude_deg"] = np.where(shown["width_px"][start] > 0, amplitude, np.nan)
    counts = {
        "trial": trials["trial"],
        "fixation_count": np.bincount(owner, minlength=len(trials)),
        "saccade_count": np.bincount(owner[start], minlength=len(trials)),
    }
    return fixations, saccades, counts
