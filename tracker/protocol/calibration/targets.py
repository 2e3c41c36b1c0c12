"""Showing the dots."""

import random
from collections.abc import Sequence

from tracker.protocol.sitting import Sitting, microseconds
from tracker.protocol.views import TARGET_MOVE_S, Target
from tracker.study.screen import Point

_FIRST_TARGET_S = 0.5  # Extra time to find the dot.


def shuffled(points: Sequence[Point], sitting: Sitting) -> list[Point]:
    """In a new order for each attempt, so that the eyes cannot run ahead of the dot."""
    attempts = {table: sitting.row_counts[table] for table in ("calibrations", "validations")}
    return random.Random(f"{sitting.info.order_seed}:{attempts}").sample(points, len(points))


def show_target(sitting: Sitting, point: Point, caption: str = "", reading_s: float = 0.0) -> None:
    """Returns once the dot has arrived and the eyes have had time to settle on it."""
    protocol = sitting.protocol
    before = sitting.view
    origin = before.point if isinstance(before, Target) else (sitting.screen.width_px / 2, sitting.screen.height_px / 2)
    settle_s = protocol.calibration.settle_s + reading_s + (0 if isinstance(before, Target) else _FIRST_TARGET_S)
    onset_us = sitting.show(Target(protocol.mask_colour, point, origin, settle_s, caption))
    sitting.choice(onset_us + microseconds(TARGET_MOVE_S + settle_s))
