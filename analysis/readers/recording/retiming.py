"""Giving a recording the tracker's own beat, where its rows were repeated or stamped as they arrived."""

import numpy as np

from analysis.readers.recording.arrival import distinct_rows, sampling_times
from analysis.readers.recording.pieces import spooled
from analysis.readers.recording.recording import Recording
from tracker.session.tables import EYES

_VALUES = [f"{eye}_{name}" for eye in EYES for name in ("x_px", "y_px", "pupil_mm")]


def retime(recording: Recording, time_us: np.ndarray) -> np.ndarray:
    """Rewrite the gaze if it needs it. Returns the new time of each row that the file had."""
    keep = distinct_rows(time_us, *_repeats(recording))
    sampled_us = sampling_times(time_us[keep])
    moved_us = np.abs(sampled_us - time_us[keep]).max()
    if keep.all() and not moved_us:
        return time_us
    row_us = sampled_us[np.cumsum(keep) - 1]
    pieces = []
    at = 0
    for piece in recording.pieces:
        gaze = piece()
        gaze["time_us"] = row_us[at : at + len(gaze)]
        if len(kept := gaze[keep[at : at + len(gaze)]]):
            pieces.append(spooled(kept))
        at += len(gaze)
    recording.pieces = pieces
    recording.samples = len(sampled_us)
    if not keep.all():
        recording.notes.append(f"{recording.path} repeats its samples. {(~keep).sum():,} repeated rows were left out.")
    if moved_us:
        recording.notes.append(
            f"The stamps in {recording.path} are uneven, as when a computer stamps samples on arrival. "
            f"They were put back on the tracker's steady beat, which moved none by more than {moved_us / 1000:.0f} ms."
        )
    return row_us


def _repeats(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Which rows have the values of the row before, and which have gaze."""
    is_repeat = []
    is_valid = []
    last: np.ndarray = np.full((len(_VALUES), 1), np.inf, np.float32)
    for piece in recording.pieces:
        gaze = piece()
        values = np.hstack([last, np.nan_to_num([gaze[name] for name in _VALUES])])
        is_repeat.append((values[:, 1:] == values[:, :-1]).all(axis=0))
        is_valid.append(gaze["left_gaze_valid"] | gaze["right_gaze_valid"])
        last = values[:, -1:]
    return np.concatenate(is_repeat), np.concatenate(is_valid)
