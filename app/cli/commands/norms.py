"""`foveal norms`"""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import StudyFolder
from app.cli.output import terminal_progress
from app.cli.people import KindName, kind_of
from tracker.files import refuse_foreign_file


def command(
    folder: StudyFolder,
    out: Annotated[Path, typer.Option(metavar="CSV", help="Where the table goes.")],
    min_raters: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The fewest for a mean: 3, or as analysis.json says.")
    ] = None,
    kind: Annotated[KindName | None, typer.Option(help="Whose ratings, if the study has several kinds.")] = None,
) -> None:
    """Save the study's ratings as norms: each picture's means, SDs and counts, for `foveal new --norms`."""
    from analysis.norms import HEADER_START, save_norms
    from tracker.study.folder import open_study

    refuse_foreign_file(out, HEADER_START)
    with terminal_progress() as progress:
        lines = save_norms(open_study(folder), out, kind_of(kind), min_raters, progress)
    typer.echo("\n".join(lines))
