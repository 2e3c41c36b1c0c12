"""The analyst's choices, hand exclusions and areas of interest, kept in `analysis.json` beside the manifest."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator, model_validator

from tracker.models import Model, read_json, validated
from tracker.saving import save_changes
from tracker.session.info import Kind
from tracker.study.folder import Study

SETTINGS_NAME = "analysis.json"
# The value of `group_by` that means the groups typed into these settings, not a demographics question.
HAND_GROUPS = "groups"
MAX_SIGMA_PX = 100_000


class Exclusion(Model):
    """Leaves out every trial that matches all the fields given."""

    reason: str = Field(min_length=1)
    participant: str | None = None
    session: str | None = None
    """The session's file name."""
    trial: int | None = Field(default=None, ge=0)
    """The row in that session's trials, counted from 0."""
    picture: str | None = None
    keep_ratings: bool = False
    """Leave out only the gaze."""

    @model_validator(mode="after")
    def _check_target(self) -> "Exclusion":
        if self.participant is None and self.session is None and self.picture is None:
            raise ValueError("an exclusion must name a participant, a session or a picture")
        if self.trial is not None and self.session is None:
            raise ValueError("an exclusion of a trial must name its session too")
        return self

    @property
    def target(self) -> dict[str, str | int]:
        return self.model_dump(exclude={"reason", "keep_ratings"}, exclude_none=True)


class Area(Model):
    """An area of interest, in picture pixels from the top left."""

    name: str = Field(min_length=1)
    shape: Literal["rectangle", "ellipse", "polygon"]
    points: list[tuple[float, float]]
    """A polygon's corners, or two opposite corners of a rectangle or of the box around an ellipse."""

    @model_validator(mode="after")
    def _check_points(self) -> "Area":
        if self.shape == "polygon" and len(self.points) < 3:
            raise ValueError(f"the polygon {self.name!r} needs three points or more")
        if self.shape != "polygon" and len(self.points) != 2:
            raise ValueError(f"the {self.shape} {self.name!r} needs two points, its opposite corners")
        if any(len(set(values)) < 2 for values in zip(*self.points, strict=True)):
            raise ValueError(f"the area {self.name!r} has no width or no height")
        return self


class AnalysisSettings(Model):
    detector: str = "default"
    kind: Kind | None = None
    """Which sessions to analyse. Empty means the real ones, or those there are if none is real."""
    task: str | None = None
    """The task whose gaze is analysed. Empty means that in which the pictures were first seen."""
    sigma_deg: float = Field(default=1.0, gt=0, le=90)
    """The SD of the blur in density maps and IOVC."""
    sigma_px: float | None = Field(default=None, gt=0, le=MAX_SIGMA_PX)
    """The same in picture pixels. It takes the place of `sigma_deg`."""
    weight: Literal["count", "duration"] = "count"
    """What a fixation adds to a density map. IOVC always counts."""
    window_ms: tuple[float, float] | None = None
    """Analyse gaze and pupil as if each picture had been shown only during this span after its onset."""
    pupil_baseline_ms: tuple[float, float] = (-200, 0)
    """The span whose mean pupil size is the baseline, from the picture's onset. It may begin up to 1 s before."""
    pupil_response_ms: tuple[float, float | None] = (1000, None)
    """The span of the pupil's response. With no end, it lasts until the picture goes. `window_ms` takes its place."""
    classes: Literal["auto", "norms", "ratings"] = "auto"
    """Where valence classes come from. `auto` means the norms, or the study's ratings if there are no norms."""
    picture_set: Literal["all", "gender-agreed"] = "all"
    filters: list[str] = Field(default_factory=list)
    """Conditions that a picture must all meet, such as `category=Animal|Scene` or `arousal>5`."""
    compare: list[str] = Field(default_factory=list)
    """Terms to test: a name, or two joined by `*`. Empty means valence class and the design's conditions."""
    covariates: list[str] = Field(default_factory=list)
    """What every comparison holds constant."""
    group_by: str | None = "gender"
    """A private question, whose results stay private, or `groups` for the groups below."""
    groups: dict[str, str] = Field(default_factory=dict)
    """Each participant's group."""
    max_loss: float = Field(default=0.25, ge=0, le=1)
    """Trials that lost a greater share of their samples are excluded."""
    max_calibration_error_deg: float | None = Field(default=2.0, gt=0)
    """Trials after a validation with a greater error are excluded. Empty turns the rule off."""
    keep_second_viewings: bool = False
    min_viewing_s: float = Field(default=2.5, ge=0)
    """Ratings given after less viewing are dropped."""
    min_raters: int = Field(default=3, ge=1)
    """A picture with fewer raters has no mean rating."""
    exclusions: list[Exclusion] = Field(default_factory=list)
    areas: dict[str, list[Area]] = Field(default_factory=dict)
    """Areas of interest, by picture. Shapes that share a name are one area, on one picture and across pictures."""

    @property
    def pupil_window_ms(self) -> tuple[float, float | None]:
        """The span of the pupil's response that is in force."""
        return self.window_ms or self.pupil_response_ms

    @field_validator("detector")
    @classmethod
    def _spell_detector(cls, detector: str) -> str:
        if detector == "default":  # The detectors take longer to load than a repeated analysis takes in all.
            return detector
        from analysis.events.detect import check_detector

        return check_detector(detector)

    @field_validator("window_ms", "pupil_response_ms")
    @classmethod
    def _check_window(cls, window: tuple[float, float | None] | None) -> tuple[float, float | None] | None:
        if window is not None and not 0 <= window[0] < (float("inf") if window[1] is None else window[1]):
            raise ValueError("the window must start at 0 ms or later, and end after it starts")
        return window

    @field_validator("pupil_baseline_ms")
    @classmethod
    def _check_baseline(cls, window: tuple[float, float]) -> tuple[float, float]:
        if not -1000 <= window[0] <= window[1] - 10:
            raise ValueError("the pupil's baseline must start at -1000 ms or later, and last 10 ms or more")
        return window


def settings_path(study: Study) -> Path:
    return study.folder / SETTINGS_NAME


def load_settings(study: Study) -> AnalysisSettings:
    path = settings_path(study)
    return validated(AnalysisSettings, read_json(path), path) if path.exists() else AnalysisSettings()


def save_settings(study: Study, settings: AnalysisSettings, before: AnalysisSettings | None = None) -> None:
    """`before` is what the user started from. Whatever somebody else has changed since then is kept."""
    save_changes(settings_path(study), before or load_settings(study), settings, lambda: load_settings(study))
