"""Keys and clicks on a timed slide."""

from tracker.protocol.answers import Response, as_number, correctness
from tracker.protocol.sitting import Sitting
from tracker.protocol.slide_log import ShownSlide
from tracker.protocol.views import Input, Stimulus
from tracker.study.model.slides import Slide
from tracker.study.planning.marker_codes import Code

_CLICK_MARGIN_DEG = 0.5


class Answering:
    """The first key or click on a slide. One made in its last moments is heard only once the next is up."""

    def __init__(
        self, sitting: Sitting, shown: ShownSlide, slide: Slide, view: Stimulus, codes: dict[str, Code]
    ) -> None:
        self._sitting = sitting
        self._shown = shown
        self._slide = slide
        self._view = view
        self._codes = codes
        self._answered = False

    def take(self, event: Input) -> bool:
        answer = self._answer_of(event)
        if answer is None or self._answered or event.time_us < self._shown.onset_us:
            return False
        self._answered = True
        self._sitting.marking.send(self._codes.get(answer), event.time_us)
        self._respond(answer, event.time_us, event.time_us)
        return True

    def close(self) -> None:
        shown = self._shown
        missed = shown.ended_by == "limit" or (shown.ended_by == "time" and self._slide.correct)
        if missed and self._slide.takes_response and not self._answered:
            self._respond("", shown.offset_us or 0, None)

    def _respond(self, answer: str, time_us: int, first_us: int | None) -> None:
        correct = correctness(answer, self._slide.correct)
        self._shown.respond(Response(self._slide.name, answer, time_us, first_us, as_number(answer), correct))

    def _answer_of(self, event: Input) -> str | None:
        if event.kind == "key":
            return self._slide.keys.get(event.name)
        if event.kind != "click" or self._slide.ends != "click":
            return None
        margin_px = self._sitting.screen.extent_px(_CLICK_MARGIN_DEG)
        items = [item for item in self._view.items if item.kind != "cross"] or self._view.items
        for item in sorted(items, key=lambda item: item.placement.width_px * item.placement.height_px):
            if item.placement.contains(*event.point, 0 if item.path else margin_px):
                return item.role
        return None
