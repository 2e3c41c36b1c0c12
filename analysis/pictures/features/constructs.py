"""Roundness, angularity and simplicity, after Lu, Adams, Li, Newman and Wang (2017).

The scales are fixed, not stretched over a study, so a picture has the same scores wherever it is used.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from analysis.pictures.features.fits import Circle, Ellipse, ellipse_radii, least_squares_ellipse, pratt_circle
from analysis.pictures.features.working_picture import WorkingPicture

COLUMNS = {
    "roundness": "How closely a large outline follows a whole circle, from 0 to 1",
    "angularity": "How long and lean the leanest slanted outline is, from 0 to 1",
    "simplicity": "1 for a single region, 0.5 for 31, and towards 0 for ever more",
    "circle_disparity": "The SD of the roundest outline's distances from its circle, over the radius",
    "circle_x": "That circle's centre from the left, as a share of the picture's longer side",
    "circle_y": "Its centre from the top, in the same unit",
    "circle_radius": "Its radius, in the same unit",
    "ellipse_ratio": "The leanest slanted ellipse's major axis over its minor axis",
    "ellipse_x": "That ellipse's centre from the left, as a share of the picture's longer side",
    "ellipse_y": "Its centre from the top, in the same unit",
    "ellipse_major": "Half its length, in the same unit",
    "ellipse_minor": "Half its width, in the same unit",
    "ellipse_slope_deg": "Its slope: 0 is level, 90 upright, and 45 rises to the right",
    "regions": "The number of regions",
}

DISPARITY_SCALE = 0.2
RADIUS_SCALE = 0.05  # Of the longer side.
SECTORS = 36
LEVEL_DEG = 10.0  # An ellipse this near to horizontal or vertical is left out.
MIN_LENGTH = 0.08  # Of the longer side.
LENGTH_SCALE = 0.12  # Of the longer side.
MAX_MISFIT = 0.2
MAX_FRAME_SHARE = 0.2
RATIO_SCALE = 3.0
HALF_SIMPLE_REGIONS = 30
MIN_POINTS = 24


class RoundOutline(NamedTuple):
    score: float
    disparity: float
    circle: Circle


def measure(picture: WorkingPicture) -> dict[str, float]:
    side = max(picture.image.size)
    regions = int(picture.regions.max()) + 1
    values = dict.fromkeys(COLUMNS, np.nan)
    values.update(roundness=0, angularity=0, regions=regions, simplicity=1 / (1 + (regions - 1) / HALF_SIMPLE_REGIONS))
    if best := max(_round_outlines(picture), key=lambda found: found.score, default=None):
        values.update(roundness=best.score, circle_disparity=best.disparity)
        values.update({f"circle_{name}": value / side for name, value in best.circle._asdict().items()})
    if ellipse := max(_slanted_ellipses(picture), key=lambda found: _angularity(found, side), default=None):
        values.update({f"ellipse_{name}": value / side for name, value in ellipse._asdict().items()})
        values.update(angularity=_angularity(ellipse, side), ellipse_ratio=ellipse.major / ellipse.minor)
        values.update(ellipse_slope_deg=ellipse.slope_deg)
    return values


def _angularity(ellipse: Ellipse, side: int) -> float:
    """Length counts too, or a glint on a key would outrank a sword."""
    lean = 1 - 1 / (1 + (ellipse.major / ellipse.minor - 1) / RATIO_SCALE)
    return lean * (1 - np.exp(-2 * ellipse.major / (LENGTH_SCALE * side)))


def _round_outlines(picture: WorkingPicture) -> Iterator[RoundOutline]:
    for outline in picture.outlines:
        points = outline.points[~outline.on_frame]
        circle = pratt_circle(points) if len(points) >= MIN_POINTS else None
        if circle is None or circle.radius > max(picture.image.size):
            continue
        offsets = (points[:, 0] - circle.x) + 1j * (points[:, 1] - circle.y)
        disparity = float(np.abs(offsets).std() / circle.radius)
        # A gentle curve lies close to a large circle, but goes hardly any of the way round it.
        sectors = np.bincount((np.angle(-offsets) / (2 * np.pi) % 1 * SECTORS).astype(int) % SECTORS)
        coverage = np.count_nonzero(sectors) / SECTORS
        size = 1 - np.exp(-circle.radius / (RADIUS_SCALE * max(picture.image.size)))
        yield RoundOutline(np.exp(-disparity / DISPARITY_SCALE) * coverage * np.sqrt(size), disparity, circle)


def _slanted_ellipses(picture: WorkingPicture) -> Iterator[Ellipse]:
    shortest = MIN_LENGTH * max(picture.image.size)
    for points, on_frame in picture.outlines:
        if len(points) < 2 * shortest or on_frame.mean() > MAX_FRAME_SHARE:
            continue
        ellipse = least_squares_ellipse(points)
        if ellipse is None or 2 * ellipse.major < shortest or abs((ellipse.slope_deg + 45) % 90 - 45) < LEVEL_DEG:
            continue
        # Any straggling outline has some long ellipse through it. Only one that is like its ellipse counts.
        if np.median(np.abs(ellipse_radii(points, ellipse) - 1)) < MAX_MISFIT:
            yield ellipse
