"""Dealing groups to people and conditions to rows, so that both come out even."""

import math
import random
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import count, cycle

from tracker.errors import FovealError
from tracker.study.model.design import Condition, Design, Row
from tracker.study.model.names import fill


def _places(conditions: Sequence[Condition]) -> int:
    return math.prod(len(condition.levels) for condition in conditions if condition.rule != "given")


def round_size(design: Design) -> int:
    """How many participants it takes until every row has been in every condition, in every group."""
    groups = math.prod(map(len, design.groups.values()))
    return groups * math.lcm(*(_places(table.conditions) for table in design.tables.values()))


def groups_of(design: Design, number: int) -> tuple[dict[str, str], int]:
    """A participant number's level in each group, and its place among the people with those levels, from 0."""
    place = number - 1
    groups = {}
    for name, levels in design.groups.items():
        place, level = divmod(place, len(levels))
        groups[name] = levels[level]
    return groups, place


def next_number(design: Design, held: Collection[int], groups: Mapping[str, str] | None = None) -> int:
    """The first free number in the least filled place of a round, so that a drop-out's place is given out again.

    `groups` are levels that the participant must have.
    """
    size = round_size(design)
    filled = Counter((number - 1) % size for number in held)
    for name, level in (groups or {}).items():
        if level not in design.groups.get(name, ()):
            raise FovealError(f"The study has no group {name!r} with a level {level!r}. Check the spelling.")
    wanted = (groups or {}).items()
    places = [place for place in range(size) if wanted <= groups_of(design, place + 1)[0].items()]
    fewest = min(filled[place] for place in places)
    emptiest = {place for place in places if filled[place] == fewest}
    taken = set(held)
    return next(number for number in count(1) if (number - 1) % size in emptiest and number not in taken)


def deal(
    rows: Sequence[Row], conditions: Sequence[Condition], seed: str, place: int, steps: Mapping[str, int] | None = None
) -> list[Row]:
    """The rows with the columns that their conditions give them for one participant. `steps` move conditions on."""
    dealt = [dict(row) for row in rows]
    hands: list[tuple[int, ...]] = [()] * len(rows)  # What each row got so far, before it is moved on.
    full_rounds = place // _places(conditions)
    for condition in conditions:
        if condition.rule != "given":
            size = len(condition.levels)
            place, shift = divmod(place, size)
            shift += (steps or {}).get(condition.name, 0)
            rng = random.Random(f"{seed}:{condition.name}:{full_rounds if condition.rule == 'balance' else 0}")
            strata = _strata(rows, condition.within, hands)
            # Dealing in turn down a sorted list is even within every stretch of it, and so within every stratum.
            for turn, index in enumerate(sorted(rng.sample(range(len(rows)), len(rows)), key=strata.__getitem__)):
                hands[index] += (turn % size,)
                dealt[index][condition.name] = condition.levels[(turn + shift) % size]
        for row in dealt if condition.sets else ():
            if row.get(condition.name) in condition.levels:
                level = condition.levels.index(row[condition.name])
                row |= {column: fill(cells[level], row) for column, cells in condition.sets.items()}
    return dealt


def _strata(rows: Sequence[Row], within: Sequence[str], hands: Sequence[tuple[int, ...]]) -> list[tuple]:
    """What to sort rows by. Every other class runs backwards, so that odd rows do not pile up in the same cells."""
    classes = [tuple(row.get(column, "") for column in within) for row in rows]
    directions = dict(zip(sorted(set(classes)), cycle((1, -1))))
    return [(each, [directions[each] * level for level in hand]) for each, hand in zip(classes, hands, strict=True)]


def steps_of(conditions: Sequence[Condition], showing: int) -> dict[str, int]:
    """How far the balanced conditions move on for a row's nth showing, from 0: through each combination in turn."""
    steps = {}
    for condition in conditions:
        if condition.rule == "balance":
            showing, steps[condition.name] = divmod(showing, len(condition.levels))
    return steps
