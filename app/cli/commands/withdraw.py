"""`foveal withdraw`"""

from typing import Annotated

import typer

from app.cli.options import StudyFolder


def command(
    folder: StudyFolder,
    participant: Annotated[str, typer.Option(metavar="ID", help="Who has withdrawn.")],
    yes: Annotated[bool, typer.Option("--yes", help="Delete without asking.")] = False,
) -> None:
    """Delete a participant's sessions and answers for good, and all results derived from them."""
    from analysis.withdrawal import files_of, withdraw
    from tracker.study.folder import open_study

    study = open_study(folder)
    if not yes:
        typer.echo("\n".join(map(str, files_of(study, participant))))
        typer.confirm("Delete these files and the study's results? This cannot be undone.", abort=True)
    withdraw(study, participant)
    typer.echo(f"Deleted {participant} and the results. Exports and backups outside the study are yours to delete.")
