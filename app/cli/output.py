"""Progress goes to standard error, so that standard output holds only the result."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from tracker.progress import Progress


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    """A bar in a terminal. In a log or a pipe, one line a stage."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bars

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    stages: set[str] = set()
    with Bars(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bars:
        task = bars.add_task("", visible=False)

        def report(stage: str, done: int, total: int) -> None:
            if not console.is_terminal and stage not in stages:
                stages.add(stage)
                typer.echo(f"{stage}…", err=True)
            bars.update(task, description=stage, completed=done, total=total or None, visible=True)

        yield report
