"""A form's state. It takes answers and gives rows; it never waits, and knows nothing of screens."""

import math
from typing import NamedTuple

from tracker.study.model.forms import ANSWER_BYTES, TICK_SEPARATOR, Form, Question, Score


class Response(NamedTuple):
    question: str
    answer: str
    time_us: int
    first_us: int | None = None  # When the question was first answered.
    value: float = math.nan
    correct: float = math.nan
    private: bool = False


def as_number(answer: str) -> float:
    """NaN unless it is a finite number, with a decimal point or comma, in the digits of any script."""
    try:
        number = float(answer.replace(",", ".").replace("_", " "))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def correctness(answer: str, right_answer: str) -> float:
    """1 or 0, or NaN if there is no right answer. Letter case and the order of ticks do not count."""
    if not right_answer.strip():
        return math.nan
    given, right = ({tick.strip() for tick in each.casefold().split(TICK_SEPARATOR)} for each in (answer, right_answer))
    return float(given == right or as_number(answer) == as_number(right_answer))


def fits(question: Question, answer: str) -> bool:
    if question.kind == "text":
        return question.is_private or len(answer.encode()) <= ANSWER_BYTES
    if question.options:
        ticks = answer.split(TICK_SEPARATOR) if question.kind == "ticks" else [answer]
        return all(tick in question.options for tick in ticks)
    low, high = question.span if question.kind == "scale" else (question.low, question.high)
    return (-math.inf if low is None else low) <= as_number(answer) <= (math.inf if high is None else high)


class FormState:
    def __init__(self, form: Form) -> None:
        self.form = form
        self.answers: dict[str, str] = {}  # As given, so a half-typed number too.
        self._first_us: dict[str, int] = {}

    def take(self, name: str, answer: str, time_us: int) -> Response | None:
        """The row to store, or None for a question that the form lacks. An answer that does not fit is stored empty."""
        owner = next(
            (each for each in self.form.questions if name in (each.name, each.other and each.other_name)), None
        )
        if owner is None:
            return None
        self.answers[name] = answer
        first_us = self._first_us.setdefault(name, time_us)
        if name != owner.name:
            return Response(name, answer.strip(), time_us, first_us, private=True)
        answer = self._answer(owner)
        value = math.nan if owner.kind in ("text", "ticks") else as_number(answer)
        correct = correctness(answer, owner.correct)
        return Response(name, answer, time_us, first_us, value, correct, owner.is_private)

    def _answer(self, question: Question) -> str:
        answer = self.answers.get(question.name, "")
        if not answer.strip() or not fits(question, answer):
            return ""
        if question.kind in ("scale", "number"):
            return f"{as_number(answer):.15g}"
        return answer.strip() if question.kind == "text" else answer

    def missing(self) -> tuple[str, ...]:
        """The questions that keep the form open: required ones with no answer, and any whose answer does not fit."""
        open_ones = [question for question in self.form.questions if not self._answer(question)]
        return tuple(each.name for each in open_ones if each.required or self.answers.get(each.name, "").strip())

    def scores(self, time_us: int) -> list[Response]:
        scores = []
        for score in self.form.scores:
            value = self._score(score)
            private = any(self.form.question(item).is_private for item in score.items)
            if not math.isnan(value):
                scores.append(Response(score.name, f"{value:.15g}", time_us, value=value, private=private))
        return scores

    def _score(self, score: Score) -> float:
        total = 0.0
        for item in score.items:
            question = self.form.question(item)
            value = as_number(self._answer(question))
            total += sum(question.span) - value if item in score.reversed else value
        return total / len(score.items) if score.method == "mean" else total
