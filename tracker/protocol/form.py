"""Showing a form. Every change is stored as it is made, so a crash keeps a half-filled page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tracker.protocol.answers import FormState, Response
from tracker.protocol.sitting import Interrupted, Sitting
from tracker.protocol.slide_log import NO_TRIAL, ShownSlide
from tracker.protocol.views import FOREVER, FormPage, Option, Stimulus

_SAVE_PRIVATE_AFTER_US = 500_000
_HIDE_KEYS = ("Space", "Enter")


@dataclass
class Asking:
    """Where in the session a form is asked."""

    block: str
    slide: str
    values: Mapping[str, str]  # For its `{column}`s.
    trial: int = NO_TRIAL
    seen: Stimulus | None = None  # The trial's main slide, once that has been up.
    limit_us: int | None = None
    last: bool = False


class FormRun:
    def __init__(self, sitting: Sitting, name: str, asking: Asking) -> None:
        text = sitting.text
        form = sitting.language.form(sitting.booking.plan.design.forms[name], asking.values)
        label = text.proceed if asking.trial == NO_TRIAL else text.finish if asking.last else text.next
        reshow = [Option("reshow", text.reshow)] if form.reshow and asking.seen else []
        self._sitting = sitting
        self._asking = asking
        self._state = FormState(form)
        self._page = FormPage(
            asking.slide,
            form.title,
            form.text,
            (*reshow, Option("on", label)),
            "on",
            form=form,
            answers=self._state.answers,
            seen=asking.seen,
            first_time=name not in sitting.forms_shown,
        )
        sitting.forms_shown.add(name)
        self._limit_us = FOREVER
        self._save_us = FOREVER

    def run(self) -> None:
        sitting = self._sitting
        asking = self._asking
        opens_session = sitting.path is None
        sitting.show(self._page)
        onset_us = sitting.rig.now_us()
        self._limit_us = FOREVER if asking.limit_us is None else onset_us + asking.limit_us
        shown = ShownSlide(sitting, asking.block, asking.slide, onset_us, asking.limit_us, trial=asking.trial).store()
        try:
            while not shown.ended_by:
                try:
                    shown.ended_by = self._fill_in(shown)
                except Interrupted as interruption:
                    paused_us = sitting.rig.now_us()
                    self._save_private()
                    sitting.pause(interruption.reason)
                    self._limit_us += sitting.rig.now_us() - paused_us
                    sitting.show(self._page)
            for score in self._state.scores(sitting.rig.now_us()):
                self._store(shown, score)
        finally:
            self._save_private()
            shown.close(sitting.rig.now_us())
            if self._page.form.reveals_private_answers and sitting.rig.streams_gaze and not opens_session:
                sitting.write("pauses", start_us=onset_us, end_us=shown.offset_us, reason="private form")

    def _fill_in(self, shown: ShownSlide) -> str:
        """Returns what ended it."""
        sitting = self._sitting
        while sitting.rig.now_us() < self._limit_us:
            event = sitting.wait(min(self._limit_us, self._save_us))
            if event is None:
                self._save_private()
            elif event.kind == "answer":
                if response := self._state.take(event.name, event.value, event.time_us):
                    self._store(shown, response)
                self._mark(tuple(name for name in self._page.missing if name in self._state.missing()))
            elif event.kind == "choose" and event.name == "reshow":
                self._reshow()
            elif event.kind == "choose" and not self._mark(self._state.missing()):
                return "form"
        return "limit"

    def _mark(self, missing: tuple[str, ...]) -> bool:
        self._page = replace(self._page, missing=missing)
        self._sitting.update(self._page)
        return bool(missing)

    def _store(self, shown: ShownSlide, response: Response) -> None:
        if response.private:
            self._sitting.private.keep(shown.block, shown.trial, response.question, response.answer)
            self._save_us = min(self._save_us, self._sitting.rig.now_us() + _SAVE_PRIVATE_AFTER_US)
        else:
            shown.respond(response)

    def _save_private(self) -> None:
        if self._save_us != FOREVER:
            self._save_us = FOREVER
            self._sitting.save_private()

    def _reshow(self) -> None:
        sitting = self._sitting
        asking = self._asking
        assert asking.seen is not None
        view = replace(asking.seen, slide=None, hide_label=sitting.text.hide)
        shown = ShownSlide(sitting, asking.block, "reshow", sitting.show(view), None, view, asking.trial).store()
        shown.close_at_next_view()
        sitting.exposed = True
        while event := sitting.wait(self._limit_us):
            hides = event.kind == "click" or (event.kind == "key" and event.name in _HIDE_KEYS)
            if event.kind == "skip" or (hides and sitting.is_meant(event)):
                break
        shown.ended_by = "limit" if event is None else event.kind
        sitting.show(self._page)
