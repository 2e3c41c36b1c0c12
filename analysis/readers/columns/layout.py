"""Which of a table's columns plays which role, by its format and the user's answers."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median
from typing import NamedTuple

from analysis.readers.columns.formats import Format, Names, Points
from analysis.readers.recording.eyes import MAX_PUPIL_MM
from analysis.readers.recording.messages import is_picture_file
from analysis.readers.recording.options import ReadOptions
from analysis.readers.tables.blocks import Batch
from analysis.readers.tables.cells import clean_text, is_missing, name_key, number_or_nan, validity_code
from analysis.readers.tables.table import Table
from tracker.session.tables import EYES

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
    variables: tuple[str, ...] = ()
    """The columns that may be conditions. Each has the role `variable NAME`."""

    @property
    def free_columns(self) -> list[str]:
        """Those that Foveal has no use for by itself."""
        used = {column.number for role, column in self.roles.items() if not role.startswith("variable ")}
        return [name for number, name in enumerate(self.table.columns) if name and number not in used]

    def variables_in(self, cells: dict[str, str]) -> dict[str, str]:
        return {name: cells.get(f"variable {name}", "") for name in self.variables}

    @cached_property
    def has_arbitrary_pupil(self) -> bool:
        """By its name, or because no pupil is so many millimetres wide."""
        columns = [self.roles[role].number for eye in EYES if (role := f"{eye}_pupil") in self.roles]
        if {name_key(self.table.columns[number]) for number in columns} & set(
            map(name_key, self.format.arbitrary_pupils)
        ):
            return True
        sizes = [
            number_or_nan(cell, self.table.decimal)
            for number in columns
            for cell in self.table.head_cells(number)[:500]
        ]
        measured = [size for size in sizes if size > 0]
        return self.format.is_plain and bool(measured) and not 1 < median(measured) < MAX_PUPIL_MM

    @property
    def eyes(self) -> list[str]:
        """The eyes that have gaze columns of their own."""
        return [eye for eye in EYES if {f"{eye}_x", f"{eye}_y"} <= set(self.roles)]

    @cached_property
    def valid_codes(self) -> Names:
        """Some tools write 1 for a found eye and others 0. Where the gaze moves under only one of them, that is it."""
        codes = self.format.valid_codes
        for eye in EYES:
            flag = self.roles.get(f"{eye}_valid")
            x = self.roles.get(f"{eye}_x", self.roles.get("x"))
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
        if self.format.kind == "ratings":
            return [role for role in ("participant", "picture") if role not in self.roles]
        needed = ["picture", "x", "y", "duration"] if self.format.kind == "fixations" else ["time"]
        if self.format.on_screen and "trial" in self.roles:  # Any of the trial's variables may name its picture.
            needed.remove("picture")
        if "end" in self.roles and self.roles["end"] == self.roles.get("duration"):
            needed.append("start")
        needed += ["x", "y"] if self.format.kind == "samples" and not self.eyes else []
        return [role for role in needed if role not in self.roles]


def finder(header: list[str]) -> Finder:
    places = {name_key(name): i for i, name in enumerate(header)}
    return lambda *names: next((places[key] for key in map(name_key, names) if key in places), None)


def _axes(find: Finder, names: Names, axes: str, eye: str = "") -> dict[str, Column]:
    """The column of each axis, whether each has its own or they share a cell."""
    found = {}
    for part, axis in enumerate(axes):
        number = find(*(name.format(eye=eye, e=eye[:1], axis=axis) for name in names))
        if number is not None:
            found[axis] = Column(number, None if "{axis}" in names[0] else (part, len(axes)))
    return found


def point_columns(find: Finder, points: Points) -> dict[str, Column]:
    roles: dict[str, Column] = {}
    for eye in EYES if "{e" in points.name else ("",):
        if len(axes := _axes(find, (points.name,), "xy", eye)) == 2:
            roles |= {f"{eye}_{axis}".lstrip("_"): column for axis, column in axes.items()}
    return roles


def find_roles(table: Table, kind: Format) -> Layout:
    roles: dict[str, Column] = {}
    for role, names in kind.columns.items():
        for eye in EYES if "{eye}" in role else ("",):
            if "{axis}" in role:
                axes = _axes(table.find, names, "xyz", eye)
                roles |= {role.format(eye=eye, axis=axis): column for axis, column in axes.items()}
            elif (number := table.find(*(name.format(eye=eye, e=eye[:1]) for name in names))) is not None:
                roles[role.format(eye=eye)] = Column(number)
    if "picture" not in roles and kind.kind != "messages" and not kind.picture_events[0]:
        roles |= _picture_column(table)
    clocks = [(clock, number) for clock in kind.clocks if (number := table.find(clock.name)) is not None]
    # A spreadsheet rounds long stamps until they stand still. Another clock in the file may have survived.
    running = [each for each in clocks if len(set(table.head_cells(each[1]))) > 0.1 * len(table.head)]
    layout = Layout(table, kind, roles)
    for clock, number in (running or clocks)[:1]:
        roles["duration" if kind.kind == "fixations" else "time"] = Column(number)
        layout = replace(layout, time_unit=clock.unit)
    present = [(points, found) for points in kind.points if (found := point_columns(table.find, points))]
    if not present:
        roles |= _axes(table.find, ("{axis}",), "xy") if kind.is_plain else {}
        return layout
    # An export lists every ticked column, also those that this kind of recording never fills.
    filled = (option for option in present if any(_has_data(table, column) for column in option[1].values()))
    points, found = next(filled, present[0])
    roles |= found
    on_screen = _axes(table.find, kind.ruler[0], "xy")
    in_mm = _axes(table.find, kind.ruler[1], "xyz")
    if on_screen.get("x") == roles.get("left_x") is not None and len(in_mm) > 1:
        roles |= {f"ruler_{axis}": column for axis, column in in_mm.items()}
    return replace(layout, unit=points.unit, origin=points.origin)


def _picture_column(table: Table) -> dict[str, Column]:
    """The column that names picture files, whatever it is called, if there is just one."""
    first_rows = table.head[:: max(1, len(table.head) // 50)]
    columns = {number for row in first_rows for number, cell in enumerate(row) if "." in cell and is_picture_file(cell)}
    distinct = {tuple(table.head_cells(number)): number for number in columns if number < len(table.columns)}
    return {"picture": Column(distinct.popitem()[1])} if len(distinct) == 1 else {}


def _has_data(table: Table, column: Column) -> bool:
    return not all(map(is_missing, table.head_cells(column.number)))


def with_answers(layout: Layout, options: ReadOptions) -> Layout:
    table = layout.table
    roles = dict(layout.roles)
    answers = {}
    for role, name in _for_each_eye(options.columns, bool(layout.eyes)).items():
        if not name:
            roles.pop(role, None)
        elif role not in roles or roles[role].number != table.require(name):
            answers[role] = Column(table.require(name))
    if set(answers) & set(_POINT_ROLES):
        # What the format knows about its own gaze columns says nothing about these.
        per_eye = bool(set(answers) & set(_POINT_ROLES[2:]))
        for role in [*(_POINT_ROLES[:2] if per_eye else _POINT_ROLES[2:]), "ruler_x", "ruler_y", "ruler_z"]:
            roles.pop(role, None)
        layout = replace(layout, unit=None, origin=None)
    if {"time", "duration"} & set(answers):
        layout = replace(layout, time_unit=None)
    found = {
        name: table.find(name) for name in (*(options.conditions or ["condition"]), options.picture_variable) if name
    }
    variables = {table.columns[number]: Column(number) for number in found.values() if number is not None}
    return replace(
        layout,
        roles=roles | answers | {f"variable {name}": column for name, column in variables.items()},
        time_unit=options.time_unit or layout.time_unit,
        unit=options.position_unit or layout.unit,
        origin=options.origin or layout.origin,
        variables=tuple(variables),
    )


def _for_each_eye(columns: dict[str, str], has_eyes: bool) -> dict[str, str]:
    """One validity or pupil column serves both eyes. So does either eye's validity, beside a single gaze point."""
    shared = {f"{eye}_{role}": columns[role] for role in ("valid", "pupil") if role in columns for eye in EYES}
    flags = [name for eye in EYES if (name := columns.get(f"{eye}_valid"))]
    if len(flags) == 1 and ("x" in columns or not (has_eyes or set(columns) & set(_POINT_ROLES))):
        shared |= {f"{eye}_valid": flags[0] for eye in EYES}
    return shared | {role: name for role, name in columns.items() if role not in ("valid", "pupil")}
