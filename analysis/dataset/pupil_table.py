"""Each trial's pupil against its baseline, after Mathôt et al. (2018)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.settings import AnalysisSettings
from analysis.events.pupil import PupilTraces

CURVE_FROM_MS = -500.0
CURVE_STEP_MS = 50.0
# Curves share one time axis, which a single very long trial must not stretch for all.
MAX_CURVE_MS = 10_000.0
# The pupil takes over 200 ms to answer a picture, so this span can serve where nothing was recorded before it.
LATE_BASELINE_MS = (0.0, 200.0)
_MAX_BASELINE_LOSS = 0.5
_MIN_SHARE_WITH_BASELINE = 0.25
# A stamp of 0 is a column that was never filled in, unless the clock really began about then.
_CLOCK_START_US = 10_000_000


class Pupil(NamedTuple):
    measures: pd.DataFrame  # Indexed like the trials.
    curves: pd.DataFrame  # Likewise, with a column for each time in ms.
    unit: str  # Of the curves: `mm`, or `%` of the baseline if any session has units of its own.


def pupil_table(
    traces: PupilTraces, at: np.ndarray, trials: pd.DataFrame, in_mm: np.ndarray, settings: AnalysisSettings
) -> Pupil:
    """`at` is each trial's place among the traces, and `in_mm` says whether its sizes are millimetres."""
    traces = traces.of_spans(at)
    baseline, is_late = _baseline(traces, trials, settings.pupil_baseline_ms)
    from_ms, to_ms = settings.pupil_window_ms
    response, _ = traces.mean_and_loss(from_ms, to_ms or np.inf)
    size, lost = traces.mean_and_loss(*settings.window_ms or (0, np.inf))
    millimetres = np.where(in_mm, 1, np.nan)
    measures = {
        "pupil_baseline_mm": baseline * millimetres,
        "pupil_mm": size * millimetres,
        "pupil_change_mm": (response - baseline) * millimetres,
        "pupil_change_percent": 100 * (response / baseline - 1),
        "pupil_loss": lost,
        "pupil_late_baseline": is_late,
    }
    last_ms = min(traces.length_ms.max(initial=0), settings.window_ms[1] if settings.window_ms else MAX_CURVE_MS)
    times_ms = np.arange(CURVE_FROM_MS, last_ms + 1e-6, CURVE_STEP_MS) if last_ms else np.empty(0)
    curves = traces.at(times_ms) - baseline[:, None].astype(np.float32)
    unit = "mm" if in_mm[traces.length_ms > 0].all() else "%"
    if unit == "%":
        curves *= (100 / baseline[:, None]).astype(np.float32)
    return Pupil(pd.DataFrame(measures, trials.index), pd.DataFrame(curves, trials.index, times_ms), unit)


def _baseline(traces: PupilTraces, trials: pd.DataFrame, span_ms: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's baseline, and whether it had to be taken just after the onset."""
    onset_us, steady_us, imported = (trials[name].to_numpy() for name in ("onset_us", "baseline_onset_us", "imported"))
    # Without a steady screen the pupil is still answering whatever came before. Other tools' files seldom say.
    is_stamped = (steady_us != 0) | (onset_us < _CLOCK_START_US)
    is_steady = is_stamped & (onset_us - steady_us >= -1000 * span_ms[0]) | (span_ms[0] >= 0)
    size, lost = traces.mean_and_loss(*span_ms)
    baseline = np.where((is_steady | imported) & (lost < _MAX_BASELINE_LOSS), size, np.nan)
    # All of a session's trials have one kind of baseline: a blink before one picture is no reason to switch.
    sessions = trials["session_row"].to_numpy()
    measured = pd.Series(lost < _MAX_BASELINE_LOSS).groupby(sessions).transform("mean").to_numpy()
    is_late = imported & (traces.length_ms > 0) & (measured < _MIN_SHARE_WITH_BASELINE)
    size, lost = traces.mean_and_loss(*LATE_BASELINE_MS)
    return np.where(is_late, np.where(lost < _MAX_BASELINE_LOSS, size, np.nan), baseline), is_late
