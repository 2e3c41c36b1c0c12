"""Which screen a session is recorded on, from the flags, the study, the monitor and the device."""

from collections.abc import Mapping
from typing import NamedTuple

from tracker.errors import FovealError
from tracker.models import validated
from tracker.study.folder import MANIFEST_NAME, Study
from tracker.study.screen import Screen

TYPICAL_SCREEN = Screen(width_px=1920, height_px=1080, width_mm=528, height_mm=297, distance_mm=650)


class Geometry(NamedTuple):
    screen: Screen
    assumed: bool  # Millimetres or distance were filled in, so degrees are only rough.


def session_screen(
    study: Study, flags: Mapping[str, float], monitor_px: tuple[int, int] | None, exact: bool
) -> Geometry:
    """`monitor_px` is given where a person looks at that monitor. With `exact`, nothing is ever guessed."""
    known = (study.manifest.screen.model_dump() if study.manifest.screen else {}) | dict(flags)
    stated_px = known.get("width_px"), known.get("height_px")
    if monitor_px is not None and stated_px != monitor_px:
        if exact and stated_px[0]:
            raise FovealError(
                f"The screen is described as {stated_px[0]:g}x{stated_px[1]:g} pixels, but this monitor has "
                f"{monitor_px[0]}x{monitor_px[1]}. Choose another with --monitor, or describe this one in "
                f"{study.folder / MANIFEST_NAME} or with --screen-px, --screen-mm and --distance-mm."
            )
        if "width_mm" not in flags:  # The study's millimetres are another monitor's.
            known = {name: value for name, value in known.items() if name == "distance_mm"}
        known["width_px"], known["height_px"] = monitor_px
    missing = [
        flag for flag, name in (("--screen-mm", "width_mm"), ("--distance-mm", "distance_mm")) if name not in known
    ]
    if exact and missing:
        raise FovealError(
            f"{study.folder / MANIFEST_NAME} does not describe the screen, and degrees cannot be guessed. "
            f"Measure it, then fill it in in the Design step or add {' and '.join(missing)}."
        )
    fields = TYPICAL_SCREEN.model_dump() | known
    if "width_mm" not in known:
        fields["height_mm"] = fields["width_mm"] * fields["height_px"] / max(1, fields["width_px"])
    return Geometry(validated(Screen, fields, "The screen"), bool(missing))
