"""One participant's trials in one visit, with every random choice made."""

import hashlib
import math
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from pydantic import ValidationError

from tracker.errors import FovealError
from tracker.models import describe_errors
from tracker.study.manifest import Manifest
from tracker.study.model.design import Block, Design, Row, TrialsBlock
from tracker.study.model.names import fill
from tracker.study.model.slides import FROM_FILE, Slide, columns_named, resolve
from tracker.study.planning.counterbalancing import deal, groups_of, steps_of
from tracker.study.planning.orders import capped_order, least_shown
from tracker.study.presets.designs import design_of
from tracker.study.rows import Stock, stocks_of


class Trial(NamedTuple):
    """Plain data, since it is stored with the session for a later sitting to go on from."""

    block: str
    row: int
    values: Row  # The cells that its slides and conditions need.
    viewing: int = 1
    practice: bool = False
    jitter: Sequence[float] = ()  # For each slide with jitter, the share of it that this trial takes.


@dataclass
class Plan:
    design: Design
    visit: int
    groups: dict[str, str]
    trials: list[Trial]
    subsets: dict[str, list[str]] = field(default_factory=dict)  # Of the tables that are not shown whole.

    @property
    def blocks(self) -> list[Block]:
        """Those of the visit that this participant goes through."""
        used = {trial.block for trial in self.trials}
        blocks = self.design.visits[self.visit - 1].blocks
        return [each for each in blocks if (each.name in used if each.kind == "trials" else each.applies(self.groups))]

    def block_of(self, trial: Trial) -> TrialsBlock:
        return self.design.visits[self.visit - 1].trial_blocks[trial.block]

    def slides_of(self, trial: Trial) -> list[Slide]:
        """With their columns filled in and their jitter drawn."""
        shares = iter(trial.jitter)
        slides = []
        for template in self.block_of(trial).slides:
            try:
                slide = resolve(template, trial.values)
                self.design.check_slide(slide)
            except ValueError as error:
                cause = describe_errors(error) if isinstance(error, ValidationError) else error
                raise FovealError(f"{self.where(trial)} does not suit the slide {template.name!r}: {cause}.") from error
            if slide.jitter_s and slide.seconds is not None:
                slide.duration_s = slide.seconds + slide.jitter_s * next(shares, 0.5)
            slides.append(slide)
        return slides

    def pictures_of(self, trial: Trial) -> list[str]:
        """The files that it needs, without building its slides."""
        elements = [element for slide in self.block_of(trial).slides for element in slide.elements]
        names = [fill(element.content, trial.values) for element in elements if element.kind in FROM_FILE]
        return list(dict.fromkeys(filter(None, names)))

    def conditions_of(self, trial: Trial) -> Row:
        conditions = self.design.table(self.block_of(trial).table).conditions
        return {each.name: trial.values[each.name] for each in conditions if trial.values.get(each.name)}

    def where(self, trial: Trial) -> str:
        return f"Row {trial.row + 1} of the trial table {self.block_of(trial).table!r}"


def order_seed(study_seed: int, participant: str, visit: int = 1) -> int:
    text = f"{study_seed}:{participant}" + (f":{visit}" if visit > 1 else "")
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big") >> 1


def make_plan(
    manifest: Manifest,
    seed: int,
    trials: int | None = None,
    shown: Mapping[str, int] | None = None,
    number: int = 1,
    visit: int = 1,
    subsets: Mapping[str, list[str]] | None = None,
    stocks: Mapping[str, Stock] | None = None,
) -> Plan:
    """`seed` decides the order, and the participant's `number` the groups and conditions.

    `trials` caps the trials that are not practice. `shown` counts the participants who have seen each picture, and
    `subsets` are those of the same person's earlier visit. `stocks` spare many plans the reading of large tables.
    """
    design = design_of(manifest)
    if not 1 <= visit <= len(design.visits):
        raise FovealError(f"The study has no visit {visit}, only {len(design.visits)}. Add one in the Design step.")
    groups, place = groups_of(design, number)
    plan = Plan(design, visit, groups, [], dict(subsets or {}))
    rng = random.Random(seed)
    blocks = list(design.visits[visit - 1].trial_blocks.values())
    stocks = stocks or stocks_of(manifest, design, visit)
    tables = {name: _own_rows(manifest, plan, stock, place, shown or {}, rng) for name, stock in stocks.items()}
    chosen = [(block, _rows_of(block, tables[block.table].rows)) for block in blocks]
    chosen = [(block, rows) for block, rows in chosen if rows]
    cut: dict[str, set[int]] = {name: set() for name in tables}
    for blocks_left, (block, rows) in zip(range(len(chosen), 0, -1), chosen, strict=True):
        own = tables[block.table]
        order = _order(block, {number: row for number, row in rows.items() if number not in cut[block.table]}, rng)
        if trials is not None:  # A short run still tries every block, and goes back only to what it showed.
            order = order[: math.ceil(trials / blocks_left)]
            trials -= len(order)
            cut[block.table] |= rows.keys() - order
        practice = _rows_of(block, own.practice) or own.practice
        if order and practice:
            rehearsal = list(practice) * block.practice_trials
            _add_trials(plan, block, [practice], rehearsal[: block.practice_trials], seed, practice=True)
        _add_trials(plan, block, [rows, *_later_showings(plan, block, own)], order, seed, practice=False)
    return plan


