"""`foveal rename`"""

from typing import Annotated

import typer

from app.cli.options import StudyFolder
from app.cli.people import KindOption, kind_of


def command(
    folder: StudyFolder,
    participant: Annotated[str, typer.Option(metavar="ID", help="Their ID now, or one of their sessions' files.")],
    to: Annotated[str, typer.Option(metavar="ID", help="The new ID.")],
    kind: KindOption = None,
    only: Annotated[str | None, typer.Option(metavar="FILE", help="Move only this session, such as P01_2.h5.")] = None,
    same_person: Annotated[
        bool, typer.Option("--same-person", help="They and whoever has the new ID are one person.")
    ] = False,
) -> None:
    """Give a participant another ID. No session file changes."""
    from analysis.renaming import rename
    from tracker.study.folder import open_study

    typer.echo("\n".join(rename(open_study(folder), participant, to, kind_of(kind), only, same_person)))
