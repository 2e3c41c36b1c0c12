"""Areas of interest from tables, from masks and from other pictures."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from analysis.dataset.settings import Area
from analysis.readers.tables.cells import clean_text, name_key, number_or_nan
from analysis.readers.tables.table import open_table
from tracker.errors import FovealError
from tracker.models import validated
from tracker.progress import Progress, no_progress
from tracker.study.pictures.files import load_picture
from tracker.study.pictures.matching import NameMatcher

Areas = dict[str, list[Area]]  # By picture.
Size = tuple[int, int]
Sizes = dict[str, Size | None]  # Of every picture of the study.

MAX_ROWS = 200_000
MAX_MASK_SHAPES = 300
_MAX_LABELS = 64
_MIN_SHAPE_PX2 = 9
_PROPORTION_TOLERANCE = 0.02
_COLUMNS = {
    "picture": ("picture", "image", "stimulus", "media", "file"),
    "area": ("area", "name", "aoi", "label", "roi"),
    "shape": ("shape",),
    "left": ("left", "x1", "xmin", "x"),
    "top": ("top", "y1", "ymin", "y"),
    "right": ("right", "x2", "xmax"),
    "bottom": ("bottom", "y2", "ymax"),
    "width": ("width", "w"),
    "height": ("height", "h"),
    "points": ("points", "vertices"),
}
_SHAPES = {"": "rectangle", "rect": "rectangle", "box": "rectangle", "circle": "ellipse", "oval": "ellipse"}


def merged(areas: Areas, added: Areas) -> Areas:
    """The pictures that gain areas, with all that they then have. A new area takes the place of its namesake."""
    changed = {}
    for picture, shapes in added.items():
        names = {shape.name for shape in shapes}
        changed[picture] = [*(shape for shape in areas.get(picture, ()) if shape.name not in names), *shapes]
    return changed


def scaled(areas: list[Area], size: Size, to: Size | None) -> list[Area]:
    """On the same share of a picture of another size."""
    factors = np.divide(to or size, size)
    return [
        area.model_copy(update={"points": [(x, y) for x, y in np.multiply(area.points, factors).round(2).tolist()]})
        for area in areas
    ]


def read_area_table(path: Path, sizes: Sizes) -> Areas:
    """A row a shape, in picture pixels. One that names no picture goes onto all of them."""
    wanted = set(map(name_key, _COLUMNS["area"]))
    table = open_table(path, lambda header: not wanted.isdisjoint(map(name_key, header)))
    found = {role: table.find(*names, *(f"{name}_px" for name in names)) for role, names in _COLUMNS.items()}
    has = {role for role, column in found.items() if column is not None}
    has_box = {"left", "top"} <= has and ({"right", "bottom"} <= has or {"width", "height"} <= has)
    if "area" not in has or not (has_box or "points" in has):
        raise FovealError(
            f"{path} is no table of areas. It needs the columns picture and area, and either left, top, width and "
            "height, or points."
        )
    lines, cells = table.text_columns()
    if len(lines) > MAX_ROWS:
        raise FovealError(f"{path} has over {MAX_ROWS:,} rows. Check that it is a table of areas.")
    matcher = NameMatcher(sizes)
    areas: Areas = defaultdict(list)
    for at, line in enumerate(lines):
        row = {role: "" if column is None else clean_text(cells[column][at]) for role, column in found.items()}
        where = f"{path}, line {line}"
        area = _area_of_row(row, table.decimal, where)
        for picture in [_picture(matcher, row["picture"], where)] if row["picture"] else sizes:
            _check_on_picture(area, sizes[picture], where)
            areas[picture].append(area)
    if not areas:
        raise FovealError(f"{path} has a header but no areas.")
    return dict(areas)


def _area_of_row(row: dict[str, str], decimal: str | None, where: str) -> Area:
    def number(role: str) -> float:
        return number_or_nan(row[role], decimal)

    shape = _SHAPES.get(row["shape"].casefold(), row["shape"].casefold())
    if row["points"]:
        # Where decimals have commas, the numbers stand apart by spaces or semicolons.
        texts = re.split(r"[\s;()\[\]]+" if decimal == "," else r"[\s,;()\[\]]+", row["points"])
        numbers = [number_or_nan(text, decimal or ".") for text in texts if text]
        shape = shape if row["shape"] else "polygon"
    else:
        numbers = [number("left"), number("top")]
        numbers.append(number("right") if row["right"] else numbers[0] + number("width"))
        numbers.append(number("bottom") if row["bottom"] else numbers[1] + number("height"))
    if len(numbers) % 2 or not np.isfinite(numbers).all():
        raise FovealError(f"{where} lacks a position, or has one that is no number. Write points as x y x y x y.")
    points = list(zip(numbers[::2], numbers[1::2], strict=True))
    return validated(Area, {"name": row["area"], "shape": shape, "points": points}, where)


def _check_on_picture(area: Area, size: Size | None, where: str) -> None:
    points = np.array(area.points)
    if np.abs(points).max() <= 1:
        raise FovealError(f"{where} gives positions from 0 to 1. Give them in the picture's pixels.")
    if size and ((points.min(axis=0) >= size).any() or (points.max(axis=0) <= 0).any()):
        raise FovealError(
            f"{where} lies wholly outside its picture of {size[0]}x{size[1]}. "
            "Give positions in the picture's pixels, not the screen's."
        )


def _picture(matcher: NameMatcher, written: str, where: str) -> str:
    candidates = matcher.candidates(written)
    if len(candidates) != 1:
        cause = f"could be {' or '.join(candidates)}" if candidates else "is no picture of this study"
        raise FovealError(f"{where}: {written!r} {cause}. Correct the name.")
    return candidates[0]


def read_masks(paths: Sequence[Path], sizes: Sizes, progress: Progress = no_progress) -> Areas:
    """Each is named PICTURE_AREA, or just PICTURE in a folder named after the area. What is not black is the area."""
    matcher = NameMatcher(sizes)
    areas: Areas = defaultdict(list)
    for done, path in enumerate(paths):
        progress("Reading masks", done, len(paths))
        picture, name = _named_by(path, matcher)
        image = load_picture(path)
        size = sizes[picture] or image.size
        if abs(image.width * size[1] / (image.height * size[0]) - 1) > _PROPORTION_TOLERANCE:
            raise FovealError(
                f"{path} is {image.width}x{image.height}, but {picture} is {size[0]}x{size[1]}. "
                "A mask must cover just its picture."
            )
        shapes = [
            Area(name=f"{name} {label}".strip(), shape="polygon", points=points)
            for label, inside in _labelled(image, path)
            for points in _outlines(inside, path)
        ]
        areas[picture] += scaled(shapes, image.size, size)
    if not any(areas.values()):
        raise FovealError("These masks are black all over. Paint each area white on black.")
    return {picture: shapes for picture, shapes in areas.items() if shapes}


def _named_by(path: Path, matcher: NameMatcher) -> tuple[str, str]:
    """The picture and the area. A picture's own name may hold underscores, so the longest that fits is taken."""
    stem = path.stem
    for cut in [len(stem), *(found.start() for found in reversed(list(re.finditer(r"[_\-. ]", stem))))]:
        if cut and matcher.candidates(stem[:cut]):
            name = stem[cut:].strip("_-. ") or path.absolute().parent.name or "mask"
            return _picture(matcher, stem[:cut], str(path)), name
    raise FovealError(f"{path} is not named after a picture of this study. Name it like beach_face.png.")


