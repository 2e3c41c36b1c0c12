"""From a device's columns to session rows."""

import numpy as np

from tracker.devices.base import Head
from tracker.devices.tobii.link import Columns
from tracker.session.tables import EYES, blank_rows, make_row
from tracker.study.screen import Screen

# For each table, each validity flag and the values that it speaks for.
_FLAGS: dict[str, dict[str, tuple[str, ...]]] = {
    "gaze": {
        "gaze_valid": ("x_px", "y_px"),
        "pupil_valid": ("pupil_mm",),
        "eye_valid": ("eye_x_mm", "eye_y_mm", "eye_z_mm"),
    },
    "eye_openness": {"valid": ("mm",)},
}


def to_rows(table: str, columns: Columns, screen: Screen) -> np.ndarray:
    """A value counts as measured only if it is both flagged valid and finite. Any other is stored as NaN."""
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    if table == "notices":
        notices = zip(*(values.tolist() for values in arrays.values()), strict=True)
        return np.concatenate([make_row(table, **dict(zip(arrays, notice, strict=True))) for notice in notices])
    for eye in EYES:
        if table == "gaze":
            x = f"{eye}_x_px"
            y = f"{eye}_y_px"
            arrays[x], arrays[y] = screen.normalised_to_px(arrays[x], arrays[y])
        for flag, measures in _FLAGS.get(table, {}).items():
            names = [f"{eye}_{measure}" for measure in measures]
            valid = (arrays[f"{eye}_{flag}"] == 1) & np.isfinite([arrays[name] for name in names]).all(axis=0)
            arrays |= {f"{eye}_{flag}": valid, **{name: np.where(valid, arrays[name], np.nan) for name in names}}
    rows = blank_rows(table, len(arrays["device_time_us"]))
    for name, values in arrays.items():
        rows[name] = values
    return rows


def latest_head(position: Columns) -> Head:
    """Tobii's x runs from the participant's right to their left, so it is mirrored."""

    def eye_at(eye: str) -> tuple[float, float, float] | None:
        x, y, z, valid = (float(np.asarray(position[f"{eye}_{name}"])[-1]) for name in ("x", "y", "z", "valid"))
        return (1 - x, y, z) if valid == 1 and np.isfinite(x + y + z) else None

    return Head(*map(eye_at, EYES))


def withhold_gaze_points(gaze: np.ndarray, before_us: float) -> None:
    """Pupil and eye position stay, as they do not depend on whose calibration is in force."""
    early = gaze["time_us"] < before_us
    if early.any():
        for eye in EYES:
            gaze[f"{eye}_x_px"][early] = gaze[f"{eye}_y_px"][early] = np.nan
            gaze[f"{eye}_gaze_valid"][early] = False
