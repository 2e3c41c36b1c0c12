"""Which of a table's columns plays which role, by its format and the user's answers."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from analysis.readers.columns.formats import FIXATIONS, FORMATS, SAMPLES, WRONG_KINDS, Format, Names, Points
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from analysis.readers.tables.blocks import Batch
from analysis.readers.tables.cells import clean_text, is_missing, name_key, validity_code
from analysis.readers.tables.table import Table, open_table
from tracker.errors import FovealError
from tracker.session.tables import EYES
from tracker.wording import some_of

Finder = Callable[..., int | None]
_POINT_ROLES = [f"{eye}{axis}" for eye in ("", "left_", "right_") for axis in "xy"]


class Column(NamedTuple):
    number: int
    part: tuple[int, int] | None = None
    """For cells such as `(x, y, z)`: which part, and of how many."""


@dataclass(frozen=True)
class Layout:
    table: Table
    format: Format
    roles: dict[str, Column]
    time_unit: str | None = None
    unit: str | None = None
    origin: str | None = None

    @property
    def eyes(self) -> list[str]:
        """The eyes that have gaze columns of their own."""
        return [eye for eye in EYES if {f"{eye}_x", f"{eye}_y"} <= set(self.roles)]

    @cached_property
    def valid_codes(self) -> Names:
        """Some tools write 1 for a found eye and others 0. Where the gaze moves under only one of them, that is it."""
        codes = self.format.valid_codes
        for eye in EYES:
            flag, x = self.roles.get(f"{eye}_valid"), self.roles.get(f"{eye}_x", self.roles.get("x"))
            if flag is not None and x is not None:
                pairs = zip(self.table.head_cells(flag.number), self.table.head_cells(x.number), strict=True)
                spread = Counter(code for code, _ in {(validity_code(code), cell) for code, cell in pairs})
                moving = {code for code, positions in spread.items() if positions >= 10}
                if moving & {"0", "1"} and not moving & set(codes):
                    return (*(moving & {"0", "1"}), *(code for code in codes if not code.isdigit()))
        return codes

    def cells(self, batch: Batch, row: int) -> dict[str, str]:
        """One row's text, by role."""
        _, cells = batch.row_at(row)
        return {role: clean_text(cells[at]) for role, (at, _) in self.roles.items() if at < len(cells)}

    @property
    def missing(self) -> list[str]:
        """The roles without which the table cannot be read."""
        if self.format.kind == "messages":
            return []
        needed = ["picture", "x", "y", "duration"] if self.format.kind == "fixations" else ["time"]
        needed += ["x", "y"] if self.format.kind == "samples" and not self.eyes else []
        return [role for role in needed if role not in self.roles]


def read_layout(path: Path, options: ReadOptions) -> Layout:
    """The layout of a table that can be read as it is."""
    layout = draft_layout(path, options)
    if layout.missing:
        refuse_wrong_kind(layout)
        columns = some_of([repr(name[:40]) for name in layout.table.columns], 8)
        raise NeedsAnswer(
            f"{path} is not a gaze file that Foveal knows: it has no column for {', '.join(layout.missing)}.",
            f"Its columns are {columns}. "
            "Samples are `time_ms,x,y` and fixations `participant,picture,x,y,duration_ms`. "
            f"Rename the columns, or map each with --column {layout.missing[0]}=NAME.",
            "columns",
        )
    return layout


def refuse_wrong_kind(layout: Layout) -> None:
    for names, advice in WRONG_KINDS:
        if _finder(layout.table.columns)(*names) is not None:
            raise FovealError(f"{layout.table.path} {advice}")


def draft_layout(path: Path, options: ReadOptions) -> Layout:
    """As much of the layout as can be found. Roles may still be missing."""
    mapped = {name_key(name) for name in options.columns.values() if name}

    def recognises(header: list[str]) -> bool:
        return _format_of(header) is not None or (len(mapped) > 1 and mapped <= set(map(name_key, header)))

    table = open_table(path, recognises)
    kind = _format_of(table.columns)
    if kind in (None, SAMPLES, FIXATIONS):
        kind = _plain_format(table, options)
    assert kind is not None
    return _with_answers(_detect(table, kind), options)


def _plain_format(table: Table, options: ReadOptions) -> Format:
    """Fixations have durations and pictures, and samples have times. Two signs out of the three decide."""
    if options.columns.get("duration"):
        return FIXATIONS
    if options.columns.get("time") or options.columns.get("duration") == "":
        return SAMPLES
    has_duration, has_time = (table.find(*(clock.name for clock in kind.clocks)) for kind in (FIXATIONS, SAMPLES))
    has_picture = table.find(*FIXATIONS.needs) is not None
    return FIXATIONS if [has_duration is not None, has_picture, has_time is None].count(True) >= 2 else SAMPLES


