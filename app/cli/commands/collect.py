"""`foveal collect`"""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.output import terminal_progress
from tracker.errors import FovealError
from tracker.files import decode_text

_MAX_BYTES = 5_000_000


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the pictures go.")],
    words: Annotated[Path, typer.Option(metavar="FILE", help="A text file with a word or phrase on each line.")],
    each: Annotated[int, typer.Option(metavar="N", help="Pictures for each word, up to 240.")] = 20,
    source: Annotated[str, typer.Option(metavar="NAME", help="A collection, such as wikimedia, or any.")] = "flickr",
    service: Annotated[
        str | None, typer.Option(metavar="URL", envvar="OPENVERSE_URL", help="Another Openverse server.")
    ] = None,
) -> None:
    """Gather openly licensed photographs by word, through Openverse. Run it again to carry on."""
    from analysis.pictures.collecting.collect import collect, words_in
    from analysis.pictures.collecting.openverse import SERVICE

    if not words.is_file() or words.stat().st_size > _MAX_BYTES:
        raise FovealError(f"{words} is no text file of up to {_MAX_BYTES // 10**6} MB. Give one with a word a line.")
    wanted = words_in(decode_text(words.read_bytes(), words))
    with terminal_progress() as progress:
        collected = collect(folder, wanted, each, source, service or SERVICE, progress)
    typer.echo("\n".join(collected.lines()))
