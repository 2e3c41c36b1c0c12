"""The planned trials in their setting: instructions, practice, breaks, drift checks and ratings."""

from collections.abc import Mapping
from dataclasses import replace

from tracker.protocol.calibration.procedure import calibrate, check_drift
from tracker.protocol.rating import RatingPage
from tracker.protocol.sitting import Interrupted, Sitting, microseconds
from tracker.protocol.timeline import Timeline
from tracker.protocol.views import Option, Page
from tracker.study.plan import Planned
from tracker.study.stimuli import Checked
from tracker.study.texts import fill

_DECODE_AHEAD = 3


class Blocks:
    def __init__(self, sitting: Sitting, pictures: Mapping[str, Checked]) -> None:
        self._sitting, self._plan, self._timeline = sitting, sitting.booking.plan, Timeline(sitting, pictures)
        self._skipped = set(sitting.booking.skipped)
        self._since_break = 0
        self._lead_in = True  # After any page but a rating page, the next picture does not come at once.

    def run(self) -> None:
        sitting, plan, first = self._sitting, self._plan, self._sitting.booking.first
        sitting.standing.trials_done = sum(not planned.practice for planned in plan[:first])
        previous = None
        for index, planned in enumerate(plan[first:], start=first):
            if planned.picture in self._skipped:  # It upset the participant, so it never comes back.
                sitting.notice("left_out", f"{planned.picture} was skipped earlier, and is not shown again.")
            else:
                for coming in plan[index : index + _DECODE_AHEAD]:
                    sitting.stage.prepare(self._timeline.stimulus(coming))
                self._introduce(previous, planned)
                if self._show(index) and planned.task == "sam":
                    self._rate(index)
                previous = planned
                self._since_break += not planned.practice
            sitting.standing.trials_done += not planned.practice
        sitting.set_info(complete=sitting.standing.trials_done == sitting.info.planned_trials)
        self._leave_grid()

    def _show(self, index: int) -> bool:
        """True if the picture was seen to its end. One that a pause cut short is no longer new, and is not repeated."""
        sitting, timeline, planned = self._sitting, self._timeline, self._plan[index]
        earlier_row = timeline.row
        while timeline.row is earlier_row:
            try:
                if sitting.pause_due:
                    timeline.run_out()
                sitting.check()
                self._mend_calibration()
                task = "Ratings" if planned.task == "sam" else "Free viewing"
                sitting.standing.activity = f"{task}, practice" if planned.practice else task
                if not timeline.running:
                    timeline.start(planned, self._lead_in)
                self._lead_in = False
                if timeline.trial(index, planned):
                    return True
                self._skipped.add(planned.picture)
            except Interrupted as interruption:
                timeline.halt()
                self._lead_in = True
                sitting.pause(interruption.reason)
        return False

    def _rate(self, index: int) -> None:
        row = self._timeline.row
        assert row is not None
        picture, viewed_us = self._timeline.stimulus(self._plan[index]), int((row["offset_us"] - row["onset_us"])[0])
        last = all(planned.picture in self._skipped for planned in self._plan[index + 1 :])
        RatingPage(self._sitting, int(row["trial"][0]), picture, viewed_us, last).run()

    def _leave_grid(self) -> None:
        self._lead_in = True
        try:
            self._timeline.run_out()
        except Interrupted as interruption:
            self._sitting.pause(interruption.reason)

    def _mend_calibration(self) -> None:
        sitting = self._sitting
        if not sitting.rig.calibrates:
            sitting.wanted -= {"check", "recalibrate"}
        while sitting.wanted & {"check", "recalibrate"}:
            self._leave_grid()
            if "recalibrate" in sitting.wanted:
                calibrate(sitting)
            else:
                check_drift(sitting)

    def _introduce(self, previous: Planned | None, planned: Planned) -> None:
        sitting, text, break_every = self._sitting, self._sitting.text, self._sitting.protocol.break_every
        start = (Option("on", text.start),)
        if previous is None or previous.task != planned.task:
            if previous is not None:
                self._take_break()
            sitting.standing.activity = "Instructions"
            sam = planned.task == "sam"
            title, body = (text.sam_title, text.sam) if sam else (text.free_viewing_title, text.free_viewing)
            body += f"\n\n{text.practice}" if planned.practice else ""
            skip_hint = fill(text.skip_hint, key=sitting.protocol.skip_key.upper())
            sitting.ask(Page("instructions", title, body, start, "on", skip_hint))
        elif previous.practice and not planned.practice:
            self._leave_grid()
            sitting.ask(Page("practice-done", text.practice_done_title, text.practice_done, start, "on"))
        elif break_every and self._since_break >= break_every:
            self._take_break()

    def _take_break(self) -> None:
        sitting, text = self._sitting, self._sitting.text
        self._leave_grid()
        self._since_break, sitting.standing.activity = 0, "Break"
        done, total = sitting.standing.trials_done, sitting.info.planned_trials or 1
        body = fill(text.break_text, done=done, total=total)
        page = Page("break", text.break_title, body, (Option("on", text.proceed),), "on", progress=done / total)
        over_us = sitting.rig.now_us() + microseconds(sitting.protocol.break_min_s)

        def rest() -> None:
            resting = sitting.rig.now_us() < over_us
            sitting.show(replace(page, options=(Option("on", text.proceed, enabled=not resting),)))
            if resting:
                sitting.choice(over_us)
                sitting.update(page)
            sitting.choice()

        with sitting.logged_pause("break"):
            sitting.persist(rest)
        if sitting.protocol.calibration.drift_checks:
            sitting.wanted.add("check")
        self._mend_calibration()
