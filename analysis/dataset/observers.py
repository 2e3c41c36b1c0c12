"""Groups of observers, from the private demographics or typed in by the analyst."""

from collections import Counter

import pandas as pd

from analysis.dataset.long_tables import numbers_or_classes
from analysis.dataset.settings import HAND_GROUPS, AnalysisSettings
from tracker.participants.details import details_of, load_details
from tracker.participants.identity import Person, Register
from tracker.participants.ownership import private_answers
from tracker.participants.private import read_demographics
from tracker.session.info import Kind
from tracker.study.folder import Study

# A smaller group's results would be one or two people's, so it is neither named nor compared.
MIN_GROUP_SIZE = 3


def grouping_choices(study: Study, settings: AnalysisSettings) -> list[str]:
    """The values that `group_by` can take in this study."""
    rows = [*read_demographics(study).values(), *load_details(study, private=True).values()]
    questions = {question for answers in rows for question in answers}
    return sorted(questions) + ([HAND_GROUPS] if settings.groups else [])


def assigned_groups(register: Register, people: list[Person]) -> pd.DataFrame:
    """A row for each participant. The group that a session ran under comes before what a table says today."""
    details = details_of(register, private=False)
    rows = [dict(details.get(person, {})) for person in people]
    for row, person in zip(rows, people, strict=True):
        for session in person.sessions:
            row.update(session.info.groups)
    table = pd.DataFrame(rows, pd.Index([person.label for person in people], name="participant"), dtype=object)
    return pd.DataFrame({name: numbers_or_classes(table[name].mask(table[name] == "")) for name in table}, table.index)


def people_answers(register: Register, kind: Kind) -> dict[str, dict[str, str]]:
    """Each participant's private answers outside trials, and the lab's private columns, by name."""
    details = details_of(register, private=True)
    found = {person.label: dict(row) for person, row in details.items() if row and person.kind == kind}
    for person, files in private_answers(register).items():
        if person in register.people and person.kind == kind:
            for answers in files.values():
                found.setdefault(person.label, {}).update(answers.demographics)
    return found


def observer_groups(
    settings: AnalysisSettings, people: list[Person], private: dict[str, dict[str, str]]
) -> dict[str, str]:
    """Each participant's group. Those with no answer, or in a group of under three, have none."""
    question = settings.group_by
    if question is None:
        return {}
    participants = {person.label for person in people}
    given = {who: answers.get(question, "") for who, answers in private.items()}
    if question == HAND_GROUPS:
        given = {each.label: group for who, group in settings.groups.items() for each in people if each.answers_to(who)}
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
