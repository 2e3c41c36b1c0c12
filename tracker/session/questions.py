"""What a session asked, so far as analysis and exports need to know."""

from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from tracker.session.reader import Session
from tracker.study.model.design import Design
from tracker.study.model.slides import Slide


class Question(NamedTuple):
    kind: Literal["scale", "number", "choice", "ticks", "text", "key", "score"]
    low: float | None = None
    high: float | None = None
    options: tuple[str, ...] = ()

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("scale", "number", "score")


_STORED = TypeAdapter(dict[str, Question])


def asked_questions(session: Session) -> dict[str, Question]:
    """From its own design. One that came back from an export has only this much of that."""
    if session.design:
        return design_questions(session.design)
    return _STORED.validate_python(session.info.details.get("questions", {}))


def design_questions(design: Design) -> dict[str, Question]:
    """All but the private ones."""
    questions = {}
    for form in design.forms.values():
        private = {question.name for question in form.questions if question.is_private}
        for question in form.questions:
            if question.name not in private:
                low, high = question.span if question.kind == "scale" else (None, None)
                questions[question.name] = Question(question.kind, low, high, tuple(question.choices))
        questions |= {score.name: Question("score") for score in form.scores if private.isdisjoint(score.items)}
    slides = [slide for visit in design.visits for block in visit.trial_blocks.values() for slide in block.slides]
    return {slide.name: _of_keys(slide) for slide in slides if slide.takes_response} | questions


def _of_keys(slide: Slide) -> Question:
    """Keys that stand for numbers, none of them the right one, are a scale."""
    try:
        steps = {float(answer) for answer in slide.keys.values()}
    except ValueError:
        return Question("key")
    return Question("scale", min(steps), max(steps)) if len(steps) > 2 and not slide.correct else Question("key")
