"""Results as plain data. The report draws them with matplotlib and the workspace with pyqtgraph."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

# Okabe and Ito's colour-blind-safe palette.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999999", "#F0E442")
CLASS_COLOURS = {"unpleasant": "#D55E00", "neutral": "#999999", "pleasant": "#0072B2"}


@dataclass
class Series:
    """`box` uses only y. `bars` and `box` stand at the chart's categories; x then holds category indices."""

    kind: Literal["points", "line", "bars", "box"]
    name: str
    x: np.ndarray
    y: np.ndarray
    low: np.ndarray | None = None  # With `high`: a band around a line, or error bars.
    high: np.ndarray | None = None
    colour: str | None = None
    pictures: list[str] | None = None  # The picture behind each value, which a click opens.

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


@dataclass
class ReportTable:
    """A click on a row opens its `picture`, or its `session` and `trial`, where it has those columns."""

    title: str
    rows: "pd.DataFrame"
    caption: str = ""


@dataclass
class Section:
    """A string among the items is a paragraph of plain text."""

    title: str
    items: list[str | Chart | Heatmap | ReportTable] = field(default_factory=list)
