"""`foveal import`"""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DistanceMm, ScreenMm, ScreenPx, StudyFolder, parse_size, screen_fields
from app.cli.output import terminal_progress
from app.cli.reading import Columns, Origin, PositionUnit, TimeUnit, parse_columns


def command(
    folder: StudyFolder,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Exports, plain tables or a BIDS folder.")],
    screen_px: ScreenPx = None,
    screen_mm: ScreenMm = None,
    distance_mm: DistanceMm = None,
    participant: Annotated[str | None, typer.Option(metavar="ID", help="The ID, in place of the file's.")] = None,
    columns: Columns = None,
    time_unit: TimeUnit = None,
    position_unit: PositionUnit = None,
    origin: Origin = None,
    placement: Annotated[
        str | None, typer.Option(metavar="own-size|fit|stretch", help="How pictures stood on the screen, likewise.")
    ] = None,
    picture_px: Annotated[str | None, typer.Option(metavar="WxH", help="The size of pictures with no file.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Also recordings that were withdrawn by mistake.")] = False,
) -> None:
    """Turn Tobii exports, plain sample or fixation tables, or a BIDS data set into sessions."""
    from analysis.readers.importing.importer import import_files
    from analysis.readers.recording.options import ReadOptions
    from tracker.study.folder import open_study

    study = open_study(folder)
    width, height = map(round, parse_size(picture_px, "--picture-px")) if picture_px else (0, 0)
    size = (width, height) if width and height else None
    options = ReadOptions(parse_columns(columns), time_unit, position_unit, origin, participant, placement, size, again)
    with terminal_progress() as progress:
        result = import_files(study, files, screen_fields(screen_px, screen_mm, distance_mm), options, progress)
    for line in result.lines():
        typer.echo(line)
