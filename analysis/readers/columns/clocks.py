"""A recording's time stamps: their unit, their order, and the precision that saving them lost."""

import numpy as np

from analysis.readers.columns.layout import Layout
from analysis.readers.recording.options import MICROSECONDS, NeedsAnswer, ReadOptions
from analysis.readers.tables.blocks import Batch
from tracker.errors import FovealError

# From 10 to 4000 Hz. The range is narrower than the factor between two units, so at most one unit fits.
SAMPLE_STEP_US = (250, 100_000)
_MAX_US = 4e18


def unit_that_fits(
    typical: float, count: int, plausible_us: tuple[float, float], layout: Layout, options: ReadOptions
) -> int:
    """Microseconds in the unit of the time or duration column. Only one unit makes its typical value possible."""
    fits = next((unit for unit, us in MICROSECONDS.items() if plausible_us[0] <= typical * us <= plausible_us[1]), None)
    stated = layout.time_unit
    is_doubtful = count > 20 and fits not in (None, stated) and not (options.time_unit or layout.format.exact)
    if (unit := stated or fits) and not (stated and is_doubtful):
        return MICROSECONDS[unit]
    column = layout.table.columns[layout.roles["duration" if layout.format.kind == "fixations" else "time"].number]
    problem = f"does not give the unit of {column!r}."
    if stated:
        problem = f"should have {column!r} in {stated}, but its values look like {fits}."
    raise NeedsAnswer(f"{layout.table.path} {problem}", "Add --time-unit s|ms|us.", "time_unit")


def sample_unit(time: np.ndarray, layout: Layout, options: ReadOptions) -> int:
    steps = np.diff(time)
    return unit_that_fits(_typical_step(steps[steps >= 0]), np.count_nonzero(steps), SAMPLE_STEP_US, layout, options)


class Stamps:
    def __init__(self, layout: Layout, unit_us: int) -> None:
        self._layout, self.unit_us = layout, unit_us
        self._rounding_us: int | None = None
        self._last_time, self._last_us = -np.inf, np.iinfo(np.int64).min

    def next(self, batch: Batch) -> np.ndarray:
        """The next rows' stamps in microseconds, on the file's own clock."""
        time = batch.numbers["time"]
        steps = np.diff(time, prepend=time[0] if self._last_time == -np.inf else self._last_time)
        self._refuse_backwards(batch, steps)
        if batch.size > 20 and np.count_nonzero(steps) < 0.05 * batch.size:
            raise FovealError(
                f"{self._layout.table.path}: time stands still from line {batch.line_of(0)}. The stamps have lost "
                "their last digits, as happens in a spreadsheet. Use the file as it was first written."
            )
        self._last_time = time[-1]
        if max(-time[0], time[-1]) * self.unit_us > _MAX_US:
            raise FovealError(f"{self._layout.table.path} has times too large to be real. Check their column and unit.")
        time_us = np.rint(time * self.unit_us).astype(np.int64)
        if "fine_time" in batch.numbers:
            fine = batch.numbers["fine_time"]
            time_us = np.where(np.abs(fine - time_us) <= 2000, fine, time_us).astype(np.int64)
        elif "device_time" in batch.numbers and not self._layout.format.exact:
            time_us = self._unrounded(time_us, batch.numbers["device_time"])
        time_us = np.maximum.accumulate(np.maximum(time_us, self._last_us))
        self._last_us = time_us[-1]
        return time_us

    def _unrounded(self, time_us: np.ndarray, device_us: np.ndarray) -> np.ndarray:
        """Where rounding is coarse against the sampling period, the device's stamps place each time within its step."""
        if self._rounding_us is None and len(time_us) > 20:
            steps = np.diff(time_us[:200])
            rounding_us = int(np.gcd.reduce(steps))
            self._rounding_us = rounding_us if rounding_us >= 1000 and rounding_us >= 0.2 * _typical_step(steps) else 0
        offsets = time_us - device_us
        if not self._rounding_us or not np.isfinite(offsets).any():
            return time_us
        shifts = np.clip(np.nanmedian(offsets) - offsets, -self._rounding_us / 2, self._rounding_us / 2)
        return time_us + np.rint(np.nan_to_num(shifts)).astype(np.int64)

    def _refuse_backwards(self, batch: Batch, steps: np.ndarray) -> None:
        if steps.min() < 0:
            row = int(np.argmax(steps < 0))
            now = batch.numbers["time"][row]
            raise FovealError(
                f"{self._layout.table.path}: time runs backwards at line {batch.line_of(row)}, from "
                f"{now - steps[row]:.15g} to {now:.15g}. Sort the rows by time. If the file holds several recordings, "
                "split it, or add a column that names each participant or recording."
            )


def _typical_step(steps: np.ndarray) -> float:
    """A mean, as stamps rounded to milliseconds repeat at high rates, over all but the pauses."""
    moving = steps[steps > 0]
    return float(steps[steps <= 3 * np.median(moving)].mean()) if len(moving) else np.nan
