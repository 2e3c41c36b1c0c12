"""Every table format, as data: its columns' names, their units and their origin.

Names are compared without case, spaces or punctuation, so `X (DACSmm)` is also `X [DACS mm]`.
Where several names are listed, the first that a file has is used.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Names = tuple[str, ...]


class Clock(NamedTuple):
    name: str
    unit: str | None
    """None where the header does not say. The step between samples then does."""


class Points(NamedTuple):
    """Gaze columns. A name without `{eye}` is one point for both eyes, and one without `{axis}` holds `(x, y)`."""

    name: str
    unit: str | None
    origin: str | None = "top-left"


@dataclass(frozen=True)
class Format:
    name: str
    clocks: tuple[Clock, ...]
    points: tuple[Points, ...] = ()
    kind: Literal["samples", "fixations", "messages"] = "samples"
    needs: Names = ()
    """A file is of this format only if it has one of these columns too."""
    columns: dict[str, Names] = field(default_factory=dict)
    """By role. `{eye}` and `{axis}` stand for each eye and axis, in roles and names alike."""
    ruler: tuple[Names, Names] = ((), ())
    """The left eye's gaze point in the format's own unit and in millimetres, which give the screen's size."""
    valid_codes: Names = ("1", "true", "valid", "yes")
    eye_origin: str | None = None
    """The corner of the screen that eye positions count from. None for the tracker itself."""
    picture_events: tuple[Names, Names] = ((), ())
    """The events that start and end a picture."""
    other_events: Names = ()
    """The events that start a stimulus that is no picture."""
    written_live: bool = False
    """A script writes it while it records, so its last line may be cut off when the script stops."""
    exact: bool = False
    """Stamps are not rounded, and no number stands for a lost sample."""


def _timed(name: str) -> tuple[Clock, ...]:
    # A last `s` may be seconds, a plural, or what a spreadsheet has left of `μs`.
    unsure = ("", "s", "sec", "seconds", "Î¼s", "Âµs")
    return Clock(f"{name} us", "us"), Clock(f"{name} ms", "ms"), *(Clock(f"{name} {end}", None) for end in unsure)


def _in(name: str, *units: str) -> Names:
    return (name, *(f"{name} {unit}" for unit in units))


def _lab_px(name: str) -> Names:
    return _in(name, "DACS px", "px", "RCS px", "ADCS px", "pixels")


_LAB_POINTS = ("Gaze point {eye} {axis}", "Gaze point {axis}")
PRO_LAB = Format(
    "Tobii Pro Lab export",
    (*_timed("Recording timestamp"), *_timed("Computer timestamp"), *_timed("Eyetracker timestamp")),
    (
        *(Points(name, "px") for point in _LAB_POINTS for name in _lab_px(point) if "ADCS" not in name),
        *(Points(f"{point} DACS norm", "normalised") for point in _LAB_POINTS),
        *(Points(f"{point} {unit}", "mm") for point in _LAB_POINTS for unit in ("DACS mm", "RCS mm", "mm")),
        *(Points(f"{point} MCS norm", "picture-normalised") for point in _LAB_POINTS),
        *(Points(f"{point} MCS px", "picture-px") for point in _LAB_POINTS),
    ),
    columns={
        "device_time": _in("Eyetracker timestamp", "us"),
        "sensor": ("Sensor",),
        "participant": ("Participant name",),
        "recording": ("Recording name",),
        "{eye}_valid": ("Validity {eye}",),
        "{eye}_pupil": _in("Pupil diameter {eye}", "mm"),
        "{eye}_eye_{axis}": _in("Eye position {eye} {axis}", "DACS mm", "RCS mm", "mm"),
        "mouse": _lab_px("Mouse position X"),
        "event": ("Event",),
        "event_value": ("Event value",),
        "stimulus": ("Presented Stimulus name",),
        "picture": ("Presented Media name",),
        "left_px": _lab_px("Presented Media position X"),
        "top_px": _lab_px("Presented Media position Y"),
        "width_px": _lab_px("Presented Media width"),
        "height_px": _lab_px("Presented Media height"),
        "picture_width_px": _lab_px("Original Media width"),
        "picture_height_px": _lab_px("Original Media height"),
        "screen_width": _lab_px("Recording resolution width"),
        "screen_height": _lab_px("Recording resolution height"),
    },
    ruler=(_lab_px("Gaze point left {axis}"), ("Gaze point left {axis} DACS mm",)),
    valid_codes=("valid", "0", "whole"),
    eye_origin="top-left",
    picture_events=(("ImageStimulusStart",), ("ImageStimulusEnd",)),
    other_events=(
        *(f"{kind}StimulusStart" for kind in ("Text", "Video", "Web", "Instruction")),
        "ScreenRecordingStart",
    ),
)

