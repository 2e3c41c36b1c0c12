"""`foveal serve`."""

import signal
from contextlib import closing, suppress
from typing import Annotated

import typer

from app.cli.options import StudyFolder
from app.cli.output import terminal_progress
from tracker.online.settings import DEFAULT_PORT


def command(
    folder: StudyFolder,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = DEFAULT_PORT,
    pilot: Annotated[bool, typer.Option("--pilot", help="A try-out, with a link of its own.")] = False,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. By default only this computer can connect.")
    ] = "127.0.0.1",
) -> None:
    """Serve the study to raters in a browser, with no gaze."""
    from app.web.server import is_loopback, link_of, listen, serve
    from tracker.online.reception import Reception
    from tracker.study.folder import open_study
    from tracker.study.presets.designs import design_of

    def tell(line: str) -> None:
        with suppress(OSError):  # A closed terminal must not fail a rater's request.
            typer.echo(line, err=True)

    study = open_study(folder)
    with closing(Reception(study, pilot, tell)) as reception, listen(host, port) as listener:
        typer.echo(link_of(reception, listener))
        if is_loopback(listener):
            tell("Only this computer can open the link. The manual's page online.md shows how to put HTTPS in front.")
        else:
            tell("Other computers can open the link, and nothing is encrypted on the way. See online.md in the manual.")
        if study.manifest.design and len(design_of(study.manifest).visits) > 1:
            tell("Raters get only the first visit.")
        tell("Ctrl+C stops the server. Raters can go on when it is started again.")
        # The server passes on the signal that stopped it, and open sessions must still be closed after that.
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with terminal_progress() as progress:
                reception.recall(progress)
            serve(reception, listener)
        finally:
            signal.signal(signal.SIGTERM, before)
