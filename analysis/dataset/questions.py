"""The questions of a whole study: as its sessions asked them, or else as far as the answers show it."""

import pandas as pd

from tracker.session.questions import Question
from tracker.study.model.forms import TICK_SEPARATOR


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
