"""`foveal demo`"""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.output import terminal_progress
from tracker.errors import FovealError


def command(
    out: Annotated[Path, typer.Option(metavar="STUDY", help="Where to build it.")] = Path("foveal-demo"),
    no_window: Annotated[bool, typer.Option("--no-window", help="Only print where the report is.")] = False,
) -> None:
    """Build a small study with simulated observers, analyse it and open it. Needs no tracker or download."""
    from app.demo.build import build_demo
    from app.qt import check_qt, has_display

    findings: list[str] = []
    with terminal_progress() as progress:
        study = build_demo(out, progress, findings.extend)
    for finding in findings:
        typer.echo(finding)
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
