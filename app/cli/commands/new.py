"""`foveal new`"""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DistanceMm, ScreenMm, ScreenPx, StudyFolder, parse_screen, parse_size
from app.cli.output import terminal_progress
from app.cli.reading import parse_columns
from tracker.errors import FovealError


def command(
    folder: StudyFolder,
    pictures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The pictures. They stay where they are.")
    ] = None,
    norms: Annotated[Path | None, typer.Option(metavar="TABLE", help="Published ratings of the pictures.")] = None,
    scale: Annotated[
        str | None, typer.Option(metavar="1-9", help="The norms' range. Known for OASIS and IAPS tables.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=NAME", help="Name a column of the norms, such as valence=Rating. Repeatable."),
    ] = None,
    protocol: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="free-viewing, sam, combined, pairs, array, dot-probe, regulation or recognition."
        ),
    ] = "free-viewing",
    pair_by: Annotated[
        str, typer.Option(metavar="TAG", help="The tag that a template compares, in place of valence class.")
    ] = "",
    language: Annotated[
        str, typer.Option(metavar="CODE", help="What participants read: en, de, fr, es, zh, ja or ar.")
    ] = "en",
    picture_px: Annotated[str | None, typer.Option(metavar="WxH", help="The size of pictures with no file.")] = None,
    px_per_degree: Annotated[
        float | None, typer.Option(metavar="N", help="Picture pixels in a degree, for data with no screen.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="The study's title. By default, its folder's name.")] = None,
    screen_px: ScreenPx = None,
    screen_mm: ScreenMm = None,
    distance_mm: DistanceMm = None,
) -> None:
    """Make a study from a folder of pictures and a table of norms."""
    from tracker.study.folder import MANIFEST_NAME
    from tracker.study.manifest import VALENCE_CLASSES
    from tracker.study.new import create_study
    from tracker.wording import counted

    table = None
    if norms is not None:
        from analysis.readers.norms.reader import parse_scale, read_norms

        table = read_norms(norms, None if scale is None else parse_scale(scale), parse_columns(column))
    elif scale is not None:
        raise FovealError("--scale is the range of the norms. Add --norms TABLE, or leave it out.")
    elif column:
        raise FovealError("--column names a column of the norms. Add --norms TABLE, or leave it out.")
    with terminal_progress() as progress:
        study, notes = create_study(
            folder,
            pictures=pictures,
            norms=table,
            protocol=protocol,
            pair_by=pair_by,
            language=language,
            screen=parse_screen(screen_px, screen_mm, distance_mm),
            picture_px=None if picture_px is None else parse_size(picture_px, "--picture-px"),
            px_per_degree=px_per_degree,
            title=title,
            progress=progress,
        )
    manifest = study.manifest
    classes = Counter(map(manifest.valence_class, manifest.pictures))
    by_class = ": " + ", ".join(f"{classes[name]} {name}" for name in VALENCE_CLASSES) if any(classes) else ""
    typer.echo(f"Wrote {folder / MANIFEST_NAME} with {counted(len(manifest.pictures), 'picture')}{by_class}.")
    for note in notes:
        typer.echo(note)