_STUDIO_COLUMNS: dict[str, Names] = {
    "{eye}_valid": ("Validity{eye}",),
    "{eye}_pupil": ("Pupil{eye}",),
    "left_px": _in("MediaPosX", "ADCSpx"),
    "top_px": _in("MediaPosY", "ADCSpx"),
    "width_px": ("MediaWidth",),
    "height_px": ("MediaHeight",),
}
# Codes 2 to 4 mean that the tracker could not tell which eye it saw, or saw none.
_STUDIO_VALID = ("0", "1")
_STUDIO_PICTURES = (("ImageStart",), ("ImageEnd",))
_STUDIO_OTHERS = ("InstructionStart", "MovieStart", "URLStart", "ScreenRecStarted", "QuestionStart", "PDFStart")
_STUDIO_POINTS = ("GazePoint{eye}{axis}", "GazePoint{axis}")
STUDIO_3 = Format(
    "Tobii Studio 3 export",
    (Clock("RecordingTimestamp", "ms"), Clock("EyeTrackerTimestamp", "us")),
    (
        *(Points(f"{point} ADCSpx", "px") for point in _STUDIO_POINTS),
        Points("GazePoint{eye}{axis} ADCSmm", "mm", "bottom-left"),
        Points("StrictAverageGazePoint{axis} ADCSmm", "mm", "bottom-left"),
        Points("GazePoint{axis} MCSpx", "picture-px"),
    ),
    needs=(
        "GazePointX ADCSpx",
        "GazePointLeftX ADCSpx",
        "GazePointRightX ADCSpx",
        "GazePointLeftX ADCSmm",
        "StrictAverageGazePointX ADCSmm",
        "MediaName",
        "GazeEventType",
        "GazePointIndex",
        "StudioEvent",
    ),
    columns=_STUDIO_COLUMNS
    | {
        "device_time": ("EyeTrackerTimestamp",),
        "participant": ("ParticipantName",),
        "recording": ("RecordingName",),
        "{eye}_eye_{axis}": ("EyePos{eye}{axis} ADCSmm",),
        "{eye}_distance": ("Distance{eye}",),
        "mouse": ("MouseEvent",),
        "key": ("KeyPressEvent",),
        "event": ("StudioEvent",),
        "event_value": ("StudioEventData",),
        "picture": ("MediaName",),
        "resolution": ("RecordingResolution",),
    },
    ruler=(("GazePointLeft{axis} ADCSpx",), ("GazePointLeft{axis} ADCSmm",)),
    valid_codes=_STUDIO_VALID,
    eye_origin="bottom-left",
    picture_events=_STUDIO_PICTURES,
    other_events=_STUDIO_OTHERS,
)
STUDIO_OLD = Format(
    "Tobii Studio 1 or 2 export",
    (Clock("Timestamp", "ms"),),
    (Points("GazePoint{axis}{eye}", "px"), Points("GazePoint{axis}", "px")),
    # PsychoPy scripts borrow Studio's names for the gaze columns, with other units and validity codes.
    needs=(
        "Number",
        "DateTimeStamp",
        "CamXLeft",
        "DistanceLeft",
        "StimuliName",
        "EventKey",
        "MicroSecondTimestamp",
        "AbsoluteMicroSecondTimestamp",
        "DistanceRight",
        "FixationIndex",
        "MediaWidth",
        "MappedGazeDataPointX",
        "AoiIds",
    ),
    columns=_STUDIO_COLUMNS
    | {
        "fine_time": ("MicroSecondTimestamp",),
        "device_time": ("AbsoluteMicroSecondTimestamp",),
        "{eye}_distance": ("Distance{eye}",),
        "event": ("Event",),
        "event_value": ("Descriptor",),
        "picture": ("StimuliName",),
    },
    valid_codes=_STUDIO_VALID,
    picture_events=_STUDIO_PICTURES,
    other_events=_STUDIO_OTHERS,
)

_PLAIN_COLUMNS: dict[str, Names] = {
    "participant": ("participant", "participant id", "participant name", "subject", "subject id", "observer"),
    "picture": ("picture", "picture name", "image", "image name", "stimulus"),
    "trial": ("trial", "trial id", "trial number"),
}
_PLAIN_CLOCKS = (*_timed("time"), *_timed("timestamp"), *_timed("t"))


