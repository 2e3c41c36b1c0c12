"""Whether a tracker is set up for the screen that the study uses."""

import math

from tracker.session.info import DeviceInfo
from tracker.study.screen import Screen

TOLERANCE = 0.03


def display_area_problem(device: DeviceInfo, screen: Screen) -> str:
    """A sentence for the experimenter, or nothing. A device knows its display's size, but not which monitor it is."""
    size_mm = screen.width_mm, screen.height_mm
    if device.display_mm is None or all(
        math.isclose(theirs, ours, rel_tol=TOLERANCE) for theirs, ours in zip(device.display_mm, size_mm, strict=True)
    ):
        return ""
    theirs, ours = ("{:.0f} x {:.0f} mm".format(*size) for size in (device.display_mm, size_mm))
    return (
        f"The tracker is set up for a display of {theirs}, but the study's screen is {ours}. "
        "Choose the right monitor, or correct the size in the study or in Tobii's Eye Tracker Manager."
    )
