"""`foveal check`"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli import reading
from app.cli.options import AsJson, DistanceMm, ScreenMm, ScreenPx, screen_fields
from app.cli.output import terminal_progress
from tracker.progress import no_progress
from tracker.wording import some_of

_SLOW_BYTES = 50_000_000
_MOST_LISTED = 50


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A session, or any file that `import` reads.")],
    as_json: AsJson = False,
    participant: reading.Participant = None,
    columns: reading.Columns = None,
    time_unit: reading.TimeUnit = None,
    position_unit: reading.PositionUnit = None,
    origin: reading.Origin = None,
    trial_start: reading.TrialStart = None,
    trial_end: reading.TrialEnd = None,
    picture_variable: reading.PictureVariable = None,
    baselines: reading.Baselines = None,
    ignored: reading.Ignored = None,
    conditions: reading.Conditions = None,
    screen_px: ScreenPx = None,
    screen_mm: ScreenMm = None,
    distance_mm: DistanceMm = None,
) -> None:
    """Summarise a gaze file: its samples, rate, loss and trials."""
    from analysis.readers.files import read_recordings
    from analysis.readers.recording.options import ReadOptions
    from analysis.readers.summary import describe_gaze, summarise

    given = screen_fields(screen_px, screen_mm, distance_mm)
    options = ReadOptions(
        reading.parse_columns(columns),
        time_unit,
        position_unit,
        origin,
        participant,
        trial_start=trial_start,
        trial_end=trial_end,
        picture_variable=picture_variable,
        baselines=reading.named(baselines),
        ignored=tuple(ignored or ()),
        conditions=reading.named(conditions),
    )
    if file.is_dir() or (file.is_file() and file.stat().st_size > _SLOW_BYTES):
        with terminal_progress() as progress:
            facts = summarise(read_recordings(file, given, options, progress))
    else:
        facts = summarise(read_recordings(file, given, options, no_progress))
    if as_json:
        typer.echo(json.dumps(facts, allow_nan=False))
        return
    typer.echo(f"{facts['file']}: {facts['format']}")
    for label, text in _lines(facts, describe_gaze(facts)):
        typer.echo(f"  {label:<13}{text}")
    if len(facts["recordings"]) > 1:
        for one in facts["recordings"][:_MOST_LISTED]:
            name = " / ".join(filter(None, (one["participant"], one["recording"])))
            typer.echo(f"    {name}: {describe_gaze(one)}; trials: {one['trials']:,}")
        if len(facts["recordings"]) > _MOST_LISTED:
            typer.echo("    The rest are listed by --json.")
    for warning in facts["warnings"]:
        typer.echo(f"Warning: {warning}")


def _lines(facts: dict[str, Any], gaze: str) -> list[tuple[str, str]]:
    lines = [
        ("Participant", facts["participant"]) if "participant" in facts else ("Participants", facts["participants"])
    ]
    if kinds := sorted({one.get("kind", "real") for one in facts["recordings"]} - {"real"}):
        lines.append(("Kind", f"{', '.join(kinds)}, never pooled with real sessions"))
    practice = f", and {facts['practice_trials']} for practice" if facts.get("practice_trials") else ""
    lines += [
        ("Gaze", gaze),
        ("Trials", f"{facts['trials']:,}{practice}"),
        ("Pictures", f"{facts['pictures']:,}"),
    ]
    if facts.get("ratings"):
        lines.append(("Ratings", f"{facts['ratings']:,}"))
    if any(one["pupil_unit"] != "mm" for one in facts["recordings"]):
        lines.append(("Pupil", "in the tracker's own units, analysed as a change in percent"))
    for key in ("messages", "variables"):
        if names := list(dict.fromkeys(name for one in facts["recordings"] for name in one[key])):
            lines.append((key.capitalize(), some_of(names, 20)))
    if screen := facts.get("screen"):
        forms = {"width_px": "{width_px:g}x{height_px:g} px", "width_mm": "{width_mm:g}x{height_mm:g} mm"}
        forms["distance_mm"] = "seen from {distance_mm:g} mm"
        lines.append(("Screen", ", ".join(form.format(**screen) for key, form in forms.items() if key in screen)))
    if "complete" in facts:
        state = "being recorded" if facts.get("live") else "complete" if facts["complete"] else "not complete"
        reason = f" ({facts['end_reason']})" if facts.get("end_reason") and not facts["complete"] else ""
        lines.append(("State", state + reason + (", rebuilt from its journal" if facts.get("recovered") else "")))
    return lines
