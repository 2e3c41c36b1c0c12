"""Forms: ratings, demographics and questionnaires, with their scores."""

from typing import Literal

from pydantic import Field, model_validator

from tracker.models import Model
from tracker.study.model.names import Cell, Name, refuse_repeats

TICK_SEPARATOR = "|"
ANSWER_BYTES = 512  # What a session's `responses` table holds.
MAX_BUTTONS = 21
Manikin = Literal["valence", "arousal", "dominance"]


class Question(Model):
    """One question of a form."""

    name: Name
    """What its answers are called in every table."""
    kind: Literal["scale", "choice", "ticks", "number", "text"] = "scale"
    """`choice` takes one of the choices, and `ticks` any number of them."""
    text: str = ""
    """The question as the participant reads it."""
    style: Literal["buttons", "slider", Manikin] = "buttons"
    """How a scale looks: a button for each step, a slider, or a slider under one of the three manikins."""
    low: float | None = None
    """The lowest answer. A scale starts at 1 unless told otherwise."""
    high: float | None = None
    """The highest answer. A scale has a step for each label, or else ends at 9."""
    ends: list[str] = Field(default_factory=list, max_length=2)
    """Words for a scale's low and high ends."""
    choices: list[Cell] = Field(default_factory=list)
    """The answers offered, as they are stored whatever the language."""
    labels: list[str] = Field(default_factory=list)
    """Words to show for each choice, or for each step of a scale."""
    other: str = ""
    """The prompt of a box for the participant's own words, which belongs to the last choice. These are private."""
    required: bool = False
    """The form cannot be left until this is answered."""
    private: bool | None = None
    """Keep the answer in private/, not in the session. Empty means that only typed text is private."""
    correct: Cell = ""
    """The right answer, if there is one."""

    @property
    def is_private(self) -> bool:
        return self.kind == "text" if self.private is None else self.private

    @property
    def span(self) -> tuple[float, float]:
        """A scale's lowest and highest answer."""
        low = 1 if self.low is None else self.low
        if self.high is not None:
            return low, self.high
        return low, low + len(self.labels) - 1 if self.labels else 9

    @property
    def options(self) -> list[str]:
        """The answers that have a button each."""
        if self.kind == "scale" and self.style == "buttons":
            low, high = self.span
            return [str(step) for step in range(int(low), int(high) + 1)]
        return self.choices if self.kind in ("choice", "ticks") else []

    @property
    def other_name(self) -> str:
        return f"{self.name}_other"

    @model_validator(mode="after")
    def _check(self) -> "Question":
        low, high = self.span
        if (self.kind == "scale" or None not in (self.low, self.high)) and low >= high:
            raise ValueError(f"{self.name!r} must run from low to high")
        if self.kind == "scale" and self.style == "buttons" and (low % 1 or high % 1 or high - low >= MAX_BUTTONS):
            raise ValueError(f"{self.name!r} needs a slider, as buttons serve for up to {MAX_BUTTONS} whole steps")
        if self.kind in ("choice", "ticks") and not self.choices:
            raise ValueError(f"{self.name!r} has no choices")
        if len(self.ends) == 1:
            raise ValueError(f"{self.name!r} needs words for both of its ends, or for neither")
        if self.labels and len(self.labels) != len(self.options):
            raise ValueError(f"{self.name!r} has {len(self.labels)} labels for {len(self.options)} buttons")
        if self.kind == "ticks" and any(TICK_SEPARATOR in choice for choice in self.choices):
            raise ValueError(f"a choice of {self.name!r} has a {TICK_SEPARATOR}, which is what parts stored ticks")
        longest = [TICK_SEPARATOR.join(self.choices)] if self.kind == "ticks" else self.choices
        if not self.is_private and any(len(answer.encode()) > ANSWER_BYTES for answer in longest):
            raise ValueError(f"the choices of {self.name!r} are too long to store: shorten them, and add labels")
        refuse_repeats(f"choices of {self.name!r}", self.choices)
        return self


class Score(Model):
    """A sum or mean of a form's answers. It is private if any of its items is."""

    name: Name
    """What it is called in every table."""
    items: list[str] = Field(min_length=1)
    """The names of the scales or numbers that count."""
    reversed: list[str] = Field(default_factory=list)
    """Those of the items that count from the high end."""
    method: Literal["sum", "mean"] = "sum"
    """How the items are combined. There is no score unless all of them are answered."""


class Form(Model):
    """A page of questions."""

    title: str = ""
    """The heading."""
    text: str = ""
    """Under the heading."""
    questions: list[Question] = Field(min_length=1)
    """In the order in which they are shown."""
    scores: list[Score] = Field(default_factory=list)
    """Worked out when the form is left."""
    reshow: bool = False
    """In a trial, offer a button that brings the main slide back."""

    def question(self, name: str) -> Question:
        return next(question for question in self.questions if question.name == name)

    @property
    def reveals_private_answers(self) -> bool:
        """Whether gaze on this form would give a private answer away. It cannot tell what was typed."""
        private = [question for question in self.questions if question.is_private]
        return len(private) == len(self.questions) or any(question.kind != "text" for question in private)

    @model_validator(mode="after")
    def _check(self) -> "Form":
        refuse_repeats(
            "questions or scores", [each.name for each in self.questions] + [each.name for each in self.scores]
        )
        kinds = {question.name: question.kind for question in self.questions}
        for score in self.scores:
            refuse_repeats(f"items of {score.name!r}", score.items)
            for item in score.items:
                if kinds.get(item) not in ("scale", "number"):
                    raise ValueError(f"the score {score.name!r} counts {item!r}, which is no scale or number here")
            for item in score.reversed:
                if item not in score.items or kinds[item] != "scale":
                    raise ValueError(f"the score {score.name!r} reverses {item!r}, which is not one of its scales")
        return self
