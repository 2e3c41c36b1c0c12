"""What the user can say about a file where the file itself does not."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from tracker.errors import FovealError

TimeUnit = Literal["s", "ms", "us"]
# The last three are PsychoPy's.
PositionUnit = Literal["px", "mm", "normalised", "height", "norm", "deg"]
# With `-up`, y grows upward, as in PsychoPy. From the bottom left it always does.
Origin = Literal["top-left", "centre", "centre-up", "bottom-left"]
PlacementRule = Literal["own-size", "fit", "stretch"]
MICROSECONDS: dict[str, int] = {"s": 1_000_000, "ms": 1000, "us": 1}
SCALES = ("valence", "arousal", "dominance", "liking")

# The columns that a user may map, with what each holds.
ROLES = {
    "time": "Time stamp",
    "x": "X",
    "y": "Y",
    "left_x": "Left eye X",
    "left_y": "Left eye Y",
    "right_x": "Right eye X",
    "right_y": "Right eye Y",
    "valid": "Validity",
    "pupil": "Pupil",
    "left_valid": "Left eye validity",
    "right_valid": "Right eye validity",
    "left_pupil": "Left pupil",
    "right_pupil": "Right pupil",
    "participant": "Participant",
    "recording": "Recording",
    "picture": "Picture",
    "trial": "Trial",
    "message": "Message",
    "duration": "Fixation duration",
    "start": "Fixation start",
    "valence": "Valence rating",
    "arousal": "Arousal rating",
    "rating": "Other rating",
    "question": "What was rated",
}


class NeedsAnswer(FovealError):
    """Something cannot be known from the file. `fields` names the options or screen fields that would settle it."""

    def __init__(self, problem: str, command_line_advice: str, *fields: str) -> None:
        super().__init__(f"{problem} {command_line_advice}")
        self.problem = problem
        self.fields = fields


@dataclass(frozen=True)
class ReadOptions:
    columns: dict[str, str] = field(default_factory=dict)
    """A column's name for each role that Foveal does not find by itself. An empty name leaves the role out."""
    time_unit: str | None = None
    position_unit: str | None = None
    origin: str | None = None
    participant: str | None = None
    placement: str | None = None
    """How pictures stood on the screen, where the file does not say."""
    picture_px: tuple[int, int] | None = None
    trial_start: str | None = None
    """The first words of the message that marks a picture's onset."""
    trial_end: str | None = None
    picture_variable: str | None = None
    """The trial variable that names the picture."""
    baselines: tuple[str, ...] | None = None
    """The stimuli or messages that are only a cross or baseline. None stands for those that are usually one."""
    ignored: tuple[str, ...] = ()
    """The stimuli that are neither a picture nor a baseline."""
    conditions: tuple[str, ...] | None = None
    """The columns or trial variables that are conditions. None stands for those that look like one."""
    scale: tuple[float, float] | None = None
    """The lowest and highest possible rating."""
    as_is: bool = False
    """The user has seen why the recording is implausible, and wants it all the same."""
    again: bool = False
    """Import recordings that were withdrawn from the study too."""

    def __post_init__(self) -> None:
        choices = {"time_unit": TimeUnit, "position_unit": PositionUnit, "origin": Origin, "placement": PlacementRule}
        for name, kind in choices.items():
            if (value := getattr(self, name)) not in (None, *get_args(kind)):
                raise FovealError(f"--{name.replace('_', '-')} is one of {', '.join(get_args(kind))}, not {value!r}.")
        for role in self.columns:
            if role not in ROLES:
                raise FovealError(f"{role!r} is not a role that a column can have. Choose from {', '.join(ROLES)}.")
