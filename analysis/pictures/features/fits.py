"""Circles and ellipses fitted to boundary points, given as rows of x and y."""

from typing import NamedTuple

import numpy as np

_PRATT_CONSTRAINT_INVERSE = np.linalg.inv([[0, 0, 0, -2], [0, 1, 0, 0], [0, 0, 1, 0], [-2, 0, 0, 0]])


class Circle(NamedTuple):
    x: float
    y: float
    radius: float


class Ellipse(NamedTuple):
    x: float
    y: float
    major: float  # Half-axes.
    minor: float
    slope_deg: float  # Of the major axis: 0 is level, 90 upright, and 45 rises to the right.


def pratt_circle(points: np.ndarray) -> Circle | None:
    """Pratt's (1987) algebraic fit, which also suits short arcs. None for points on a line."""
    centre, scale, x, y = _standardised(points)
    design = np.stack([x * x + y * y, x, y, np.ones_like(x)])
    values, vectors = np.linalg.eig(_PRATT_CONSTRAINT_INVERSE @ (design @ design.T))
    # Exactly one eigenvalue is negative, and the next is the fit.
    a, b, c, d = vectors[:, np.argsort(values.real)[1]].real
    discriminant = b * b + c * c - 4 * a * d
    if abs(a) < 1e-9 or discriminant <= 0:
        return None
    return Circle(
        centre[0] - scale * b / (2 * a), centre[1] - scale * c / (2 * a), scale * discriminant**0.5 / abs(2 * a)
    )


def least_squares_ellipse(points: np.ndarray) -> Ellipse | None:
    """The direct fit in Halir and Flusser's (1998) stable form. None where the points allow no ellipse."""
    centre, scale, x, y = _standardised(points)
    design = np.stack([x * x, x * y, y * y, x, y, np.ones_like(x)])
    scatter = design @ design.T
    if np.linalg.det(scatter[3:, 3:] / len(x)) < 1e-9:
        return None
    to_linear = -np.linalg.solve(scatter[3:, 3:], scatter[3:, :3])
    reduced = scatter[:3, :3] + scatter[:3, 3:] @ to_linear
    vectors = np.linalg.eig(np.stack([reduced[2] / 2, -reduced[1], reduced[0] / 2]))[1].real
    quadratic = vectors[:, (4 * vectors[0] * vectors[2] - vectors[1] ** 2).argmax()]
    (a, b, c) = quadratic
    (d, e, f) = to_linear @ quadratic
    if 4 * a * c - b * b < 1e-12:
        return None
    form = np.array([[a, b / 2], [b / 2, c]])
    middle = np.linalg.solve(form, [-d / 2, -e / 2])
    curvatures, axes = np.linalg.eigh(form / (middle @ form @ middle - f))
    if curvatures[0] <= 0:
        return None
    (middle_x, middle_y) = centre + scale * middle
    (major, minor) = scale / np.sqrt(curvatures)
    return Ellipse(middle_x, middle_y, major, minor, np.degrees(np.arctan2(-axes[1, 0], axes[0, 0])) % 180)


def ellipse_radii(points: np.ndarray, ellipse: Ellipse) -> np.ndarray:
    """How far out each point lies: 0 at the centre and 1 on the ellipse."""
    turned = ((points[:, 0] - ellipse.x) + 1j * (points[:, 1] - ellipse.y)) * np.exp(1j * np.radians(ellipse.slope_deg))
    return np.hypot(turned.real / ellipse.major, turned.imag / ellipse.minor)


def _standardised(points: np.ndarray) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
    centre = points.mean(axis=0)
    x, y = (points - centre).T
    scale = float(np.sqrt((x @ x + y @ y) / len(x))) or 1.0
    return centre, scale, x / scale, y / scale
