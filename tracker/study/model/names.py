"""The names that a design gives to its parts, and the `{column}` that stands for a cell of the trial table."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

COLUMN = re.compile(r"\{([^{}]+)\}")
_NAME_BYTES = 64  # What a session's tables hold.


def _fits(name: str) -> str:
    if not name.strip() or len(name.encode()) > _NAME_BYTES:
        raise ValueError(f"a name must have from 1 to {_NAME_BYTES} plain letters, or fewer in other scripts")
    return name


def cell_text(cell: object) -> object:
    """A number as a table shows it: 2, not 2.0."""
    return f"{cell:.15g}" if isinstance(cell, int | float) else cell


Name = Annotated[str, AfterValidator(_fits)]
Cell = Annotated[str, BeforeValidator(cell_text, json_schema_input_type=str | float)]
FromColumn = Annotated[str, Field(pattern=r"^\{[^{}]+\}$")]


def fill(text: str, values: Mapping[str, object]) -> str:
    """Unlike `str.format`, this leaves any other braces in a user's text alone, and those in the values too."""
    return COLUMN.sub(lambda found: str(values.get(found[1], found[0])), text)


def refuse_repeats(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} {what} are called {name!r}, and each needs a name of its own")
