"""What a session's columns are called in BIDS, for the export and the import alike."""

from typing import NamedTuple

from tracker.session.tables import FORMAT_VERSION, TABLES, Table

# The key in `_events.json` for what BIDS has no field for.
OWN_KEY = "Foveal"
OWN_VERSION = FORMAT_VERSION
OWN_INFO = (
    *("source", "simulated", "pilot", "complete", "order_seed", "planned_trials", "eyes"),
    *("visit", "number", "groups", "language", "pupil_unit"),
)
OWN_TABLES = (
    *("trials", "slides", "presentations", "responses", "conditions", "markers"),
    *("pauses", "calibrations", "calibration_points", "validations", "validation_points"),
)
# The column of a gaze file that is 1 in rows that stand for samples that never came.
PADDED = "padded"
RECORDED_EYES = {"left": "left", "right": "right", "cyclopean": "combined"}


class PhysioColumn(NamedTuple):
    name: str
    gaze: str
    """Its name in the session's `gaze`, less the eye."""
    role: str
    """Its role in the table reader, less the eye."""
    unit: str
    meaning: str


PHYSIO = (
    PhysioColumn("x_coordinate", "x_px", "x", "pixel", "Gaze point, from the screen's left edge"),
    PhysioColumn("y_coordinate", "y_px", "y", "pixel", "Gaze point, from the screen's top edge"),
    PhysioColumn("pupil_size", "pupil_mm", "pupil", "mm", "Pupil diameter"),
    PhysioColumn("eye_x", "eye_x_mm", "eye_x", "mm", "Eye position from the tracker, to the right"),
    PhysioColumn("eye_y", "eye_y_mm", "eye_y", "mm", "Eye position from the tracker, up"),
    PhysioColumn("eye_z", "eye_z_mm", "eye_z", "mm", "Eye position from the tracker, toward the participant"),
)


def event_columns(table: str, layouts: dict[str, Table] = TABLES) -> dict[str, str]:
    """The name in `_events.tsv` of each column of `trials`, or of the first release's `ratings`."""
    renamed = {"trials": {"onset_us": "onset", "task": "trial_type"}, "ratings": {}}[table]
    prefix = "rating_" if table == "ratings" else ""
    return {
        name: renamed.get(name) or (prefix + name.removesuffix("_us") if name.endswith("_us") else name)
        for name in layouts[table].dtype.names or ()
    }


def is_clock_time(column: str) -> bool:
    return column.endswith("_us") and "duration" not in column
