"""Arguments for commands that name a participant."""

from enum import Enum
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tracker.session.info import Kind


class KindName(str, Enum):
    real = "real"
    online = "online"
    pilot = "pilot"
    simulated = "simulated"
    mouse = "mouse"
    replay = "replay"


KindOption = Annotated[KindName | None, typer.Option(help="Which one, if a try-out has the same ID.")]


def kind_of(option: KindName | None) -> "Kind | None":
    return option.value if option else None
