"""Pictures with planted differences in roundness, angularity and clutter."""

import numpy as np
from PIL import Image, ImageColor, ImageDraw

SIZE_PX = (1024, 768)
_OVERSAMPLE = 2  # Pillow does not smooth edges, so draw large and shrink.

# Background, then shapes. Every kind of shape is drawn in every palette, so colour says nothing about valence.
PALETTES = {
    "harbour": ("#dce8ee", "#1d4e6b", "#e07a3f", "#3f8f8a", "#b5383f"),
    "meadow": ("#e9eed9", "#3d6b35", "#d9a21b", "#8c4a7d", "#2f5d8a"),
    "dusk": ("#2b2545", "#f2a65a", "#e56b8c", "#8fb8de", "#f4ecd6"),
    "clay": ("#f0e2d0", "#a8452c", "#31585c", "#c98f2e", "#4a3b52"),
    "ink": ("#1c2b33", "#7fd1b9", "#f5d76e", "#ef8a72", "#b8a9e8"),
    "stone": ("#d9d7d2", "#30343f", "#c2452d", "#2a7f9e", "#7a8b2c"),
    "berry": ("#f4e3e8", "#7b2150", "#2c6e8f", "#e0823d", "#47694a"),
}


def _outline(shape: str, rng: np.random.Generator) -> np.ndarray:
    """Corners as complex numbers inside the unit circle."""
    if shape == "disc":
        return np.exp(1j * np.linspace(0, 2 * np.pi, 180, endpoint=False))
    if shape == "block":
        corner = np.exp(1j * rng.uniform(0.5, 0.8))
        return np.array([corner, -corner.conjugate(), -corner, corner.conjugate()])
    slant = rng.choice([-1, 1]) * rng.uniform(0.45, 1.1)
    half_width = rng.uniform(0.09, 0.16)
    return np.array([1, -0.3 + 1j * half_width, -1, 0.2 - 1j * half_width]) * np.exp(1j * slant)


def _spread_out(count: int, margin: float, rng: np.random.Generator) -> list[complex]:
    """Each centre is the candidate farthest from those before it."""
    width, height = SIZE_PX
    centres: list[complex] = []
    for _ in range(count):
        candidates = rng.uniform(margin, width - margin, 30) + 1j * rng.uniform(margin, height - margin, 30)
        room = np.abs(candidates[:, None] - np.array(centres)).min(axis=1, initial=width)
        centres.append(candidates[room.argmax()])
    return centres


def draw_scene(shape: str, count: int, palette: str, seed: int) -> Image.Image:
    rng = np.random.default_rng(seed)
    background, *colours = PALETTES[palette]
    canvas = Image.new("RGB", (SIZE_PX[0] * _OVERSAMPLE, SIZE_PX[1] * _OVERSAMPLE), background)
    draw = ImageDraw.Draw(canvas)
    radius = (400 if shape == "blade" else 230) / np.sqrt(count + 1)
    first_colour = rng.integers(len(colours))
    for index, centre in enumerate(_spread_out(count, 1.1 * radius, rng)):
        corners = (centre + _outline(shape, rng) * radius * rng.uniform(0.7, 1.1)) * _OVERSAMPLE
        colour = ImageColor.getrgb(colours[(first_colour + index) % len(colours)])
        draw.polygon([(corner.real, corner.imag) for corner in corners], fill=colour)
    return canvas.reduce(_OVERSAMPLE)
