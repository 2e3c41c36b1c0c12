"""Cells as people write them: column names, missing values, and numbers with either decimal mark."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

MISSING: tuple[str, ...] = (
    "",
    ".",
    "-",
    "--",
    "NA",
    "N/A",
    "n/a",
    "#N/A",
    "<NA>",
    "NaN",
    "nan",
    "None",
    "null",
    "NULL",
    "—",
    "–",
)
MISSING += ("-1.#IND", "-1.#IND0", "1.#QNAN", "-1.#INF", "1.#INF", "-nan(ind)")  # As C prints them on Windows.
_MISSING = {word.casefold() for word in MISSING}
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ’])\d{3}(\1\d{3})*(?!\d)(?!\1)")
_OTHER_MARK = {".": ",", ",": "."}


def unguarded(cell: str) -> str:
    """Without the apostrophe that Foveal puts before text that a spreadsheet would run as a formula."""
    return re.sub(r"^'(?=\s*[=+@-])", "", cell) if cell.startswith("'") else cell


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A column's name without case, spaces or punctuation, so `Time [μs]` is `time_us`."""
    name = unicodedata.normalize("NFKC", name)
    name = re.sub(r"\(\d{4}/\d\d/\d\d .*\)", "", name)  # Gazepoint dates its `TIME` column.
    return re.sub(r"[\W_]", "", name.casefold().replace("μ", "u"))


def clean_text(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip().strip("\u200b\ufeff\0")


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in _MISSING


def validity_code(cell: str) -> str:
    return re.sub(r"[.,]0*$", "", _plain(cell).casefold())


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).replace("−", "-").strip()


def _mark_shown(cell: str) -> str | None:
    """The decimal mark that this cell proves. `1,234` proves none."""
    marks = [character for character in cell if character in ".,"]
    if not marks or _EITHER_MARK.fullmatch(cell) or not _NUMBER.fullmatch(cell.replace(" ", "")):
        return None
    if marks.count(marks[-1]) == 1:
        return marks[-1]
    return _OTHER_MARK[marks[-1]] if _GROUPED.fullmatch(cell) else None


def shown_mark(cells: Iterable[str]) -> str | None:
    marked = (cell for cell in dict.fromkeys(cells) if "." in cell or "," in cell)
    votes = Counter(islice(filter(None, map(_mark_shown, map(_plain, marked))), 500))
    return max(sorted(votes), key=votes.__getitem__) if votes else None


def decimal_mark(columns: Sequence[Sequence[str]], separator: str) -> str | None:
    """The decimal mark of a table, or None where `1,234` could be either number."""
    if mark := shown_mark(cell for row in zip(*columns, strict=True) for cell in row):
        return mark
    distinct = [{_plain(cell) for cell in column} for column in columns]
    open_columns = [column for column in distinct if any(map(_EITHER_MARK.fullmatch, column))]
    marks = {cell[-4] for column in open_columns for cell in column if _EITHER_MARK.fullmatch(cell)}
    if len(marks) != 1:
        return None if marks else "."
    mark = marks.pop()
    # Where 999 stands in one column with 1,002, and 1003 does not, the mark may well group thousands.
    may_group = any(max(map(len, filter(str.isdigit, column)), default=0) == 3 for column in open_columns)
    return mark if not may_group or (mark, separator) == (".", ",") else None


def parse_number(cell: str, mark: str | None) -> float:
    """NaN for a missing value. Raises ValueError, with the cause, for anything else that is not one number."""
    text = _plain(cell)
    if is_missing(text) or text.casefold().lstrip("+-") in ("inf", "infinity", "nan"):
        return math.nan
    if _EITHER_MARK.fullmatch(text):
        if mark is None:
            raise ValueError("could have a decimal mark or a thousands separator. Save the file without separators")
        if text[-4] != mark:
            text = text[:-4] + text[-3:]
    elif grouped := _GROUPED.match(text):
        rest = text[grouped.end() :]
        if not rest.startswith(("e", "E")):
            text = grouped[0].replace(grouped[1], "") + rest
    if not _NUMBER.fullmatch(text) or text.count(".") + text.count(",") > 1:
        raise ValueError("is not a number. Correct it, or empty the cell")
    return float(text.replace(",", "."))


def number_or_nan(cell: str, mark: str | None = ".") -> float:
    try:
        return parse_number(cell, mark)
    except ValueError:
        return math.nan
