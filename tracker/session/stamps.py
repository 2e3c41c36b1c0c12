"""What the time stamps say about a recording's rate and its missing rows."""

import numpy as np

# A longer silence is filled only this far, so that a pause of an hour costs no memory.
_MAX_FILL_MS = 2000.0
_MIN_FILL_ROWS = 160
_MAX_INTERVALS = 40_000


def sampling_rate_hz(time_us: np.ndarray) -> float:
    """The rate at which samples were taken, whatever the rounding, jitter, pauses and omitted rows. NaN if unknown."""
    middle = max(0, (len(time_us) - _MAX_INTERVALS) // 2)
    steps = np.diff(time_us[middle : middle + _MAX_INTERVALS]).astype(float)
    steps = steps[steps >= 0]
    if not steps.any():
        return float("nan")
    period = float(np.percentile(steps[steps > 0], 30, method="lower"))
    if len(steps) >= 32:
        pace = float(np.median(steps[: len(steps) // 16 * 16].reshape(-1, 16).mean(axis=1)))
        if period < 0.2 * pace:  # Stamped on arrival, in bursts.
            return 1e6 / pace
    if period == 1000 and np.mean(steps == 2000) > 0.25:  # Rounded to milliseconds between 500 and 1000 Hz.
        period = 1500
    limit = 1.55 * period
    for _ in range(3):
        period = float(steps[steps <= limit].mean())
        limit = max(limit, 1.55 * period)
    return 1e6 / period


def missing_rows(time_ms: np.ndarray, period_ms: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows after which others never came, and how many."""
    steps = np.diff(time_ms)
    after = np.flatnonzero(steps > 1.5 * period_ms)
    alone = np.rint(steps[after] / period_ms) - 1
    # A late stamp lengthens one step and shortens the next. An omitted row moves all that follows.
    before = np.maximum(after - 1, 0)
    beyond = np.minimum(after + 2, len(time_ms) - 1)
    together = np.rint((time_ms[beyond] - time_ms[before]) / period_ms) - (beyond - before)
    counts = np.minimum(alone, together)
    return after[counts > 0], counts[counts > 0].astype(np.int64)


def fill_time(time_ms: np.ndarray, period_ms: float) -> tuple[np.ndarray, np.ndarray]:
    """Stamps with one added for each row that never came, and which of them are the recording's own."""
    after, counts = missing_rows(time_ms, period_ms)
    if not len(after):
        return time_ms, np.ones(len(time_ms), bool)
    spacing = (time_ms[after + 1] - time_ms[after]) / (counts + 1)
    counts = np.minimum(counts, max(_MIN_FILL_ROWS, int(_MAX_FILL_MS / period_ms)))
    rank = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts) + 1
    places = np.repeat(after, counts)
    added = np.round(time_ms[places] + rank * np.repeat(spacing, counts), 3)
    return np.insert(time_ms, places + 1, added), np.insert(np.ones(len(time_ms), bool), places + 1, False)


def expected_rows(filled_ms: np.ndarray, period_ms: float, onset_ms: np.ndarray, offset_ms: np.ndarray) -> np.ndarray:
    """How many rows each span should hold: those that `fill_time` gave it, and those due where all is silent."""
    starts, stops = np.searchsorted(filled_ms, [onset_ms, offset_ms])
    steps = np.diff(filled_ms, append=filled_ms[-1:] + period_ms)
    # Added rows fill every gap but a long silence, and the time before and after the recording.
    covered = np.append(0.0, np.cumsum(np.where(steps > 8 * period_ms, period_ms, steps)))
    silent = (offset_ms - onset_ms - (covered[stops] - covered[starts])) / period_ms
    return stops - starts + np.where((silent >= 2) | (stops == starts), np.rint(silent), 0)
