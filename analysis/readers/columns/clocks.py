"""A recording's time stamps: their unit, their order, and the precision that saving them lost."""

import numpy as np

from analysis.readers.columns.layout import Layout
from analysis.readers.recording.options import MICROSECONDS, NeedsAnswer, ReadOptions
from analysis.readers.tables.blocks import Batch
from tracker.errors import FovealError

# From 10 to 4000 Hz. The range is narrower than the factor between two units, so at most one unit fits.
SAMPLE_STEP_US = (250, 100_000)
_MAX_US = 4e18
_UNIX_S = (1e9, 2.5e9)
_SLOWEST_STEP_US = 2_000_000
_FASTEST_TRACKER_STEP_US = 400
_RESTART_GAP_S = 2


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


def sample_unit(batch: Batch, layout: Layout, options: ReadOptions) -> int:
    time = batch.numbers["time"]
    steps = np.diff(time)
    if _repeats_samples(batch, np.append(0, steps)):
        steps = steps[steps != 0]
    step = _typical_step(steps[steps >= 0])
    if layout.time_unit is None:
        # Slow data on a clock that counts from 1970 looks like fast data in a smaller unit.
        for name, unit_us in MICROSECONDS.items():
            is_unix = _UNIX_S[0] < time[0] * unit_us / 1e6 < _UNIX_S[1]
            if is_unix and SAMPLE_STEP_US[1] < step * unit_us <= _SLOWEST_STEP_US:
                if step * unit_us / 1000 < _FASTEST_TRACKER_STEP_US or name == "us":
                    return unit_us
                step = np.nan
    return unit_that_fits(step, np.count_nonzero(steps), SAMPLE_STEP_US, layout, options)


class Restarts:
    """A clock that starts again in each trial is made to run on, with a pause between the trials."""

    def __init__(self, layout: Layout, unit_us: int) -> None:
        self._layout = layout
        self._second = 1e6 / unit_us
        self._role = next((role for role in ("trial", "picture") if role in layout.roles), "")
        self._first_time = np.nan
        self._last_time = -np.inf
        self._last_name: str | None = None
        self._shift = 0.0
        self._runs_on = False
        self.count = 0

    def continued(self, batch: Batch, is_sample: np.ndarray) -> np.ndarray:
        """The times of all rows. Any other step backwards is left, to be refused."""
        rows = np.flatnonzero(is_sample)
        times = batch.numbers["time"]
        shifts = np.full(batch.size, self._shift)
        if len(rows) and (self._role or self._layout.format.restarts) and not self._layout.format.picture_events[0]:
            time = times[rows]
            self._first_time = time[0] if np.isnan(self._first_time) else self._first_time
            before = np.append(self._last_time, time[:-1])
            is_restart = (time < before) & (time <= self._first_time + self._second)
            if not self._layout.format.restarts:
                is_new = self._is_new_trial(batch, rows)
                # Where it runs on from one trial to another, a step backwards is rather a second person's start.
                self._runs_on |= bool((is_new & ~is_restart).any())
                is_restart &= is_new & (not self._runs_on)
            for at in np.flatnonzero(is_restart):
                self._shift += np.ceil((before[at] - time[at]) / self._second + _RESTART_GAP_S) * self._second
                shifts[rows[at] :] = self._shift
                self.count += 1
            self._last_time = time[-1]
        return times + shifts if self.count else times

    def _is_new_trial(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        labels = batch.texts[self._role]
        named = np.flatnonzero(labels.map(bool)[rows])
        is_new = np.zeros(len(rows), bool)
        if len(named):
            codes = labels.codes[rows[named]]
            is_new[named[1:]] = np.diff(codes) != 0
            is_new[named[0]] = self._last_name not in (None, labels.names[codes[0]])
            self._last_name = labels.names[codes[-1]]
        return is_new


class Stamps:
    def __init__(self, layout: Layout, unit_us: int) -> None:
        self._layout = layout
        self.unit_us = unit_us
        self._rounding_us: int | None = None
        self._last_time = -np.inf
        self._last_us = np.iinfo(np.int64).min

    def next(self, batch: Batch) -> np.ndarray:
        """The next rows' stamps in microseconds, on the file's own clock."""
        time = batch.numbers["time"]
        steps = np.diff(time, prepend=time[0] if self._last_time == -np.inf else self._last_time)
        self._refuse_backwards(batch, steps)
        if np.count_nonzero(steps) < 0.05 * batch.size and batch.size > 20 and not _repeats_samples(batch, steps):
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


def _repeats_samples(batch: Batch, steps: np.ndarray) -> bool:
    """Whether gaze stands still wherever time does, as when a loop writes the newest sample again and again."""
    x = next(batch.numbers[role] for role in ("x", "left_x", "right_x") if role in batch.numbers)
    return bool(steps.any() and not np.diff(np.nan_to_num(x))[steps[1:] == 0].any())


def _typical_step(steps: np.ndarray) -> float:
    """A mean, as stamps may be rounded or come in bursts, over all but the pauses."""
    moving = steps[steps > 0]
    if not len(moving):
        return np.nan
    step = float(steps[steps <= 3 * np.median(moving)].mean())
    if len(steps) >= 128:
        pace = float(np.median(steps[: len(steps) // 32 * 32].reshape(-1, 32).mean(axis=1)))
        step = pace if pace > 5 * step else step
    return step
