"""What was asked: from the sessions' own designs, or else as far as the answers show it."""

from typing import Literal, NamedTuple

import pandas as pd

from tracker.session.reader import Session
from tracker.session.tables import EMOTIONS, SCALES

TICK_SEPARATOR = "|"


class Question(NamedTuple):
    kind: Literal["scale", "number", "choice", "ticks", "text", "key", "score"]
    low: float | None = None
    high: float | None = None
    options: tuple[str, ...] = ()

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("scale", "number", "score")


def asked_questions(session: Session) -> dict[str, Question]:
    scales = {name: Question("scale", 1, 7 if name == "liking" else 9) for name in SCALES}
    return scales | {"emotions": Question("ticks", options=EMOTIONS)}


def described(asked: list[dict[str, Question]], responses: pd.DataFrame) -> dict[str, Question]:
    """Those that anybody was asked, as the first session to ask them did."""
    questions: dict[str, Question] = {}
    for of_session in asked:
        for name, question in of_session.items():
            first = questions.setdefault(name, question)
            questions[name] = first._replace(options=tuple(dict.fromkeys(first.options + question.options)))
    for name, rows in responses[~responses["question"].isin(list(questions))].groupby("question", sort=False):
        questions[name] = _inferred(rows)
    return questions if len(responses) else {}


def _inferred(rows: pd.DataFrame) -> Question:
    if rows["ended_by"].isin(["key", "click"]).any() or rows["correct"].notna().any():
        return Question("key")
    if rows["value"].notna().any():
        return Question("scale")
    options = tuple(sorted({option for answer in rows["answer"].unique() for option in ticked(answer)}))
    return Question("ticks" if rows["answer"].str.contains(TICK_SEPARATOR, regex=False).any() else "choice", options=options)


def ticked(answer: str) -> list[str]:
    return answer.split(TICK_SEPARATOR) if answer else []
