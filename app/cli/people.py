"""Arguments for commands that name a participant."""

from enum import Enum
from typing import Annotated

import typer


class KindName(str, Enum):
    real = "real"
    pilot = "pilot"
    simulated = "simulated"
    mouse = "mouse"
    replay = "replay"


KindOption = Annotated[KindName | None, typer.Option(help="Which one, if a try-out has the same ID.")]
