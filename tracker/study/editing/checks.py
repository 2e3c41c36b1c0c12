"""What in a design would keep a session from running, or spoil its results."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from tracker.errors import FovealError
from tracker.study.editing.changes import users_of_form
from tracker.study.manifest import Manifest
from tracker.study.model.design import Design, Row
from tracker.study.model.names import fill
from tracker.study.planning.counterbalancing import deal, groups_of, round_size
from tracker.study.planning.plan import check_trials, make_plan
from tracker.study.presets.designs import design_of
from tracker.study.presets.pairing import compared_column
from tracker.study.rows import picture_row, split_practice, table_rows
from tracker.wording import some_of

LARGE_DIFFERENCE = 0.5  # In pooled SDs: enough to explain a pupil effect by itself.
UNEVEN_RATIO = 1.5  # The commonest level against the rarest.
SHARE_GAP = 0.25  # Between two levels, in the share that goes with something else or in the mean place in the order.
_MOST_ROWS = 600
_MOST_PEOPLE = 48


class Shown(NamedTuple):
    """One picture on a trial's main slide."""

    kind: str
    slot: str
    luminance: float | None
    picture: str


class _Trial(NamedTuple):
    conditions: Row
    pictures: list[Shown]
    place: float  # In the order of its task, from 0 to 1, where chance does not decide it.


def problems(manifest: Manifest) -> list[str]:
    """What keeps a session from starting: the first such fault of each visit."""
    design = design_of(manifest)
    found = []
    for visit in range(1, len(design.visits) + 1):
        try:
            for number in range(1, min(_MOST_PEOPLE, math.prod(map(len, design.groups.values()))) + 1):
                check_trials(manifest, make_plan(manifest, 0, number=number, visit=visit))
        except FovealError as error:
            found.append(str(error))
    return list(dict.fromkeys(found))


def flags(manifest: Manifest) -> list[str]:
    """Imbalance and confounds that remain over a full round of participants. The design must have no problems."""
    design = design_of(manifest)
    column = compared_column(manifest)
    tasks = _round_of_trials(manifest, design, column)
    found: dict[str, list[str]] = defaultdict(list)
    for task, trials in tasks.items():
        for flag in _flags(trials, column, min(round_size(design), _MOST_PEOPLE)):
            found[flag].append(task)
    placed = [flag if len(where) == len(tasks) else f"{flag} (In {some_of(where)}.)" for flag, where in found.items()]
    return [*_unfinished_forms(design), *placed]


def _unfinished_forms(design: Design) -> Iterator[str]:
    for name, form in design.forms.items():
        bare = [each.name for each in form.questions if not (each.text or each.ends or each.labels or each.choices)]
        if not users_of_form(design, name):
            yield f"The form {name} is never shown. Add it as a block or a slide."
        elif bare and not (form.title or form.text):
            yield f"The form {name} does not say what it asks. Write the text of {some_of(bare)}."


def _round_of_trials(manifest: Manifest, design: Design, column: str) -> dict[str, list[_Trial]]:
    pictures = {each.name: (picture_row(manifest, each).get(column, ""), each.luminance) for each in manifest.pictures}
    tables = {}
    for name in {block.table for visit in design.visits for block in visit.trial_blocks.values()}:
        rows = table_rows(manifest, design, name)
        numbers = split_practice(manifest, design, name, rows)[1]
        tables[name] = [rows[n] for n in sorted(random.Random(0).sample(numbers, min(len(numbers), _MOST_ROWS)))]
    tasks = defaultdict(list)
    for number in range(1, min(round_size(design), _MOST_PEOPLE) + 1):
        groups, place = groups_of(design, number)
        dealt = {
            name: deal([row | groups for row in rows], design.table(name).conditions, name, place)
            for name, rows in tables.items()
        }
        for visit in design.visits:
            runs = defaultdict(list)
            for block in visit.trial_blocks.values():
                runs[block.task or block.name].append((block, list(filter(block.applies, dealt[block.table]))))
            for task, blocks in runs.items():
                total = sum(len(rows) for _, rows in blocks)
                before = 0
                for block, rows in blocks:
                    names = [condition.name for condition in design.table(block.table).conditions]
                    elements = [each for each in block.slides[block.main_index].elements if each.kind == "picture"]
                    for index, row in enumerate(rows):
                        files = [(fill(each.content, row), fill(each.slot, row)) for each in elements]
                        shown = [Shown(pictures[f][0], slot, pictures[f][1], f) for f, slot in files if f in pictures]
                        within = index + 0.5 if block.order == "table" and block.times == 1 else len(rows) / 2
                        conditions = {name: row[name] for name in names if row.get(name)}
                        tasks[task].append(_Trial(conditions, shown, (before + within) / total))
                    before += len(rows)
    return tasks


