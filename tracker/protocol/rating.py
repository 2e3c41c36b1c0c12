"""The rating page. Every change is stored as it is made, so a crash keeps a half-filled page."""

from dataclasses import replace

from tracker.protocol.sitting import Interrupted, Sitting, microseconds
from tracker.protocol.views import FOREVER, Input, Option, Rating, Stimulus
from tracker.session.tables import EMOTIONS, SCALES, make_row

_SAVE_TEXT_AFTER_US = 500_000


class RatingPage:
    def __init__(self, sitting: Sitting, trial: int, picture: Stimulus, viewed_us: int, last: bool) -> None:
        text = sitting.text
        self._sitting, self._picture = sitting, replace(picture, hide_label=text.hide)
        options = Option("reshow", text.reshow), Option("on", text.finish if last else text.next)
        self._page = Rating("rating", text.rating_feelings, options=options, trial=trial, norms=picture.norms)
        self._row = make_row("ratings", trial=trial, viewing_ms=viewed_us / 1000)
        self._onset_us = self._limit_us = self._save_text_us = FOREVER

    def run(self) -> None:
        sitting, limit_s = self._sitting, self._sitting.protocol.rating_limit_s
        sitting.show(self._page)
        self._onset_us = sitting.rig.now_us()
        self._limit_us = FOREVER if limit_s is None else self._onset_us + microseconds(limit_s)
        self._store(onset_us=self._onset_us)
        try:
            while True:
                try:
                    submitted = self._fill_in()
                    self._store(submitted=submitted, timed_out=not submitted)
                    return
                except Interrupted as interruption:
                    paused_us = sitting.rig.now_us()
                    self._save_text()
                    sitting.pause(interruption.reason)
                    self._limit_us += sitting.rig.now_us() - paused_us
                    sitting.show(self._page)
        finally:
            self._save_text()

    def _fill_in(self) -> bool:
        """False if the time ran out."""
        while self._sitting.rig.now_us() < self._limit_us:
            event = self._sitting.wait(min(self._limit_us, self._save_text_us))
            if event is None:
                self._save_text()
            elif event.kind == "answer":
                self._take(event)
            elif event.name == "reshow":
                self._reshow()
            elif event.name == "on":
                return True
        return False

    def _take(self, answer: Input) -> None:
        sitting, now_us = self._sitting, self._sitting.rig.now_us()
        self._page.answers[answer.name] = answer.value
        sitting.update(self._page)
        if answer.name == "other_text":
            sitting.private.other_emotions[self._page.trial] = str(answer.value)
            self._save_text_us = min(self._save_text_us, now_us + _SAVE_TEXT_AFTER_US)
        elif answer.name in (*SCALES, *EMOTIONS):
            latency = f"{answer.name if answer.name in SCALES else 'emotions'}_latency_ms"
            if not self._row[latency][0] >= 0:
                self._row[latency] = (now_us - self._onset_us) / 1000
            self._store(**{answer.name: answer.value})

    def _reshow(self) -> None:
        sitting = self._sitting
        start_us = sitting.show(self._picture)

        def log(end_us: int, _late_frames: int) -> None:
            sitting.write("reshows", trial=self._page.trial, start_us=start_us, end_us=end_us)
            self._store(viewing_ms=self._row["viewing_ms"] + (end_us - start_us) / 1000)

        sitting.on_next_view = log
        while (event := sitting.wait(self._limit_us)) and event.kind == "answer":
            pass
        sitting.show(self._page)

    def _store(self, **values: object) -> None:
        for name, value in values.items():
            self._row[name] = value
        self._row["offset_us"] = self._sitting.rig.now_us()
        self._sitting.rig.write("ratings", self._row)

    def _save_text(self) -> None:
        if self._save_text_us != FOREVER:
            self._save_text_us = FOREVER
            self._sitting.save_private()
