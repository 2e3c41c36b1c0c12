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
    str | None,
    typer.Option(
        metavar="UNIT", help="The unit of gaze, likewise: px, mm, normalised, or PsychoPy's height, norm or deg."
    ),
]
Origin = Annotated[
    str | None,
    typer.Option(metavar="top-left|centre|centre-up|bottom-left", help="Where positions count from, likewise."),
]
Participant = Annotated[str | None, typer.Option(metavar="ID", help="The ID, in place of the file's.")]
TrialStart = Annotated[
    str | None, typer.Option(metavar="MESSAGE", help="The first words of the message at which a picture appears.")
]
TrialEnd = Annotated[str | None, typer.Option(metavar="MESSAGE", help="Those of the message at which it goes.")]
PictureVariable = Annotated[str | None, typer.Option(metavar="NAME", help="The trial variable that names the picture.")]
Baselines = Annotated[
    list[str] | None,
    typer.Option(
        "--baseline", metavar="NAME", help="A stimulus or message that is only a cross or baseline. Repeatable."
    ),
]
Ignored = Annotated[
    list[str] | None,
    typer.Option("--ignore", metavar="NAME", help="A stimulus that is no trial, such as instructions. Repeatable."),
]
Conditions = Annotated[
    list[str] | None,
    typer.Option("--condition", metavar="NAME", help="A column or trial variable that is a condition. Repeatable."),
]


def parse_columns(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or []:
        if "=" not in pair:
            raise FovealError(f"--column takes a role and a column's name, such as time=Stamp, but got {pair!r}.")
    return {role.strip(): name for role, _, name in (pair.partition("=") for pair in pairs or [])}


def named(values: list[str] | None) -> tuple[str, ...] | None:
    """None leaves the choice to Foveal. An empty name says that there are none."""
    return tuple(values) if values else None
