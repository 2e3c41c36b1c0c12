"""A small table of any columns, as text."""

from pathlib import Path

from analysis.readers.tables.blocks import split_rows
from analysis.readers.tables.table import open_table
from tracker.errors import FovealError

MAX_GRID_BYTES = 100_000_000


def read_grid(path: Path) -> list[list[str]]:
    """Its rows, beginning with the names of its columns."""
    if path.is_file() and path.stat().st_size > MAX_GRID_BYTES:
        raise FovealError(f"{path} is over the limit of {MAX_GRID_BYTES // 10**6} MB. Check that it is the right file.")
    table = open_table(path, lambda header: False)
    if table.separator == " ":  # The spaces are inside the cells of a single column.
        text = b"".join(chunk.data for chunk in table.source()).decode("utf-8-sig", "replace")
        return [[cell.strip() for cell in row] for _, row in split_rows(text, "\t")]
    return [table.columns, *map(list, zip(*table.text_columns()[1], strict=True))]
