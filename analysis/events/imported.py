"""Sessions that hold fixations but no gaze. Each step from one fixation to the next stands for a saccade."""

import numpy as np

from analysis.events.measures import Columns
from analysis.events.placements import placements
from analysis.events.runs import ranks
from analysis.events.samples import angle_deg
from tracker.session.reader import Session


def imported_events(session: Session, slides: np.ndarray) -> tuple[Columns, Columns, Columns]:
    """The fixations, saccades and counts of these slides. Positions stay in picture pixels."""
    rows = session.table("fixations")
    main = np.flatnonzero(slides["main"])
    main = main[np.argsort(slides["trial"][main])]
    rows = rows[np.isin(rows["trial"], slides["trial"][main])]
    owner = main[np.searchsorted(slides["trial"][main], rows["trial"])]
    order = np.argsort(owner, kind="stable")
    rows = rows[order]
    owner = owner[order]
    x = rows["x_px"]
    y = rows["y_px"]
    end_ms = rows["start_ms"] + rows["duration_ms"]
    fixations = {
        "slide": slides["slide"][owner],
        "fixation": ranks(owner),
        "start_ms": rows["start_ms"].clip(0),
        "end_ms": end_ms.clip(0),
        "duration_ms": (rows["duration_ms"] + np.fmin(rows["start_ms"], 0)).clip(0),
        "x": x,
        "y": y,
        "early": rows["start_ms"] < 0,
    }
    start = np.flatnonzero(owner[1:] == owner[:-1])
    end = start + 1
    saccades = {
        "slide": fixations["slide"][start],
        "saccade": ranks(owner[start]),
        "start_ms": end_ms[start],
        "end_ms": rows["start_ms"][end],
        "start_x": x[start],
        "start_y": y[start],
        "end_x": x[end],
        "end_y": y[end],
    }
    if (screen := session.info.screen) is not None:
        shown = session.trials[np.searchsorted(session.trials["trial"], rows["trial"])]
        x_deg, y_deg = screen.px_to_deg(*placements(shown).to_screen(x, y))
        amplitude = angle_deg(x_deg[start], y_deg[start], x_deg[end], y_deg[end])
        saccades["amplitude_deg"] = np.where(shown["width_px"][start] > 0, amplitude, np.nan)
    counts = {
        "slide": slides["slide"],
        "fixation_count": np.bincount(owner, minlength=len(slides)),
        "saccade_count": np.bincount(owner[start], minlength=len(slides)),
    }
    return fixations, saccades, counts
