"""Pictures that explain the constructs: the segments, and the winning circle and ellipse."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from analysis.pictures.features.fits import Ellipse
from analysis.pictures.features.working_picture import WorkingPicture
from analysis.report.content import PALETTE

CIRCLE_COLOUR = PALETTE[4]
ELLIPSE_COLOUR = PALETTE[1]
ZOOM = 2


def segments_image(picture: WorkingPicture) -> Image.Image:
    """Each region in its mean colour, with white borders."""
    flat = picture.regions.ravel()
    means = np.stack([np.bincount(flat, plane.ravel()) / np.bincount(flat) for plane in picture.rgb], axis=1)
    image = _zoomed(Image.fromarray(means.round().astype(np.uint8)[picture.regions]))
    draw = ImageDraw.Draw(image)
    for colour, width in (("#303030", 3), ("white", 1)):
        for outline in picture.outlines:
            draw.line((outline.points * ZOOM).ravel().tolist(), colour, width)
    return image


def with_shapes(image: Image.Image, values: Mapping[Any, float], constructs: Collection[str]) -> Image.Image:
    """A copy with the circle behind roundness, the ellipse behind angularity or both, from a row of `constructs`."""
    image = _zoomed(image)
    if "angularity" in constructs:
        _draw_ellipse(image, Ellipse(*(values[f"ellipse_{name}"] for name in Ellipse._fields)), ELLIPSE_COLOUR)
    if "roundness" in constructs:
        radius = values["circle_radius"]
        _draw_ellipse(image, Ellipse(values["circle_x"], values["circle_y"], radius, radius, 0), CIRCLE_COLOUR)
    return image


def _zoomed(image: Image.Image) -> Image.Image:
    """Pillow draws jagged lines, which showing the result smaller smooths."""
    return image.resize((image.width * ZOOM, image.height * ZOOM), Image.Resampling.BICUBIC)


def _draw_ellipse(image: Image.Image, ellipse: Ellipse, colour: str) -> None:
    if np.isnan(ellipse.major):
        return
    side = max(image.size)
    angles = np.linspace(0, 2 * np.pi, 181)
    level = ellipse.major * np.cos(angles) + 1j * ellipse.minor * np.sin(angles)
    points = side * (level * np.exp(-1j * np.radians(ellipse.slope_deg)) + complex(ellipse.x, ellipse.y))
    width = max(7, side // 110)
    for pen, extra in (("black", 4), (colour, 0)):
        ImageDraw.Draw(image).line(points.view(float).tolist(), pen, width + extra, joint="curve")
