"""Foveal's own manikins, as SVG for the window and the browser alike.

Every line is a continuous function of the rating, so a figure morphs and never jumps.
"""

import math

_SKIN = "#f3efe6"
_BODY = "#9db4d6"
_LIMBS = "#8599b5"
_FEATURES = "#1d2330"
_ENERGY = "#fff7dc"
_GROUND = "#161a22"
_FEET_Y = 46


def manikin_svg(scale: str, rating: float) -> str:
    """In the square from -50 to 50, for a rating from 1 to 9. One colour serves all, so that it suggests no answer."""
    share = (rating - 1) / 8
    if scale == "valence":  # Head and shoulders, since the face says it all.
        figure = _moved(_figure(mood=2 * share - 1, stance=0.0), 36, 1.9)
    elif scale == "arousal":
        figure = _figure(alertness=share) + _energy(share)
    else:
        size = _mix(0.36, 1.06, share)
        figure = _moved(_figure(stance=share), _FEET_Y * (1 - size), size)
    look = 'stroke-linecap="round" stroke-linejoin="round"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-50 -50 100 100" {look}>{figure}</svg>'


def _mix(low: float, high: float, share: float) -> float:
    return low + (high - low) * share


def _words(*parts: str | float) -> str:
    return " ".join(part if isinstance(part, str) else f"{part:.4g}" for part in parts)


def _shape(tag: str, **attributes: str | float) -> str:
    listed = " ".join(f'{name.replace("_", "-")}="{_words(value)}"' for name, value in attributes.items())
    return f"<{tag} {listed}/>"


def _path(*steps: str | float, colour: str, width: float, fill: str = "none", opacity: float = 1) -> str:
    return _shape("path", d=_words(*steps), stroke=colour, stroke_width=width, fill=fill, stroke_opacity=opacity)


def _moved(shapes: str, down: float, size: float) -> str:
    return f'<g transform="translate(0 {down:.4g}) scale({size:.4g})">{shapes}</g>'


def _figure(mood: float = 0.0, alertness: float = 0.5, stance: float = 0.5) -> str:
    shapes = _shape("ellipse", cy=_FEET_Y, rx=_mix(20, 30, stance), ry=3, fill=_GROUND)
    bold = max(0.0, 2 * stance - 1)
    lively = max(0.0, 2 * alertness - 1)
    for side in (-1, 1):
        foot = side * _mix(4, 14, stance), _FEET_Y - 3.5
        elbow = side * (_mix(17, 27, stance) + 5 * bold + 5 * lively), 9 - 2 * bold - 6 * lively
        hand = side * (_mix(15, 31, stance) - 15 * bold + 11 * lively), 21 - 2 * bold - 28 * lively
        shapes += _path("M", side * 7, 22, "L", *foot, "M", side * 12, -1, "L", *elbow, *hand, colour=_LIMBS, width=7.5)
    shapes += _shape("rect", x=-16, y=-7, width=32, height=36, rx=11, fill=_BODY)
    shapes += _shape("rect", x=-20, y=-42, width=40, height=36, rx=17, fill=_SKIN)
    return shapes + _face(mood, alertness)


def _face(mood: float, alertness: float) -> str:
    sad = max(0.0, -mood)
    glad = max(0.0, mood)
    eye = {"rx": 2.1 + 1.6 * abs(alertness - 0.5), "ry": _mix(0.05, 3.9, alertness), "stroke_width": 1.1}
    top = -32 - 4 * (alertness - 0.5) - 1.2 * glad
    shapes = ""
    for side in (-1, 1):
        shapes += _shape("ellipse", cx=side * 8, cy=-25, fill=_FEATURES, stroke=_FEATURES, **eye)
        arch = side * 8.3, top - 0.7 - 1.8 * glad + 1.2 * sad, side * 11.8, top + 1.8 * sad + 0.6 * glad
        shapes += _path("M", side * 4.8, top - 2.4 * sad, "Q", *arch, colour=_FEATURES, width=1.5)
    half_width = 5.5 + 2.2 * abs(mood) + 1.6 * glad
    corners_y = -15 - 2.6 * mood
    lower = 0, corners_y + 9 * mood + 4 * glad**2, half_width, corners_y
    upper = 0, corners_y + 9 * mood - 7 * glad**2, -half_width, corners_y
    mouth = _path("M", -half_width, corners_y, "Q", *lower, "Q", *upper, colour=_FEATURES, width=1.5, fill=_FEATURES)
    return shapes + mouth


def _around(radius: float, angle_deg: float, centre_y: float) -> tuple[float, float]:
    angle = math.radians(angle_deg)
    return round(radius * math.sin(angle), 3), round(centre_y + radius * math.cos(angle), 3)


def _energy(share: float) -> str:
    """A still dot in the chest grows into a burst, and the air begins to shake."""
    outer = _mix(1.6, 17, share)
    inner = _mix(1.6, 7.5, share)
    corners: list[float] = []
    for corner in range(20):
        radius = outer * (1 - 0.2 * share * (corner % 4 == 0)) if corner % 2 == 0 else inner
        corners += _around(radius, 18 * corner, 11)
    shapes = _path("M", *corners, "Z", colour=_FEATURES, width=0.7, fill=_ENERGY)
    for ring, radius in enumerate((26, 31, 36)):
        opacity = min(1.0, max(0.0, 5 * (share - 0.4 - 0.17 * ring)))
        for middle_deg in (102, 258):
            start = _around(radius, middle_deg - 15, -25)
            arc = "A", radius, radius, 0, 0, 0, *_around(radius, middle_deg + 15, -25)
            shapes += _path("M", *start, *arc, colour=_ENERGY, width=1.3, opacity=opacity)
    return shapes
