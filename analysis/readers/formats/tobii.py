"""What Tobii's programs export, and what scripts save from its SDK."""

from analysis.readers.columns.formats import Clock, Format, Names, Points, timed, with_units
from analysis.readers.formats.plain import PLAIN_CLOCKS, PLAIN_COLUMNS


def _lab_px(name: str) -> Names:
    return with_units(name, "DACS px", "px", "RCS px", "ADCS px", "pixels")


_LAB_POINTS = ("Gaze point {eye} {axis}", "Gaze point {axis}")
PRO_LAB = Format(
    "Tobii Pro Lab export",
    (*timed("Recording timestamp"), *timed("Computer timestamp"), *timed("Eyetracker timestamp")),
    (
        *(Points(name, "px") for point in _LAB_POINTS for name in _lab_px(point) if "ADCS" not in name),
        *(Points(f"{point} DACS norm", "normalised") for point in _LAB_POINTS),
        *(Points(f"{point} {unit}", "mm") for point in _LAB_POINTS for unit in ("DACS mm", "RCS mm", "mm")),
        *(Points(f"{point} MCS norm", "picture-normalised") for point in _LAB_POINTS),
        *(Points(f"{point} MCS px", "picture-px") for point in _LAB_POINTS),
    ),
    columns={
        "device_time": with_units("Eyetracker timestamp", "us"),
        "sensor": ("Sensor",),
        "participant": ("Participant name",),
        "recording": ("Recording name",),
        "{eye}_valid": ("Validity {eye}",),
        "{eye}_pupil": with_units("Pupil diameter {eye}", "mm"),
        "{eye}_eye_{axis}": with_units("Eye position {eye} {axis}", "DACS mm", "RCS mm", "mm"),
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
    "left_px": with_units("MediaPosX", "ADCSpx"),
    "top_px": with_units("MediaPosY", "ADCSpx"),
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
    no_media="No media",
    valid_codes=_STUDIO_VALID,
    picture_events=_STUDIO_PICTURES,
    other_events=_STUDIO_OTHERS,
)


def _sdk(name: str, axis: str) -> Format:
    """The SDK's own names, and the shorter ones of TittaPy and Titta for MATLAB."""
    on_display = ("{eye}_gaze_point_on_display_area" + axis,)

    def in_room(what: str) -> Names:
        return tuple(f"{what}_in_user_{system}{axis}" for system in ("coordinate_system", "coordinates", "coords"))

    def valid(what: str) -> Names:
        return f"{what}_validity", f"{what}_valid"

    return Format(
        name,
        (Clock("system_time_stamp", "us"), Clock("device_time_stamp", "us"), *PLAIN_CLOCKS),
        (Points(on_display[0], "normalised"),),
        columns=PLAIN_COLUMNS  # Scripts add their own beside the SDK's.
        | {
            "device_time": ("device_time_stamp",),
            "message": ("message", "msg"),
            "{eye}_valid": valid("{eye}_gaze_point"),
            "{eye}_pupil": ("{eye}_pupil_diameter",),
            "{eye}_pupil_valid": valid("{eye}_pupil"),
            "{eye}_eye_{axis}": in_room("{eye}_gaze_origin"),
            "{eye}_eye_valid": valid("{eye}_gaze_origin"),
        },
        ruler=((on_display[0].format(eye="left", axis="{axis}"),), in_room("left_gaze_point")),
        stamped_on_arrival=True,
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
