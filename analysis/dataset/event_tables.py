"""The analysed trials' fixations and saccades, from all sessions, in the pixels of the study's pictures."""

import numpy as np
import pandas as pd

from analysis.dataset.picture_table import picture_zoom
from analysis.dataset.settings import AnalysisSettings
from analysis.gaze.blur import on_picture

BySession = dict[str, pd.DataFrame]


def fixation_table(
    found: BySession, trials: pd.DataFrame, pictures: pd.DataFrame, settings: AnalysisSettings
) -> pd.DataFrame:
    rows = _pooled(found, trials, settings)
    rows["on_picture"] = _place(rows, "", trials, pictures)
    rows["mapped"] = rows["on_picture"] & ~rows["early"]
    # A fixation that the picture's coming or going cut short has no true duration.
    rows["timed"] = rows["mapped"] & ~rows["cut"] & rows["duration_ms"].notna()
    return rows


def saccade_table(
    found: BySession, trials: pd.DataFrame, pictures: pd.DataFrame, settings: AnalysisSettings
) -> pd.DataFrame:
    rows = _pooled(found, trials, settings)
    rows["on_picture"] = _place(rows, "start_", trials, pictures) & _place(rows, "end_", trials, pictures)
    rows["length_px"] = np.hypot(rows["end_x"] - rows["start_x"], rows["end_y"] - rows["start_y"])
    from_scale = rows["length_px"] / trials["px_per_degree"].to_numpy()[rows["trial_row"]]
    rows["length_deg"] = rows.pop("amplitude_deg").where(trials["has_gaze"].to_numpy()[rows["trial_row"]], from_scale)
    return rows


def _pooled(found: BySession, trials: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
    analysed, numbers = trials["excluded"].eq("").to_numpy(bool), trials["trial"].to_numpy()
    rows_of_session, kept, owners = trials.groupby("session").indices, [], []
    for session, events in found.items():
        own = rows_of_session[session]
        trial_row = own[pd.Index(numbers[own]).get_indexer(events["trial"])]
        keep = analysed[trial_row]
        if settings.window_ms is not None:
            keep &= events["start_ms"].between(*settings.window_ms, inclusive="left").to_numpy()
        kept.append((events, keep))
        owners.append(trial_row[keep])
    # A column at a time, as these tables are the study's largest and whole copies would double them.
    columns = {name: np.concatenate([events[name].to_numpy()[keep] for events, keep in kept]) for name in kept[0][0]}
    rows = pd.DataFrame(columns | {"trial_row": np.concatenate(owners)}, copy=False)
    for place, name in ((0, "participant"), (1, "session"), (3, "picture")):
        rows.insert(place, name, pd.Categorical(trials[name]).take(rows["trial_row"].to_numpy()))
    return rows


def _place(rows: pd.DataFrame, prefix: str, trials: pd.DataFrame, pictures: pd.DataFrame) -> np.ndarray:
    """Rescale a pair of position columns, and say which positions are on their picture. All are, if it has no size."""
    at, x, y = rows["trial_row"].to_numpy(), f"{prefix}x", f"{prefix}y"
    across, down = picture_zoom(trials, pictures)
    rows[x], rows[y] = rows[x] * across[at], rows[y] * down[at]
    width, height = pictures[["width_px", "height_px"]].reindex(trials["picture"]).to_numpy(float)[at].T
    return on_picture(rows[x].to_numpy(), rows[y].to_numpy(), width, height) | np.isnan(width)
