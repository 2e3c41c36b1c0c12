"""Pictures that explain the constructs: the segments, and the winning circle and ellipse."""

import numpy as np
from PIL import Image, ImageDraw

from analysis.pictures.constructs import leanest, roundest
from analysis.pictures.fits import Ellipse
from analysis.pictures.scene import Scene
from analysis.report.content import PALETTE

CIRCLE_COLOUR, ELLIPSE_COLOUR = PALETTE[4], PALETTE[1]
ZOOM = 2


def segments_image(scene: Scene) -> Image.Image:
    """Each region in its mean colour, with white borders."""
    flat = scene.regions.ravel()
    means = np.stack([np.bincount(flat, plane.ravel()) / np.bincount(flat) for plane in scene.rgb], axis=1)
    image = _zoomed(Image.fromarray(means.round().astype(np.uint8)[scene.regions]))
    draw = ImageDraw.Draw(image)
    for colour, width in (("#303030", 3), ("white", 1)):
        for outline in scene.outlines:
            draw.line((outline.points * ZOOM).ravel().tolist(), colour, width)
    return image


def shapes_image(scene: Scene) -> Image.Image:
    """The picture with the circle behind its roundness and the ellipse behind its angularity."""
    image = _zoomed(scene.image)
    if best := roundest(scene):
        _draw_ellipse(image, Ellipse(*best.circle, best.circle.radius, 0), CIRCLE_COLOUR)
    if ellipse := leanest(scene):
        _draw_ellipse(image, ellipse, ELLIPSE_COLOUR)
    return image


def _zoomed(image: Image.Image) -> Image.Image:
    return image.resize((image.width * ZOOM, image.height * ZOOM), Image.Resampling.BICUBIC)


def _draw_ellipse(image: Image.Image, ellipse: Ellipse, colour: str) -> None:
    angles = np.linspace(0, 2 * np.pi, 181)
    level = ellipse.major * np.cos(angles) + 1j * ellipse.minor * np.sin(angles)
    points = ZOOM * (level * np.exp(-1j * np.radians(ellipse.slope_deg)) + complex(ellipse.x, ellipse.y))
    for pen, width in (("black", 9), (colour, 5)):
        ImageDraw.Draw(image).line(points.view(float).tolist(), pen, width, joint="curve")
