"""Filling in one eye's columns of a session's gaze rows."""

import numpy as np

MAX_POSITION = 1e6
MAX_PUPIL_MM = 15


def store_eye(gaze: np.ndarray, eye: str, what: str, valid: np.ndarray, **columns: np.ndarray) -> None:
    """`what` is gaze, pupil or eye. Whatever is not valid becomes NaN."""
    gaze[f"{eye}_{what}_valid"] = valid
    with np.errstate(over="ignore"):
        for name, values in columns.items():
            gaze[f"{eye}_{name}"] = np.where(valid, values, np.nan)
