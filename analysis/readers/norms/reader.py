"""Tables of published ratings: a row for each picture, or a row for each rating."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

from analysis.readers.norms.formats import (
    GAPED,
    IAPS,
    MEASURES,
    NORMS_ROLES,
    OASIS,
    PLAIN,
    RATER,
    SCALE_COLUMNS,
    NormsFormat,
    format_of,
    has_column,
    has_valence,
    is_gaped,
    means,
)
from analysis.readers.tables.cells import is_missing, name_key, number_or_nan, parse_number, shown_mark, unguarded
from analysis.readers.tables.table import Table, open_table
from tracker.errors import FovealError
from tracker.study.new import NormsRow, NormsTable
from tracker.wording import some_of

MAX_NORMS_BYTES = 200_000_000
# OASIS_bygender.csv numbers the categories that OASIS.csv names.
_OASIS_CATEGORIES = {"1": "Animal", "2": "Object", "3": "Person", "4": "Scenery"}


class ScaleNeeded(FovealError):
    """The table does not say what scale its ratings are on."""


class ColumnsNeeded(FovealError):
    """It is not clear which columns hold the pictures and their valence."""

    def __init__(self, path: Path, header: list[str], roles: list[str]) -> None:
        self.header = list(dict.fromkeys(filter(None, header)))
        self.roles = roles
        super().__init__(
            f"{path} is not a table of norms that Foveal knows: it needs the columns `picture` and `valence`, and has "
            f"{some_of([repr(name[:40]) for name in self.header], 8)}. Rename them in its header, or add "
            f"{' '.join(f'--column {role}=NAME' for role in roles)}."
            + (" If it holds only tags, add --column valence= with no name." if "valence" in roles else "")
        )


def parse_scale(text: str) -> tuple[float, float]:
    number = r"\s*([+-]?\d+(?:[.,]\d+)?)\s*"
    match = re.fullmatch(f"{number}(?:-|–|to|:|\\.\\.){number}", text.replace("−", "-"))
    low, high = (number_or_nan(part) for part in match.groups()) if match else (0, 0)
    if not low < high:
        raise FovealError(f"The scale is the lowest and highest possible rating, such as 1-9, but got {text!r}.")
    return low, high


def read_norms(
    path: Path, scale: tuple[float, float] | None = None, columns: Mapping[str, str] | None = None
) -> NormsTable:
    """`scale` is the range that the ratings could take. It is needed unless the table is a known set's own.

    `columns` names a column for any of NORMS_ROLES. An empty name leaves the role out.
    """
    if path.is_file() and path.stat().st_size > MAX_NORMS_BYTES:
        raise FovealError(f"{path} is over the limit of {MAX_NORMS_BYTES // 10**6} MB for norms. Check the file.")
    mapped = dict(columns or {})
    for role in mapped.keys() - NORMS_ROLES.keys():
        raise FovealError(
            f"{role!r} is not a role that a column of norms can have. Choose from {', '.join(NORMS_ROLES)}."
        )
    table = open_table(path, lambda header: _is_header(header, mapped))
    kind = format_of(table.columns) or PLAIN
    roles = _roles(table, kind, mapped)
    if kind is PLAIN and "valence" in roles:
        valence = [number_or_nan(cell, table.decimal) for cell in table.head_cells(roles["valence"])]
        names = [name for name, value in zip(table.head_cells(roles["picture"]), valence, strict=True) if value >= 0]
        kind = GAPED if is_gaped([name.strip() for name in names], valence) else PLAIN
    scale = _scale_of(kind, scale, table) if roles.keys() & MEASURES else (1, 9)  # Tags alone have no scale.
    rows = _read_rows(table, kind, roles, scale)
    if not rows:
        raise FovealError(f"{path} has a header but no rows. Export or copy it again.")
    if "participant" in roles and len({row.picture for row in rows}) < len(rows):
        return NormsTable(
            path, scale, _mean_ratings(rows), [f"Each picture's norms are the mean of its rows in {path}."]
        )
    return NormsTable(path, scale, *_one_row_a_picture(rows, kind, path))


def _is_header(header: list[str], mapped: Mapping[str, str]) -> bool:
    has_row_names = len(header) > 2 and sum(not name.strip() for name in header[:3] + header[3:][-1:]) == 1
    has_picture = "picture" in mapped or format_of(header) is not None or has_row_names
    has_mapped = all(has_column(header, name) for name in mapped.values() if name)
    return has_mapped and has_picture and (bool(mapped.get("valence")) or has_valence(header))


def _roles(table: Table, kind: NormsFormat, mapped: Mapping[str, str]) -> dict[str, int]:
    """The number of each role's column."""
    usual = {"picture": kind.picture, **MEASURES, "participant": RATER}
    found = {role: table.find(*names) for role, names in usual.items() if role not in mapped}
    found |= {role: table.require(name) for role, name in mapped.items() if name}
    unnamed = [
        i
        for i, name in enumerate(table.columns)
        if not name and re.search("[A-Za-z]", "".join(table.head_cells(i)[:1]))
    ]
    if found.get("picture") is None and unnamed:
        found["picture"] = unnamed[0]
    roles = {role: number for role, number in found.items() if number is not None}
    missing = [] if "picture" in roles else ["picture"]
    if not any(role.startswith("valence") for role in roles) and "valence" not in mapped:
        # A table of tags needs no valence, but a column of numbers may be valence under another name.
        others = [table.head_cells(i) for i in range(len(table.columns)) if i not in roles.values()]
        numbers = any(_are_numbers(cells, table.decimal) for cells in others)
        missing += ["valence"] if numbers or len(table.columns) < 2 else []
    if missing:
        raise ColumnsNeeded(table.path, table.columns, missing)
    return roles


