"""Tables with a row for each rating: who rated which picture, on one scale or several."""

import hashlib
import math
from collections import defaultdict

from analysis.readers.columns.layout import Layout
from analysis.readers.recording.options import SCALES, ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.recording.trials import Showing
from analysis.readers.tables.cells import name_key, parse_number
from tracker.errors import FovealError
from tracker.study.pictures.matching import file_name


def read_ratings(layout: Layout, options: ReadOptions) -> list[Recording]:
    """One recording a participant. Rows that give other scales for the same picture are one trial."""
    path = layout.table.path
    lines, columns = layout.table.text_columns()
    trials: defaultdict[str, list[Showing]] = defaultdict(list)
    latest: dict[tuple[str, str], Showing] = {}
    for at, line in enumerate(lines):
        cells = {role: columns[column.number][at] for role, column in layout.roles.items()}
        answers = _answers(cells, f"{path}, line {line}")
        key = cells.get("participant", options.participant or ""), file_name(cells["picture"])
        if not all(key):
            if answers:
                raise FovealError(f"{path}, line {line}, lacks the participant or the picture. Correct or delete it.")
            continue
        if key not in latest or answers.keys() & latest[key].answers.keys():
            latest[key] = Showing(key[1], 0, 0, variables=layout.variables_in(cells))
            trials[key[0]].append(latest[key])
        latest[key].answers |= answers
    if not any(showing.answers for showing in latest.values()):
        raise FovealError(f"{path} has a header but no ratings. Export or copy it again.")
    recordings = []
    for participant, showings in trials.items():
        content = repr([participant, [(each.picture, sorted(each.answers.items())) for each in showings]])
        fingerprint = hashlib.sha256(content.encode()).hexdigest()
        recordings.append(Recording(path, layout.format.name, participant, showings=showings, fingerprint=fingerprint))
    return recordings


def _answers(cells: dict[str, str], where: str) -> dict[str, float]:
    written = {scale: cells[scale] for scale in SCALES if scale in cells}
    if "rating" in cells:
        question = cells.get("question") or "rating"
        written[name_key(question) if name_key(question) in SCALES else question] = cells["rating"]
    answers = {}
    for question, cell in written.items():
        try:
            # No rating reaches a thousand, so whichever mark the cell has is its decimal mark.
            answers[question] = parse_number(cell, "," if "," in cell else ".")
        except ValueError as error:
            raise FovealError(f"{where}: {cell[:60]!r} {error}.") from error
    return {question: value for question, value in answers.items() if not math.isnan(value)}
