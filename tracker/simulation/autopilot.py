"""A simulated participant, who answers whatever a stage shows."""

from collections import deque

import numpy as np

from tracker.devices.base import Clock
from tracker.devices.simulated.ratings import simulated_rating
from tracker.protocol.sitting import INPUT_GUARD_US
from tracker.protocol.views import Demographics, Input, Page, Rating, Stage, Stimulus, Value, View
from tracker.study.screen import Point, Screen

_READING_US = INPUT_GUARD_US + 100_000
_ANSWER_US = (100_000, 300_000)
_POINTER_REST_US = 300_000
# The first of these that a page offers is chosen, or else the page's default. Nothing here stops a session.
_PREFERENCES = ("agree", "left", "right", "override")


class Autopilot:
    """A `Stage` around another one, which still shows everything and still takes real keys."""

    def __init__(self, stage: Stage, now_us: Clock, screen: Screen, seed: int, gender: int | None = None) -> None:
        """`gender` is an index into the answers offered, for groups of equal size."""
        self._stage, self._now_us, self._screen, self._gender = stage, now_us, screen, gender
        self.vsync, self.frame_us, self.lead_us = stage.vsync, stage.frame_us, stage.lead_us
        self.prepare, self.troubles = stage.prepare, stage.troubles
        # Not the bare seed, which the simulated eyes draw from: their traits would follow from these answers.
        self._rng, self._pointer_rng = np.random.default_rng([seed, 1]).spawn(2)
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
        self._coming.clear()
        if isinstance(view, Page):
            self._read(view, self._answers(view))
        elif isinstance(view, Stimulus) and view.hide_label:
            self._coming.append((onset_us + _READING_US, Input("choose", "hide")))
        return onset_us

    def update(self, page: Page) -> None:
        self._stage.update(page)
        if not self._coming:
            self._read(page, {})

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

    def _read(self, page: Page, answers: dict[str, Value]) -> None:
        time_us = self._now_us() + _READING_US
        for name, value in answers.items():
            self._coming.append((time_us, Input("answer", name, value)))
            time_us += int(self._rng.integers(*_ANSWER_US))
        offered = {option.name for option in page.options if option.enabled}
        if choice := next((name for name in (*_PREFERENCES, page.default, "on") if name in offered), None):
            self._coming.append((time_us, Input("choose", choice)))

    def _answers(self, page: Page) -> dict[str, Value]:
        if isinstance(page, Rating):
            return {name: value for name, value in simulated_rating(page.norms, self._rng).items() if value}
        answers: dict[str, Value] = {}
        for name, _, choices in page.questions if isinstance(page, Demographics) else ():
            if name == "age":
                answers[name] = str(self._rng.integers(18, 46))
            elif name == "gender" and choices:
                index = int(self._rng.integers(2)) if self._gender is None else self._gender
                answers[name] = choices[index % len(choices)]
            elif choices:
                answers[name] = choices[self._rng.integers(len(choices))]
        return answers
