"""What a session says about itself, beside its tables."""

import platform
from datetime import datetime, timezone
from typing import Literal

from pydantic import Field, JsonValue

from tracker import VERSION
from tracker.models import Model
from tracker.study.screen import Screen

Source = Literal["tobii", "simulated", "mouse", "replay", "none", "imported", "online"]
# Sessions of different kinds are never pooled.
Kind = Literal["real", "online", "pilot", "simulated", "mouse", "replay"]


def utc_now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def software_versions() -> dict[str, str]:
    return {"foveal": VERSION, "python": platform.python_version(), "system": platform.system()}


class DeviceInfo(Model):
    model: str = ""
    serial_number: str = ""
    firmware: str = ""
    sdk: str = ""
    rate_hz: float | None = None
    """The rate that the device delivered. Analysis trusts the stamps instead."""
    set_rate_hz: float | None = None
    """The rate that a Tobii was set to, which some models do not keep."""
    tracking_mode: str = ""
    display_mm: tuple[float, float] | None = None
    """The size of the screen that the device is set up for."""


class SessionInfo(Model):
    participant: str = Field(min_length=1, max_length=200)
    person: str = ""
    """A random code that all of one person's sessions share. It tells apart two people who were given one ID."""
    source: Source
    simulated: bool = False
    """The gaze or the answers were made up by Foveal."""
    pilot: bool = False
    complete: bool = False
    """All planned trials ran."""
    recovered: bool = False
    """The file was rebuilt from its journal."""
    end_reason: str = ""
    sitting: int = 1
    """2 or more for a session that resumes an interrupted one."""
    visit: int = 1
    """Which of the design's visits this is."""
    number: int | None = None
    """The participant's place in the counterbalancing, from 1."""
    groups: dict[str, str] = Field(default_factory=dict)
    """The level that the participant was assigned in each of the design's groups."""
    language: str | None = None
    """The language that the participant read."""
    pupil_unit: Literal["mm", "arbitrary"] = "mm"
    """What the pupil's columns hold. Some trackers give an area or a diameter in their camera's own units."""
    started_utc: str = Field(default_factory=utc_now)
    consent_utc: str | None = None
    """When the participant agreed to the consent text in the stored manifest."""
    order_seed: int | None = None
    planned_trials: int | None = None
    """Practice not counted."""
    eyes: Literal["both", "left", "right", "combined"] = "both"
    """`combined` means the source had one gaze point, which is stored under both eyes."""
    screen: Screen | None = None
    device: DeviceInfo = Field(default_factory=DeviceInfo)
    software: dict[str, str] = Field(default_factory=software_versions)
    details: dict[str, JsonValue] = Field(default_factory=dict)
    """Facts particular to the source, such as display timing or an imported file's hash."""

    @property
    def kind(self) -> Kind:
        if self.simulated or self.source == "simulated":
            return "simulated"
        if self.source == "mouse" or self.source == "replay":
            return self.source
        return "pilot" if self.pilot else "online" if self.source == "online" else "real"
