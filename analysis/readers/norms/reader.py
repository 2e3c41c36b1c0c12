"""Tables of published ratings: plain ones, OASIS as downloaded, and those laid out like the IAPS norms."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from analysis.readers.tables.cells import is_missing, name_key, number_or_nan, parse_number, shown_mark
from analysis.readers.tables.table import Table, open_table
from tracker.errors import FovealError
from tracker.study.new import NormsRow, NormsTable
from tracker.wording import some_of

MAX_NORMS_BYTES = 200_000_000


def _means(*stems: str) -> tuple[str, ...]:
    return tuple(form.format(stem) for stem in stems for form in ("{}", "{} mean", "mean {}", "{} mean sd", "{} m"))


MEASURES = {
    "valence": (*_means("valence"), "valmn", "val mean"),
    "arousal": (*_means("arousal"), "aromn", "aro mean"),
    "dominance": (*_means("dominance", "dominance 1"), "dom1mn", "dommn"),
    "valence_men": ("valence men", "valence mean men", "valence male", "valence mean male"),
    "valence_women": ("valence women", "valence mean women", "valence female", "valence mean female"),
}


@dataclass(frozen=True)
class NormsFormat:
    name: str
    picture: tuple[str, ...]
    needs: tuple[str, ...] = ()
    """It is this format only if it has one of these columns."""
    scale: tuple[float, float] | None = None
    suffix: str = ""
    """The set's files end in this, and its table leaves it out."""
    rated_twice: bool = False
    """The set lists a picture once for each study that rated it."""
    tags: dict[str, str] = field(default_factory=dict)
    """New names for free columns."""


OASIS = NormsFormat("OASIS", ("Theme",), ("Valence_N", "Valence_N_men", "Valence_N_women"), (1, 7), ".jpg")
IAPS = NormsFormat(
    "IAPS",
    ("IAPS", "IAPS no", "IAPS number", "Slide No"),
    (),
    (1, 9),
    ".jpg",
    True,
    {"desc": "theme", "description": "theme"},
)
PLAIN = NormsFormat(
    "plain", ("picture", "picture name", "image", "image name", "file", "file name", "stimulus", "name")
)
# OASIS with its counts of raters deleted might be any set, so its scale is not taken for granted.
BY_THEME = NormsFormat("by theme", ("Theme",), ("Valence_mean", "Valence_mean_men", "Valence_mean_women"))
# OASIS_bygender.csv numbers the categories that OASIS.csv names.
_OASIS_CATEGORIES = {"1": "Animal", "2": "Object", "3": "Person", "4": "Scenery"}


class ScaleNeeded(FovealError):
    """The table does not say what scale its ratings are on."""


def parse_scale(text: str) -> tuple[float, float]:
    number = r"\s*([+-]?\d+(?:[.,]\d+)?)\s*"
    match = re.fullmatch(f"{number}(?:-|–|to|:|\\.\\.){number}", text.replace("−", "-"))
    low, high = (number_or_nan(part) for part in match.groups()) if match else (0, 0)
    if not low < high:
        raise FovealError(f"The scale is the lowest and highest possible rating, such as 1-9, but got {text!r}.")
    return low, high


def norms_format(header: list[str]) -> NormsFormat | None:
    keys = {name_key(name) for name in header}

    def has(names: tuple[str, ...]) -> bool:
        return any(name_key(name) in keys for name in names)

    if not any(has(MEASURES[measure]) for measure in ("valence", "valence_men", "valence_women")):
        return None
    formats = (PLAIN,) if "picture" in keys else (OASIS, IAPS, PLAIN, BY_THEME)
    return next((kind for kind in formats if has(kind.picture) and (not kind.needs or has(kind.needs))), None)


