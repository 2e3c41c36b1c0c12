"""What a session does and for how long."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from tracker.models import Model

ProtocolName = Literal["free-viewing", "sam", "combined", "pairs", "array", "dot-probe", "regulation", "recognition"]
Demographic = Literal["age", "gender", "ethnic_group", "nationality", "education", "income"]
QUESTIONS: tuple[Demographic, ...] = ("age", "gender", "ethnic_group", "nationality", "education", "income")
Colour = Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]


class CalibrationSettings(Model):
    """How the tracker is calibrated, and what counts as good enough."""

    guided_practice: bool = False
    """Walk through the calibration once with explanations, before the one that counts."""
    settle_s: float = Field(0.6, ge=0.05, le=5)
    """How long a target rests and shrinks before gaze on it is measured."""
    measure_s: float = Field(0.8, ge=0.1, le=5)
    """How long gaze on each validation target is measured."""
    max_error_deg: float = Field(1.0, gt=0, le=45)
    """Validation passes if each eye's mean error is at most this."""
    max_rms_deg: float | None = Field(None, gt=0)
    """The most sample-to-sample noise that passes. Empty means no limit."""
    max_loss: float = Field(0.25, ge=0, le=1)
    """The largest share of lost samples that passes."""
    attempts: int = Field(3, ge=1, le=100)
    """After this many failures the screen asks for the experimenter, who may go on anyway."""
    drift_checks: bool = False
    """Validate again after each break and between tasks, and recalibrate if gaze has drifted."""
    max_drift_deg: float = Field(1.5, gt=0, le=45)
    """A drift check or a closing validation passes if each eye's mean error is at most this."""
    closing_validation: bool = False
    """Validate once more after the last picture."""


class ProtocolSettings(Model):
    """The defaults are the papers' presets."""

    name: ProtocolName = "free-viewing"
    """The preset. `combined` is free viewing of every picture, then ratings of every picture."""
    picture_s: float = Field(5.0, gt=0, le=3600)
    """Viewing time in free viewing."""
    mask_s: float = Field(2.0, ge=0, le=3600)
    """The grey mask after a free-viewing picture, and before the first."""
    sam_lead_in_s: float = Field(5.0, ge=0, le=3600)
    """The wait between Start and the first picture to rate."""
    sam_picture_s: float = Field(6.0, gt=0, le=3600)
    """Viewing time before the rating page."""
    rating_limit_s: float | None = Field(None, ge=1, le=3600)
    """The rating page moves on after this long. Empty means that the participant sets the pace."""
    pair_s: float = Field(3.0, gt=0, le=3600)
    """Viewing time of a pair."""
    array_s: float = Field(6.0, gt=0, le=3600)
    """Viewing time of an array of four."""
    probe_cross_s: float = Field(0.5, gt=0, le=3600)
    """The cross that starts a dot-probe trial."""
    probe_pair_s: float = Field(0.5, gt=0, le=3600)
    """How long the pair stays before the probe."""
    cue_s: float = Field(2.0, gt=0, le=3600)
    """How long the cue to look or to reappraise is shown."""
    regulation_s: float = Field(6.0, gt=0, le=3600)
    """Viewing time after the cue."""
    key_limit_s: float | None = Field(None, gt=0, le=3600)
    """A probe or an old-or-new question moves on after this long. Empty means that it waits for the key."""
    gap_s: float = Field(1.0, ge=0, le=3600)
    """The plain screen after a pair, an array or a key."""
    times: int = Field(1, ge=1, le=1000)
    """How often each pair or array is shown. Sides and the probe's place change each time."""
    pair_by: str = ""
    """The tag that sorts the pictures into kinds. Empty means valence class, or a tag if there is no valence."""
    pair_with: str = ""
    """The kind that each of the others is shown beside. Empty means neutral, or else the commonest."""
    match_luminance: bool = True
    """Show pictures together that are about as bright as each other."""
    baseline_s: float = Field(0.0, ge=0, le=3600)
    """A steady screen before each picture, as a pupil baseline. A mask serves as one too."""
    baseline: Literal["plain", "scrambled", "mean-luminance"] = "plain"
    """In place of the plain baseline, show the picture's scrambled copy, or a grey patch as bright as it."""
    cross_s: float = Field(0.0, ge=0, le=3600)
    """The shortest time of a fixation cross before each picture. 0, with no jitter, means no cross."""
    cross_jitter_s: float = Field(0.0, ge=0, le=3600)
    """The cross stays longer by a random time of up to this."""
    background: Colour = "#000000"
    """The colour around the picture."""
    mask_colour: Colour = "#808080"
    """The colour of the mask, of the pupil baseline, and behind calibration targets."""
    picture_width_deg: float | None = Field(None, gt=0, lt=170)
    """Show every picture this wide. Empty means at its own size."""
    pictures_per_participant: int | None = Field(None, ge=1)
    """Give each participant this many pictures: the least shown so far, in the study's mix of valence classes."""
    repeats: int = Field(0, ge=0)
    """How many pictures are shown a second time in free viewing."""
    practice_trials: int = Field(0, ge=0, le=1000)
    """Trials before each task that are not analysed. They use the pictures marked `practice`."""
    max_class_run: int | None = Field(3, ge=1)
    """The most pictures of one valence class in a row. Empty means no limit."""
    seed: int = Field(0, ge=0)
    """With the participant's ID, this decides the order of the pictures."""
    break_every: int | None = Field(None, ge=1)
    """Offer a break after this many pictures. Empty means only between tasks."""
    break_min_s: float = Field(0.0, ge=0, le=3600)
    """A break lasts at least this long."""
    demographics: list[Demographic] = Field(default_factory=lambda: list(QUESTIONS))
    """The questions to ask, each of them optional. With none, the page is left out."""
    skip_key: str = Field("X", pattern="^[A-Za-z0-9]$")
    """The letter or digit that blanks and skips a distressing picture."""
    notice_on_pictures: bool = False
    """Show the recording notice on timed pictures and masks too, where it may draw the eye."""
    photodiode: Literal["off", "top-left", "top-right", "bottom-left", "bottom-right"] = "off"
    """The corner for a patch that is white while a picture is up and black otherwise."""
    photodiode_px: int = Field(60, ge=1, le=1000)
    """The side of the photodiode patch."""
    calibration: CalibrationSettings = Field(default_factory=CalibrationSettings)
    """Calibration, validation and drift checks."""

    @model_validator(mode="after")
    def _ask_each_question_once(self) -> "ProtocolSettings":
        self.demographics = list(dict.fromkeys(self.demographics))
        return self
