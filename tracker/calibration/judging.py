"""Judging measured gaze against the study's thresholds."""

import numpy as np

from tracker.session.tables import EYES
from tracker.study.model.settings import CalibrationSettings


def eyes_in_use(eyes: str) -> tuple[str, ...]:
    return (eyes,) if eyes in EYES else EYES


def shortfall(row: np.void, eye: str, settings: CalibrationSettings, max_error_deg: float) -> str:
    """`loss`, `accuracy` or nothing, for one target's row or a whole validation's."""
    if not row[f"{eye}_loss"] <= settings.max_loss or np.isnan(row[f"{eye}_accuracy_deg"]):
        return "loss"
    noisy = settings.max_rms_deg is not None and not row[f"{eye}_rms_deg"] <= settings.max_rms_deg
    return "accuracy" if noisy or row[f"{eye}_accuracy_deg"] > max_error_deg else ""


def describe(row: np.void, eyes: str) -> str:
    """A `validations` row in a sentence, for the experimenter."""
    result = "overridden" if row["overridden"] else "passed" if row["passed"] else "failed"
    figures = [
        f"{eye} eye {row[f'{eye}_accuracy_deg']:.2f}° off, {row[f'{eye}_rms_deg']:.2f}° RMS, "
        f"{row[f'{eye}_loss']:.0%} lost"
        if np.isfinite(row[f"{eye}_accuracy_deg"])
        else f"{eye} eye not seen"
        for eye in eyes_in_use(eyes)
    ]
    return f"{result}: {'; '.join(figures)}"
