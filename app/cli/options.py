"""Arguments that several commands share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.errors import FovealError

if TYPE_CHECKING:
    from tracker.study.screen import Screen

StudyFolder = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
ScreenPx = Annotated[str | None, typer.Option(metavar="WxH", help="The screen's size in pixels.")]
ScreenMm = Annotated[str | None, typer.Option(metavar="WxH", help="The screen's size in millimetres.")]
DistanceMm = Annotated[float | None, typer.Option(metavar="D", help="From the eyes to the screen, in millimetres.")]


def parse_size(text: str, flag: str) -> tuple[float, float]:
    number = r"\s*(\d+(?:[.,]\d+)?)\s*"
    match = re.fullmatch(f"{number}[xX×]{number}", text)
    if match is None:
        raise FovealError(f"{flag} takes a width and a height, such as 800x600, but got {text!r}.")
    return float(match[1].replace(",", ".")), float(match[2].replace(",", "."))


def screen_fields(screen_px: str | None, screen_mm: str | None, distance_mm: float | None) -> dict[str, float]:
    """Those fields of a Screen that the flags give. A file or a study may supply the rest."""
    fields = {} if distance_mm is None else {"distance_mm": distance_mm}
    for unit, text in (("px", screen_px), ("mm", screen_mm)):
        if text is not None:
            fields[f"width_{unit}"], fields[f"height_{unit}"] = parse_size(text, f"--screen-{unit}")
    return fields


def parse_screen(screen_px: str | None, screen_mm: str | None, distance_mm: float | None) -> "Screen | None":
    """The screen that the three flags describe together, or None if none is given."""
    from tracker.models import validated
    from tracker.study.screen import Screen

    flags = {"--screen-px": screen_px, "--screen-mm": screen_mm, "--distance-mm": distance_mm}
    missing = [flag for flag, value in flags.items() if value is None]
    if len(missing) == len(flags):
        return None
    if missing:
        raise FovealError(f"The screen is only partly described. Add {' and '.join(missing)}.")
    return validated(Screen, screen_fields(screen_px, screen_mm, distance_mm), "The screen")
