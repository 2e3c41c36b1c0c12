"""What E-Prime's extensions for Tobii write. Each lab adds columns of its own."""

from dataclasses import replace

from analysis.readers.columns.formats import Clock, Format, Names, Points

_COLUMNS: dict[str, Names] = {
    "participant": ("Subject",),
    "recording": ("Session",),
    "trial": ("TrialId", "Trial", "TrialNumber", "TrialNum", "TrialNo", "RunningSample"),
    "picture": ("Picture", "Image"),
    "phase": ("CurrentObject", "Stimulus", "UserDefined_1"),
}
GAZEDATA = Format(
    "E-Prime Tobii gaze data",
    # The first is the tracker's clock, and the others the time of arrival.
    (Clock("TETTime", None), Clock("RTTimeMicro", "us"), Clock("RTTime", "ms")),
    (Points("{axis}GazePos{eye}Eye", "normalised"),),
    columns=_COLUMNS
    | {
        "{eye}_valid": ("Validity{eye}Eye",),
        "{eye}_pupil": ("DiameterPupil{eye}Eye", "{eye}EyePupilDiameter"),
        "{eye}_distance": ("Distance{eye}Eye",),
    },
    valid_codes=("0", "1"),
    stamped_on_arrival=True,
    written_live=True,
)
GAZEDATA_PRO = replace(
    GAZEDATA,
    name="E-Prime Tobii Pro gaze data",
    points=(Points("GazePointPositionDisplay{axis}{eye}Eye", "normalised"),),
    columns=_COLUMNS
    | {
        "{eye}_valid": ("GazePointValidity{eye}Eye",),
        "{eye}_pupil": ("PupilDiameter{eye}Eye",),
        "{eye}_pupil_valid": ("PupilValidity{eye}Eye",),
    },
    valid_codes=("1", "true", "valid"),
)