def _are_numbers(cells: list[str], mark: str | None) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(not math.isnan(number_or_nan(cell.partition("(")[0], mark)) for cell in filled) >= len(filled)


def _scale_of(kind: NormsFormat, given: tuple[float, float] | None, table: Table) -> tuple[float, float]:
    path = table.path
    stated = _stated_scale(table)
    if stated and given not in (None, stated):
        raise FovealError(f"{path} says that its scale is {stated[0]:g}-{stated[1]:g}. Give that scale, or none.")
    if kind is OASIS and given not in (None, kind.scale):
        raise FovealError(f"{path} holds the OASIS norms, which are on the scale 1-7. Give that scale, or none.")
    scale = given or stated or kind.scale
    if scale is None:
        raise ScaleNeeded(
            f"{path} does not say what scale its ratings are on, and the valence classes depend on it. "
            "Give the lowest and highest possible rating, such as --scale 1-9 or --scale 1-7."
        )
    return scale


def _stated_scale(table: Table) -> tuple[float, float] | None:
    columns = [number for name in SCALE_COLUMNS if (number := table.find(name)) is not None]
    ends = [
        {number_or_nan(cell, table.decimal) for cell in table.head_cells(i) if not is_missing(cell)} for i in columns
    ]
    if list(map(len, ends)) != [1, 1]:
        return None
    low, high = map(min, ends)
    return (low, high) if low < high else None


def _read_rows(table: Table, kind: NormsFormat, roles: dict[str, int], scale: tuple[float, float]) -> list[NormsRow]:
    lines, written = table.text_columns()
    cells = [list(map(unguarded, column)) for column in written]
    values = {role: _ratings(table, i, cells[i], lines, scale) for role, i in roles.items() if role in MEASURES}
    if kind is IAPS and "dominance" in values and (second := table.find("dom2mn", *means("dominance 2"))) is not None:
        # Later IAPS studies rated dominance with other instructions, and most pictures have only one of the two.
        later = _ratings(table, second, cells[second], lines, scale)
        values["dominance"] = [b if math.isnan(a) else a for a, b in zip(values["dominance"], later, strict=True)]
    if "valence" not in values and {"valence_men", "valence_women"} <= set(values):
        values |= _pooled_over_genders(table, cells)
    if table.preamble and table.preamble[0][0].startswith("{\\rtf"):  # The IAPS text files are rich text.
        table.columns[0] = re.sub(r"\\\w+ ?", "", table.columns[0])
        cells[-1] = [cell.rstrip("\\}") for cell in cells[-1]]
    tags: dict[str, list[str | float]] = {}
    for i, column in enumerate(table.columns):
        if (tag := _tag_name(column, kind)) and tag not in (*tags, *SCALE_COLUMNS) and i not in roles.values():
            tags[tag] = _tag_values(cells[i], table, kind, i)
    rows = []
    for at, name in enumerate(cells[roles["picture"]]):
        norms = {measure: column[at] for measure, column in values.items() if not math.isnan(column[at])}
        if not name and norms:
            raise FovealError(
                f"{table.path}, line {lines[at]}, has ratings but no picture. Name it, or delete the line."
            )
        row = NormsRow(name, norms, {tag: column[at] for tag, column in tags.items() if column[at] != ""})
        if kind is OASIS:
            row.tags["theme"] = re.sub(r"\s*\d+$", "", name)
            row.alias = cells[0][at] if re.fullmatch(r"I\d+", cells[0][at]) else ""
        if name:
            row.picture = re.sub(r"[.,]0$", "", name).replace(",", ".") if kind is IAPS else name
            row.picture += "" if re.search(r"\.[A-Za-z]{3,4}$", name) else kind.suffix
            rows.append(row)
    return rows


