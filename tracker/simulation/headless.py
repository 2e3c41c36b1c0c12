"""A stage with no screen, on the real clock or on one that jumps to the next deadline."""

import time
from collections import deque
from collections.abc import Callable

from tracker.devices.base import Clock
from tracker.protocol.views import Input, Page, Stimulus, View
from tracker.study.screen import Point

_REAL_TICK_US = 10_000


class VirtualClock:
    def __init__(self) -> None:
        self.time_us = 0

    def __call__(self) -> int:
        return self.time_us

    def sleep(self, seconds: float) -> None:
        self.time_us += round(seconds * 1e6)


class HeadlessStage:
    vsync = recording = False
    frame_us = 16_667

    def __init__(self, now_us: Clock, virtual: VirtualClock | None = None) -> None:
        self._now_us = now_us
        self._virtual = virtual
        self._sleep: Callable[[float], None] = virtual.sleep if virtual else time.sleep
        self.lead_us = 0 if virtual else _REAL_TICK_US
        self.inputs: deque[Input] = deque()

    def prepare(self, view: Stimulus) -> bool:
        return True

    def draw_ahead(self, view: Stimulus) -> None:
        """There is nothing to draw."""

    def present(self, view: View, at_us: int | None = None) -> int:
        if at_us is not None:
            self._sleep_until(at_us)
        return self._now_us()

    def update(self, page: Page) -> None:
        """There is nothing to redraw."""

    def wait(self, until_us: int) -> Input | None:
        if self.inputs:
            return self.inputs.popleft()
        self._sleep_until(until_us if self._virtual else min(until_us, self._now_us() + _REAL_TICK_US))
        return None

    def pointer(self) -> Point | None:
        return None

    def troubles(self) -> set[str]:
        return set()

    def has_keyboard(self) -> bool:
        return True

    def _sleep_until(self, time_us: int) -> None:
        self._sleep(max(0, time_us - self._now_us()) / 1e6)
