"""Fixations and saccades from all sessions, each given to a picture and put in that picture's pixels."""

import numpy as np
import pandas as pd

from analysis.dataset.long_tables import rows_of, taken
from analysis.events.measures import direction_and_slope
from analysis.events.placements import nearest_rectangles, placements

Window = tuple[float, float] | None


def pooled_events(found: list[pd.DataFrame], slides: pd.DataFrame) -> pd.DataFrame:
    """The sessions' events end to end, with the rows of their slide and trial."""
    # A column at a time, as these tables are the study's largest and whole copies would double them.
    columns = {name: np.concatenate([events[name].to_numpy() for events in found]) for name in found[0]}
    rows = pd.DataFrame(columns, copy=False)
    session_rows = pd.Series(np.repeat(np.arange(len(found)), [len(events) for events in found]))
    rows["slide_row"] = rows_of(slides, "slide", session_rows, rows["slide"])
    rows["trial_row"] = slides["trial_row"].to_numpy()[rows["slide_row"]]
    return rows


def fixation_table(
    rows: pd.DataFrame, trials: pd.DataFrame, presentations: pd.DataFrame, pictures: pd.DataFrame, window_ms: Window
) -> pd.DataFrame:
    rows = _of_counted_slides(rows, trials, presentations)
    if window_ms is not None:
        rows = _clipped(rows, *window_ms)
    has_gaze = trials["has_gaze"].to_numpy()[rows["trial_row"]]
    rows["screen_x"] = rows["x"].where(has_gaze)
    rows["screen_y"] = rows["y"].where(has_gaze)
    rows["presentation_row"] = _nearest_picture(rows, "", presentations)
    rows["on_picture"] = _place(rows, "", presentations, pictures) | _shows_no_picture(rows, trials)
    rows["mapped"] = rows["on_picture"] & ~rows["early"]
    # A fixation that the picture's coming or going cut short has no true duration.
    rows["timed"] = rows["mapped"] & ~rows["cut"] & rows["duration_ms"].notna()
    return rows


def saccade_table(
    rows: pd.DataFrame, trials: pd.DataFrame, presentations: pd.DataFrame, pictures: pd.DataFrame, window_ms: Window
) -> pd.DataFrame:
    """A saccade belongs to the picture that it starts from."""
    rows = _of_counted_slides(rows, trials, presentations)
    if window_ms is not None:
        rows = _clipped(rows[rows["start_ms"] >= window_ms[0]], *window_ms)
    rows["presentation_row"] = _nearest_picture(rows, "start_", presentations)
    starts_on = _place(rows, "start_", presentations, pictures)
    rows["on_picture"] = _place(rows, "end_", presentations, pictures) & starts_on | _shows_no_picture(rows, trials)
    across = (rows["end_x"] - rows["start_x"]).to_numpy()
    down = (rows["end_y"] - rows["start_y"]).to_numpy()
    rows["length_px"] = np.hypot(across, down)
    rows = rows.assign(**direction_and_slope(across, down))
    # Slopes of 1° and 179° are both level, so it is the angle from the level that can be averaged.
    rows["tilt_deg"] = 90 - (rows["slope_deg"] - 90).abs()
    from_scale = rows["length_px"] / taken(presentations["px_per_degree"], rows["presentation_row"])
    rows["length_deg"] = rows.pop("amplitude_deg").where(trials["has_gaze"].to_numpy()[rows["trial_row"]], from_scale)
    return rows


def of_analysed_trials(rows: pd.DataFrame, trials: pd.DataFrame, presentations: pd.DataFrame) -> pd.DataFrame:
    """With the names of whose they are and what they fell on."""
    rows = rows[trials["excluded"].eq("").to_numpy()[rows["trial_row"]]].reset_index(drop=True)
    owner = rows["trial_row"].to_numpy()
    shown = rows["presentation_row"].to_numpy()
    rows.insert(0, "participant", pd.Categorical(trials["participant"]).take(owner))
    rows.insert(1, "session", pd.Categorical(trials["session"]).take(owner))
    rows.insert(2, "trial", trials["trial"].to_numpy(int)[owner])
    for place, name in enumerate(("picture", "slot", "role"), 3):
        rows.insert(place, name, pd.Categorical(presentations[name]).take(shown, allow_fill=True))
    # A picture outside the chosen set may share a trial with one inside it.
    if "mapped" in rows:
        counts = taken(presentations["excluded"].eq(""), shown, True)
        rows["mapped"] &= counts
        rows["timed"] &= counts
    return rows


