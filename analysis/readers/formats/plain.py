"""Plain tables of samples, fixations and ratings, under the names that people commonly give their columns."""

from analysis.readers.columns.formats import Format, Names, Points, timed, with_units
from analysis.readers.recording.options import SCALES

PLAIN_COLUMNS: dict[str, Names] = {
    "participant": ("participant", "participant id", "participant name", "subject", "subject id", "observer"),
    "picture": ("picture", "picture name", "image", "image name", "stimulus"),
    "trial": ("trial", "trial id", "trial number"),
}
PLAIN_CLOCKS = (*timed("time"), *timed("timestamp"), *timed("t"))

_STARTS = ("start", "start time", "onset", "fixation start", "fixation onset")
_PUPILS = ("{eye} pupil", "pupil {eye}", "pupil", "pupil size", "pupil diameter")
FIXATIONS = Format(
    "fixation table",
    (*timed("duration"), *timed("fixation duration")),
    tuple(
        Points(name, "px") for point in ("{axis}", "fixation {axis}", "fix {axis}") for name in with_units(point, "px")
    ),
    kind="fixations",
    needs=PLAIN_COLUMNS["picture"],
    columns=PLAIN_COLUMNS | {"start": tuple(clock.name for name in _STARTS for clock in timed(name))},
    is_plain=True,
)
_PLAIN_POINTS = ("{eye} {axis}", "{axis} {eye}", "{eye} gaze {axis}", "gaze point {axis} {eye}", "gaze {axis}")
SAMPLES = Format(
    "sample table",
    PLAIN_CLOCKS,
    (
        *(Points(f"{point} {unit}", "px") for point in (*_PLAIN_POINTS, "{axis}") for unit in ("px", "pixels")),
        Points("{axis}", "px"),
        *(Points(point, None, None) for point in _PLAIN_POINTS),
    ),
    columns=PLAIN_COLUMNS
    | {
        "recording": ("recording",),
        "{eye}_valid": ("{eye} valid", "{eye} gaze valid", "{eye} validity", "validity {eye}", "valid", "validity"),
        "{eye}_pupil": ("{eye} pupil mm", "pupil {eye} mm", "pupil mm", *_PUPILS),
        "message": ("message", "msg"),
    },
    arbitrary_pupils=tuple(name.format(eye=eye) for name in _PUPILS for eye in ("left", "right")),
    stamped_on_arrival=True,
    is_plain=True,
)
RATINGS = Format(
    "table of ratings",
    (),
    kind="ratings",
    needs=(*SCALES, "rating"),
    columns={scale: (scale,) for scale in SCALES}
    | {
        "participant": (*PLAIN_COLUMNS["participant"], "rater", "rater id"),
        "picture": PLAIN_COLUMNS["picture"],
        "question": ("question", "scale", "dimension"),
        "rating": ("rating",),
    },
)
