"""`foveal participants`"""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import StudyFolder
from app.cli.output import terminal_progress
from tracker.errors import FovealError


def command(
    folder: StudyFolder,
    table: Annotated[
        Path | None, typer.Argument(help="A table to take in: `participant`, then groups and covariates.")
    ] = None,
    shared: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A column that shared results may show. Repeatable.")
    ] = None,
) -> None:
    """List who has been recorded and who is due, or take in a table of groups and covariates."""
    from analysis.dataset.roster import roster
    from analysis.readers.participants import import_participants, read_participants
    from tracker.study.folder import open_study

    study = open_study(folder)
    if table is not None:
        typer.echo("\n".join(import_participants(study, read_participants(table), shared or ())))
        return
    if shared:
        raise FovealError("--shared names a column of a table. Give the table too.")
    with terminal_progress() as progress:
        found = roster(study, progress)
    rows = found.rows[["participant", "kind", "status", "session"]].fillna("")
    typer.echo("\n".join([rows.to_string(index=False) if len(rows) else "Nobody has been recorded yet.", *found.notes]))
