from typing import Annotated

import typer

from app.cli.options import StudyFolder
from app.cli.output import terminal_progress


def command(
    study: StudyFolder,
    observers: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="How many observers to add.")],
    rate: Annotated[float | None, typer.Option(metavar="HZ", help="The sampling rate. Default: the profile's.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same gaze and answers.")] = 0,
    profile: Annotated[
        str | None, typer.Option(help="The device: standard, research, consumer, poor, left-eye or right-eye.")
    ] = None,
    effects: Annotated[
        str | None,
        typer.Option(
            help="The effects to plant, or none. Default: fixation-duration,saccade-length,pupil-arousal,"
            "pupil-brightness,role-bias,slower-response,better-memory. role-bias:ROLE favours one role."
        ),
    ] = None,
    visit: Annotated[int, typer.Option(min=1, metavar="N", help="A later visit of the same observers.")] = 1,
) -> None:
    """Add sessions of simulated observers, with no window and no waiting."""
    from tracker.devices.simulated.settings import EFFECTS
    from tracker.simulation.simulate import simulate_study
    from tracker.study.folder import open_study
    from tracker.wording import counted

    opened = open_study(study)
    names: list = list(EFFECTS) if effects is None else [name.strip() for name in effects.split(",")]
    with terminal_progress() as progress:
        planted = [] if names == ["none"] else names
        paths = simulate_study(opened, observers, rate, seed, progress, profile, planted, visit)
    typer.echo(f"Simulated {counted(len(paths), 'observer')} into {opened.sessions_dir}")
