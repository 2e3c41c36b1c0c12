"""Charts and heatmaps drawn with matplotlib, for the report and for papers."""

import io
import textwrap
import threading
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.report.content import COLOUR_SCALE, FAINT_OPACITY, Chart, Heatmap, Series, boxes, jittered
from tracker.files import replacing

_INK = "#1c2430"
_MUTED = "#667085"
_STRIPE = "#f5f7fa"
_STYLE: dict[Any, Any] = {
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9.5,
    "text.parse_math": False,  # A name with two dollar signs is still a name.
    "text.color": _INK,
    "axes.labelcolor": _INK,
    "axes.edgecolor": _MUTED,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titley": 1.0,  # Or matplotlib measures every tick to place a title that is not there.
    "axes.formatter.useoffset": False,
    "grid.color": "#e9ecf0",
    "grid.linewidth": 0.7,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in (("color", _MUTED), ("labelcolor", _INK))},
    **{f"{axis}tick.labelsize": 8.5 for axis in "xy"},
    "svg.fonttype": "none",  # Text stays text, which a journal's typesetter can edit.
    "svg.hashsalt": "foveal",
    "pdf.fonttype": 42,
}
_WIDTH_IN = 3.7
_HEIGHT_IN = 2.9
# Beyond this many points a picture of them is smaller and quicker than their outlines.
_MAX_VECTOR_POINTS = 400
_MAX_LINE_LETTERS = 44
_MAX_LEGEND_LETTERS = 56
# matplotlib's style is global, and the window may draw while the report is being written.
_drawing = threading.Lock()


def save_figure(item: Chart | Heatmap, path: Path, stamp: str = "") -> None:
    """PNG, SVG or PDF by the suffix, with its title. `stamp` is a word such as SIMULATED to print on it."""
    with replacing(path) as scratch:
        scratch.write_bytes(render(item, path.suffix.lstrip(".").lower() or "png", stamp, titled=True))


def render(item: Chart | Heatmap, kind: str = "svg", stamp: str = "", titled: bool = False) -> bytes:
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The viewer's fonts draw an SVG's text, whatever letters the fonts here lack.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support|constrained_layout")
        figure = Figure(_size_in(item))
        axes = figure.add_subplot()
        if _is_horizontal(item):
            axes.set(xlabel=item.y_label)
        else:
            axes.set(xlabel=item.x_label, ylabel=textwrap.fill(item.y_label, _MAX_LINE_LETTERS))
        axes.locator_params(nbins=6)
        if isinstance(item, Chart):
            _draw_chart(axes, item, "lower" if titled else "upper")
        else:
            _draw_heatmap(axes, item)
        if titled:
            figure.suptitle(textwrap.fill(item.title, 48), fontweight="bold", fontsize=10)
        if stamp:
            axes.set_title(stamp, loc="right", y=1, pad=3, fontsize=7, color="#b54708", fontweight="bold")
        if titled or not _fits_usual_margins(item):
            figure.set_layout_engine("constrained")
        else:
            right = 0.97 if isinstance(item, Chart) else 0.81
            top = 0.87 if stamp and figure.legends else 0.92
            figure.subplots_adjust(left=0.17, right=right, bottom=0.155, top=top)
        output = io.BytesIO()
        figure.savefig(
            output, format=kind, dpi=300 if titled else 200, metadata={"Date": None} if kind == "svg" else None
        )
    return output.getvalue()


def _fits_usual_margins(item: Chart | Heatmap) -> bool:
    """Fixed margins line the figures up, and halve the time to draw one."""
    if isinstance(item, Heatmap):
        return not item.row_names
    if is_wide(item) or len(item.y_label) > _MAX_LINE_LETTERS:
        return False
    names = item.categories or [""]
    keys = {series.name for series in item.series} - set(item.categories or [])
    one_line = max(map(len, names)) <= _MAX_LINE_LETTERS // len(names)
    return one_line and (len(keys) < 2 or _legend_columns(keys) == len(keys))