def _sdk(name: str, axis: str) -> Format:
    """The SDK's own names, and the shorter ones of TittaPy and Titta for MATLAB."""
    on_display = ("{eye}_gaze_point_on_display_area" + axis,)

    def in_room(what: str) -> Names:
        return tuple(f"{what}_in_user_{system}{axis}" for system in ("coordinate_system", "coordinates", "coords"))

    def valid(what: str) -> Names:
        return f"{what}_validity", f"{what}_valid"

    return Format(
        name,
        (Clock("system_time_stamp", "us"), Clock("device_time_stamp", "us"), *_PLAIN_CLOCKS),
        (Points(on_display[0], "normalised"),),
        columns=_PLAIN_COLUMNS  # Scripts add their own beside the SDK's.
        | {
            "device_time": ("device_time_stamp",),
            "{eye}_valid": valid("{eye}_gaze_point"),
            "{eye}_pupil": ("{eye}_pupil_diameter",),
            "{eye}_pupil_valid": valid("{eye}_pupil"),
            "{eye}_eye_{axis}": in_room("{eye}_gaze_origin"),
            "{eye}_eye_valid": valid("{eye}_gaze_origin"),
        },
        ruler=((on_display[0].format(eye="left", axis="{axis}"),), in_room("left_gaze_point")),
        written_live=True,
    )


SDK = _sdk("Tobii SDK gaze dump", "")
TITTA = _sdk("Titta gaze table", "_{axis}")
MESSAGES = Format(
    "Titta message table",
    (Clock("system_time_stamp", "us"), Clock("timestamp", "us")),
    kind="messages",
    columns={"message": ("msg", "message")},
)
# What Titta's examples send when a picture appears and goes. The rest of the message is its name.
MESSAGE_STARTS = r"(?:stim(?:ulus)?|image|picture)[ _]?on(?:set)?(?![a-z])[:_ ]*|onset[:_ ]+"
MESSAGE_ENDS = r"(?:stim(?:ulus)?|image|picture)[ _]?off(?:set)?(?![a-z])[:_ ]*|offset[:_ ]+"
# Titta for MATLAB may follow the name with the picture's left, top, right and bottom edges.
MESSAGE_EDGES = r"\s*\[\s*(-?[\d.]+)[ ,]+(-?[\d.]+)[ ,]+(-?[\d.]+)[ ,]+(-?[\d.]+)\s*\]$"

FIXATIONS = Format(
    "fixation table",
    (*_timed("duration"), *_timed("fixation duration")),
    tuple(Points(name, "px") for point in ("{axis}", "fixation {axis}", "fix {axis}") for name in _in(point, "px")),
    kind="fixations",
    needs=_PLAIN_COLUMNS["picture"],
    columns=_PLAIN_COLUMNS,
)
_PLAIN_POINTS = ("{eye} {axis}", "{axis} {eye}", "{eye} gaze {axis}", "gaze point {axis} {eye}", "gaze {axis}")
SAMPLES = Format(
    "sample table",
    _PLAIN_CLOCKS,
    (
        *(Points(f"{point} {unit}", "px") for point in (*_PLAIN_POINTS, "{axis}") for unit in ("px", "pixels")),
        Points("{axis}", "px"),
        *(Points(point, None, None) for point in _PLAIN_POINTS),
    ),
    columns=_PLAIN_COLUMNS
    | {
        "recording": ("recording",),
        "{eye}_valid": ("{eye} valid", "{eye} gaze valid", "{eye} validity", "validity {eye}", "valid", "validity"),
        "{eye}_pupil": ("{eye} pupil mm", "pupil {eye} mm", "pupil mm"),
    },
)

BIDS = Format("BIDS eye tracking", (), exact=True)  # Its sidecars name the columns.

FORMATS = (STUDIO_3, PRO_LAB, STUDIO_OLD, SDK, TITTA, FIXATIONS, SAMPLES, MESSAGES)
PLACEMENT = ("left_px", "top_px", "width_px", "height_px", "picture_width_px", "picture_height_px")
NOT_A_PICTURE = {"", "na", "nan", "none", "nomedia", "calibration", "eyetrackercalibration"}
NOT_A_PICTURE |= {"instructionelement", "screenrec"}

_REEXPORT = "In Pro Lab choose Analyze > Data export, and tick Recording timestamp and the Gaze point columns."
# Tables that hold no gaze samples: any one of the columns, and what to say.
WRONG_KINDS: tuple[tuple[Names, str], ...] = (
    (
        ("TOI", "Total_duration_of_fixations", "Number_of_fixations", "Duration_of_interval", "Bin_duration"),
        f"is a Tobii Pro Lab metrics export, which holds no gaze samples. {_REEXPORT}",
    ),
    (
        ("StudioProjectName", "GazeEventType", "FixationPointX MCSpx", "MappedFixationPointX", "StudioEvent"),
        "is a Tobii Studio export without time stamps or gaze points. Export it again with the GazePoint columns.",
    ),
    (
        ("Presented Stimulus name", "Eye movement type", "Gaze point X", "Gaze point left X", "Recording timestamp"),
        f"is a Tobii Pro Lab export without time stamps or gaze points. {_REEXPORT}",
    ),
    (("valence", "Valence_mean", "Valence_mean_men", "valmn"), "is a table of norms. Give it to `foveal new --norms`."),
)
