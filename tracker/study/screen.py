"""Screen geometry. Pixels, millimetres, degrees and normalised positions convert here and nowhere else."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from tracker.models import Model

Point = tuple[float, float]  # Screen pixels from the top left.
Pair = tuple[np.ndarray, np.ndarray]


class Screen(Model):
    """A flat monitor seen from in front of its centre. Pixels count from the top left, y down."""

    width_px: int = Field(gt=0, le=100_000)
    height_px: int = Field(gt=0, le=100_000)
    width_mm: float = Field(gt=0)
    height_mm: float = Field(gt=0)
    distance_mm: float = Field(gt=0)
    """From the eyes to the screen's centre."""

    @model_validator(mode="after")
    def _refuse_mixed_units(self) -> "Screen":
        """Centimetres for one of the two would put every angle out by a factor of ten."""
        width = self.width_mm
        distance = self.distance_mm
        if distance < min(130, width / 4) or width < min(100, distance / 8):
            raise ValueError(f"nobody views a screen {width:g} mm wide from {distance:g} mm: give both in millimetres")
        return self

    @property
    def px_per_degree(self) -> float:
        """Pixels in the first degree to the side of the centre."""
        return self.extent_px(2.0) / 2

    def extent_px(self, angle_deg: float) -> float:
        """The width of a centred object that spans this angle."""
        return float(2 * np.tan(np.radians(angle_deg / 2)) * self.distance_mm * self.width_px / self.width_mm)

    def extent_deg(self, width_px: float, height_px: float) -> tuple[float, float]:
        """The angles that a centred rectangle spans."""
        x_deg, _ = self.px_to_deg((self.width_px + width_px) / 2, self.height_px / 2)
        _, y_deg = self.px_to_deg(self.width_px / 2, (self.height_px + height_px) / 2)
        return 2 * float(x_deg), 2 * float(y_deg)

    def normalised_to_px(self, x: ArrayLike, y: ArrayLike) -> Pair:
        return np.multiply(x, self.width_px), np.multiply(y, self.height_px)

    def px_to_normalised(self, x_px: ArrayLike, y_px: ArrayLike) -> Pair:
        return np.divide(x_px, self.width_px), np.divide(y_px, self.height_px)

    def px_to_mm(self, x_px: ArrayLike, y_px: ArrayLike) -> Pair:
        """Millimetres from the screen's centre, y down."""
        x, y = self.px_to_normalised(x_px, y_px)
        return (x - 0.5) * self.width_mm, (y - 0.5) * self.height_mm

    def mm_to_px(self, x_mm: ArrayLike, y_mm: ArrayLike) -> Pair:
        return self.normalised_to_px(np.divide(x_mm, self.width_mm) + 0.5, np.divide(y_mm, self.height_mm) + 0.5)

    def px_to_deg(self, x_px: ArrayLike, y_px: ArrayLike, distance_mm: ArrayLike | None = None) -> Pair:
        """Fick azimuth and elevation from the centre, y down. `distance_mm` is a measured distance, if known."""
        distance = np.asarray(self.distance_mm if distance_mm is None else distance_mm)
        x_mm, y_mm = self.px_to_mm(x_px, y_px)
        azimuth = np.arctan(x_mm / distance)  # The distance is positive, and arctan2 is several times slower.
        elevation = np.arctan(y_mm / np.sqrt(x_mm * x_mm + distance * distance))
        return azimuth * (180 / math.pi), elevation * (180 / math.pi)

    def deg_to_px(self, x_deg: ArrayLike, y_deg: ArrayLike, distance_mm: ArrayLike | None = None) -> Pair:
        distance = np.asarray(self.distance_mm if distance_mm is None else distance_mm)
        azimuth = np.radians(x_deg)
        elevation = np.radians(y_deg)
        return self.mm_to_px(distance * np.tan(azimuth), distance * np.tan(elevation) / np.cos(azimuth))


class Placement(NamedTuple):
    """The screen rectangle that a picture filled, and the picture's own size. Field names match the trials table."""

    left_px: float
    top_px: float
    width_px: float
    height_px: float
    picture_width_px: int
    picture_height_px: int

    @classmethod
    def of_trial(cls, trial: np.void) -> "Placement":
        return cls(*(trial[name].item() for name in cls._fields))

    @property
    def centre_px(self) -> Point:
        return self.left_px + self.width_px / 2, self.top_px + self.height_px / 2

    def contains(self, x_px: ArrayLike, y_px: ArrayLike, margin_px: float = 0) -> np.ndarray:
        centre_x_px, centre_y_px = self.centre_px
        across = np.abs(np.subtract(x_px, centre_x_px)) <= self.width_px / 2 + margin_px
        return across & (np.abs(np.subtract(y_px, centre_y_px)) <= self.height_px / 2 + margin_px)

    def to_picture(self, x_px: ArrayLike, y_px: ArrayLike) -> Pair:
        return (
            np.subtract(x_px, self.left_px) * (self.picture_width_px / self.width_px),
            np.subtract(y_px, self.top_px) * (self.picture_height_px / self.height_px),
        )

    def to_screen(self, x_px: ArrayLike, y_px: ArrayLike) -> Pair:
        return (
            np.multiply(x_px, self.width_px / self.picture_width_px) + self.left_px,
            np.multiply(y_px, self.height_px / self.picture_height_px) + self.top_px,
        )


def place_picture(
    screen: Screen,
    width_px: int,
    height_px: int,
    width_deg: float | None = None,
    centre_px: Point | None = None,
    room_px: tuple[float, float] | None = None,
) -> Placement:
    """Centre a picture at its own size, or at `width_deg`, shrunk to fit where it must and never cropped."""
    centre_x_px, centre_y_px = centre_px or (screen.width_px / 2, screen.height_px / 2)
    room_x_px, room_y_px = room_px or (screen.width_px, screen.height_px)
    wanted = 1.0 if width_deg is None else screen.extent_px(width_deg) / width_px
    scale = min(wanted, room_x_px / width_px, room_y_px / height_px)
    width = max(1, round(width_px * scale))
    height = max(1, round(height_px * scale))
    left = math.floor(centre_x_px - width / 2)
    top = math.floor(centre_y_px - height / 2)
    return Placement(left, top, width, height, width_px, height_px)
