"""What a session does and for how long."""

from typing import Literal

from pydantic import Field

from tracker.models import Model

ProtocolName = Literal["free-viewing", "sam", "combined"]
Task = Literal["free-viewing", "sam"]


class ProtocolSettings(Model):
    """The defaults are the papers' presets."""

    name: ProtocolName = "free-viewing"
    """`combined` is free viewing of every picture, then ratings of every picture."""
    picture_s: float = Field(5.0, gt=0, le=3600)
    """Viewing time in free viewing."""
    mask_s: float = Field(2.0, ge=0, le=3600)
    """The grey mask after a free-viewing picture."""
    sam_lead_in_s: float = Field(5.0, ge=0, le=3600)
    """The wait between Start and the first picture to rate."""
    sam_picture_s: float = Field(6.0, gt=0, le=3600)
    """Viewing time before the rating page."""
    background: str = Field("#000000", pattern="^#[0-9a-fA-F]{6}$")
    """The colour around the picture."""
    picture_width_deg: float | None = Field(None, gt=0, lt=170)
    """Show every picture this wide. Empty means at its own size."""
    repeats: int = Field(0, ge=0)
    """How many pictures are shown a second time in free viewing."""
    practice_trials: int = Field(0, ge=0)
    """Trials before each task that are not analysed."""
