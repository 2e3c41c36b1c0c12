import json
from enum import Enum
from typing import Annotated

import typer

from app.cli.options import AsJson


class RendererName(str, Enum):
    auto = "auto"
    opengl = "opengl"
    raster = "raster"


Monitor = Annotated[int | None, typer.Option(metavar="N", help="The participant's monitor, counted from 1.")]
Renderer = Annotated[RendererName, typer.Option(help="auto uses OpenGL wherever it gives real vertical sync.")]


def command(monitor: Monitor = None, renderer: Renderer = RendererName.auto, as_json: AsJson = False) -> None:
    """Check a monitor's vertical sync and timing, in about five seconds."""
    from app.participant.display_test import describe, run_display_test

    result = run_display_test(monitor, renderer.value)
    typer.echo(json.dumps(result) if as_json else describe(result))
    if not result["passed"]:
        raise typer.Exit(1)
