"""Results as plain data. The report draws them with matplotlib and the workspace with pyqtgraph."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

# Okabe and Ito's colour-blind-safe palette.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999999", "#F0E442")
CLASS_COLOURS = {"unpleasant": "#D55E00", "neutral": "#999999", "pleasant": "#0072B2"}
COLOUR_SCALE = "viridis"
FAINT_OPACITY = 0.35
PRIVATE_WARNING = "PRIVATE. This comes from private answers. Beside the other results, it can show who gave which."


class Box(NamedTuple):
    """Quartiles, with whiskers to the last value within 1.5 interquartile ranges."""

    place: float
    lowest: float
    low: float
    median: float
    high: float
    highest: float


def boxes(x: np.ndarray, y: np.ndarray) -> Iterator[Box]:
    for place in np.unique(x[np.isfinite(y)]):
        values = y[(x == place) & np.isfinite(y)]
        low, median, high = np.percentile(values, [25, 50, 75])
        near = values[(values >= low - 1.5 * (high - low)) & (values <= high + 1.5 * (high - low))]
        yield Box(place, near.min(), low, median, high, near.max())


def jittered(x: np.ndarray, width: float) -> np.ndarray:
    return x + np.random.default_rng(0).uniform(-0.4, 0.4, len(x)) * width


@dataclass
class Series:
    """`means`, `bars` and `box` stand at the chart's categories, and x then holds their indices.

    A short `line` has a dot at each value, and a `band` never has. `spans` are level bars between pairs of points.
    """

    kind: Literal["points", "line", "band", "spans", "means", "bars", "box"]
    name: str
    x: np.ndarray
    y: np.ndarray
    low: np.ndarray | None = None  # With `high`: a band around a line, or error bars.
    high: np.ndarray | None = None
    colour: str | None = None
    pictures: list[str] | None = None  # The picture behind each value, which a click opens.
    faint: np.ndarray | None = None  # Which means to draw pale.

    @property
    def is_standing(self) -> bool:
        return self.kind in ("means", "bars", "box")

    def colour_at(self, index: int) -> str:
        return self.colour or CLASS_COLOURS.get(self.name, PALETTE[index % len(PALETTE)])

    def slot(self, standing: "list[Series]", on_categories: bool) -> tuple[float, float]:
        """The offset and width of this series' bars or boxes. Those in `standing` that share a place split it."""
        sharing = [other for other in standing if other is self or np.isin(other.x, self.x).any()]
        places = np.unique(self.x)
        width = 0.8 * (1.0 if on_categories or len(places) < 2 else float(np.diff(places).min())) / len(sharing)
        return ([other is self for other in sharing].index(True) - (len(sharing) - 1) / 2) * width, width


@dataclass
class Chart:
    """Axis labels carry their units."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    categories: list[str] | None = None
    reference_y: tuple[str, float] | None = None  # A named level line, such as chance.
    y_range: tuple[float, float] | None = None
    caption: str = ""
    horizontal: bool = False  # For means only: the categories are rows, and y runs across.


@dataclass
class Heatmap:
    """Row 0 is at the top. With row and column names it is a matrix, and each cell shows its value."""

    title: str
    x_label: str
    y_label: str
    values: np.ndarray
    value_label: str
    extent: tuple[float, float, float, float] | None = None  # Left, right, bottom, top.
    row_names: list[str] | None = None
    column_names: list[str] | None = None
    caption: str = ""
    value_range: tuple[float, float] | None = None  # The colour scale's ends. By default, the values' own.

    @property
    def is_matrix(self) -> bool:
        return bool(self.row_names and self.column_names)

    @property
    def limits(self) -> tuple[float, float]:
        finite = np.asarray(self.values, float)[np.isfinite(self.values)]
        low, high = self.value_range or ((finite.min(), finite.max()) if len(finite) else (0.0, 1.0))
        return low, high if high > low else low + 1

    def cells(self) -> Iterator[tuple[int, int, str, str]]:
        """A matrix's rows, columns and values as text, each with an ink that shows on its colour."""
        for row, column in np.argwhere(np.isfinite(self.values) & self.is_matrix):
            value = self.values[row, column]
            yield row, column, f"{round(value, 2):g}", "black" if value > np.mean(self.limits) else "white"


@dataclass
class ReportTable:
    """A click on a row opens its `picture`, or its `session` and `trial`, where it has those columns."""

    title: str
    rows: "pd.DataFrame"
    caption: str = ""
    is_detail: bool = False  # The report folds it away, so that the page can be skimmed.


@dataclass
class Section:
    """A string among the items is a paragraph of plain text."""

    title: str
    items: list[str | Chart | Heatmap | ReportTable] = field(default_factory=list)
    is_private: bool = False  # It was computed from private answers.
