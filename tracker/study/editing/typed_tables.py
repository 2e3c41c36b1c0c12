"""Trial tables and questionnaires as people keep them in a spreadsheet."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from typing import Any

from tracker.errors import FovealError
from tracker.models import validated
from tracker.study.manifest import Manifest
from tracker.study.model.design import MAX_ROWS, Design, Row
from tracker.study.model.forms import Form, Question
from tracker.study.model.names import COLUMN
from tracker.study.model.slides import FROM_FILE, columns_named
from tracker.study.pictures.matching import NameMatcher
from tracker.wording import some_of

Grid = Sequence[Sequence[str]]  # Rows of cells.
_YES = ("1", "yes", "y", "true", "x", "r")
_NO = ("", "0", "no", "n", "false")
_FORM_COLUMNS = {
    "name": ("name", "id"),
    "text": ("text", "question", "item", "wording"),
    "kind": ("kind", "type"),
    "style": ("style",),
    "low": ("low", "min"),
    "high": ("high", "max"),
    "ends": ("ends", "anchors"),
    "labels": ("labels",),
    "choices": ("choices", "options"),
    "required": ("required",),
    "private": ("private",),
    "correct": ("correct",),
    "score": ("score", "scores", "subscale"),
    "reversed": ("reversed", "reverse"),
    "method": ("method",),
}


def pasted_grid(text: str) -> list[list[str]]:
    """What a spreadsheet puts on the clipboard."""
    try:
        return [[cell.strip() for cell in line] or [""] for line in csv.reader(io.StringIO(text), "excel-tab")]
    except csv.Error as error:
        raise FovealError(f"The clipboard holds no table ({error}). Copy the cells from your spreadsheet.") from error


def grid_rows(grid: Grid, known: Collection[str], source: object) -> list[Row]:
    """The rows under the heading row, less empty ones. A heading takes the letter case of a known column."""
    lines = [line for line in grid if any(line)]
    filled = [sum(map(bool, line)) for line in lines]
    if filled[:1] == [1] and max(filled) > 1:  # A title.
        lines = lines[1:]
    if len(lines) < 2:
        raise FovealError(f"{source} needs a row of column names, and at least one row under it.")
    if len(lines) > MAX_ROWS:
        raise FovealError(f"{source} is over the limit of {MAX_ROWS:,} rows. Check that it is the right table.")
    spelling = {name.casefold(): name for name in known}
    width = max(map(len, lines))
    header, *body = ([*line, *[""] * (width - len(line))] for line in lines)
    columns = {}
    for index, heading in enumerate(header):
        name = spelling.get(heading.casefold(), heading)
        if name in columns:
            raise FovealError(f"{source} has two columns called {name!r}. Rename one.")
        if not name and any(line[index] for line in body):
            raise FovealError(f"Column {index + 1} of {source} has no name. Give it one in the first row.")
        if name:
            columns[name] = index
    return [{name: line[index] for name, index in columns.items()} for line in body]


def trial_rows(grid: Grid, manifest: Manifest, design: Design, table: str, source: object) -> list[Row]:
    slides = [slide for visit in design.visits for block in visit.trial_blocks.values() for slide in block.slides]
    known = {"picture", "practice", *(condition.name for condition in design.table(table).conditions)}
    return with_file_names(grid_rows(grid, known.union(*map(columns_named, slides)), source), manifest, design)


def with_cells(rows: list[Row], first_row: int, columns: list[str], grid: Grid) -> list[Row]:
    """The grid laid over the rows from this one down, in these columns. Rows are added as it needs them."""
    if (width := max(map(len, grid), default=0)) > len(columns):
        raise FovealError(f"{width} columns were copied, and there is room for {len(columns)}. Add columns first.")
    changed = [*rows, *[{}] * (first_row + len(grid) - len(rows))]
    for number, line in enumerate(grid, first_row):
        changed[number] = changed[number] | dict(zip(columns, line, strict=False))
    return changed


def picture_columns(design: Design) -> set[str]:
    blocks = [block for visit in design.visits for block in visit.trial_blocks.values()]
    elements = [element for block in blocks for slide in block.slides for element in slide.elements]
    named = [COLUMN.fullmatch(element.content) for element in elements if element.kind in FROM_FILE]
    return {"picture", "partner", *(found[1] for found in named if found)}


def with_file_names(rows: list[Row], manifest: Manifest, design: Design) -> list[Row]:
    """`dog_1` becomes `Dog 1.jpg` in the columns that hold pictures."""
    names = {picture.name for picture in manifest.pictures}
    columns = picture_columns(design)
    loose = {cell for row in rows for column, cell in row.items() if column in columns and cell} - names
    if not loose:
        return rows
    matcher = NameMatcher(names)
    meant = {cell: matcher.match(cell) or cell for cell in loose}
    return [row | {column: meant[row[column]] for column in columns if row.get(column) in meant} for row in rows]


def form_from_grid(grid: Grid, name: str, source: object) -> Form:
    """A row for each question. `name` is the form's, and names the items and the score where the table does not."""
    rows = grid_rows(grid, [heading for headings in _FORM_COLUMNS.values() for heading in headings], source)
    meaning = {heading: field for field, headings in _FORM_COLUMNS.items() for heading in headings}
    if "item" in rows[0] and rows[0].keys() & {"text", "question", "wording"}:
        meaning["item"] = "name"
    if unknown := [column for column in rows[0] if column not in meaning]:
        raise FovealError(
            f"{source} has columns that a form does not: {some_of(unknown)}. Rename or delete them. "
            f"A form's columns are {', '.join(_FORM_COLUMNS)}."
        )
    questions = []
    scores: dict[str, dict[str, Any]] = {}
    for number, row in enumerate(rows, 1):
        where = f"{source}, question {number}"
        cells = {meaning[column]: cell for column, cell in row.items() if cell}
        item = cells.get("name", str(number))
        cells["name"] = f"{name} {item}" if item.isdigit() else item
        is_reversed = _is_yes(cells.pop("reversed", ""), where)
        method = cells.pop("method", "").lower()
        counts_in = _listed(cells.pop("score", ""))
        question = _question(cells, where)
        if "score" not in map(meaning.get, row) and "reversed" in map(meaning.get, row) and question.kind == "scale":
            counts_in = [f"{name} total"]
        if is_reversed and not counts_in:
            raise FovealError(f"{where} is reversed but counts in no score. Name its score in the column `score`.")
        for score_name in counts_in:
            score = scores.setdefault(score_name.casefold(), {"name": score_name, "items": [], "reversed": []})
            score["items"].append(cells["name"])
            score["reversed"] += [cells["name"]] * is_reversed
            score |= {"method": method} if method else {}
        questions.append(question)
    _refuse_forgotten_low(questions, source)
    return validated(Form, {"questions": questions, "scores": list(scores.values())}, source)


