"""Gazepoint's `all_gaze.csv`, and logs of its API such as PyGaze's, which use the same names."""

from dataclasses import replace

from analysis.readers.columns.formats import Clock, Format, Points

GAZEPOINT = Format(
    "Gazepoint export",
    (Clock("TIME", "s"), Clock("TIME in secs", "s"), Clock("TIME s", "s")),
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
    no_message="0",
    stamped_on_arrival=True,
)
# The export calls this column `TIMETICK(f=10000000)`.
GAZEPOINT_LOG = replace(GAZEPOINT, name="Gazepoint log", needs=("TIME_TICK",), written_live=True)