def _ratings(table: Table, column: int, cells: list[str], lines: list[int], scale: tuple[float, float]) -> list[float]:
    numbers = [re.sub(r"(?<=[\d.])\s*\(.*\)$", "", cell) for cell in cells]  # Printed norms read `3.79 (1.75)`.
    values = []
    for line, cell in zip(lines, numbers, strict=True):
        where = f"{table.path}, line {line}, column {table.columns[column]!r}"
        try:
            # No rating reaches a thousand, so whichever mark the cell has is its decimal mark.
            value = parse_number(cell, "," if "," in cell else ".")
        except ValueError as error:
            raise FovealError(f"{where}: {cell[:60]!r} {error}.") from error
        if value < scale[0] or value > scale[1]:
            raise FovealError(
                f"{where}: {cell} is outside the scale {scale[0]:g}-{scale[1]:g}. Correct it or the scale."
            )
        values.append(value)
    return values


def _pooled_over_genders(table: Table, cells: list[list[str]]) -> dict[str, list[float]]:
    """The mean over all raters, where the table gives each gender's mean and number of raters."""
    pooled = {}
    for measure in ("valence", "arousal"):
        found = [table.find(f"{measure} {part} {group}") for group in ("men", "women") for part in ("mean", "n")]
        columns = [[number_or_nan(cell, table.decimal) for cell in cells[i]] for i in found if i is not None]
        if len(columns) == 4:
            pooled[measure] = [
                round((men * men_n + women * women_n) / (men_n + women_n or math.nan), 9)
                for men, men_n, women, women_n in zip(*columns, strict=True)
            ]
    return pooled


def _tag_name(column: str, kind: NormsFormat) -> str:
    name = re.sub(r"\W+", "_", column.lower()).strip("_")
    name = re.sub(f"^{kind.tag_prefix}", "", name)
    return kind.tags.get(name, name)


def _tag_values(cells: list[str], table: Table, kind: NormsFormat, column: int) -> list[str | float]:
    """Numbers if the whole column is numbers, so that it can be filtered by size. Else text."""
    if kind is OASIS and name_key(table.columns[column]) == "category":
        return [_OASIS_CATEGORIES.get(cell.removesuffix(".0"), cell) for cell in cells]
    mark = shown_mark(cells) or table.decimal
    numbers = {cell: number_or_nan(cell, mark) for cell in set(cells) if not is_missing(cell)}
    if numbers and all(math.isfinite(number) and not re.match(r"0\d", cell) for cell, number in numbers.items()):
        return [numbers.get(cell, "") for cell in cells]
    # `Animal` and `animal` are one category, under its commoner spelling.
    spellings = {cell.casefold(): cell for cell, _ in reversed(Counter(cells).most_common())}
    return ["" if cell in ("NA", "N/A", "n/a", "#N/A", ".") else spellings[cell.casefold()] for cell in cells]


def _by_picture(rows: list[NormsRow]) -> dict[str, list[NormsRow]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.picture].append(row)
    return groups


def _mean_norms(rows: list[NormsRow]) -> dict[str, float]:
    measures = dict.fromkeys(measure for row in rows for measure in row.norms)
    return {key: round(fmean(row.norms[key] for row in rows if key in row.norms), 9) for key in measures}


def _mean_ratings(rows: list[NormsRow]) -> list[NormsRow]:
    """A column that differs between a picture's rows describes the rater, and stays out of the manifest."""
    groups = _by_picture(rows)
    personal = {
        tag for first, *rest in groups.values() for row in rest for tag, _ in row.tags.items() ^ first.tags.items()
    }
    pictures = []
    for name, group in groups.items():
        tags = {tag: value for tag, value in group[0].tags.items() if tag not in personal}
        pictures.append(NormsRow(name, _mean_norms(group), tags | {"raters": sum(bool(row.norms) for row in group)}))
    return pictures


def _one_row_a_picture(rows: list[NormsRow], kind: NormsFormat, path: Path) -> tuple[list[NormsRow], list[str]]:
    groups = _by_picture(rows)
    twice = [name for name, group in groups.items() if any(row.norms != group[0].norms for row in group)]
    if twice and not kind.rated_twice:
        raise FovealError(
            f"{path} has several rows with different norms for {some_of(twice)}. Keep one for each. "
            "If each row is one person's rating, name the raters' column with --column participant=NAME."
        )
    for name in twice:
        groups[name][0].norms = _mean_norms(groups[name])
    notes = [f"Rated in several studies, and given their mean ({len(twice)}): {some_of(twice)}."] if twice else []
    return [group[0] for group in groups.values()], notes