def _flags(trials: list[_Trial], column: str, people: int) -> Iterator[str]:
    names = list(dict.fromkeys(name for trial in trials for name in trial.conditions))
    for name in names:
        own = [(trial.conditions[name], trial) for trial in trials if name in trial.conditions]
        counts = Counter(sorted(level for level, _ in own)).most_common()
        if counts[0][1] >= UNEVEN_RATIO * counts[-1][1] and counts[0][1] - counts[-1][1] > people:
            shares = some_of([f"{count / len(own):.0%} {level}" for level, count in counts])
            yield f"The levels of {name} are uneven: {shares}."
        places = _grouped([(level, trial.place) for level, trial in own])
        early, *_, late = sorted([*places] * 2, key=lambda level: fmean(places[level]))
        if fmean(places[late]) - fmean(places[early]) >= SHARE_GAP:
            yield f"Order goes with {name}: {early} comes before {late}. Shuffle the rows or vary the blocks' order."
    for first, second in combinations(names, 2):
        both = [trial.conditions for trial in trials if {first, second} <= trial.conditions.keys()]
        if link := _link([(each[first], each[second]) for each in both]):
            yield f"The conditions {first} and {second} go together: {link}."
    shown = [picture for trial in trials for picture in trial.pictures if picture.kind]
    if link := _link([(picture.kind, picture.slot) for picture in shown]):
        yield f"Place on the screen goes with {column}: {link}. Balance the side."
    by_kind = {(picture.kind, picture.picture): picture.luminance for picture in shown}
    for name in dict.fromkeys([column, *names]):
        levels = (
            by_kind
            if name == column
            else {
                (trial.conditions[name], picture.picture): picture.luminance
                for trial in trials
                if name in trial.conditions
                for picture in trial.pictures
            }
        )
        values = _grouped([(level, luminance) for (level, _), luminance in levels.items() if luminance is not None])
        if (gap := widest_gap(values)) and gap[2] >= LARGE_DIFFERENCE:
            yield f"Luminance goes with {name}: {gap[1]} pictures are {gap[2]:.1f} SD brighter than {gap[0]} ones."


def _grouped(pairs: list[tuple[str, float]]) -> dict[str, list[float]]:
    groups = defaultdict(list)
    for level, value in pairs:
        groups[level].append(value)
    return groups


def _link(pairs: list[tuple[str, str]]) -> str:
    """The widest difference between two levels in how often they go with one value, in words, if it is large."""
    totals = Counter(level for level, _ in pairs)
    counts = Counter(pairs)
    widest = (SHARE_GAP, "")
    for value in sorted({value for _, value in pairs}) if len(totals) <= _MOST_PEOPLE else ():
        shares = sorted((counts[level, value] / total, level) for level, total in totals.items())
        least, rare = shares[0]
        most, common = shares[-1]
        if most - least > widest[0]:
            widest = most - least, f"{value} has {most:.0%} of {common} and {least:.0%} of {rare}"
    return widest[1]


def widest_gap(values: dict[str, list[float]]) -> tuple[str, str, float] | None:
    """The levels with the lowest and the highest mean, and how many pooled SDs lie between them."""
    means = {level: fmean(each) for level, each in values.items() if len(each) > 1}
    if len(means) < 2:
        return None
    squares = sum((value - means[level]) ** 2 for level in means for value in values[level])
    spread = math.sqrt(squares / sum(len(values[level]) - 1 for level in means))
    low, *_, high = sorted(means, key=means.__getitem__)
    return (low, high, (means[high] - means[low]) / spread) if spread > 1e-9 else None
