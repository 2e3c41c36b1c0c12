"""`foveal withdraw`"""

from typing import Annotated

import typer

from app.cli.options import StudyFolder
from app.cli.people import KindOption, kind_of
from app.log import forget_in_log
from tracker.errors import FovealError


def command(
    folder: StudyFolder,
    participant: Annotated[
        str, typer.Option(metavar="ID", help="Who has withdrawn. Without it, earlier withdrawals are finished.")
    ] = "",
    kind: KindOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Delete without asking.")] = False,
) -> None:
    """Delete a participant's sessions and answers for good, and all results derived from them."""
    from analysis.withdrawal import plan_withdrawal
    from tracker.study.folder import open_study

    plan = plan_withdrawal(open_study(folder), participant, kind_of(kind))
    if not participant and not plan.register.identities.withdrawn:
        raise FovealError("Say who has withdrawn, with --participant ID.")
    typer.echo(plan.preview())
    if not yes:
        typer.confirm("Delete all of this? It cannot be undone.", abort=True)
    forget_in_log(plan.ids())
    plan.carry_out()
    typer.echo("Deleted. Exports and backups outside the study are yours to delete.")
