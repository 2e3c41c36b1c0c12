"""How long work reports on itself, to a terminal or a window alike."""

from collections.abc import Callable

# Called with (stage, done, total). It may raise Cancelled, so work must be safe to stop at any call.
Progress = Callable[[str, int, int], None]


class Cancelled(Exception):
    """The user stopped the work."""


def no_progress(stage: str, done: int, total: int) -> None:
    """For callers with nobody watching."""
