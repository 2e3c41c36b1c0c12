"""Data quality on a known target, as Niehorster et al. define it for ETDQualitizer."""

from typing import NamedTuple

import numpy as np

from tracker.session.tables import EYES, make_row
from tracker.study.screen import Point, Screen

MEASURES = ("accuracy_deg", "rms_deg", "sd_deg", "bcea_deg2", "loss")
BCEA_SHARE = 0.68


class Precision(NamedTuple):
    rms_deg: float
    sd_deg: float
    bcea_deg2: float


def precision(x_deg: np.ndarray, y_deg: np.ndarray) -> Precision:
    """The scatter of consecutive samples, which are NaN where lost. It needs three measured ones."""
    measured = np.isfinite(x_deg) & np.isfinite(y_deg)
    count = np.count_nonzero(measured)
    if count < 3:
        return Precision(np.nan, np.nan, np.nan)
    squared_steps = (np.diff(x_deg) ** 2 + np.diff(y_deg) ** 2)[measured[1:] & measured[:-1]]
    covariance = np.cov(x_deg[measured], y_deg[measured])
    return Precision(
        rms_deg=float(np.sqrt(squared_steps.mean())) if len(squared_steps) else np.nan,
        sd_deg=float(np.sqrt(np.trace(covariance) * (count - 1) / count)),
        bcea_deg2=float(-2 * np.pi * np.log(1 - BCEA_SHARE) * np.sqrt(max(0.0, np.linalg.det(covariance)))),
    )


def accuracy_deg(x_deg: np.ndarray, y_deg: np.ndarray, target_x_deg: float, target_y_deg: float) -> float:
    """The angle from the mean direction of measured samples to the target."""
    gaze = _direction(x_deg, y_deg).mean(axis=1)
    target = _direction(target_x_deg, target_y_deg)
    return float(np.degrees(np.arctan2(np.linalg.norm(np.cross(gaze, target)), gaze @ target)))


def measure_target(
    gaze: np.ndarray, target: Point, screen: Screen, start_us: int, end_us: int, rate_hz: float | None, attempt: int = 0
) -> np.ndarray:
    """One `validation_points` row, from the samples stamped from `start_us` up to `end_us`.

    Loss counts invalid rows, and rows that `rate_hz` promised but that never came.
    """
    gaze = gaze[(gaze["time_us"] >= start_us) & (gaze["time_us"] < end_us)]
    expected = max(1, len(gaze), int((end_us - start_us) * (rate_hz or 0) / 1e6))
    row = make_row("validation_points", attempt=attempt, start_us=start_us, end_us=end_us)
    row["target_x_px"], row["target_y_px"] = target
    target_x_deg, target_y_deg = map(float, screen.px_to_deg(*target))
    for eye in EYES:
        x_px = gaze[f"{eye}_x_px"].astype(float)
        y_px = gaze[f"{eye}_y_px"].astype(float)
        valid = gaze[f"{eye}_gaze_valid"] & np.isfinite(x_px) & np.isfinite(y_px)
        row[f"{eye}_loss"] = 1 - np.count_nonzero(valid) / expected
        if valid.any():
            x_deg, y_deg = screen.px_to_deg(np.where(valid, x_px, np.nan), np.where(valid, y_px, np.nan))
            row[f"{eye}_x_px"], row[f"{eye}_y_px"] = x_px[valid].mean(), y_px[valid].mean()
            row[f"{eye}_accuracy_deg"] = accuracy_deg(x_deg[valid], y_deg[valid], target_x_deg, target_y_deg)
            for name, value in precision(x_deg, y_deg)._asdict().items():
                row[f"{eye}_{name}"] = value
    return row


def mean_quality(points: np.ndarray) -> dict[str, float]:
    """The quality columns of a `validations` row: each measure's mean over the targets at which it is known."""
    columns = {name: points[name] for name in (f"{eye}_{measure}" for eye in EYES for measure in MEASURES)}
    return {
        name: float(np.nanmean(values)) if np.isfinite(values).any() else np.nan for name, values in columns.items()
    }


def _direction(x_deg: np.ndarray | float, y_deg: np.ndarray | float) -> np.ndarray:
    azimuth = np.radians(x_deg)
    elevation = np.radians(y_deg)
    return np.array([np.cos(elevation) * np.sin(azimuth), np.sin(elevation), np.cos(elevation) * np.cos(azimuth)])
