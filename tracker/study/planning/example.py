"""A design made concrete, for its author to look at."""

from contextlib import suppress
from typing import NamedTuple

from tracker.study.manifest import Manifest
from tracker.study.model.design import VALENCE_CLASS, Design, Row, TrialsBlock
from tracker.study.model.slides import Slide, resolve
from tracker.study.planning.counterbalancing import deal, groups_of, round_size
from tracker.study.planning.plan import make_plan, order_seed
from tracker.study.rows import picture_row

_FIRST_ROWS = 24


def _first_rows(manifest: Manifest, design: Design, name: str) -> list[Row]:
    """As the first participant gets them, without the work that the whole table would take."""
    table = design.table(name)
    rows = [{"picture": each.name} for each in manifest.pictures[:_FIRST_ROWS]] if table.rows is None else table.rows
    rows = rows[:_FIRST_ROWS] or [{VALENCE_CLASS: "any"}] * 2
    named = {row.get("picture") for row in rows}
    known = {each.name: picture_row(manifest, each) for each in manifest.pictures if each.name in named}
    groups = groups_of(design, 1)[0]
    return deal([row | known.get(row.get("picture", ""), {}) | row | groups for row in rows], table.conditions, name, 0)


def column_names(manifest: Manifest, design: Design, table: str) -> list[str]:
    names = dict.fromkeys(name for row in _first_rows(manifest, design, table) for name in row)
    return sorted(names, key=lambda name: name not in ("picture", VALENCE_CLASS))


def example_slides(manifest: Manifest, design: Design, block: TrialsBlock) -> list[Slide]:
    """One trial's slides. A slide that its row does not suit stays as it is written."""
    rows = _first_rows(manifest, design, block.table)
    row = next(filter(block.applies, rows), rows[0])
    slides = list(block.slides)
    for index, slide in enumerate(slides):
        with suppress(ValueError):
            slides[index] = resolve(slide, row)
    return slides


class Walkthrough(NamedTuple):
    summary: str
    rows: list[Row]  # One for each trial.


def walkthrough(manifest: Manifest, number: int, participant: str, visit: int) -> Walkthrough:
    plan = make_plan(manifest, order_seed(manifest.protocol.seed, participant, visit), number=number, visit=visit)
    summary = [f"{name.capitalize()}: {level}." for name, level in plan.groups.items()]
    summary.append(f"Blocks: {', '.join(block.name for block in plan.blocks)}.")
    if (size := round_size(plan.design)) > 1:
        summary.append(f"Conditions come out even after every {size} participants.")
    if plan.subsets:
        summary.append("Which rows they get also depends on what earlier participants saw.")
    pictures = {picture.name for picture in manifest.pictures}
    rows = [
        {"block": trial.block + ", practice" * trial.practice}
        | {name: cell for name, cell in trial.values.items() if name.startswith("picture")}
        | {name: cell for name, cell in trial.values.items() if cell in pictures}
        | plan.conditions_of(trial)
        | trial.values
        for trial in plan.trials
    ]
    return Walkthrough(" ".join(summary), rows)
