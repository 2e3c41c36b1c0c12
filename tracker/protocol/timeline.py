"""One slide after another, on a grid of deadlines that does not drift.

A slide with something to see stays for its whole time counted from its real onset. A plain one absorbs a small delay.
"""

from collections.abc import Sequence

from tracker.protocol.sitting import Sitting, microseconds
from tracker.protocol.slide_log import ShownSlide
from tracker.protocol.views import Blank, Option, Page, Stimulus, Timed
from tracker.study.model.design import TrialsBlock
from tracker.study.planning.marker_codes import Code

# After a longer delay the grid starts afresh, since catching up would cut the next screen short.
CATCH_UP_US = 50_000
_PATIENCE_US = 3_000_000


class Timeline:
    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting
        self.running = False
        self.needs_lead_in = True  # After any page but a trial's form, the next slide does not come at once.
        self._due_us: int | None = None  # When the next screen is due. None is at once.
        self._held_until_us: int | None = None  # When the slide that is up has had its whole time.

    def start(self, block: TrialsBlock, views: Sequence[Stimulus]) -> None:
        """Start a grid, once the tracker runs steadily and the pictures are ready."""
        sitting = self._sitting
        blank = Blank(block.rest_colour or sitting.protocol.background)
        lead_in_us = self.needs_lead_in * microseconds(block.lead_in_s)
        if self.needs_lead_in:
            self._await_tracker(blank)
        onset_us = sitting.show(blank)
        if lead_in_us:
            ShownSlide(sitting, block.name, "lead-in", onset_us, lead_in_us, blank).store().close_at_next_view()
        sitting.until(lambda: all([sitting.stage.prepare(view) for view in views]))  # noqa: C419 (start them all)
        if sitting.path is None and sitting.rig.source == "replay":  # The file plays once storing begins.
            sitting.show(blank, onset_us + lead_in_us)
            sitting.begin()
        self._due_us = max(onset_us + lead_in_us, sitting.rig.now_us() + sitting.stage.lead_us)
        self._held_until_us = None
        self.running = True
        self.needs_lead_in = False

    def show(self, view: Timed, duration_us: int | None, marker: Code | None = None) -> tuple[int, int]:
        """Show a view when it is due. Returns when that was, and when it appeared."""
        holds = isinstance(view, Stimulus) and any(item.kind != "cross" for item in view.items)
        at_us = self._due_us
        if self._due_us is not None and self._held_until_us is not None:
            if holds:  # Nothing can absorb a delay, so the grid gives way before the picture does.
                at_us = self._due_us = max(self._due_us, self._held_until_us - self._sitting.stage.frame_us // 2)
            else:
                at_us = self._held_until_us
        onset_us = self._sitting.show(view, at_us, marker)
        start_us = onset_us if self._due_us is None or onset_us - self._due_us > CATCH_UP_US else self._due_us
        self._due_us = None if duration_us is None else start_us + duration_us
        self._held_until_us = onset_us + duration_us if holds and duration_us is not None else None
        return onset_us if at_us is None else at_us, onset_us

    @property
    def end_us(self) -> int | None:
        """When the view that is up is to go."""
        return self._due_us if self._held_until_us is None else self._held_until_us

    def cut(self) -> None:
        """The view that is up has ended before its time, and the next is due at once."""
        self._due_us = self._held_until_us = None

    def halt(self) -> None:
        self.cut()
        self.running = False

    def run_out(self) -> None:
        """Let the last slide have its time, and leave the grid."""
        view = self._sitting.view
        end_us = self.end_us
        was_running = self.running
        self.halt()
        if was_running and not isinstance(view, Page):
            self._sitting.show(Blank(view.colour), end_us)

    def _await_tracker(self, blank: Blank) -> None:
        sitting = self._sitting
        text = sitting.text
        if not sitting.status.steady:
            sitting.until(lambda: sitting.status.steady, sitting.show(blank) + _PATIENCE_US)
        if not sitting.status.steady:
            warning = "The eye tracker is not yet sending data at its full rate."
            options = (Option("override", text.override),)
            sitting.show(Page("unsteady", text.problem_title, text.problem, options, warning=warning))
            while not sitting.status.steady:
                if sitting.choice(sitting.rig.now_us() + 100_000):
                    sitting.notice("override", f"Trials went on at only {sitting.status.rate_hz:.0f} Hz.")
                    return
