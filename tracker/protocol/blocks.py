"""A visit's blocks, one after another: pages, forms, calibrations, breaks and trials."""

from collections.abc import Mapping
from dataclasses import replace

from tracker.protocol.calibration.procedure import calibrate, check_drift
from tracker.protocol.composing import compose
from tracker.protocol.form import Asking, FormRun
from tracker.protocol.sitting import Interrupted, Sitting, microseconds
from tracker.protocol.timeline import Timeline
from tracker.protocol.trial import TrialRun
from tracker.protocol.views import Option, Page, Reading, Stimulus
from tracker.study.model.design import Block, TrialsBlock
from tracker.study.model.names import fill
from tracker.study.model.slides import Slide
from tracker.study.planning.plan import Trial
from tracker.study.stimuli import Checked

_DECODE_AHEAD = 3


class Blocks:
    def __init__(self, sitting: Sitting, pictures: Mapping[str, Checked]) -> None:
        self._sitting = sitting
        self._pictures = pictures
        self._booking = sitting.booking
        self._plan = sitting.booking.plan
        self._timeline = Timeline(sitting)
        self._skipped = set(sitting.booking.skipped)
        self._composed: dict[int, list[tuple[Slide, Stimulus]]] = {}
        self._since_break = 0
        self._calibrated = False
        self._has_shown_trials = False

    def run(self) -> None:
        sitting = self._sitting
        blocks = self._booking.blocks
        sitting.state.trials_done = sum(not trial.practice for trial in self._plan.trials[: self._booking.first])
        to_finish = [at for at, block in enumerate(blocks) if block.kind in ("trials", "form")]
        for at, block in enumerate(blocks):
            self._run_block(block, trials_follow=any(later.kind == "trials" for later in blocks[at:]))
            if at == max(to_finish, default=0):
                sitting.set_info(complete=sitting.state.trials_done == sitting.info.planned_trials)
            self._leave_grid()

    def _run_block(self, block: Block, trials_follow: bool) -> None:
        sitting = self._sitting
        say = sitting.language.say
        if block.kind == "trials":
            self._run_trials(block)
        elif block.kind == "calibration" and trials_follow:
            self._calibrate()
        elif block.kind == "break" and self._has_shown_trials and trials_follow:
            self._take_break()
        elif block.kind == "instructions":
            sitting.state.activity = "Instructions"
            title = say(block.title, self._plan.groups)
            options = (Option("on", sitting.text.proceed),)
            sitting.ask(Reading("instructions", title, say(block.text, self._plan.groups), options, "on"))
        elif block.kind == "form" and sitting.rig.source != "replay":  # A replay has nobody to ask.
            sitting.state.activity = _in_words(block.name)
            FormRun(sitting, block.form, Asking(block.name, block.name, self._plan.groups)).run()

    def _calibrate(self) -> None:
        sitting = self._sitting
        if sitting.rig.calibrates:
            calibrate(sitting, guided=sitting.protocol.calibration.guided_practice and not self._calibrated)
        self._calibrated = True

    def _run_trials(self, block: TrialsBlock) -> None:
        sitting = self._sitting
        previous = None
        if not self._calibrated:
            self._calibrate()
        for index in range(self._booking.first, self._booking.end):
            trial = self._plan.trials[index]
            if trial.block != block.name:
                continue
            if upsetting := self._skipped_in(trial):  # It never comes back.
                sitting.notice("left_out", f"{upsetting[0]} was skipped earlier, and is not shown again.")
            else:
                if not self._timeline.running:
                    self._decode_from(index)
                self._introduce(block, previous, trial)
                self._run_trial(index, trial)
                previous = trial
                self._since_break += not trial.practice
            sitting.state.trials_done += not trial.practice

    def _run_trial(self, index: int, trial: Trial) -> None:
        def get_ready() -> None:
            if self._sitting.pause_due:
                self._timeline.run_out()
            self._sitting.check()
            self._mend_calibration()
            self._sitting.state.activity = _in_words(trial.block) + ", practice" * trial.practice

        last = all(map(self._skipped_in, self._plan.trials[index + 1 : self._booking.end]))
        slides = self._slides(index)
        run = TrialRun(
            self._sitting, self._timeline, index, slides, get_ready, lambda: self._decode_from(index + 1), last
        )
        self._has_shown_trials = True
        run.run()
        self._skipped.update(run.skipped_pictures)
        del self._composed[index]

    def _skipped_in(self, trial: Trial) -> list[str]:
        return [name for name in self._plan.pictures_of(trial) if name in self._skipped]

    def _slides(self, index: int) -> list[tuple[Slide, Stimulus]]:
        if index not in self._composed:
            self._composed[index] = compose(self._sitting, self._plan.trials[index], self._pictures)
        return self._composed[index]

    def _decode_from(self, index: int) -> None:
        for coming in range(index, min(index + _DECODE_AHEAD, self._booking.end)):
            for _, view in self._slides(coming):
                self._sitting.stage.prepare(view)

    def _leave_grid(self) -> None:
        self._timeline.needs_lead_in = True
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

    def _introduce(self, block: TrialsBlock, previous: Trial | None, trial: Trial) -> None:
        sitting = self._sitting
        text = sitting.text
        start = (Option("on", text.start),)
        if previous is None:
            sitting.state.activity = "Instructions"
            title = sitting.language.say(block.title, self._plan.groups)
            paragraphs = [sitting.language.say(block.text, self._plan.groups), text.practice if trial.practice else ""]
            skippable = any(slide.has_pictures for slide in block.slides)
            skip_hint = fill(text.skip_hint, {"key": sitting.protocol.skip_key.upper()}) if skippable else ""
            sitting.ask(Reading("instructions", title, "\n\n".join(filter(None, paragraphs)), start, "on", skip_hint))
        elif previous.practice and not trial.practice:
            self._leave_grid()
            sitting.ask(Page("practice-done", text.practice_done_title, text.practice_done, start, "on"))
        elif block.break_every and self._since_break >= block.break_every:
            self._take_break()

    def _take_break(self) -> None:
        sitting = self._sitting
        text = sitting.text
        self._leave_grid()
        self._since_break = 0
        sitting.state.activity = "Break"
        done = sitting.state.trials_done
        total = sitting.info.planned_trials or 1
        body = fill(text.break_text, {"done": done, "total": total})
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


def _in_words(block: str) -> str:
    return block.replace("-", " ").capitalize()
