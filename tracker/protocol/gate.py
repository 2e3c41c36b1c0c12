"""Waiting for gaze to rest in a slot."""

from collections.abc import Callable, Sequence

import numpy as np

from tracker.calibration.judging import eyes_in_use
from tracker.protocol.sitting import Sitting, microseconds
from tracker.protocol.views import Stimulus
from tracker.study.model.slides import FROM_FILE, Slide

_GAP_US = 100_000  # A longer loss, such as a blink, ends a rest.
_LOOK_AGAIN_US = 1_000


class Gate:
    def __init__(self, sitting: Sitting, slide: Slide, view: Stimulus, onset_us: int) -> None:
        self._sitting = sitting
        self._rest_us = microseconds(slide.gaze_rest_s)
        self._inside = _region(sitting, slide, view)
        self._onset_us = onset_us

    def open_at_us(self) -> int | None:
        """None once gaze has rested for long enough. Until then, the earliest time at which it could have."""
        now_us = self._sitting.rig.now_us()
        if not self._sitting.rig.streams_gaze:
            return None if now_us >= self._onset_us + self._rest_us else self._onset_us + self._rest_us
        # Samples may come late, so the rest is counted back from the newest one and not from now.
        newest_us = self._sitting.status.last_sample_us or now_us
        rows = self._sitting.rig.recent_gaze(max(self._onset_us, newest_us - self._rest_us - _GAP_US), now_us + 1)
        time_us, x_px, y_px = _measured(rows, eyes_in_use(self._sitting.info.eyes))
        inside = self._inside(x_px, y_px)
        if not len(time_us) or not inside[-1]:
            return max(now_us + _LOOK_AGAIN_US, newest_us + self._rest_us)
        breaks = np.flatnonzero(~inside[:-1] | (np.diff(time_us) > _GAP_US))
        done_us = int(time_us[breaks[-1] + 1 if len(breaks) else 0]) + self._rest_us
        return None if time_us[-1] >= done_us else max(now_us + _LOOK_AGAIN_US, done_us)


def _measured(rows: np.ndarray, eyes: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The times and the eyes' mean position of the samples in which either was found."""
    valid = np.array([rows[f"{eye}_gaze_valid"] for eye in eyes])
    found = valid.any(axis=0)
    x_px, y_px = (
        np.where(valid, [rows[f"{eye}_{axis}_px"] for eye in eyes], 0).sum(axis=0)[found] / valid.sum(axis=0)[found]
        for axis in "xy"
    )
    return rows["time_us"][found], x_px, y_px


def _region(sitting: Sitting, slide: Slide, view: Stimulus) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    screen = sitting.screen
    in_slot = [item for item in view.items if item.slot == slide.gaze_slot]
    if in_slot and all(item.kind in FROM_FILE for item in in_slot):  # A cross over a picture is what counts.
        return in_slot[0].placement.contains
    slot = sitting.booking.plan.design.slot(slide.gaze_slot)
    radius_px = screen.extent_px(2 * slide.gaze_radius_deg) / 2
    return lambda x_px, y_px: np.hypot(x_px - slot.x * screen.width_px, y_px - slot.y * screen.height_px) <= radius_px