def _labelled(image: Image.Image, path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Each flat colour is an area of its own. Greys that only soften an edge are cut at half."""
    from scipy.ndimage import maximum_filter, minimum_filter

    pixels = np.asarray(image.convert("RGB"), np.int32)
    colours = pixels @ np.array([1 << 16, 1 << 8, 1], np.int32)
    is_flat = minimum_filter(colours, 3) == maximum_filter(colours, 3)
    if is_flat.mean() < 0.5:
        raise FovealError(f"{path} looks like a photograph, not a mask. Paint each area in one flat colour on black.")
    labels = np.unique(colours[is_flat & (colours > 0)])
    level = pixels.max(axis=2)
    # Compression leaves nearly black and nearly white patches beside an edge.
    is_two_tone = (level[is_flat] % 240 < 16).all() and level.max() >= 240 and np.ptp(pixels, axis=2).max() < 16
    if len(labels) <= 1 or is_two_tone or len(labels) > _MAX_LABELS:
        yield "", level > level.max() / 2
        return
    for colour in labels.tolist():
        yield str(colour & 255) if colour % 0x010101 == 0 else f"#{colour:06x}", colours == colour


def _outlines(inside: np.ndarray, path: Path) -> list[list[tuple[float, float]]]:
    import contourpy
    import shapely

    height, width = inside.shape
    x = np.arange(width + 2) - 0.5
    y = np.arange(height + 2) - 0.5
    traced = contourpy.contour_generator(x, y, np.pad(inside, 1).astype(float), fill_type="OuterOffset").filled(0.5, 2)
    outlines = []
    for points, offsets in zip(traced[0], traced[1], strict=True):
        outer, *holes = np.split(np.asarray(points), np.asarray(offsets)[1:-1])
        polygon = shapely.Polygon(outer, holes).simplify(0.4)
        if polygon.area >= _MIN_SHAPE_PX2:
            # Each hole is reached from the first corner and left the same way, so one line bounds the shape.
            corners = list(polygon.exterior.coords)
            for hole in polygon.interiors:
                corners += [*hole.coords, corners[0]]
            outlines.append(corners)
    if len(outlines) > MAX_MASK_SHAPES:
        raise FovealError(f"{path} has over {MAX_MASK_SHAPES} separate patches. Check that it is a mask.")
    return outlines