class _OwnRows(NamedTuple):
    practice: dict[int, Row]
    rows: dict[int, Row]
    moved_on: Callable[[Mapping[str, int]], dict[int, Row]]


def _own_rows(
    manifest: Manifest, plan: Plan, stock: Stock, place: int, shown: Mapping[str, int], rng: random.Random
) -> _OwnRows:
    """The rows that this participant gets, by their number in the table, with their groups and conditions."""
    name = stock.name
    table = plan.design.table(name)
    rows = stock.rows
    rest = stock.rest
    if table.per_participant is not None and name in plan.subsets:
        rest = stock.labelled(plan.subsets[name])
    elif table.per_participant is not None:
        counts = {number: sum(shown.get(picture, 0) for picture in stock.pictures[number]) for number in rest}
        rest = least_shown(stock.classes, table.per_participant, counts, rng)
        plan.subsets[name] = [stock.label(number) for number in rest]

    def dealt(numbers: list[int], steps: Mapping[str, int] | None = None) -> dict[int, Row]:
        in_order = sorted(numbers)
        own = [rows[number] | plan.groups for number in in_order]
        filled = deal(own, table.conditions, f"{manifest.protocol.seed}:{name}", place, steps)
        found = dict(zip(in_order, filled, strict=True))
        return {number: found[number] for number in numbers}

    return _OwnRows(dealt(stock.practice), dealt(rest), partial(dealt, rest))


def _later_showings(plan: Plan, block: TrialsBlock, own: _OwnRows) -> list[dict[int, Row]]:
    """A row that is run again takes the next balanced levels, except those by which the block picked it."""
    conditions = plan.design.table(block.table).conditions
    moving = [each for each in conditions if each.rule == "balance" and not block.when.keys() & {each.name, *each.sets}]
    combinations = math.prod(len(each.levels) for each in moving)
    return [own.moved_on(steps_of(moving, showing)) for showing in range(1, min(block.times, combinations))]


def _rows_of(block: TrialsBlock, rows: dict[int, Row]) -> dict[int, Row]:
    for column in block.when:
        if rows and not any(column in row for row in rows.values()):
            raise FovealError(f"The block {block.name!r} picks rows by {column!r}, which is no column or group.")
    return {number: row for number, row in rows.items() if block.applies(row)}


def _order(block: TrialsBlock, rows: dict[int, Row], rng: random.Random) -> list[int]:
    numbers = list(rows)
    again = rng.sample(numbers, min(block.repeats, len(numbers)))
    if block.order == "table":
        return sorted(numbers) * block.times + again
    classes = {number: row.get(block.run_column) or None for number, row in rows.items()}
    return capped_order(numbers * block.times + again, classes, block.max_run, rng)


def _add_trials(
    plan: Plan, block: TrialsBlock, showings: list[dict[int, Row]], order: list[int], seed: int, practice: bool
) -> None:
    """`showings` has the rows as they are at their first showing, their second and so on, in a cycle."""
    needed = {column for slide in block.slides for column in columns_named(slide)}
    if order and (unknown := needed - {column for row in showings[0].values() for column in row}):
        raise FovealError(
            f"The block {block.name!r} shows the column {min(unknown)!r}, which its table {block.table!r} does not "
            "have. Add the column, or correct its name."
        )
    needed |= {column for form in plan.design.forms.values() for column in columns_named(form)}
    needed |= {condition.name for condition in plan.design.table(block.table).conditions}
    jittered = sum(slide.jitter_s > 0 for slide in block.slides)
    viewings: Counter[int] = Counter()
    for number in order:
        row = showings[viewings[number] % len(showings)][number]
        viewings[number] += 1
        values = {column: row.get(column, "") for column in sorted(needed)}
        jitter = _jitter_shares(seed, len(plan.trials), jittered)
        plan.trials.append(Trial(block.name, number, values, viewings[number], practice, jitter))


def check_trials(manifest: Manifest, plan: Plan, first: int = 0) -> None:
    """Raise now for a cell that would stop the session halfway."""
    known = {picture.name for picture in manifest.pictures}
    skip_key = manifest.protocol.skip_key.upper()
    checked = set()
    for trial in plan.trials[first:]:
        pictures = plan.pictures_of(trial)
        if unknown := [name for name in pictures if name not in known]:
            raise FovealError(
                f"{plan.where(trial)} shows {unknown[0]!r}, which is not one of the study's pictures. "
                "Add the picture, or correct its name."
            )
        # Trials that differ only in their pictures are alike in all else that can be wrong.
        kind = trial.block, *("" if cell in pictures else cell for cell in trial.values.values())
        if kind not in checked:
            checked.add(kind)
            if any(skip_key in slide.keys for slide in plan.slides_of(trial)):
                raise FovealError(
                    f"The block {trial.block!r} takes {skip_key} as an answer, and that is the key that skips a "
                    "picture. Choose another key for one of them."
                )


def _jitter_shares(seed: int, index: int, count: int) -> list[float]:
    if not count:
        return []
    rng = random.Random(f"{seed}:{index}")
    return [rng.random() for _ in range(count)]
