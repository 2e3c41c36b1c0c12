"""Whose each file of private answers is."""

from collections import defaultdict
from pathlib import Path

from tracker.participants.identity import Person, Register, id_key
from tracker.participants.private import PrivateAnswers, read_private


def private_answers(register: Register) -> dict[Person | None, dict[Path, PrivateAnswers]]:
    """Each person's files, in the order of their names. Those that fit nobody, or several people, are under None."""
    everybody = [*register.people, *register.returned]
    by_token = defaultdict(list)
    by_id = defaultdict(list)
    for person in everybody:
        for session in person.sessions:
            by_token[session.info.person].append((person, session.path.stem))
            if not session.info.person:
                by_id[id_key(session.info.participant)].append((person, session.path.stem))
    found: dict[Person | None, dict[Path, PrivateAnswers]] = defaultdict(dict)
    for path, answers in read_private(register.study):
        fitting = by_token[answers.person] if answers.person else by_id[id_key(answers.participant)]
        owners = {person for person, stem in fitting if stem == path.stem} or {person for person, _ in fitting}
        found[owners.pop() if len(owners) == 1 else None][path] = answers
    return dict(found)