def _legend_columns(names: Collection[str], wide: bool = False) -> int:
    room = _MAX_LEGEND_LETTERS * (2 if wide else 1)
    if sum(len(name) + 4 for name in names) <= room:
        return len(names)
    return max(1, room // (max(map(len, names)) + 4))


def _is_horizontal(item: Chart | Heatmap) -> bool:
    return isinstance(item, Chart) and item.horizontal


def is_wide(item: Chart | Heatmap) -> bool:
    names = item.categories if isinstance(item, Chart) else item.column_names
    return len(names or []) > 12 or _is_horizontal(item)


def _size_in(item: Chart | Heatmap) -> tuple[float, float]:
    if isinstance(item, Chart) and item.horizontal:
        return 2 * _WIDTH_IN, 0.9 + len(item.categories or []) * max(0.2, 0.075 * len(item.series) + 0.06)
    rows = len(item.row_names or []) if isinstance(item, Heatmap) else 0
    return _WIDTH_IN * (2 if is_wide(item) else 1), max(_HEIGHT_IN, min(14, 1 + 0.22 * rows))


def _draw_chart(axes: Axes, chart: Chart, legend_side: str) -> None:
    standing = [series for series in chart.series if series.is_standing]
    keys = {}
    for index, series in enumerate(chart.series):
        colour = series.colour_at(index)
        y = np.asarray(series.y, float)
        x = np.resize(series.x if len(series.x) else index, len(y)).astype(float)
        if not np.isfinite(y).any():
            continue
        if series.kind in ("line", "band"):
            _line(axes, series, x, y, colour)
        elif series.kind == "spans":
            axes.hlines(y[::2], x[::2], x[1::2], color=colour, linewidth=3.5)
        elif series.kind == "points":
            _points(axes, x, y, colour)
            _error_bars(axes, series, x)
        else:
            offset, width = series.slot(standing, on_categories=bool(chart.categories))
            if series.kind == "box":
                _boxes(axes, x + offset, y, colour, 0.7 * width)
            elif series.kind == "means":
                _means(axes, series, x + 0.8 * offset, colour, chart.horizontal)
            else:
                axes.bar(x + offset, y, width * (0.92 if chart.categories else 1.12), color=colour, linewidth=0)
                _error_bars(axes, series, x + offset)
        if series.name and series.name not in (chart.categories or []):
            marker = {"line": "", "band": "", "points": "o", "means": "o"}.get(series.kind, "s")
            keys[series.name] = Line2D([], [], color=colour, marker=marker, ms=5, ls="" if marker else "-")
    if chart.horizontal:
        _name_rows(axes, chart)
    else:
        _finish_axes(axes, chart)
    if len(keys) > 1:
        _legend(axes, keys, legend_side, is_wide(chart))


def _name_rows(axes: Axes, chart: Chart) -> None:
    names = chart.categories or []
    axes.set_yticks(range(len(names)), [_wrapped(name, 44, 1) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=_STRIPE, linewidth=0, zorder=0)
    if chart.reference_y:
        axes.axvline(chart.reference_y[1], color=_MUTED, linewidth=0.8, zorder=1)


def _finish_axes(axes: Axes, chart: Chart) -> None:
    axes.grid(axis="y")
    if all(np.array_equal(series.x, np.round(series.x)) for series in chart.series):
        axes.locator_params("x", integer=True)  # Counts have no halves.
    if chart.reference_y:
        name, level = chart.reference_y
        axes.axhline(level, color=_MUTED, linestyle=(0, (4, 3)), linewidth=0.9)
        label = axes.annotate(name, (1, level), (0, 3), ("axes fraction", "data"), "offset points", ha="right", size=8)
        label.set(color=_MUTED, bbox={"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 1})
    if chart.categories:
        _name_columns(axes, chart.categories, is_wide(chart))
        axes.set_xlim(-0.6, len(chart.categories) - 0.4)
    if chart.y_range:
        low, high = chart.y_range
        axes.set_ylim(low - 0.02 * (high - low), high + 0.02 * (high - low))


def _legend(axes: Axes, keys: dict[str, Line2D], side: str, wide: bool) -> None:
    axes.figure.legend(
        list(keys.values()),
        [f" {name}" for name in keys],  # matplotlib hides a label that starts with an underscore.
        loc=f"outside {side} center",
        ncols=_legend_columns(keys, wide),
        frameon=False,
        fontsize=8.5,
        handlelength=1.1,
        handletextpad=0.3,
        columnspacing=0.9,
        borderpad=0,
    )


def _wrapped(name: str, letters: int, lines: int) -> str:
    if lines == 1:  # Cut inside a word, as a file's name is often one word.
        return name if len(name) <= letters else f"{name[: letters - 1]}…"
    return textwrap.fill(name, letters, max_lines=lines, placeholder="…")


def _name_columns(axes: Axes, names: list[str], wide: bool) -> None:
    room = max(2, _MAX_LINE_LETTERS * (2 if wide else 1) // len(names))
    if max((len(word) for name in names for word in str(name).split()), default=0) <= room:
        axes.set_xticks(range(len(names)), [_wrapped(name, room, 4) for name in names])
    else:
        labels = [_wrapped(name, 24, 1) for name in names]
        axes.set_xticks(range(len(names)), labels, rotation=40, ha="right", rotation_mode="anchor")


def _line(axes: Axes, series: Series, x: np.ndarray, y: np.ndarray, colour: str) -> None:
    if series.low is not None and series.high is not None:
        axes.fill_between(x, series.low, series.high, color=colour, alpha=0.18, linewidth=0)
    is_dotted = series.kind == "line" and 2 != len(x) <= 20
    axes.plot(x, y, color=colour, linewidth=1.6 if len(x) != 2 else 0.9, marker="o" if is_dotted else "", ms=3.5)


def _points(axes: Axes, x: np.ndarray, y: np.ndarray, colour: str) -> None:
    size, alpha = (
        (5, 0.9) if len(x) < 8 else (4, 0.75) if len(x) < 100 else (2.6, 0.5) if len(x) < 2000 else (1.5, 0.25)
    )
    axes.plot(x, y, "o", ms=size, color=colour, alpha=alpha, mew=0, rasterized=len(x) > _MAX_VECTOR_POINTS)


def _means(axes: Axes, series: Series, x: np.ndarray, colour: str, horizontal: bool) -> None:
    faint = np.zeros(len(x), bool) if series.faint is None else series.faint
    colours = [to_rgba(colour, FAINT_OPACITY if each else 1) for each in faint]
    low, high = np.array([series.low, series.high])
    (axes.hlines if horizontal else axes.vlines)(x, low, high, colors=colours, linewidth=1.6)
    across, up = (series.y, x) if horizontal else (x, series.y)
    axes.scatter(across, up, 22 if horizontal else 40, colours, linewidths=0, zorder=3)


def _error_bars(axes: Axes, series: Series, x: np.ndarray) -> None:
    if series.low is not None and series.high is not None:
        axes.vlines(x, series.low, series.high, color=_INK, linewidth=1.1, zorder=1.9)


def _boxes(axes: Axes, x: np.ndarray, y: np.ndarray, colour: str, width: float) -> None:
    _points(axes, jittered(x, width), y, colour)
    found = list(boxes(x, y))
    line = {"color": _INK, "linewidth": 0.8}
    axes.bxp(
        [dict(zip(("whislo", "q1", "med", "q3", "whishi"), box[1:], strict=True)) for box in found],
        positions=[box.place for box in found],
        widths=width,
        patch_artist=True,
        showfliers=False,
        showcaps=False,
        manage_ticks=False,
        zorder=3,
        boxprops={"facecolor": to_rgba(colour, 0.14), "edgecolor": _INK, "linewidth": 0.8},
        whiskerprops=line,
        medianprops=line | {"linewidth": 1.7, "solid_capstyle": "butt"},
    )


def _draw_heatmap(axes: Axes, heatmap: Heatmap) -> None:
    values = np.asarray(heatmap.values, float)
    image = axes.imshow(values, COLOUR_SCALE, extent=heatmap.extent, aspect="auto", interpolation="none")
    image.set_clim(*heatmap.limits)
    axes.spines[:].set_visible(False)
    scale = axes.inset_axes((1.04, 0, 0.045, 1))
    axes.figure.colorbar(image, scale, label=heatmap.value_label)
    scale.spines[:].set_visible(False)
    scale.locator_params(nbins=5)
    if not (heatmap.row_names and heatmap.column_names):
        axes.set_box_aspect(values.shape[0] / values.shape[1])
        return
    _name_columns(axes, heatmap.column_names, is_wide(heatmap))
    axes.set_yticks(range(len(values)), [_wrapped(name, 28, 1) for name in heatmap.row_names])
    axes.tick_params(length=0)
    for row, column, text, ink in heatmap.cells():
        axes.text(column, row, text, ha="center", va="center", color=ink, size=8.5)
