"""One trial after another, on a grid of deadlines that does not drift.

A picture stays for its whole time counted from its real onset, and the mask after it absorbs a small delay.
"""

import random
from collections.abc import Mapping

import numpy as np

from tracker.protocol.sitting import Sitting, microseconds
from tracker.protocol.views import Blank, Option, Page, Stimulus, Timed
from tracker.session.tables import make_row
from tracker.study.plan import Planned
from tracker.study.screen import place_picture
from tracker.study.stimuli import Checked

# After a longer delay the grid starts afresh, since catching up would cut the next screen short.
CATCH_UP_US = 50_000
_AFTER_SKIP_US = 1_000_000
_EARLY_US = 20_000  # A picture that goes this close to its deadline went on the nearest frame.
_PATIENCE_US = 3_000_000


class Timeline:
    def __init__(self, sitting: Sitting, pictures: Mapping[str, Checked]) -> None:
        self._sitting, self._pictures, self._protocol = sitting, pictures, sitting.protocol
        self.row: np.ndarray | None = None  # Of the latest trial.
        self._count = 0
        self._due_us: int | None = None  # When the next screen is due. None while no grid runs.

    def stimulus(self, planned: Planned) -> Stimulus:
        picture = self._pictures[planned.picture]
        placement = place_picture(self._sitting.screen, *picture.size, self._protocol.picture_width_deg)
        return Stimulus(self._protocol.background, picture.path, placement, picture.norms)

    @property
    def running(self) -> bool:
        return self._due_us is not None

    def halt(self) -> None:
        self._due_us = None

    def run_out(self) -> None:
        """Let the last mask, or the last picture, have its time."""
        due_us, self._due_us = self._due_us, None
        view = self._sitting.view
        if due_us is not None and not isinstance(view, Page):
            self._sitting.show(Blank(view.colour), due_us)

    def start(self, planned: Planned, lead_in: bool) -> None:
        """Start a grid, once the tracker runs steadily and the picture is ready."""
        sitting, protocol, picture = self._sitting, self._protocol, self.stimulus(planned)
        colour, lead_in_s = (
            self._rest_colour(planned),
            protocol.sam_lead_in_s if planned.task == "sam" else protocol.mask_s,
        )
        if lead_in:
            self._await_tracker(Blank(colour))
        onset_us = sitting.show(Blank(colour))
        sitting.until(lambda: sitting.stage.prepare(picture))
        due_us = onset_us + lead_in * microseconds(lead_in_s)
        if sitting.path is None and sitting.rig.source == "replay":  # The file plays once storing begins.
            sitting.show(Blank(colour), due_us)
            sitting.begin()
        self._due_us = max(due_us, sitting.rig.now_us() + sitting.stage.lead_us)

    def _await_tracker(self, blank: Blank) -> None:
        sitting, text = self._sitting, self._sitting.text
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

    def _rest_colour(self, planned: Planned) -> str:
        masked = planned.task == "free-viewing" and self._protocol.mask_s > 0
        return self._protocol.mask_colour if masked else self._protocol.background

    def trial(self, index: int, planned: Planned) -> bool:
        """Show the screens up to the picture's end. False if the participant skipped it."""
        sitting, protocol, picture = self._sitting, self._protocol, self.stimulus(planned)
        colour = protocol.mask_colour if protocol.baseline_s else self._rest_colour(planned)
        if protocol.baseline_s:
            self._next(Blank(colour), protocol.baseline_s)
        if protocol.cross_s or protocol.cross_jitter_s:
            jitter_s = random.Random(f"{sitting.info.order_seed}:{index}").uniform(0, protocol.cross_jitter_s)
            self._next(Blank(colour, cross=True), protocol.cross_s + jitter_s)
        steady, planned_us, duration_s = isinstance(sitting.view, Blank), self._due_us, protocol.viewing_s(planned.task)
        onset_us = self._next(picture, duration_s)
        end_us = onset_us + microseconds(duration_s)
        # With no lead-in, the blank before the picture is only there while the picture is drawn.
        steady = steady and onset_us - sitting.steady_since_us > 2 * sitting.stage.lead_us
        self.row = row = make_row(
            "trials",
            trial=self._count,
            plan_index=index,
            sha256=self._pictures[planned.picture].sha256,
            baseline_onset_us=sitting.steady_since_us if steady else onset_us,
            planned_onset_us=planned_us,
            onset_us=onset_us,
            offset_us=onset_us,
            planned_duration_us=end_us - onset_us,
            vsync=sitting.stage.vsync,
            late_frames=sitting.late_frames(onset_us, planned_us),
            **planned._asdict(),
            **picture.placement._asdict(),
        )
        self._count += 1
        sitting.rig.write("trials", row)
        sitting.troubles.clear()
        sitting.on_next_view = self._close_trial
        return self._view(planned, end_us)

    def _view(self, planned: Planned, end_us: int) -> bool:
        sitting, rest = self._sitting, Blank(self._rest_colour(planned))
        mask_s = self._protocol.mask_s if planned.task == "free-viewing" else 0
        while event := sitting.wait(end_us - sitting.stage.lead_us):
            if event.kind == "skip" and self.row is not None:
                self.row["skipped"] = True
                self._due_us = sitting.show(rest) + max(_AFTER_SKIP_US, microseconds(mask_s))
                return False
        if planned.task == "sam":
            sitting.show(rest, end_us)
            self.halt()
        elif mask_s:
            self._next(rest, mask_s, end_us)
        elif self._due_us is not None:  # No mask can absorb a delay, so the grid gives way before the picture does.
            self._due_us = max(self._due_us, end_us - sitting.stage.frame_us // 2)
        return True

    def _next(self, view: Timed, duration_s: float, at_us: int | None = None) -> int:
        assert self._due_us is not None
        onset_us = self._sitting.show(view, at_us or self._due_us)
        start_us = onset_us if onset_us - self._due_us > CATCH_UP_US else self._due_us
        self._due_us = start_us + microseconds(duration_s)
        return onset_us

    def _close_trial(self, offset_us: int, late_frames: int) -> None:
        sitting, row = self._sitting, self.row
        assert row is not None
        row["offset_us"] = offset_us
        row["completed"] = ~row["skipped"] & (offset_us - row["onset_us"] >= row["planned_duration_us"] - _EARLY_US)
        row["late_frames"] += late_frames
        sitting.troubles |= sitting.stage.troubles()
        for trouble in sitting.troubles:
            row[trouble] = True
        sitting.standing.late_frames += int(row["late_frames"][0])
        sitting.rig.write("trials", row)