def _of_counted_slides(rows: pd.DataFrame, trials: pd.DataFrame, presentations: pd.DataFrame) -> pd.DataFrame:
    """Not those of a slide that only shows a picture again."""
    counted = np.union1d(trials["slide_row"], presentations["slide_row"])
    return rows[np.isin(rows["slide_row"], counted) & (rows["trial_row"] >= 0)].reset_index(drop=True)


def _shows_no_picture(rows: pd.DataFrame, trials: pd.DataFrame) -> np.ndarray:
    """In a trial of words alone, or one whose picture nobody named, all gaze counts."""
    return trials["pictures"].to_numpy()[rows["trial_row"]] == 0


def _clipped(rows: pd.DataFrame, from_ms: float, to_ms: float) -> pd.DataFrame:
    """The part of each event that lies in the window."""
    rows = rows[(rows["start_ms"] < to_ms) & ((rows["end_ms"] > from_ms) | (rows["start_ms"] >= from_ms))]
    start_ms = rows["start_ms"].clip(lower=from_ms)
    end_ms = rows["end_ms"].clip(upper=to_ms)
    is_clipped = (start_ms > rows["start_ms"]) | (end_ms < rows["end_ms"])
    duration_ms = rows["duration_ms"].mask(is_clipped, (end_ms - start_ms).round(3))
    rows = rows.assign(start_ms=start_ms, end_ms=end_ms, duration_ms=duration_ms, cut=rows["cut"] | is_clipped)
    return rows.reset_index(drop=True)


def _nearest_picture(rows: pd.DataFrame, prefix: str, presentations: pd.DataFrame) -> np.ndarray:
    x, y = (rows[f"{prefix}{axis}"].to_numpy() for axis in "xy")
    return nearest_rectangles(x, y, rows["slide_row"].to_numpy(), presentations, presentations["slide_row"].to_numpy())


def picture_zoom(presentations: pd.DataFrame, pictures: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The factors from each showing's picture pixels to the study's. Imported gaze may know only the size on screen."""
    sizes = pictures[["width_px", "height_px"]].reindex(presentations["picture"]).to_numpy(float)
    own = presentations[["picture_width_px", "picture_height_px"]].to_numpy(float)
    usable = (own > 0) & np.isfinite(sizes) & presentations[["has_gaze"]].to_numpy(bool)
    across, down = np.divide(sizes, own, out=np.ones_like(own), where=usable).T
    return across, down


def _place(rows: pd.DataFrame, prefix: str, presentations: pd.DataFrame, pictures: pd.DataFrame) -> np.ndarray:
    """Put a pair of position columns in picture pixels, and say which are on their picture. All are, if it has no size.

    On a slide with no picture they stay in screen pixels.
    """
    at = rows["presentation_row"].to_numpy()
    placed = placements(presentations)
    has_gaze = presentations["has_gaze"].to_numpy()
    zooms = picture_zoom(presentations, pictures)
    sizes = pictures[["width_px", "height_px"]].reindex(presentations["picture"]).to_numpy(float).T
    on_picture = at >= 0
    for axis, (name, edge, side) in enumerate((("x", "left_px", "width_px"), ("y", "top_px", "height_px"))):
        own_size = getattr(placed, f"picture_{side}")
        # An imported fixation table is in picture pixels already.
        start = np.append(np.where(has_gaze, getattr(placed, edge), 0), 0)
        scale = np.append(np.where(has_gaze, own_size / getattr(placed, side) * zooms[axis], 1), 1)
        position = (rows[prefix + name].to_numpy() - start[at]) * scale[at]
        rows[prefix + name] = position
        is_placed = has_gaze & (presentations[side] > 0)
        size = np.append(np.where(np.isnan(sizes[axis]) & is_placed, own_size, sizes[axis]), np.nan)[at]
        on_picture &= (position >= 0) & (position < size) | np.isnan(size)
    return on_picture
