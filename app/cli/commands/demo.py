"""`foveal demo`"""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.output import terminal_progress
from tracker.errors import FovealError

_TEMPLATES = "pairs, array, dot-probe, regulation or recognition"


def command(
    out: Annotated[
        Path | None, typer.Option(metavar="STUDY", help="Where to build it.", show_default="foveal-demo")
    ] = None,
    protocol: Annotated[str, typer.Option(metavar="NAME", help=f"Or {_TEMPLATES}.")] = "combined",
    no_window: Annotated[bool, typer.Option("--no-window", help="Only print where the report is.")] = False,
) -> None:
    """Build a small study with simulated observers, analyse it and open it. Needs no tracker or download."""
    from app.demo.build import build_demo
    from app.demo.study import PAPERS
    from app.qt import check_qt, has_display

    out = out or Path("foveal-demo" if protocol == PAPERS else f"foveal-demo-{protocol}")
    findings: list[str] = []
    with terminal_progress() as progress:
        study = build_demo(out, progress, findings.extend, protocol)
    for finding in findings:
        typer.echo(finding)
    if protocol == PAPERS:
        typer.echo(f"To see another kind of study, add --protocol {_TEMPLATES}.")
    typer.echo(
        f"The demo's observers are simulated and its norms made up. The report is {study.results_dir / 'report.html'}"
    )
    if no_window or not has_display():
        return
    try:
        check_qt()
    except FovealError as error:
        typer.echo(f"The window cannot open. {error}", err=True)
        return
    from app.workspace.launch import open_window

    open_window(out)
