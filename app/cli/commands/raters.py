"""`foveal raters`"""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import StudyFolder
from app.cli.output import terminal_progress
from tracker.files import refuse_foreign_file


def command(
    folder: StudyFolder,
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Write the table here. It is private.")] = None,
    pilot: Annotated[bool, typer.Option("--pilot", help="Those of the try-out.")] = False,
) -> None:
    """List the online raters, with their platform IDs, attention checks and completion codes."""
    from analysis.exports.tables import write_csv
    from tracker.online.serving import kind_of
    from tracker.online.tally import Tally, summary
    from tracker.study.folder import open_study

    if out:
        refuse_foreign_file(out, b"participant,platform_id,")
    with terminal_progress() as progress:
        standing = Tally().standing(open_study(folder), kind_of(pilot), progress)
    if out:
        write_csv(standing.raters, out)
    elif len(standing.raters):
        typer.echo(standing.raters.to_string(index=False))
    typer.echo(summary(standing))
