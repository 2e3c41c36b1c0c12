"""A simulated participant, who answers whatever a stage shows."""

from collections import deque
from collections.abc import Collection, Sequence

import numpy as np

from tracker.devices.base import Clock
from tracker.devices.simulated.settings import EFFECTS
from tracker.protocol.sitting import INPUT_GUARD_US, microseconds
from tracker.protocol.views import FormPage, Input, Page, Stage, Stimulus, View
from tracker.simulation.answering import Answerer
from tracker.study.screen import Point, Screen

_READING_US = INPUT_GUARD_US + 100_000
_ANSWER_US = (100_000, 300_000)
_POINTER_REST_US = 300_000
# The first of these that a page offers is chosen, or else the page's default. Nothing here stops a session.
_PREFERENCES = ("agree", "left", "right", "override")


class Autopilot:
    """A `Stage` around another one, which still shows everything and still takes real keys."""

    def __init__(
        self,
        stage: Stage,
        now_us: Clock,
        screen: Screen,
        seed: int,
        gender: int | None = None,
        effects: Collection[str] = EFFECTS,
        visit: int = 1,
    ) -> None:
        self._stage = stage
        self._now_us = now_us
        self._screen = screen
        self.vsync = stage.vsync
        self.frame_us = stage.frame_us
        self.lead_us = stage.lead_us
        self.prepare = stage.prepare
        self.draw_ahead = stage.draw_ahead
        self.troubles = stage.troubles
        # Not the bare seed, which the simulated eyes draw from: their traits would follow from these answers.
        self._rng, self._pointer_rng = np.random.default_rng([seed, visit]).spawn(2)
        self._answerer = Answerer(self._rng, np.random.default_rng([seed, 0, 1]), effects, gender)
        self._coming: deque[tuple[int, Input]] = deque()
        self._pointer: tuple[int, Point] = (-1, (0.0, 0.0))

    @property
    def recording(self) -> bool:
        return self._stage.recording

    @recording.setter
    def recording(self, recording: bool) -> None:
        self._stage.recording = recording

    def present(self, view: View, at_us: int | None = None) -> int:
        onset_us = self._stage.present(view, at_us)
        # A key that was due before the swap was pressed then, and is heard now.
        self._coming = deque(each for each in self._coming if each[1].time_us < onset_us)
        if isinstance(view, Page):
            self._read(view, self._answerer.form(view) if isinstance(view, FormPage) else [])
        elif isinstance(view, Stimulus) and view.hide_label:
            self._coming.append((onset_us + _READING_US, Input("key", "Space")))
        elif isinstance(view, Stimulus) and (response := self._answerer.slide(view)):
            time_us = onset_us + microseconds(response[0])
            self._coming.append((time_us, response[1]._replace(time_us=time_us)))
        return onset_us

    def has_keyboard(self) -> bool:
        return True

    def update(self, page: Page) -> None:
        self._stage.update(page)
        if not self._coming:
            self._read(page, [])

    def wait(self, until_us: int) -> Input | None:
        if self._coming and self._coming[0][0] <= self._now_us():
            return self._coming.popleft()[1]
        return self._stage.wait(min(until_us, self._coming[0][0]) if self._coming else until_us)

    def pointer(self) -> Point | None:
        rest = self._now_us() // _POINTER_REST_US
        if rest != self._pointer[0]:
            x_px, y_px = self._screen.normalised_to_px(*self._pointer_rng.normal(0.5, 0.08, 2))
            self._pointer = rest, (float(x_px), float(y_px))
        return self._pointer[1]

    def _read(self, page: Page, answers: Sequence[tuple[str, str]]) -> None:
        time_us = self._now_us() + _READING_US
        for name, value in answers:
            self._coming.append((time_us, Input("answer", name, value)))
            time_us += int(self._rng.integers(*_ANSWER_US))
        offered = {option.name for option in page.options if option.enabled}
        if choice := next((name for name in (*_PREFERENCES, page.default, "on") if name in offered), None):
            self._coming.append((time_us, Input("choose", choice)))
