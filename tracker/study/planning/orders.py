"""Picking a trial table's rows, by their numbers, and putting them in a random order."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any

_SHUFFLES = 50
_SWAPS_PER_ROW = 5


def least_shown(
    classes: Mapping[int, Hashable], size: int | None, shown: Mapping[int, int], rng: random.Random
) -> list[int]:
    """The least shown rows, with each class given its share of the places."""
    if size is None or size >= len(classes):
        return list(classes)
    groups = _by_class(list(classes), classes)
    for group in groups.values():
        group.sort(key=lambda row: (shown.get(row, 0), rng.random()))
    return first_of_each(groups, size, lambda row: shown.get(row, 0), rng)


def first_of_each(groups: Mapping[Any, Any], size: int, shown: Callable[[int], int], rng: random.Random) -> list[int]:
    """`groups` has each class's rows, the least shown first, and more than `size` in all."""
    total = sum(map(len, groups.values()))
    quotas = {key: size * len(group) // total for key, group in groups.items()}
    rounded_down = [key for key, group in groups.items() if size * len(group) % total]
    spare = sorted(rounded_down, key=lambda key: (shown(groups[key][quotas[key]]), rng.random()))
    for key in spare[: size - sum(quotas.values())]:
        quotas[key] += 1
    return [row for key, group in groups.items() for row in group[: quotas[key]]]


def _by_class(rows: Sequence[int], classes: Mapping[int, Hashable]) -> dict[Hashable, list[int]]:
    groups = defaultdict(list)
    for row in rows:
        groups[classes[row]].append(row)
    return groups


def shortest_run(counts: Mapping[Hashable, int]) -> int:
    """The longest run of one class that no order can avoid. Rows with no class do not form runs."""
    total = sum(counts.values())
    return max((math.ceil(n / (total - n + 1)) for key, n in counts.items() if key is not None), default=1)


def capped_order(
    rows: Sequence[int], classes: Mapping[int, Hashable], cap: int | None, rng: random.Random
) -> list[int]:
    """A random order with at most `cap` of a class in a row, or as few as the mix of classes allows."""
    groups = _by_class(rows, classes)
    counts = {key: len(group) for key, group in groups.items()}
    cap = max(cap or len(rows), shortest_run(counts))
    for _ in range(_SHUFFLES):  # Until no row follows itself, where that can be had.
        decks = {key: rng.sample(group, len(group)) for key, group in groups.items()}
        order = [decks[key].pop() for key in _class_sequence(dict(counts), cap, rng)]
        if all(first != second for first, second in pairwise(order)):
            break
    return order


def _class_sequence(left: dict[Hashable, int], cap: int, rng: random.Random) -> list[Hashable]:
    """Draw classes by how many of each are left, never one that would force too long a run later."""
    sequence: list[Hashable] = []
    run = 0
    for total in range(sum(left.values()), 0, -1):
        last = sequence[-1] if sequence else None
        urgent = [key for key, count in left.items() if key is not None and count > cap * (total - count)]
        allowed = [key for key in urgent or left if left[key] and (key is None or key != last or run < cap)]
        key = rng.choices(allowed, [left[key] for key in allowed])[0]
        run = run + 1 if key == last else 1
        left[key] -= 1
        sequence.append(key)
    return _shuffled_under_cap(sequence, cap, rng)


def _shuffled_under_cap(sequence: list[Hashable], cap: int, rng: random.Random) -> list[Hashable]:
    """Drawing under a cap leaves a large class for last, which would confound it with fatigue. Swaps undo that."""

    def too_long(at: int) -> bool:
        near = groupby(sequence[max(0, at - cap) : at + cap + 1])
        return any(key is not None and len(list(run)) > cap for key, run in near)

    for _ in range(_SWAPS_PER_ROW * len(sequence)):
        a = rng.randrange(len(sequence))
        b = rng.randrange(len(sequence))
        if sequence[a] != sequence[b]:
            sequence[a], sequence[b] = sequence[b], sequence[a]
            if cap < len(sequence) and (too_long(a) or too_long(b)):
                sequence[a], sequence[b] = sequence[b], sequence[a]
    return sequence if rng.random() < 0.5 else sequence[::-1]
