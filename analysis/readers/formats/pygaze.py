"""The logs that PyGaze writes, on its own or in OpenSesame. With an EyeLink or a Gazepoint, it uses their formats."""

import re
from dataclasses import replace

from analysis.readers.columns.formats import Clock, Format, Points, Stated, stated_geometry
from analysis.readers.recording.recording import Recording

_SIZE = r"([\d.]+)x([\d.]+)"
# Most logs carry PyGaze's default size and distance, which nobody measured.
_REPORTED = (
    Stated(f"display resolution: {_SIZE}", ("width_px", "height_px")),
    Stated(rf"display size in cm: (?!33\.8x27\.1){_SIZE}", ("width_mm", "height_mm"), 10),
    Stated(r"distance between participant and display: (?!57(?:\.0)? )([\d.]+) cm", ("distance_mm",), 10),
)
_REPORT_LINE = re.compile(
    r"pygaze \w+ report|(display (resolution|size)|sample(rate|time)"
    r"|\w+ threshold|accuracy \(|precision \(|distance b).*:"
)
_POINTS = ("GazePoint{axis}{eye}", "GazePoint{axis}")
PYGAZE_TOBII = Format(
    "PyGaze Tobii log",
    (Clock("TimeStamp", "ms"),),
    tuple(Points(name, "px") for name in _POINTS),
    needs=("PupilValidityLeft", "PupilValidityRight"),
    title="pygaze",
    columns={
        "{eye}_valid": ("Validity{eye}",),
        "{eye}_pupil": ("PupilSize{eye}", "Pupil{eye}"),
        "{eye}_pupil_valid": ("PupilValidity{eye}",),
        "message": ("Event",),
    },
    stated=_REPORTED,
    message_rows=True,
    restarts=True,
    stamped_on_arrival=True,
    written_live=True,
)
# The script from which PyGaze's grew is still used with PsychoPy, in whichever units the window had.
PSYCHOPY_TOBII = replace(
    PYGAZE_TOBII,
    name="PsychoPy Tobii log",
    clocks=(Clock("TimeStamp", None),),
    points=tuple(Points(name, None, None) for name in _POINTS),
    needs=("Event",),
    title="",
)
PYGAZE_EYETRIBE = Format(
    "PyGaze EyeTribe log",
    (Clock("time", "ms"),),
    (Points("{e}raw{axis}", "px"), Points("raw{axis}", "px")),
    needs=("psize", "Lpsize"),
    # A message's text comes after its two stamps, where a sample has `fix`.
    columns={"{eye}_pupil": ("{e}psize", "psize"), "message": ("fix",)},
    arbitrary_pupils=("Lpsize", "Rpsize", "psize"),
    stated=_REPORTED,
    message_rows=True,
    message_mark="MSG",
    stamped_on_arrival=True,
    written_live=True,
)


def take_report(recording: Recording) -> None:
    """With most trackers, PyGaze's report on the screen stands among the messages."""
    if report := [message.text for message in recording.messages if _REPORT_LINE.match(message.text)]:
        recording.geometry = stated_geometry("\n".join(report), _REPORTED) | recording.geometry
        recording.messages = [message for message in recording.messages if not _REPORT_LINE.match(message.text)]