def read_norms(path: Path, scale: tuple[float, float] | None = None) -> NormsTable:
    """`scale` is the range that the ratings could take. It is needed unless the table is a known set's own."""
    if path.is_file() and path.stat().st_size > MAX_NORMS_BYTES:
        raise FovealError(f"{path} is over the limit of {MAX_NORMS_BYTES // 10**6} MB for norms. Check the file.")
    table = open_table(path, lambda header: norms_format(header) is not None)
    kind = norms_format(table.columns)
    if kind is None:
        raise FovealError(
            f"{path} is not a table of norms: it needs the columns `picture` and `valence`, and has "
            f"{some_of([repr(name[:40]) for name in table.columns], 8)}. Rename them in its header."
        )
    scale = _scale_of(kind, scale, path)
    rows, notes = _one_row_a_picture(_read_rows(table, kind, scale), kind, path)
    if not rows:
        raise FovealError(f"{path} has a header but no rows. Export or copy it again.")
    return NormsTable(path, scale, rows, notes)


def _scale_of(kind: NormsFormat, given: tuple[float, float] | None, path: Path) -> tuple[float, float]:
    if kind is OASIS and given not in (None, kind.scale):
        raise FovealError(f"{path} holds the OASIS norms, which are on the scale 1-7. Give that scale, or none.")
    scale = given or kind.scale
    if scale is None:
        raise ScaleNeeded(
            f"{path} does not say what scale its ratings are on, and the valence classes depend on it. "
            "Give the lowest and highest possible rating, such as --scale 1-9 or --scale 1-7."
        )
    return scale


def _read_rows(table: Table, kind: NormsFormat, scale: tuple[float, float]) -> list[NormsRow]:
    lines, cells = table.text_columns()
    picture = table.find(*kind.picture)
    measured = {measure: i for measure, names in MEASURES.items() if (i := table.find(*names)) is not None}
    values = {measure: _ratings(table, i, cells[i], lines, scale) for measure, i in measured.items()}
    if kind is IAPS and "dominance" in values and (second := table.find("dom2mn", *_means("dominance 2"))) is not None:
        # Later IAPS studies rated dominance with other instructions, and most pictures have only one of the two.
        later = _ratings(table, second, cells[second], lines, scale)
        values["dominance"] = [b if math.isnan(a) else a for a, b in zip(values["dominance"], later, strict=True)]
    if "valence" not in values and {"valence_men", "valence_women"} <= set(values):
        values |= _pooled_over_genders(table, cells)
    if table.preamble and table.preamble[0][0].startswith("{\\rtf"):  # The IAPS text files are rich text.
        table.columns[0] = re.sub(r"\\\w+ ?", "", table.columns[0])
        cells[-1] = [cell.rstrip("\\}") for cell in cells[-1]]
    free = [i for i, name in enumerate(table.columns) if name_key(name) and i not in (picture, *measured.values())]
    tags = {_tag_name(table.columns[i], kind): _tag_values(cells[i], table, kind, i) for i in free}
    rows = []
    for at, name in enumerate(cells[picture] if picture is not None else []):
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
    means = [re.sub(r"(?<=[\d.])\s*\(.*\)$", "", cell) for cell in cells]  # Printed norms read `3.79 (1.75)`.
    values = []
    for line, cell in zip(lines, means, strict=True):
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


def _one_row_a_picture(rows: list[NormsRow], kind: NormsFormat, path: Path) -> tuple[list[NormsRow], list[str]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.picture].append(row)
    twice = [name for name, group in groups.items() if any(row.norms != group[0].norms for row in group)]
    if twice and not kind.rated_twice:
        raise FovealError(f"{path} has several rows with different norms for {some_of(twice)}. Keep one for each.")
    for name in twice:
        group = groups[name]
        measures = dict.fromkeys(measure for row in group for measure in row.norms)
        group[0].norms = {key: round(fmean(row.norms[key] for row in group if key in row.norms), 9) for key in measures}
    notes = [f"Rated in several studies, and given their mean ({len(twice)}): {some_of(twice)}."] if twice else []
    return [group[0] for group in groups.values()], notes
