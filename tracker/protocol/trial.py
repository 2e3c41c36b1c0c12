"""One trial: the loop that runs every slide.

A trial is *exposed* from its first picture or response to its last. Before that it can start over after a pause. From
then on it is no longer new, and is never repeated.
"""

from collections.abc import Callable

from tracker.protocol.form import Asking, FormRun
from tracker.protocol.gate import Gate
from tracker.protocol.keys import Answering
from tracker.protocol.sitting import Interrupted, Sitting, microseconds
from tracker.protocol.slide_log import NO_TRIAL, ShownSlide
from tracker.protocol.timeline import Timeline
from tracker.protocol.views import FOREVER, Blank, Stimulus
from tracker.session.tables import make_row
from tracker.study.model.slides import Slide

_AFTER_SKIP_S = 1.0


class TrialRun:
    """`get_ready` is called before each try at it, and `look_ahead` once its last slide is up."""

    def __init__(
        self,
        sitting: Sitting,
        timeline: Timeline,
        index: int,
        slides: list[tuple[Slide, Stimulus]],
        get_ready: Callable[[], None],
        look_ahead: Callable[[], None],
        last: bool,
    ) -> None:
        self._sitting = sitting
        self._timeline = timeline
        self._index = index
        self._slides = slides
        self._get_ready = get_ready
        self._look_ahead = look_ahead
        self._last = last
        self._trial = sitting.booking.plan.trials[index]
        self._block = sitting.booking.plan.block_of(self._trial)
        self._main = self._block.main_index
        self._codes = sitting.marking.codes_of(sitting.booking.plan, self._trial)
        self._exposed = self._block.exposed
        self._number = NO_TRIAL
        self._row = make_row("trials")
        self._opened = False
        self._waiting: list[ShownSlide] = []  # Shown before it is known whether this try becomes the trial.
        self._checked_drift = False
        self.skipped_pictures: list[str] = []

    def run(self) -> None:
        at = 0
        restart = 0  # A form that has been answered is not asked again.
        cut_short = False
        try:
            while at < len(self._slides) and not self._row["skipped"][0]:
                slide, view = self._slides[at]
                try:
                    if at == restart and not self._opened:
                        self._get_ready()
                    if slide.form:
                        self._ask(slide, answerable=not cut_short or bool(self._row["completed"][0]))
                        restart = at + 1
                    elif not cut_short and not self._show(at, slide, view):
                        at = restart
                        continue
                    at += 1
                except Interrupted as interruption:
                    self._timeline.halt()
                    self._timeline.needs_lead_in = True
                    self._sitting.pause(interruption.reason)
                    self._store_waiting(NO_TRIAL)
                    cut_short = self._opened
                    at = at if self._opened else restart
        finally:
            self._store_waiting(NO_TRIAL)

    def _ask(self, slide: Slide, answerable: bool) -> None:
        if not answerable:
            return
        self._timeline.run_out()
        self._take_number()
        self._look_ahead()
        seen = self._slides[self._main][1] if self._opened else None
        last = self._last and slide is self._slides[-1][0]
        limit_us = _duration_us(slide)
        asking = Asking(self._block.name, slide.name, self._trial.values, self._number, seen, limit_us, last)
        FormRun(self._sitting, slide.form, asking).run()

    def _show(self, at: int, slide: Slide, view: Stimulus) -> bool:
        """False if the trial is to start over, after a drift check."""
        sitting = self._sitting
        timeline = self._timeline
        if not timeline.running:
            timeline.start(self._block, [view for _, view in self._slides[at:]])
        duration_us = _duration_us(slide)
        steady_since_us = sitting.steady_since_us
        planned_us, onset_us = timeline.show(view, duration_us, self._codes[at].onset)
        shown = ShownSlide(sitting, self._block.name, slide.name, onset_us, duration_us, view, self._number, planned_us)
        shown.main = at == self._main
        if at == self._exposed.start:
            self._open()
        if at == self._exposed.start or shown.main:
            self._describe(shown, view, steady_since_us)
        if self._opened:
            shown.trial = self._number
            shown.store()
        else:
            self._waiting.append(shown)
        sitting.exposed = at in self._exposed
        answering = Answering(sitting, shown, slide, view, self._codes[at].answers)
        sitting.on_response = answering.take
        shown.close_at_next_view(lambda late_frames: self._closed(shown, answering, late_frames))
        if at == len(self._slides) - 1:
            self._look_ahead()
        elif slide.ends != "time" and not self._slides[at + 1][0].form:
            sitting.stage.draw_ahead(self._slides[at + 1][1])
        shown.ended_by = self._await_ending(shown, slide, view, answering)
        if shown.ended_by:
            timeline.cut()
        if shown.ended_by == "skip":
            self._skip()
        elif slide.ends == "gaze" and not shown.ended_by and sitting.rig.calibrates and not self._checked_drift:
            sitting.wanted.add("check")
            self._checked_drift = True  # Once a trial, so that nobody is caught in a circle.
            if not self._opened:
                timeline.run_out()
                self._store_waiting(NO_TRIAL)
                return False
        return True

    def _await_ending(self, shown: ShownSlide, slide: Slide, view: Stimulus, answering: Answering) -> str:
        """What ended the slide before its time. Otherwise this returns early enough to draw the next."""
        sitting = self._sitting
        end_us = FOREVER if self._timeline.end_us is None else self._timeline.end_us - sitting.stage.lead_us
        gate = Gate(sitting, slide, view, shown.onset_us) if slide.ends == "gaze" else None
        while True:
            wake_us = gate.open_at_us() if gate else FOREVER
            if wake_us is None:
                return "gaze" if sitting.rig.streams_gaze else "time"
            event = sitting.wait(min(wake_us, end_us))
            if event is not None and event.kind == "skip" and sitting.exposed:
                return "skip"
            if event is not None and answering.take(event) and slide.ends == event.kind:
                return event.kind
            if sitting.rig.now_us() >= end_us:
                return ""

    def _take_number(self) -> None:
        if self._number == NO_TRIAL:
            self._number = self._sitting.next_number("trials")
        self._store_waiting(self._number)

    def _store_waiting(self, trial: int) -> None:
        for shown in self._waiting:
            shown.trial = trial
            shown.store()
        self._waiting.clear()

    def _open(self) -> None:
        sitting = self._sitting
        self._take_number()
        self._opened = True
        sitting.troubles.clear()
        for name, value in sitting.booking.plan.conditions_of(self._trial).items():
            sitting.write("conditions", trial=self._number, name=name, value=value)

    def _describe(self, shown: ShownSlide, view: Stimulus, steady_since_us: int | None) -> None:
        """The trial's row stands for its first exposed slide until the main one is up."""
        sitting = self._sitting
        # With no lead-in, the blank before the picture is only there while the picture is drawn.
        steady = steady_since_us is not None and shown.onset_us - steady_since_us > 2 * sitting.stage.lead_us
        first = view.pictures[:1]
        self._row = make_row(
            "trials",
            trial=self._number,
            plan_index=self._index,
            block=self._block.name,
            row=self._trial.row,
            task=self._block.task or self._block.name,
            viewing=self._trial.viewing,
            practice=self._trial.practice,
            baseline_onset_us=steady_since_us if steady else shown.onset_us,
            planned_onset_us=shown.planned_onset_us,
            onset_us=shown.onset_us,
            offset_us=shown.onset_us,
            planned_duration_us=shown.duration_us or 0,
            vsync=sitting.stage.vsync,
            late_frames=shown.late_frames,
            **({"picture": first[0].name, "sha256": first[0].sha256, **first[0].placement._asdict()} if first else {}),
        )
        sitting.rig.write("trials", self._row)

    def _closed(self, shown: ShownSlide, answering: Answering, late_frames: int) -> None:
        sitting = self._sitting
        row = self._row
        answering.close()
        if not sitting.exposed:
            return
        if row["onset_us"][0] == shown.onset_us:
            row["offset_us"] = shown.offset_us
            row["completed"] = shown.main and shown.ended_by not in ("", "skip")
            row["late_frames"] += late_frames
            sitting.state.late_frames += int(row["late_frames"][0])
        row["completed"] &= ~row["skipped"]
        for trouble in sitting.troubles | sitting.stage.troubles():
            row[trouble] = True
        sitting.rig.write("trials", row)

    def _skip(self) -> None:
        """The screen rests for as long as the slides after the picture would have taken."""
        sitting = self._sitting
        self._row["skipped"] = True
        self.skipped_pictures = [item.name for _, view in self._slides for item in view.pictures]
        after_s = sum(slide.seconds or 0 for slide, _ in self._slides[self._exposed.stop :] if slide.ends == "time")
        duration_us = microseconds(max(_AFTER_SKIP_S, after_s))
        blank = Blank(self._block.rest_colour or sitting.protocol.background)
        _, onset_us = self._timeline.show(blank, duration_us)
        rest = ShownSlide(sitting, self._block.name, "skip", onset_us, duration_us, blank, self._number)
        rest.store().close_at_next_view()


def _duration_us(slide: Slide) -> int | None:
    return None if slide.seconds is None else microseconds(slide.seconds)
