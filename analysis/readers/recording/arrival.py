"""Stamps that a computer gave as samples arrived, turned back into the times at which the tracker took them.

A sample can only come late, never early. So the promptest rows mark the tracker's own steady beat. A row that was held
up leaves that beat where it was, and a row that never came moves it by a whole period for all rows after it.
"""

from typing import NamedTuple

import numpy as np

from tracker.session.stamps import missing_rows, sampling_rate_hz

_FEWEST_ROWS = 30
_TRIAL_ROWS = 4000
"""The period is searched for in this many rows."""
_WINDOWS_TICK_US = (15_400, 15_850)
_DRIFT = 0.015
"""How fast the beat may wander, as a share of the period in each row."""
_MISSING_FROM = 0.7
"""A move of the beat by this share of a period is a missing row."""
_SAME_RATE = 0.005
_LONG_GAP_ROWS = 8
_SLOWEST_POLLED_US = 45_000
_STRETCH_US = 400_000
_USUAL_RATES_HZ = np.array([25, 30, 40, 50, 60, 90, 100, 120, 150, 200, 250, 300, 500, 600, 1000, 1200, 2000])


class _Beat(NamedTuple):
    period_us: float
    time_us: np.ndarray
    missing: np.ndarray
    """The number of rows that never came before each row."""


def distinct_rows(time_us: np.ndarray, is_repeat: np.ndarray, is_valid: np.ndarray) -> np.ndarray:
    """Which rows are samples of their own, where a loop wrote the newest sample more often than the tracker made one.

    `is_repeat` marks the rows whose values are those of the row before.
    """
    steps = np.diff(time_us, prepend=time_us[:1] - 1)
    twins = is_repeat[is_valid & (steps == 0)]
    if len(twins) and twins.mean() > 0.9:
        moving = steps > 0
        # Above 1000 Hz, stamps rounded to milliseconds repeat, and so does gaze that stands quite still.
        if np.median(steps[moving]) > 1000 or is_repeat[is_valid & moving].mean() < 0.9:
            keep = moving | ~is_repeat
            # A coarse clock may tick while the loop is still writing one sample.
            keep[keep] = _first_of_each_poll(time_us[keep], is_repeat[keep], is_valid[keep])
            return keep
    return _first_of_each_poll(time_us, is_repeat, is_valid)


