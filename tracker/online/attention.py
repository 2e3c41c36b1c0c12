"""Attention checks: where they come, and who has failed them."""

import random
from collections.abc import Iterable

import numpy as np

from tracker.errors import FovealError
from tracker.online.settings import SETTINGS_NAME, OnlineSettings
from tracker.participants.identity import Person
from tracker.session.reader import Session
from tracker.study.model.design import Design
from tracker.study.model.forms import Form, Question
from tracker.study.model.names import fill
from tracker.study.model.texts import Texts
from tracker.study.planning.plan import Plan

CHECK_NAME = "attention_check"
_ASKED_FOR = (2, 3, 4, 6, 7, 8)  # Not the ends or the middle, which a careless rater favours.


def draw_checks(plan: Plan, count: int, seed: int) -> list[list[int]]:
    """For each, the planned trial that it follows and the number to choose. One falls in each equal stretch."""
    rng = random.Random(f"{seed}:checks")
    trials = [at for at, trial in enumerate(plan.trials) if not trial.practice]
    stretches = np.array_split(trials, min(count, len(trials))) if count and trials else []
    return [[int(rng.choice(stretch.tolist())), rng.choice(_ASKED_FOR)] for stretch in stretches]


def check_form(text: Texts, number: int) -> Form:
    asking = fill(text.attention_check, {"number": number})
    return Form(questions=[Question(name=CHECK_NAME, text=asking, required=True, correct=str(number))])


def require_checkable(design: Design, settings: OnlineSettings) -> None:
    questions = [question for form in design.forms.values() for question in form.questions]
    judged = {question.name for question in questions if question.correct and not question.is_private}
    for name in set(settings.attention_questions) - judged:
        raise FovealError(
            f"{SETTINGS_NAME} names {name!r} as an attention check, but the study has no such question that has a "
            "`correct` answer and is not private. Correct the name or the question."
        )


def count_failures(responses: np.ndarray, settings: OnlineSettings) -> int:
    names = [name.encode() for name in (CHECK_NAME, *settings.attention_questions)]
    return int((np.isin(responses["question"], names) & (responses["correct"] == 0)).sum())


def is_inattentive(person: Person, settings: OnlineSettings) -> bool:
    return failed_checks(person.originals, settings) > settings.failures_allowed


def failed_checks(sessions: Iterable[Session], settings: OnlineSettings) -> int:
    """Over one person's sittings."""
    online = [session for session in sessions if session.info.source == "online"]
    return sum(count_failures(session.table("responses"), settings) for session in online)