def _refuse_forgotten_low(questions: list[Question], source: object) -> None:
    """An empty `low` means 1, which among scales from 0 is more likely a slip, and would spoil the score."""
    lows = {n: each.low for n, each in enumerate(questions, 1) if (each.kind, each.style) == ("scale", "buttons")}
    empty = [number for number, low in lows.items() if low is None]
    if empty and (others := {low for low in lows.values() if low is not None} - {1}):
        raise FovealError(
            f"{source}, question {empty[0]} has no `low`, and another starts at {min(others):g}. Fill it in."
        )


def _question(cells: dict[str, str], where: str) -> Question:
    question: dict[str, Any] = dict(cells)
    question |= {field: _listed(cells[field]) for field in ("ends", "labels", "choices") if field in cells}
    question |= {field: _is_yes(cells[field], where) for field in ("required", "private") if field in cells}
    question |= {field: cells[field].replace(",", ".") for field in ("low", "high") if field in cells}
    question["kind"] = cells.get("kind", "choice" if "choices" in cells else "scale").lower()
    question["style"] = cells.get("style", "buttons").lower()
    if (
        question["kind"] == "scale"
        and question["style"] in ("buttons", "slider")
        and not {"high", "labels"} & set(cells)
    ):
        # A guessed range would score the reversed items wrongly.
        raise FovealError(f"{where} is a scale with no range. Fill in the columns `low` and `high`, or `labels`.")
    return validated(Question, {"required": question["kind"] == "scale"} | question, where)


def _listed(cell: str) -> list[str]:
    return [part.strip() for part in re.split(r"[|\n]" if "|" in cell else r"[;\n]", cell) if part.strip()]


def _is_yes(cell: str, where: str) -> bool:
    if cell.lower() not in (*_YES, *_NO):
        raise FovealError(f"{where} has {cell!r} where yes or no belongs. Correct it.")
    return cell.lower() in _YES
