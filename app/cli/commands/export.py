"""`foveal export`"""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import StudyFolder
from app.cli.output import terminal_progress


def command(
    folder: StudyFolder,
    bids: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder for the data set.")],
    include: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Also export any of demographics, free-text, dates, paths, serial-numbers."),
    ] = None,
) -> None:
    """Write the study as a BIDS eye-tracking data set, without personal details."""
    from analysis.exports.bids import export_bids
    from tracker.study.folder import open_study

    wanted = [name.strip() for names in include or [] for name in names.split(",")]
    with terminal_progress() as progress:
        notes = export_bids(open_study(folder), bids, wanted, progress)
    for note in notes:
        typer.echo(note)
