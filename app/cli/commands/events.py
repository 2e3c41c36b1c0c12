"""`foveal events`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DistanceMm, ScreenMm, ScreenPx, screen_fields
from app.cli.output import terminal_progress
from app.cli.reading import Columns, Origin, PositionUnit, TimeUnit, parse_columns
from tracker.errors import FovealError


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Sessions, exports or sample tables.")],
    out: Annotated[Path, typer.Option(metavar="CSV", help="Where to write the table of events.")],
    detector: Annotated[str, typer.Option(metavar="NAME", help="default, ivt or idt.")] = "default",
    screen_px: ScreenPx = None,
    screen_mm: ScreenMm = None,
    distance_mm: DistanceMm = None,
    columns: Columns = None,
    time_unit: TimeUnit = None,
    position_unit: PositionUnit = None,
    origin: Origin = None,
) -> None:
    """Detect fixations, saccades and blinks in gaze files."""
    from analysis.exports.events import write_events
    from analysis.readers.recording.options import ReadOptions

    if out.is_dir() or out.suffix.lower() == ".h5":
        raise FovealError(f"{out} is a folder or a session's name. Give --out a file name such as events.csv.")
    if out.exists() and any(file.exists() and out.samefile(file) for file in files):
        raise FovealError(f"{out} is one of the files to read, and would be overwritten. Give --out another name.")
    geometry = screen_fields(screen_px, screen_mm, distance_mm)
    options = ReadOptions(parse_columns(columns), time_unit, position_unit, origin)
    with terminal_progress() as progress:
        counts, notes = write_events(files, out, geometry, options, detector, progress)
    for note in notes:
        typer.echo(f"Note: {note}", err=True)
    found = ", ".join(f"{kind}s: {counts[kind]:,}" for kind in ("fixation", "saccade", "blink"))
    typer.echo(f"Wrote {out} ({found}).")
