"""Giving a Tobii its licence, its tracking mode and its rate."""

from pathlib import Path

from tracker.devices.tobii.calls import bounded
from tracker.devices.tobii.link import Link
from tracker.errors import FovealError

MAX_LICENCE_BYTES = 1_000_000
_MODES_FOR_PEOPLE = ("human", "default")  # A Spectrum calls it the first, and other models the second.


def read_licence(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            licence = file.read(MAX_LICENCE_BYTES + 1)
    except OSError as error:
        raise FovealError(f"The licence file {path} cannot be read: {error.strerror}. Check its path.") from error
    if not 0 < len(licence) <= MAX_LICENCE_BYTES:
        raise FovealError(f"{path} is empty or over 1 MB, so it is no licence. Give the file that Tobii sent.")
    return licence


def apply_licence(link: Link, licence: bytes, path: Path | None) -> None:
    if refusal := bounded("being given its licence", lambda: link.apply_licence(licence)):
        raise FovealError(
            f"The Tobii refused the licence {path}: {refusal.replace('_', ' ')}. Ask Tobii for a new one."
        )


def apply_mode(link: Link, wanted: str | None) -> str:
    """The tracking mode then in force. A device keeps its last one, which may be for infants or monkeys."""
    try:
        mode, offered = bounded("telling its tracking mode", lambda: (link.mode(), link.modes()))
    except FovealError:
        if wanted is not None:
            raise
        return ""  # Older models have none.
    names = {name.casefold(): name for name in offered}
    if wanted is not None and wanted.casefold() not in names:
        raise FovealError(f"This Tobii has no tracking mode called {wanted!r}. Choose from {', '.join(offered)}.")
    choices = _MODES_FOR_PEOPLE if wanted is None else (wanted.casefold(),)
    chosen = next((names[name] for name in choices if name in names), mode)
    if chosen != mode:
        bounded("changing its tracking mode", lambda: link.set_mode(chosen))
        if bounded("telling its tracking mode", link.mode) != chosen:
            raise FovealError(f"The Tobii stayed in the mode {mode}. Set {chosen} in Tobii's Eye Tracker Manager.")
    return chosen


def apply_rate(link: Link, wanted_hz: float | None) -> float:
    """The rate that the device then runs at."""
    rate_hz = bounded("telling its rate", link.rate_hz)
    if wanted_hz is None or rate_hz == wanted_hz:
        return rate_hz
    offered = bounded("telling its rates", link.rates_hz)
    if wanted_hz not in offered:
        choices = ", ".join(f"{rate:g}" for rate in offered)
        raise FovealError(f"This Tobii cannot run at {wanted_hz:g} Hz. Choose from {choices} Hz.")
    bounded("changing its rate", lambda: link.set_rate(wanted_hz))
    if (rate_hz := bounded("telling its rate", link.rate_hz)) != wanted_hz:  # A time-out is reported as success.
        raise FovealError(f"The Tobii stayed at {rate_hz:g} Hz. Set {wanted_hz:g} Hz in Tobii's Eye Tracker Manager.")
    return rate_hz
