"""Gazepoint's `all_gaze.csv`, and logs of its API such as PyGaze's, which use the same names."""

from analysis.readers.columns.formats import Clock, Format, Points

GAZEPOINT = Format(
    "Gazepoint export",
    (Clock("TIME", "s"),),
    (Points("BPOG{axis}", "normalised"), Points("{e}POG{axis}", "normalised")),
    columns={
        "{eye}_valid": ("BPOGV", "{e}POGV"),
        "{eye}_pupil": ("{e}PMM", "{e}PD"),
        "{eye}_pupil_valid": ("{e}PMMV", "{e}PV"),
        "picture": ("MEDIA_NAME",),
        "trial": ("MEDIA_ID",),
        "message": ("USER", "USER_DATA"),
        "fixation": ("FPOGID",),
    },
    arbitrary_pupils=("LPD", "RPD"),
    stamped_on_arrival=True,
)
