import json
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from app.cli.commands.display_test import Monitor, Renderer, RendererName
from app.cli.commands.doctor import TrackingMode
from app.cli.commands.markers import Markers, TriggerBox, marker_spec
from app.cli.options import AsJson, DistanceMm, ScreenMm, ScreenPx, StudyFolder, screen_fields
from tracker.devices.drivers import DEFAULT_DRIVER, TRACKER_CHOICES, parse_tracker
from tracker.errors import FovealError


class Eye(str, Enum):
    both = "both"
    left = "left"
    right = "right"


def command(
    study: StudyFolder,
    participant: Annotated[str | None, typer.Option(metavar="ID", help="An unfinished ID is resumed.")] = None,
    tracker: Annotated[
        str | None,
        typer.Option(
            metavar="|".join(TRACKER_CHOICES), help=f"Default: {DEFAULT_DRIVER.name}, and simulated in a preview."
        ),
    ] = None,
    rate: Annotated[float | None, typer.Option(metavar="HZ", help="The sampling rate.")] = None,
    trials: Annotated[int | None, typer.Option(min=1, metavar="N", help="Run only N trials, practice aside.")] = None,
    visit: Annotated[int | None, typer.Option(min=1, metavar="N", help="A later visit of the same person.")] = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="Default: the study's own.")] = None,
    pilot: Annotated[bool, typer.Option("--pilot", help="A trial run, never pooled with real sessions.")] = False,
    autopilot: Annotated[bool, typer.Option("--autopilot", help="A simulated participant answers.")] = False,
    preview: Annotated[bool, typer.Option("--preview", help="Go through the screens and store nothing.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Fail unless the ID has a session to resume.")] = False,
    eye: Annotated[Eye, typer.Option(help="Calibrate and judge only one eye.")] = Eye.both,
    monitor: Monitor = None,
    console: Annotated[
        bool | None, typer.Option("--console/--no-console", help="Default: on if there is a second monitor.")
    ] = None,
    device: Annotated[str | None, typer.Option(metavar="SERIAL|ADDRESS", help="Which Tobii, of several.")] = None,
    licence: Annotated[Path | None, typer.Option(metavar="FILE", help="A Tobii licence file.")] = None,
    sdk: Annotated[str | None, typer.Option(metavar="tobii-research|titta-v2|titta-v1", help="Tobii's SDK.")] = None,
    mode: TrackingMode = None,
    markers: Markers = None,
    box: TriggerBox = None,
    lsl_gaze: Annotated[
        bool, typer.Option("--lsl-gaze", help="Stream gaze over LSL, where the local network can read it.")
    ] = False,
    profile: Annotated[str | None, typer.Option(help="The simulated device, as for `simulate`.")] = None,
    renderer: Renderer = RendererName.auto,
    screen_px: ScreenPx = None,
    screen_mm: ScreenMm = None,
    distance_mm: DistanceMm = None,
    as_json: AsJson = False,
) -> None:
    """Run a session in real time, from consent to thanks."""
    from app.participant.record import Request, record
    from tracker.devices.base import TrackerSpec
    from tracker.study.folder import open_study

    opened = open_study(study)
    if participant is None and not preview:
        raise FovealError("A session needs the participant's ID. Add --participant ID.")
    driver, replay = parse_tracker(tracker or ("simulated" if preview else DEFAULT_DRIVER.name))
    request = Request(
        "preview" if participant is None else participant,
        TrackerSpec(driver.name, rate, device=device, licence=licence, sdk=sdk, mode=mode, profile=profile),
        replay=replay,
        trials=trials,
        visit=visit,
        language=language,
        pilot=pilot,
        autopilot=autopilot,
        preview=preview,
        resume=resume,
        eyes=eye.value,
        screen_fields=screen_fields(screen_px, screen_mm, distance_mm),
        monitor=monitor,
        console=console,
        renderer=renderer.value,
        markers=marker_spec(markers, box),
        lsl_gaze=lsl_gaze,
    )
    outcome, summary = record(opened, request, lambda warning: typer.echo(warning, err=True))
    if as_json:
        session = outcome.path and str(outcome.path)
        typer.echo(json.dumps({"session": session, "end_reason": outcome.reason, "summary": summary}))
    elif outcome.path is not None:
        typer.echo(f"{summary}\nStored in {outcome.path}")
    else:
        typer.echo(f"{'The participant declined. ' * (outcome.reason == 'declined')}Nothing was stored.")
    if outcome.problem:
        raise FovealError(outcome.problem)
