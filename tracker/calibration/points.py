"""Where the dots go."""

from collections.abc import Sequence

from tracker.study.screen import Point, Screen

# As shares of the screen. Validation uses other points, as a fit is always best where it was made.
CALIBRATION_POINTS = tuple((x, y) for y in (0.1, 0.5, 0.9) for x in (0.1, 0.5, 0.9))
VALIDATION_POINTS = tuple((x, y) for y in (0.28, 0.72) for x in (0.28, 0.72))


def in_pixels(points: Sequence[Point], screen: Screen) -> list[Point]:
    return [(float(x_px), float(y_px)) for x_px, y_px in (screen.normalised_to_px(*point) for point in points)]
