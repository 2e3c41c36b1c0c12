"""Groups of observers, from the private demographics or typed in by the analyst."""

from collections import Counter

import pandas as pd

from analysis.dataset.settings import HAND_GROUPS, AnalysisSettings
from tracker.participants.private import read_demographics
from tracker.session.reader import Session
from tracker.study.folder import Study

# A smaller group's results would be one or two people's, so it is neither named nor compared.
MIN_GROUP_SIZE = 3


def grouping_choices(study: Study, settings: AnalysisSettings) -> list[str]:
    """The values that `group_by` can take in this study."""
    questions = {question for answers in read_demographics(study).values() for question in answers}
    return sorted(questions) + ([HAND_GROUPS] if settings.groups else [])


def observer_groups(study: Study, settings: AnalysisSettings, sessions: list[Session]) -> dict[str, str]:
    """Each participant's group. Those with no answer, or in a group of under three, have none."""
    question = settings.group_by
    if question is None:
        return {}
    given, participants = settings.groups, {session.info.participant for session in sessions}
    if question != HAND_GROUPS:
        demographics = read_demographics(study, [session.path for session in sessions])
        given = {who: answers.get(question, "") for who, answers in demographics.items()}
    answers = {who: text for who, answer in given.items() if who in participants and (text := str(answer).strip())}
    numbers = pd.to_numeric(pd.Series(answers, dtype=object), errors="coerce").dropna()
    if question != HAND_GROUPS and len(numbers) > len(answers) / 2:
        middle = numbers.median()
        answers = {who: "upper half" if value > middle else "lower half" for who, value in numbers.items()}
    spelling: dict[str, str] = {}
    return large_groups({who: spelling.setdefault(text.casefold(), text) for who, text in sorted(answers.items())})


def large_groups(groups: dict[str, str]) -> dict[str, str]:
    sizes = Counter(groups.values())
    return {who: group for who, group in groups.items() if sizes[group] >= MIN_GROUP_SIZE}
