"""`foveal serve`"""

import signal
from contextlib import closing, suppress
from typing import Annotated

import typer

from app.cli.options import StudyFolder
from app.cli.output import terminal_progress


def command(
    folder: StudyFolder,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="8750, or as online.json says. 0 takes a free one."),
    ] = None,
    pilot: Annotated[bool, typer.Option("--pilot", help="A try-out, with a link of its own.")] = False,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. By default only this computer can connect.")
    ] = "127.0.0.1",
) -> None:
    """Serve the study to raters in a browser, with no gaze."""
    from app.web.server import address_of, allow_many_files, is_loopback, link_of, listen, serve
    from tracker.online.reception import Reception, cautions
    from tracker.online.serving import announce, sole_server
    from tracker.study.folder import open_study

    allow_many_files()
    study = open_study(folder)
    reception = Reception(study, pilot, _tell)
    settings = reception.settings
    with (
        sole_server(study, reception.kind),
        closing(reception),
        listen(host, settings.port if port is None else port) as listener,
    ):
        link = link_of(reception, settings.public_address or address_of(listener))
        announce(study, reception.kind, link)
        typer.echo(link)
        if not is_loopback(listener):
            _tell("Other computers can connect, and nothing is encrypted on the way. See online.md in the manual.")
        elif settings.public_address:
            _tell(f"Your HTTPS server must pass requests on to {address_of(listener)}.")
        else:
            _tell("Only this computer can open the link. The manual's page online.md shows how to put HTTPS in front.")
        for line in [*cautions(study.manifest), "Ctrl+C stops the server. Raters can go on when it is started again."]:
            _tell(line)
        # The server passes on the signal that stopped it, and open sessions must still be closed after that.
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with terminal_progress() as progress:
                reception.recall(progress)
            serve(reception, listener)
        finally:
            signal.signal(signal.SIGTERM, before)


def _tell(line: str) -> None:
    with suppress(OSError):  # A closed terminal must not fail a rater's request.
        typer.echo(line, err=True)
