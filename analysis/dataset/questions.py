"""What was asked: from the sessions' own designs, or else as far as the answers show it."""

from typing import Literal, NamedTuple

import pandas as pd

from tracker.session.reader import Session
from tracker.study.design import Design
from tracker.study.forms import TICK_SEPARATOR
from tracker.study.presets import design_of
from tracker.study.slides import Slide


class Question(NamedTuple):
    kind: Literal["scale", "number", "choice", "ticks", "text", "key", "score"]
    low: float | None = None
    high: float | None = None
    options: tuple[str, ...] = ()

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("scale", "number", "score")


def asked_questions(session: Session) -> dict[str, Question]:
    return design_questions(design_of(session.manifest)) if session.manifest else {}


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
    steps = pd.to_numeric(pd.Series(list(slide.keys.values()), dtype=object), errors="coerce")
    is_scale = steps.notna().all() and steps.nunique() > 2 and not slide.correct
    return Question("scale", float(steps.min()), float(steps.max())) if is_scale else Question("key")


def described(asked: list[dict[str, Question]], responses: pd.DataFrame) -> dict[str, Question]:
    """Those that anybody was asked, as the first session to ask them did."""
    questions: dict[str, Question] = {}
    for of_session in asked if len(responses) else ():
        for name, question in of_session.items():
            first = questions.setdefault(name, question)
            questions[name] = first._replace(options=tuple(dict.fromkeys(first.options + question.options)))
    for name, rows in responses[~responses["question"].isin(list(questions))].groupby("question", sort=False):
        questions[name] = _inferred(rows)
    return questions


def _inferred(rows: pd.DataFrame) -> Question:
    if rows["ended_by"].isin(["key", "click"]).any() or rows["correct"].notna().any():
        return Question("key")
    if rows["value"].notna().any():
        return Question("scale")
    options = tuple(sorted({option for answer in rows["answer"].unique() for option in ticked(answer)}))
    return Question(
        "ticks" if rows["answer"].str.contains(TICK_SEPARATOR, regex=False).any() else "choice", options=options
    )


def ticked(answer: str) -> list[str]:
    return answer.split(TICK_SEPARATOR) if answer else []
