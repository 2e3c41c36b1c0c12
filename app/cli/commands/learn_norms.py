"""`foveal learn-norms`"""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import AsJson, StudyFolder
from app.cli.output import terminal_progress


def command(
    folder: StudyFolder,
    save_model: Annotated[Path, typer.Option(metavar="FILE", help="Where the model goes, for `foveal predict`.")],
    features: Annotated[str, typer.Option(metavar="SET", help="A deep feature set.")] = "clip",
    group_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Judge it with these groups held out. Default: theme or word.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Learn to predict valence and arousal from a study's rated pictures."""
    from analysis.learning.norms_model import train_norms_model
    from analysis.report.classifiers.wording import SIMULATED
    from tracker.study.folder import open_study

    with terminal_progress() as progress:
        header = train_norms_model(open_study(folder), save_model, features.strip().lower(), group_by, progress)
    lines = [*header.lines(), *[SIMULATED] * header.simulated, f"Saved {save_model}"]
    typer.echo(header.model_dump_json() if as_json else "\n".join(lines))
