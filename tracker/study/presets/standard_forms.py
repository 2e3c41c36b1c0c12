"""The two forms that come with Foveal, in the study's own words."""

from collections.abc import Sequence
from typing import get_args

from tracker.study.model.forms import Form, Manikin, Question
from tracker.study.model.texts import Texts

EMOTIONS = ("amusement", "awe", "contentment", "excitement", "anger", "disgust", "fear", "sadness", "other")
_OLDEST = 130


def sam_form(text: Texts) -> Form:
    """The three manikins, emotions and liking, after Lu et al. (2017)."""
    manikins = [
        Question(name=name, style=name, ends=getattr(text, f"{name}_ends"), required=True) for name in get_args(Manikin)
    ]
    emotions = Question(
        name="emotions",
        kind="ticks",
        text=text.rating_emotions,
        choices=list(EMOTIONS),
        labels=text.emotion_names,
        other=text.other_emotion,
    )
    liking = Question(name="liking", text=text.rating_liking, labels=text.liking_steps)
    return Form(title=text.rating_feelings, questions=[*manikins, emotions, liking], reshow=True)


def demographics_form(text: Texts, names: Sequence[str]) -> Form:
    questions = []
    for name in names:
        shared = {"name": name, "text": getattr(text, name), "private": True}
        choices = list(dict.fromkeys(getattr(text, f"{name}_choices", ())))
        if name == "age":
            questions.append(Question(kind="number", low=0, high=_OLDEST, **shared))
        else:
            questions.append(Question(kind="choice" if choices else "text", choices=choices, **shared))
    return Form(title=text.demographics_title, text=text.demographics, questions=questions)
