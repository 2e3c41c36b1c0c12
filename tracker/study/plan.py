"""Which pictures a participant sees, in which order, and how long that takes."""

import hashlib
import math
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from tracker.errors import FovealError
from tracker.study.manifest import Manifest, Picture
from tracker.study.settings import ProtocolSettings, Task

# Rough allowances for the self-paced parts.
_READING_S, _CALIBRATION_S, _RATING_S, _BREAK_S = 90, 90, 12, 30
_SHUFFLES = 50
_SWAPS_PER_PICTURE = 5


class Planned(NamedTuple):
    picture: str
    task: Task
    viewing: int = 1
    practice: bool = False


def order_seed(study_seed: int, participant: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{study_seed}:{participant}".encode()).digest()[:4], "big") >> 1


def make_plan(
    manifest: Manifest, seed: int, trials: int | None = None, shown: Mapping[str, int] | None = None
) -> list[Planned]:
    """`trials` caps the trials that are not practice. `shown` counts the participants who have seen each picture."""
    protocol, rng = manifest.protocol, random.Random(seed)
    practice, pictures = split_practice(manifest)
    if not pictures:
        raise FovealError("The study has no pictures to show, practice aside. Add a folder of pictures to it.")
    classes = {picture.name: manifest.valence_class(picture) for picture in pictures}
    names = _subset(classes, protocol.pictures_per_participant, shown or {}, rng)
    plan: list[Planned] = []
    for tasks_left, task in zip(range(len(protocol.tasks), 0, -1), protocol.tasks, strict=True):
        repeats = rng.sample(names, min(protocol.repeats, len(names))) if task == "free-viewing" else []
        order = capped_order([*names, *repeats], classes, protocol.max_class_run, rng)
        if trials is not None:  # A short run still tries every task, and rates only what it showed.
            order = order[: math.ceil(trials / tasks_left)]
            trials, names = trials - len(order), list(dict.fromkeys(order))
        if order and practice:
            rehearsal = [practice[index % len(practice)].name for index in range(protocol.practice_trials)]
            plan += _numbered(rehearsal, task, practice=True)
        plan += _numbered(order, task, practice=False)
    return plan


def split_practice(manifest: Manifest) -> tuple[list[Picture], list[Picture]]:
    """Practice pictures and the rest. If none is marked, the most neutral are set aside, so no first look is spoilt."""
    practice = [picture for picture in manifest.pictures if picture.practice]
    if not practice:
        count = max(0, min(manifest.protocol.practice_trials, len(manifest.pictures) - 1))
        practice = sorted(manifest.pictures, key=lambda picture: abs((manifest.norm(picture, "valence") or 7) - 5))
        practice = practice[:count]
    names = {picture.name for picture in practice}
    return practice, [picture for picture in manifest.pictures if picture.name not in names]


def _numbered(names: list[str], task: Task, practice: bool) -> list[Planned]:
    seen: Counter[str] = Counter()
    plan = []
    for name in names:
        seen[name] += 1
        plan.append(Planned(name, task, seen[name], practice))
    return plan


def _subset(
    classes: Mapping[str, Hashable], size: int | None, shown: Mapping[str, int], rng: random.Random
) -> list[str]:
    """The least shown pictures, with each class given its share of the places."""
    if size is None or size >= len(classes):
        return list(classes)
    groups = _by_class(list(classes), classes)
    for group in groups.values():
        group.sort(key=lambda name: (shown.get(name, 0), rng.random()))
    quotas = {key: size * len(group) // len(classes) for key, group in groups.items()}
    rounded_down = [key for key, group in groups.items() if size * len(group) % len(classes)]
    spare = sorted(rounded_down, key=lambda key: (shown.get(groups[key][quotas[key]], 0), rng.random()))
    for key in spare[: size - sum(quotas.values())]:
        quotas[key] += 1
    return [name for key, group in groups.items() for name in group[: quotas[key]]]


def _by_class(names: Sequence[str], classes: Mapping[str, Hashable]) -> dict[Hashable, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[classes[name]].append(name)
    return groups


def shortest_run(counts: Mapping[Hashable, int]) -> int:
    """The longest run of one class that no order can avoid. Pictures with no class do not form runs."""
    total = sum(counts.values())
    return max((math.ceil(n / (total - n + 1)) for key, n in counts.items() if key is not None), default=1)


def capped_order(
    names: Sequence[str], classes: Mapping[str, Hashable], cap: int | None, rng: random.Random
) -> list[str]:
    """A random order with at most `cap` of a class in a row, or as few as the mix of classes allows."""
    groups = _by_class(names, classes)
    counts = {key: len(group) for key, group in groups.items()}
    cap = max(cap or len(names), shortest_run(counts))
    for _ in range(_SHUFFLES):  # Until no picture follows itself, where that can be had.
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
    return _stirred(sequence, cap, rng)


def _stirred(sequence: list[Hashable], cap: int, rng: random.Random) -> list[Hashable]:
    """Drawing under a cap leaves a large class for last, which would confound it with fatigue. Swaps undo that."""

    def too_long(at: int) -> bool:
        near = groupby(sequence[max(0, at - cap) : at + cap + 1])
        return any(key is not None and len(list(run)) > cap for key, run in near)

    for _ in range(_SWAPS_PER_PICTURE * len(sequence)):
        a, b = rng.randrange(len(sequence)), rng.randrange(len(sequence))
        if sequence[a] != sequence[b]:
            sequence[a], sequence[b] = sequence[b], sequence[a]
            if cap < len(sequence) and (too_long(a) or too_long(b)):
                sequence[a], sequence[b] = sequence[b], sequence[a]
    return sequence if rng.random() < 0.5 else sequence[::-1]


def expected_seconds(protocol: ProtocolSettings, plan: Sequence[Planned], calibrates: bool = True) -> float:
    """About how long a participant takes, self-paced pages included."""
    before_s = protocol.baseline_s + protocol.cross_s + protocol.cross_jitter_s / 2
    rating_s = min(_RATING_S, protocol.rating_limit_s or _RATING_S)
    total_s = _READING_S + calibrates * _CALIBRATION_S * (1 + protocol.calibration.guided_practice / 2)
    counts = Counter(planned.task for planned in plan)
    for task, count in counts.items():
        after_s, lead_in_s = (rating_s, protocol.sam_lead_in_s) if task == "sam" else (protocol.mask_s, protocol.mask_s)
        total_s += lead_in_s + count * (before_s + protocol.viewing_s(task) + after_s)
    breaks = max(0, len(counts) - 1) + sum((n - 1) // (protocol.break_every or n) for n in counts.values())
    return total_s + breaks * max(_BREAK_S, protocol.break_min_s)
