"""`foveal import`"""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import reading
from app.cli.options import DistanceMm, ScreenMm, ScreenPx, StudyFolder, parse_size, screen_fields
from app.cli.output import terminal_progress


def command(
    folder: StudyFolder,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Exports, plain tables or a BIDS folder.")],
    screen_px: ScreenPx = None,
    screen_mm: ScreenMm = None,
    distance_mm: DistanceMm = None,
    participant: reading.Participant = None,
    columns: reading.Columns = None,
    time_unit: reading.TimeUnit = None,
    position_unit: reading.PositionUnit = None,
    origin: reading.Origin = None,
    placement: Annotated[
        str | None, typer.Option(metavar="own-size|fit|stretch", help="How pictures stood on the screen, likewise.")
    ] = None,
    picture_px: Annotated[str | None, typer.Option(metavar="WxH", help="The size of pictures with no file.")] = None,
    trial_start: reading.TrialStart = None,
    trial_end: reading.TrialEnd = None,
    picture_variable: reading.PictureVariable = None,
    baselines: reading.Baselines = None,
    ignored: reading.Ignored = None,
    conditions: reading.Conditions = None,
    scale: Annotated[str | None, typer.Option(metavar="1-9", help="The range of a table of ratings.")] = None,
    as_is: Annotated[bool, typer.Option("--as-is", help="Also recordings that look implausible.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Also recordings that were withdrawn by mistake.")] = False,
) -> None:
    """Turn other trackers' files, plain sample or fixation tables, or a BIDS data set into sessions."""
    from analysis.readers.importing.importer import import_files
    from analysis.readers.norms.reader import parse_scale
    from analysis.readers.recording.options import ReadOptions
    from tracker.study.folder import open_study

    study = open_study(folder)
    width, height = map(round, parse_size(picture_px, "--picture-px")) if picture_px else (0, 0)
    size = (width, height) if width and height else None
    options = ReadOptions(
        reading.parse_columns(columns),
        time_unit,
        position_unit,
        origin,
        participant,
        placement,
        size,
        trial_start=trial_start,
        trial_end=trial_end,
        picture_variable=picture_variable,
        baselines=reading.named(baselines),
        ignored=tuple(ignored or ()),
        conditions=reading.named(conditions),
        scale=None if scale is None else parse_scale(scale),
        as_is=as_is,
        again=again,
    )
    with terminal_progress() as progress:
        result = import_files(study, files, screen_fields(screen_px, screen_mm, distance_mm), options, progress)
    for line in result.lines():
        typer.echo(line)
