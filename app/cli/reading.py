"""Arguments for commands that read other tools' tables."""

from typing import Annotated

import typer

from tracker.errors import FovealError

Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=NAME", help="Map a column, such as time=Stamp. Repeatable."),
]
TimeUnit = Annotated[str | None, typer.Option(metavar="s|ms|us", help="The unit of time, if the file does not say.")]
PositionUnit = Annotated[
    str | None, typer.Option(metavar="px|mm|normalised", help="The unit of gaze positions, if the file does not say.")
]
Origin = Annotated[
    str | None,
    typer.Option(metavar="top-left|centre|centre-up|bottom-left", help="Where positions count from, likewise."),
]


def parse_columns(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or []:
        if "=" not in pair:
            raise FovealError(f"--column takes a role and a column's name, such as time=Stamp, but got {pair!r}.")
    return {role.strip(): name for role, _, name in (pair.partition("=") for pair in pairs or [])}
