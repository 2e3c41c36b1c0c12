"""One picture's fixations as scanpaths. Places are complex numbers, in shares of the picture's diagonal."""

from functools import cached_property

import numpy as np

from analysis.learning.viewing import Viewing

# A fixation's stage follows from its rank: first, second, third, 4-5, 6-7, later.
STAGE_STARTS = (1, 2, 3, 5, 7)
STAGES = ("1", "2", "3", "4to5", "6to7", "later")
# Fixations are compared in pairs. Panels of observers keep that cost linear in a large study.
PANEL_FIXATIONS = 500


class Scanpaths:
    def __init__(self, viewing: Viewing) -> None:
        _, first, self.who = np.unique(viewing.observer, return_index=True, return_inverse=True)
        self.rank = np.arange(len(self.who)) - first[self.who]
        self.stage = np.digitize(self.rank, STAGE_STARTS)
        self.place = (viewing.x_px + 1j * viewing.y_px) / np.hypot(*viewing.size_px)
        self.centre = complex(*viewing.size_px) / 2 / np.hypot(*viewing.size_px)
        self.duration_ms = viewing.duration_ms
        self.log_duration = np.where(viewing.timed, np.log(viewing.duration_ms.clip(40)), np.nan)
        self.leaves = np.flatnonzero(self.who[1:] == self.who[:-1])  # The fixation that each step starts from.
        self.step = self.place[self.leaves + 1] - self.place[self.leaves]

    @cached_property
    def log_length(self) -> np.ndarray:
        return np.log(np.abs(self.step) + 0.01)


def panels_of(viewing: Viewing) -> list[Scanpaths]:
    observers = viewing.observers
    count = max(1, min(len(observers) // 2, -(-len(viewing.observer) // PANEL_FIXATIONS)))
    return [Scanpaths(viewing.seen_by(panel)) for panel in np.array_split(observers, count)]
