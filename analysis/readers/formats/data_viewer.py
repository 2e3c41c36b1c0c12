"""The reports of SR Research's Data Viewer. Their positions are screen pixels."""

from analysis.readers.columns.formats import Clock, Format, Names, Points
from analysis.readers.formats.plain import PLAIN_COLUMNS

_COLUMNS: dict[str, Names] = {
    "participant": ("RECORDING_SESSION_LABEL", *PLAIN_COLUMNS["participant"], "subject number", "DATA_FILE"),
    "trial": ("TRIAL_INDEX", "TRIAL_LABEL", *PLAIN_COLUMNS["trial"]),
    "picture": (*PLAIN_COLUMNS["picture"], "image id", "picture id", "image file", "img"),
}
FIXATION_REPORT = Format(
    "Data Viewer fixation report",
    (Clock("CURRENT_FIX_DURATION", "ms"), Clock("CURRENT_FIX_END", "ms")),
    (Points("CURRENT_FIX_{axis}", "px"),),
    kind="fixations",
    columns=_COLUMNS | {"start": ("CURRENT_FIX_START",), "end": ("CURRENT_FIX_END",)},
    on_screen=True,
)
SAMPLE_REPORT = Format(
    "Data Viewer sample report",
    (Clock("TIMESTAMP", "ms"),),
    (Points("{eye}_GAZE_{axis}", "px"), Points("AVERAGE_GAZE_{axis}", "px")),
    needs=("RECORDING_SESSION_LABEL", "SAMPLE_MESSAGE", "SAMPLE_INDEX", "LEFT_IN_BLINK", "RIGHT_IN_BLINK"),
    columns=_COLUMNS | {"{eye}_pupil": ("{eye}_PUPIL_SIZE",), "message": ("SAMPLE_MESSAGE",)},
    between_messages=";",
    arbitrary_pupils=("LEFT_PUPIL_SIZE", "RIGHT_PUPIL_SIZE"),
)
