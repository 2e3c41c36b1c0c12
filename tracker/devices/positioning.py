"""What a participant should do to sit where the tracker sees them best."""

from typing import Literal

import numpy as np

from tracker.devices.base import Head
from tracker.session.tables import EYES

Hint = Literal["good", "no_eyes", "one_eye", "closer", "back", "left", "right", "up", "down"]

# How far from the track box's centre still counts as good, as a share of the box: sideways, up and down, in depth.
TOLERANCE = (0.15, 0.2, 0.15)
_TRACK_BOX_MM = (400, 300, 300)
_HALF_EYE_DISTANCE = 0.08  # About 32 mm, as a share of a track box's width.
_HINTS: tuple[tuple[Hint, Hint], ...] = (("right", "left"), ("down", "up"), ("back", "closer"))


def head_of_sample(sample: np.void, ideal_distance_mm: float) -> Head:
    """From a `gaze` row's eye positions, in a track box of a usual size."""

    def eye_at(eye: str) -> tuple[float, float, float] | None:
        x_mm, y_mm, z_mm = (float(sample[f"{eye}_eye_{axis}_mm"]) for axis in "xyz")
        width_mm, height_mm, depth_mm = _TRACK_BOX_MM
        place = 0.5 + x_mm / width_mm, 0.5 - y_mm / height_mm, 0.5 + (z_mm - ideal_distance_mm) / depth_mm
        return place if sample[f"{eye}_eye_valid"] else None

    return Head(*map(eye_at, EYES))


def head_centre(head: Head) -> tuple[float, float, float] | None:
    """The point between the eyes, estimated from one eye where the other is not found."""
    sides = ((head.left, _HALF_EYE_DISTANCE), (head.right, -_HALF_EYE_DISTANCE))
    estimates = [(eye[0] + shift, eye[1], eye[2]) for eye, shift in sides if eye is not None]
    if not estimates:
        return None
    x, y, z = (sum(values) / len(values) for values in zip(*estimates, strict=True))
    return x, y, z


def head_hint(head: Head, eyes: str = "both") -> Hint:
    """The one most useful move, in the participant's own directions. `eyes` is `both`, `left` or `right`."""
    wanted = Head(head.left if eyes != "right" else None, head.right if eyes != "left" else None)
    centre = head_centre(wanted)
    if centre is None:
        return "no_eyes"
    errors = [(value - 0.5) / tolerance for value, tolerance in zip(centre, TOLERANCE, strict=True)]
    worst = max(range(3), key=lambda axis: abs(errors[axis]))
    if abs(errors[worst]) > 1:
        return _HINTS[worst][errors[worst] > 0]
    return "one_eye" if eyes == "both" and None in wanted else "good"
