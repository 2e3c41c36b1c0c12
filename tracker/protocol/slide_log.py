"""The rows that a slide leaves in the session: itself, what it presented, and the responses to it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from tracker.protocol.answers import Response
from tracker.protocol.sitting import Sitting
from tracker.protocol.views import Item, Stimulus, Timed
from tracker.session.tables import make_row

NO_TRIAL = -1
_EARLY_US = 20_000  # A slide that goes this close to its deadline went on the nearest frame.


@dataclass
class ShownSlide:
    sitting: Sitting
    block: str
    name: str
    onset_us: int
    duration_us: int | None  # Its time, or its time limit.
    view: Timed | None = None  # None for a form.
    trial: int = NO_TRIAL
    planned_onset_us: int | None = None
    main: bool = False
    offset_us: int | None = None
    ended_by: str = ""
    _number: int | None = None
    _responses: dict[str, int] = field(default_factory=dict)

    @property
    def late_frames(self) -> int:
        return self.sitting.late_frames(self.onset_us, self.planned_onset_us)

    @property
    def stored(self) -> bool:
        return self._number is not None

    def store(self) -> "ShownSlide":
        """Write its row as it stands now. The first time, that gives it its number and writes its presentations."""
        first = self._number is None
        if first:
            self._number = self.sitting.next_number("slides")
        self.sitting.write(
            "slides",
            slide=self._number,
            trial=self.trial,
            block=self.block,
            name=self.name,
            main=self.main,
            planned_onset_us=self.onset_us if self.planned_onset_us is None else self.planned_onset_us,
            onset_us=self.onset_us,
            offset_us=self.onset_us if self.offset_us is None else self.offset_us,
            planned_duration_us=self.duration_us or 0,
            ended_by=self.ended_by,
            background=self.view.colour.lower() if self.view else "",
            late_frames=self.late_frames,
        )
        if first and isinstance(self.view, Stimulus) and self.view.items:
            self.sitting.rig.write("presentations", np.concatenate([self._row_of(item) for item in self.view.items]))
        return self

    def _row_of(self, item: Item) -> np.ndarray:
        described = {name: getattr(item, name) for name in ("kind", "slot", "role", "name", "sha256")}
        return make_row("presentations", slide=self._number, trial=self.trial, **described, **item.placement._asdict())

    def close(self, offset_us: int) -> None:
        """Unless something else has ended it, it ran out of time or was cut short."""
        self.offset_us = offset_us
        slide = self.view.slide if isinstance(self.view, Stimulus) else None
        in_full = self.duration_us is not None and offset_us - self.onset_us >= self.duration_us - _EARLY_US
        if not self.ended_by and in_full and self.view is not None:
            self.ended_by = "time" if slide is None or slide.ends == "time" else "limit"
        if self.stored:
            self.store()

    def close_at_next_view(self, then: Callable[[int], None] | None = None) -> None:
        """`then` is told how many frames late it went."""

        def close(offset_us: int, late_frames: int) -> None:
            self.close(offset_us)
            if then is not None:
                then(late_frames)

        self.sitting.on_next_view = close

    def respond(self, response: Response) -> None:
        """A later answer to the same question takes the earlier one's row."""
        if response.question not in self._responses:
            self._responses[response.question] = self.sitting.next_number("responses")
        self.sitting.write(
            "responses",
            response=self._responses[response.question],
            slide=self._number,
            trial=self.trial,
            question=response.question,
            answer=response.answer,
            value=response.value,
            time_us=response.time_us,
            latency_ms=np.nan if response.first_us is None else (response.first_us - self.onset_us) / 1000,
            correct=response.correct,
        )
