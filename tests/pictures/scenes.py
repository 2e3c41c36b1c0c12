"""Drawn scenes whose right answers are known."""

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

GROUND = (225, 220, 205)
INKS = [(200, 40, 40), (30, 80, 180), (30, 130, 60), (20, 20, 20), (150, 50, 160), (220, 130, 0)]
FINISHES = ("clean", "noise", "mottle", "stripes", "shading", "blur")


def corners(kind):
    """A shape within the unit circle, as complex numbers with y down."""
    if kind in ("blade", "bar", "post"):
        turn = {"blade": -40, "bar": 0, "post": 90}[kind]
        return np.array([-1.3 - 0.05j, 1.3 - 0.05j, 1.3 + 0.05j, -1.3 + 0.05j]) * np.exp(1j * np.radians(turn))
    sides, start = {"disc": (120, 0), "hexagon": (6, 0), "square": (4, 45), "triangle": (3, -90)}[kind]
    return np.exp(1j * np.radians(start + np.arange(sides) * 360 / sides))


def draw(shapes, size=(640, 480), finish="clean", ground=GROUND, inks=INKS, seed=0):
    """Each shape is (kind, x, y, radius): shares of the width, the height and the shorter side."""
    width, height = size
    image = Image.new("RGB", (2 * width, 2 * height), ground)
    for index, (kind, x, y, radius) in enumerate(shapes):
        points = 2 * (corners(kind) * radius * min(size) + complex(x * width, y * height))
        ImageDraw.Draw(image).polygon(points.view(float).tolist(), inks[index % len(inks)])
    pixels = np.asarray(image.reduce(2), float)
    rng, unit = np.random.default_rng(seed), max(size) / 640
    rows, columns = np.ogrid[:height, :width]
    if finish == "noise":
        pixels += rng.normal(0, 25, pixels.shape)
    elif finish == "mottle":
        blotches = gaussian_filter(rng.normal(size=(height, width)), 3 * unit)
        pixels += (15 * blotches / blotches.std())[..., None]
    elif finish == "stripes":
        pixels += 20 * np.sin((rows + columns) / (3 * unit))[..., None]
    elif finish == "shading":
        pixels *= (0.55 + 0.45 * columns / width)[..., None]
    elif finish == "blur":
        pixels = gaussian_filter(pixels, (3 * unit, 3 * unit, 0))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def one(kind, radius=0.3, **options):
    return draw([(kind, 0.5, 0.5, radius)], **options)


def several(count, **options):
    kinds = ("disc", "square", "triangle")
    return draw([(kinds[i % 3], (i % 5 + 0.5) / 5, (i // 5 + 0.5) / 4, 0.09) for i in range(count)], **options)


def writing(font_px=22, lines=14, size=(800, 600), ink="black", paper="white", seed=0):
    words = "the quick study shows how people look at pictures and what they feel while seeing Gaze Results of 2017"
    rng, image = np.random.default_rng(seed), Image.new("RGB", size, paper)
    count = max(1, int(size[0] / font_px / 3.2))
    text = "\n".join(" ".join(rng.choice(words.split(), count)) for _ in range(lines))
    ImageDraw.Draw(image).multiline_text((30, 30), text, ink, font_size=font_px, spacing=font_px // 2)
    return image