def _finder(header: list[str]) -> Finder:
    places = {name_key(name): i for i, name in enumerate(header)}
    return lambda *names: next((places[key] for key in map(name_key, names) if key in places), None)


def _format_of(header: list[str]) -> Format | None:
    find = _finder(header)
    for kind in FORMATS:
        if find(*(clock.name for clock in kind.clocks)) is None or (kind.needs and find(*kind.needs) is None):
            continue
        if kind.kind == "messages" and find(*kind.columns["message"]) is not None:
            return kind if sum(map(bool, header)) <= 3 else None  # With more, it may be gaze under unknown names.
        if any(_point_columns(find, points) for points in kind.points):
            return kind
    return None


def _axes(find: Finder, names: Names, axes: str, eye: str = "") -> dict[str, Column]:
    """The column of each axis, whether each has its own or they share a cell."""
    found = {}
    for part, axis in enumerate(axes):
        number = find(*(name.format(eye=eye, axis=axis) for name in names))
        if number is not None:
            found[axis] = Column(number, None if "{axis}" in names[0] else (part, len(axes)))
    return found


def _point_columns(find: Finder, points: Points) -> dict[str, Column]:
    roles: dict[str, Column] = {}
    for eye in EYES if "{eye}" in points.name else ("",):
        if len(axes := _axes(find, (points.name,), "xy", eye)) == 2:
            roles |= {f"{eye}_{axis}".lstrip("_"): column for axis, column in axes.items()}
    return roles


def _detect(table: Table, kind: Format) -> Layout:
    roles: dict[str, Column] = {}
    for role, names in kind.columns.items():
        for eye in EYES if "{eye}" in role else ("",):
            if "{axis}" in role:
                axes = _axes(table.find, names, "xyz", eye)
                roles |= {role.format(eye=eye, axis=axis): column for axis, column in axes.items()}
            elif (number := table.find(*(name.format(eye=eye) for name in names))) is not None:
                roles[role.format(eye=eye)] = Column(number)
    clocks = [(clock, number) for clock in kind.clocks if (number := table.find(clock.name)) is not None]
    # A spreadsheet rounds long stamps until they stand still. Another clock in the file may have survived.
    running = [each for each in clocks if len(set(table.head_cells(each[1]))) > 0.1 * len(table.head)]
    layout = Layout(table, kind, roles)
    for clock, number in (running or clocks)[:1]:
        roles["duration" if kind.kind == "fixations" else "time"] = Column(number)
        layout = replace(layout, time_unit=clock.unit)
    present = [(points, found) for points in kind.points if (found := _point_columns(table.find, points))]
    if not present:
        roles |= _axes(table.find, ("{axis}",), "xy") if kind in (SAMPLES, FIXATIONS) else {}
        return layout
    # An export lists every ticked column, also those that this kind of recording never fills.
    filled = (option for option in present if any(_has_data(table, column) for column in option[1].values()))
    points, found = next(filled, present[0])
    roles |= found
    on_screen, in_mm = _axes(table.find, kind.ruler[0], "xy"), _axes(table.find, kind.ruler[1], "xyz")
    if on_screen.get("x") == roles.get("left_x") is not None and len(in_mm) > 1:
        roles |= {f"ruler_{axis}": column for axis, column in in_mm.items()}
    return replace(layout, unit=points.unit, origin=points.origin)


def _has_data(table: Table, column: Column) -> bool:
    return not all(map(is_missing, table.head_cells(column.number)))


def _with_answers(layout: Layout, options: ReadOptions) -> Layout:
    roles, table, answers = dict(layout.roles), layout.table, {}
    for role, name in options.columns.items():
        number = table.columns.index(name) if name in table.columns else table.find(name)
        if name and number is None:
            raise FovealError(f"{table.path} has no column {name!r}. Its columns are {some_of(table.columns, 12)}.")
        if number is None or not name:
            roles.pop(role, None)
        elif role not in roles or roles[role].number != number:
            answers[role] = Column(number)
    if set(answers) & set(_POINT_ROLES):
        # What the format knows about its own gaze columns says nothing about these.
        per_eye = bool(set(answers) & set(_POINT_ROLES[2:]))
        for role in [*(_POINT_ROLES[:2] if per_eye else _POINT_ROLES[2:]), "ruler_x", "ruler_y", "ruler_z"]:
            roles.pop(role, None)
        layout = replace(layout, unit=None, origin=None)
    if {"time", "duration"} & set(answers):
        layout = replace(layout, time_unit=None)
    unit = options.position_unit or layout.unit
    origin = options.origin or layout.origin
    return replace(
        layout, roles=roles | answers, time_unit=options.time_unit or layout.time_unit, unit=unit, origin=origin
    )
