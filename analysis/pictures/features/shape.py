"""Shape measures after Lu et al. (2012): line segments, angles, continuous lines and curves along contours."""

from collections.abc import Iterator

import numpy as np

from analysis.pictures.features.contours import Contours
from analysis.pictures.features.fits import pratt_circle
from analysis.pictures.features.working_picture import WorkingPicture

MIN_ARM = 0.015  # Of the longer side.
CONTINUOUS_DEG = 20  # Segments that turn by less than this continue one line.
CURVE_DEG = 60  # A curve is three segments or more that keep turning one way, each time by less than this.

# For each quantity: what it is, and its histogram's edges. Lengths are shares of the picture's longer side.
_LENGTHS = (0, 0.01, 0.015, 0.02, 0.03, 0.045, 0.07, 0.1, 0.15, 0.25, np.inf)
QUANTITIES = {
    "segment_length": ("line segments' length", _LENGTHS),
    "segment_slope": ("line segments' slope in degrees, weighted by length", tuple(range(0, 181, 10))),
    "segment_offset": ("line segments' distance from the centre", (0, 0.1, 0.2, 0.3, 0.4, 0.5, np.inf)),
    "angle": ("angles between consecutive segments, in degrees", tuple(range(0, 181, 10))),
    "line_length": ("continuous lines' length", _LENGTHS),
    "line_segments": ("continuous lines' number of segments", (2, 3, 4, 5, np.inf)),
    "line_straightness": ("continuous lines' span over their length", (0, 0.95, 0.98, 0.99, 0.995, np.inf)),
    "curve_length": ("curves' length", _LENGTHS[3:]),
    "curve_radius": ("curves' radius", _LENGTHS),
    "curve_turn": ("curves' total turning in degrees", (0, 45, 90, 135, 180, 270, np.inf)),
    "curve_misfit": ("curves' SD from their circle, over its radius", (0, 0.005, 0.01, 0.02, 0.05, np.inf)),
    "region_circularity": ("outlines' 4π area over perimeter squared", tuple(np.arange(11) / 10)),
}
_SUMMARIES = {"mean": "Mean", "sd": "SD", "min": "Least", "max": "Greatest", "entropy": "Histogram entropy in bits"}
_COUNTS = {"segment_length": "segments", "angle": "angles", "line_length": "lines", "curve_length": "curves"}


def _bin_names(quantity: str) -> list[str]:
    return [f"{quantity}_from_{edge:g}" for edge in QUANTITIES[quantity][1][:-1]]


COLUMNS = {
    **{f"{name}_count": f"The number of {name}" for name in _COUNTS.values()},
    "acute_share": "Share of angles under 90 degrees",
    "curved_share": "Share of all contour length that is in curves",
}
for _quantity, (_meaning, _) in QUANTITIES.items():
    COLUMNS.update({f"{_quantity}_{key}": f"{label} of the {_meaning}" for key, label in _SUMMARIES.items()})
    COLUMNS.update(dict.fromkeys(_bin_names(_quantity), f"Histogram of the {_meaning}: the share in the bin so begun"))


def measure(picture: WorkingPicture) -> dict[str, float]:
    side = max(picture.image.size)
    found = picture.contours
    centre = complex(picture.image.width, -picture.image.height) / 2
    contours = Contours((found.start - centre) / side, found.step / side, found.contour)
    joined = np.diff(contours.contour) == 0
    turn = np.angle(contours.step[1:] / contours.step[:-1], deg=True)
    samples = {
        "segment_length": contours.length,
        "segment_slope": contours.slope_deg,
        "segment_offset": np.abs(contours.start + contours.step / 2),
        "angle": _angles(contours),
        **_continuous_lines(contours, joined & (np.abs(turn) < CONTINUOUS_DEG)),
        **_curves(contours, np.where(joined & (np.abs(turn) < CURVE_DEG), turn, 0)),
        "region_circularity": _circularities(contours),
    }
    values: dict[str, float] = {f"{name}_count": len(samples[quantity]) for quantity, name in _COUNTS.items()}
    values["acute_share"] = (samples["angle"] < 90).sum() / max(1, len(samples["angle"]))
    values["curved_share"] = min(1, samples["curve_length"].sum() / max(contours.length.sum(), 1e-9))
    for quantity, sample in samples.items():
        values.update(_describe(quantity, sample, contours.length if quantity == "segment_slope" else None))
    return values


def _angles(contours: Contours) -> np.ndarray:
    """Passing over the shortest segments, or a tip that smoothing has blunted would be two obtuse angles."""
    long = contours.length >= MIN_ARM
    step = contours.step[long]
    joined = np.diff(contours.contour[long]) == 0
    return 180 - np.abs(np.angle(step[1:] / step[:-1], deg=True))[joined]


def _runs(kinds: np.ndarray) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch of equal values other than zero."""
    cuts = np.flatnonzero(np.diff(kinds, prepend=0, append=0))
    return ((start, end) for start, end in zip(cuts[:-1], cuts[1:], strict=True) if kinds[start])  # noqa: RUF007


def _continuous_lines(contours: Contours, continues: np.ndarray) -> dict[str, np.ndarray]:
    lines = [contours.step[start : end + 1] for start, end in _runs(continues.astype(int))]
    length = np.array([np.abs(steps).sum() for steps in lines])
    return {
        "line_length": length,
        "line_segments": np.array([len(steps) for steps in lines]),
        "line_straightness": np.array([abs(steps.sum()) for steps in lines]) / length,
    }


def _curves(contours: Contours, turn: np.ndarray) -> dict[str, np.ndarray]:
    rows = []
    for start, end in _runs(np.sign(turn)):
        if end - start < 2:
            continue
        corners = np.append(contours.start[start : end + 1], contours.start[end] + contours.step[end])
        if circle := pratt_circle(corners.view(float).reshape(-1, 2)):
            misfit = np.abs(corners - complex(circle.x, circle.y)).std() / circle.radius
            rows.append((np.abs(np.diff(corners)).sum(), min(circle.radius, 1), abs(turn[start:end].sum()), misfit))
    names = ("curve_length", "curve_radius", "curve_turn", "curve_misfit")
    return dict(zip(names, np.reshape(rows, (-1, 4)).T, strict=True))


def _circularities(contours: Contours) -> np.ndarray:
    """For the contours that close."""
    gap = np.hypot(*(np.bincount(contours.contour, part) for part in (contours.step.real, contours.step.imag)))
    area = np.abs(np.bincount(contours.contour, (contours.start.conj() * contours.step).imag)) / 2
    perimeter = np.bincount(contours.contour, contours.length)
    closed = (gap < 1e-9) & (perimeter > 0)
    return 4 * np.pi * area[closed] / perimeter[closed] ** 2


def _describe(quantity: str, sample: np.ndarray, weights: np.ndarray | None) -> dict[str, float]:
    """All zero where the picture has none of the thing measured."""
    names = [f"{quantity}_{key}" for key in _SUMMARIES] + _bin_names(quantity)
    if not len(sample):
        return dict.fromkeys(names, 0.0)
    edges = QUANTITIES[quantity][1]
    counts = np.bincount(np.digitize(sample, edges[1:-1]), weights, len(edges) - 1)
    shares = counts / counts.sum()
    mean = np.average(sample, weights=weights)
    spread = np.sqrt(np.average(np.square(sample - mean), weights=weights))
    entropy = shares[shares > 0] @ np.log2(1 / shares[shares > 0])
    return dict(zip(names, [mean, spread, sample.min(), sample.max(), entropy, *shares], strict=True))
