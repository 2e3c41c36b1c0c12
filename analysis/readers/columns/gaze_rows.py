"""From a table's columns to a session's gaze rows. Whatever was not measured becomes NaN."""

import numpy as np

from analysis.readers.columns.layout import Layout
from analysis.readers.recording.eyes import MAX_POSITION, MAX_PUPIL_MM, store_eye
from analysis.readers.tables.blocks import Batch
from analysis.readers.tables.cells import number_or_nan, validity_code
from tracker.session.tables import EYES, blank_rows


def gaze_rows(batch: Batch, time_us: np.ndarray, layout: Layout, on_picture: bool = False) -> np.ndarray:
    """Positions keep the file's unit, except that those `on_picture` are moved onto the screen."""
    gaze = blank_rows("gaze", batch.size)
    numbers = batch.numbers
    largest_pupil = MAX_POSITION if layout.has_arbitrary_pupil else MAX_PUPIL_MM
    gaze["time_us"] = time_us
    device_us = numbers.get("device_time")
    gaze["device_time_us"] = time_us if device_us is None else np.where(np.abs(device_us) < 4e18, device_us, 0)
    flags = {eye: _flag(batch, f"{eye}_valid", layout) for eye in EYES}
    for eye in EYES:
        if not layout.eyes or eye in layout.eyes:
            x, y, valid = _point(batch, layout, eye, flags)
            if on_picture:
                x, y = _onto_screen(batch, layout, x, y)
                valid &= np.isfinite(x + y)
            store_eye(gaze, eye, "gaze", valid, x_px=x, y_px=y)
        if (pupil := numbers.get(f"{eye}_pupil")) is not None:
            valid = _both((pupil > 0) & (pupil < largest_pupil), _flag(batch, f"{eye}_pupil_valid", layout), flags[eye])
            store_eye(gaze, eye, "pupil", valid, pupil_mm=pupil)
        if (z := numbers.get(f"{eye}_eye_z", numbers.get(f"{eye}_distance"))) is not None:
            valid = _both((z > 0) & (z < MAX_POSITION), _flag(batch, f"{eye}_eye_valid", layout), flags[eye])
            across = {f"eye_{axis}_mm": numbers[role] for axis in "xy" if (role := f"{eye}_eye_{axis}") in numbers}
            store_eye(gaze, eye, "eye", valid, eye_z_mm=z, **across)
    return gaze


def _both(plausible: np.ndarray, *flags: np.ndarray | None) -> np.ndarray:
    """Plausible, and valid by the first flag that the file has."""
    return next((plausible & flag for flag in flags if flag is not None), plausible)


def _flag(batch: Batch, role: str, layout: Layout) -> np.ndarray | None:
    if role not in batch.texts:
        return None
    return batch.texts[role].map(lambda code: validity_code(code) in layout.valid_codes)


def _point(
    batch: Batch, layout: Layout, eye: str, flags: dict[str, np.ndarray | None]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    prefix = f"{eye}_" if layout.eyes else ""
    x = batch.numbers[f"{prefix}x"]
    y = batch.numbers[f"{prefix}y"]
    valid = (np.abs(x) < MAX_POSITION) & (np.abs(y) < MAX_POSITION)
    stated = [flag for name, flag in flags.items() if flag is not None and (name == eye or not layout.eyes)]
    if stated and (layout.eyes or len(stated) == len(EYES) or layout.format.is_plain):
        return x, y, valid & np.any(stated, axis=0)
    if layout.format.exact:
        return x, y, valid
    # With no flag, loss is written as (0, 0), (-1, -1), minus the screen's size, or a number such as -9999.
    codes = (x == y) & ((x == 0) | (x == -1) | (np.abs(x) >= 9999))
    if layout.origin == "top-left":
        codes |= (x <= -640) & (y <= -480) & (x == np.floor(x)) & (y == np.floor(y))
    return x, y, valid & ~codes


def _onto_screen(batch: Batch, layout: Layout, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    def values(role: str) -> np.ndarray:
        labels = batch.texts.get(role)
        return (
            np.array(np.nan)
            if labels is None
            else labels.map(lambda cell: number_or_nan(cell, layout.table.decimal), float)
        )

    moved = []
    for position, start, side in ((x, "left_px", "width_px"), (y, "top_px", "height_px")):
        if layout.unit == "picture-normalised":
            position = position * values(side)
        elif f"picture_{side}" in batch.texts:
            with np.errstate(all="ignore"):
                position = position * values(side) / values(f"picture_{side}")
        moved.append(position + values(start))
    return moved[0], moved[1]


def screen_scale(batch: Batch, gaze: np.ndarray) -> np.ndarray | None:
    """Millimetres in one unit across and down, from rows that give one gaze point both ways. None unless it is sure."""
    in_mm = np.column_stack([batch.numbers[role] for axis in "xyz" if (role := f"ruler_{axis}") in batch.numbers])
    rows = np.flatnonzero(gaze["left_gaze_valid"] & np.isfinite(in_mm).all(axis=1))
    if len(rows) < 30:
        return None
    points = np.column_stack([gaze["left_x_px"][rows], gaze["left_y_px"][rows]]).astype(float)
    points -= points.mean(axis=0)
    in_mm = in_mm[rows] - in_mm[rows].mean(axis=0)
    fit, _, rank, _ = np.linalg.lstsq(points, in_mm, rcond=None)
    if rank < 2:
        return None
    scale = np.linalg.norm(fit, axis=1)
    residual_mm = np.std(points @ fit - in_mm)
    error = residual_mm * np.sqrt(np.abs(np.diag(np.linalg.pinv(points.T @ points))))
    return scale if residual_mm < 0.5 and (error < 0.001 * scale).all() else None