def _first_of_each_poll(time_us: np.ndarray, is_repeat: np.ndarray, is_valid: np.ndarray) -> np.ndarray:
    """The loop stamped each row itself. Its repeats come in runs of one length, unlike those of gaze at rest."""
    every_row = np.ones(len(time_us), bool)
    starts = np.flatnonzero(~is_repeat)
    seen = is_valid[starts[:-1]]
    lengths = np.diff(starts)[seen]
    if len(lengths) < _FEWEST_ROWS:
        return every_row
    usual = np.median(lengths)
    is_even = usual >= 2 and np.mean(lengths == 1) < 0.05 and np.mean(np.abs(lengths - usual) <= usual / 2) > 0.8
    alternates = len(lengths) > 200 and np.mean(lengths == 2) > 0.2 and np.mean(lengths > 2) < 0.01
    if not (is_even or alternates):
        return every_row
    period_us = np.diff(time_us[starts])[seen][lengths <= max(2, 1.5 * usual)].mean()
    if not 0 < period_us <= _SLOWEST_POLLED_US:
        return every_row
    # While the eyes are lost, or quite still, one long run stands for several samples.
    run = np.cumsum(~is_repeat) - 1
    ends = np.append(time_us[starts[1:]], time_us[-1] + 1)
    counts = np.maximum(1, np.rint((ends - time_us[starts]) / period_us))
    place = np.minimum((time_us - time_us[starts][run]) // period_us, counts[run] - 1)
    return ~is_repeat | (np.diff(place, prepend=0) > 0)


def sampling_times(time_us: np.ndarray) -> np.ndarray:
    """When each row was sampled. Stamps that keep a tracker's beat already are returned as they are."""
    if len(time_us) < _FEWEST_ROWS or time_us[-1] == time_us[0] or _keeps_a_beat(time_us):
        return time_us
    since_us = (time_us - time_us[0]).astype(float)
    middle = max(0, (len(since_us) - _TRIAL_ROWS) // 2)
    part = since_us[middle : middle + _TRIAL_ROWS]
    pace_us = _pace_us(part)
    if not pace_us > 0:
        return time_us
    # Missing rows slow the pace, so the period is the pace or less.
    fits = [_fit(part, _fit(part, pace_us * share).period_us) for share in np.arange(1, 0.8, -0.025)]
    usual_us = 1e6 / _USUAL_RATES_HZ
    fits += [_fit(part, period_us) for period_us in usual_us[(usual_us > 0.6 * pace_us) & (usual_us < 1.03 * pace_us)]]
    best = min(fits, key=lambda beat: _misfit(part, beat))
    sampled_us = _fit(since_us, _fit(part, best.period_us).period_us).time_us
    sampled_us = time_us[0] + np.rint(np.maximum.accumulate(sampled_us)).astype(np.int64)
    return time_us if _only_jitters(time_us, sampled_us) else sampled_us


def _only_jitters(time_us: np.ndarray, sampled_us: np.ndarray) -> bool:
    """Stamps that stay near the beat, and give its rate and its gaps, may be the truth. Nothing needs repair."""
    rate_hz = sampling_rate_hz(sampled_us)
    delay_us = time_us - sampled_us
    if np.abs(delay_us - np.median(delay_us)).max() > 0.5e6 / rate_hz:
        return False
    gaps, own_gaps = [missing_rows(stamps_us / 1000, 1000 / rate_hz)[0] for stamps_us in (time_us, sampled_us)]
    return abs(sampling_rate_hz(time_us) / rate_hz - 1) < _SAME_RATE and np.array_equal(gaps, own_gaps)


def _keeps_a_beat(time_us: np.ndarray) -> bool:
    """Whether every step is a whole number of periods, but for rounding and slight jitter."""
    period_us = 1e6 / sampling_rate_hz(time_us)
    if np.isnan(period_us):
        return False
    steps = np.diff(time_us)
    is_rounded = not (steps[:1000] % 1000).any()
    slack_us = max(0.3 * period_us, 999 * is_rounded)
    hurried = (steps[1:] + steps[:-1] < 2 * period_us - max(slack_us, 0.6 * period_us)).any()
    steps = steps[steps < _LONG_GAP_ROWS * period_us]
    periods = np.maximum(1, np.rint(steps / period_us))
    if hurried or np.mean(np.abs(steps - periods * period_us) > slack_us) > 0.02:
        return False
    if (periods == 1).all():
        return True
    if _WINDOWS_TICK_US[0] < period_us < _WINDOWS_TICK_US[1]:  # The beat is that of the computer's coarse clock.
        return False
    # Long steps that mostly outnumber single ones are missing rows only if they fall at random.
    sums = periods[: len(periods) // 12 * 12].reshape(-1, 12).sum(axis=1)
    return bool(np.mean(periods == 1) >= 0.4 or (len(sums) > 1 and sums.var() > 4 * periods.var()))


def _pace_us(time_us: np.ndarray) -> float:
    """The mean step, without the silences that the rows after them do not make up for."""
    rows = min(120, len(time_us) // 3)
    rough_us = float(np.median(time_us[rows:] - time_us[:-rows])) / rows
    return _fit(time_us, rough_us).period_us if rough_us > 0 else 0.0


def _fit(time_us: np.ndarray, period_us: float) -> _Beat:
    """The beat that has about this period, with the period that it turns out to have."""
    rows = np.arange(len(time_us))
    delay = time_us / period_us - rows
    tilted = delay + _DRIFT * rows
    prompt = np.flatnonzero(tilted <= np.minimum.accumulate(tilted[::-1])[::-1])
    steps = np.diff(time_us, prepend=time_us[0])
    missing = np.zeros(len(time_us), np.int64)
    levels = []
    level = float(delay[prompt[0]])
    before = int(prompt[0])
    for row, late in zip(prompt.tolist(), delay[prompt].tolist(), strict=True):
        if late - level > _MISSING_FROM + _DRIFT * (row - before) / 3:
            count = int(late - level + 1 - _MISSING_FROM)
            missing[before + 1 + steps[before + 1 : row + 1].argmax()] = count
            level = late if count > _LONG_GAP_ROWS else level + count
        level = min(late, level + _DRIFT * (row - before))
        levels.append(level)
        before = row
    skipped = np.cumsum(missing)
    offsets = np.interp(rows, prompt, np.array(levels) - skipped[prompt])
    sampled_us = (rows + skipped + offsets) * period_us
    # The last rows have no later ones to show that they were late.
    steady = (missing[1:] <= _LONG_GAP_ROWS) & (rows[1:] > prompt[0])
    beats = (1 + missing[1:])[steady].sum()
    return _Beat(float(np.diff(sampled_us)[steady].sum() / beats) if beats else period_us, sampled_us, missing)


def _misfit(time_us: np.ndarray, beat: _Beat) -> float:
    """Too long a period leaves the promptest rows wandering. Too short a one needs missing rows to keep up."""
    counted = np.arange(len(time_us)) + np.cumsum(beat.missing)
    pauses = np.cumsum(beat.missing > _LONG_GAP_ROWS)
    rows = int(np.clip(_STRETCH_US / beat.period_us, 6, len(time_us) // 5))
    whole = len(time_us) // rows * rows
    least_delay = (time_us / beat.period_us - counted)[:whole].reshape(-1, rows).min(axis=1)
    unbroken = pauses[2 * rows - 1 : whole : rows] == pauses[: whole - rows : rows]
    wander = np.abs(np.diff(least_delay))[unbroken].mean() if unbroken.any() else 0
    is_usual = np.isclose(1e6 / beat.period_us, _USUAL_RATES_HZ, rtol=0.006).any()
    return float(np.log(wander + 0.2) + 8 * np.mean(beat.missing > 0) - 0.8 * is_usual)
