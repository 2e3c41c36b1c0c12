"""The report as one HTML file that needs nothing beside it."""

import base64
import io
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import count, groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from analysis.dataset.dataset import Dataset
from analysis.dataset.memo import Memo
from analysis.dataset.notes import KIND_WARNINGS
from analysis.gaze.maps import picture_map
from analysis.report import figures
from analysis.report.content import CLASS_COLOURS, PRIVATE_WARNING, Chart, Heatmap, ReportTable, Section
from analysis.report.maps import map_image
from analysis.report.report import Report
from analysis.report.sections.methods import versions
from analysis.report.wording import MISSING, number
from analysis.results.results import Results
from tracker.errors import FovealError
from tracker.files import safe_stem
from tracker.progress import Progress
from tracker.study.folder import Study
from tracker.study.pictures.files import load_picture

MAX_TABLE_ROWS = 400
_MAX_MAPS = 48
_EXTREME_MAPS = 12
_MAP_PX = 240


@dataclass
class Document:
    html: str = ""
    figures: dict[str, bytes] = field(default_factory=dict)  # The SVG files, by name.


def build_document(
    study: Study, report: Report, memo: Memo, progress: Progress, results: Results | None = None, stamp: str = ""
) -> Document:
    """With `results`, it shows their density maps. `stamp` is the settings, as text."""
    document = Document()
    tables = count(1)
    total = sum(isinstance(item, Chart | Heatmap) for section in report.sections for item in section.items)

    def view(item: str | Chart | Heatmap | ReportTable) -> dict[str, Any]:
        if isinstance(item, str):
            return {"text": item}
        if isinstance(item, ReportTable):
            return {"item": item, "number": next(tables), **_table(item.rows)}
        progress("Drawing figures", len(document.figures), total)
        svg = memo.call(bytes, _svg, replace(item, caption=""), "" if report.kind == "real" else report.kind.upper())
        document.figures[f"{len(document.figures) + 1:02} {safe_stem(item.title)}.svg"] = svg
        source = _data_url("image/svg+xml", svg)
        return {"item": item, "number": len(document.figures), "source": source, "wide": figures.is_wide(item)}

    def section_view(section: Section) -> dict[str, Any]:
        blocks = [(kind, [view(item) for item in run]) for kind, run in groupby(section.items, _block_kind)]
        return {"title": section.title, "blocks": blocks}

    effects = [view(chart) for chart in report.effects]
    sections = [section_view(section) for section in report.body]
    if results and (maps := _maps(results)):
        sections.append({"title": "Density maps", "blocks": maps})
    sections += [section_view(section) for section in report.closing]
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    document.html = environment.get_template("report.html").render(
        title=study.manifest.title,
        today=f"{date.today().day} {date.today():%B %Y}",
        versions=versions(),
        report=report,
        warning=" ".join(filter(None, [PRIVATE_WARNING * report.is_private, KIND_WARNINGS.get(report.kind)])),
        effects=effects,
        sections=sections,
        stamp=stamp,
    )
    return document


def _svg(item: Chart | Heatmap, stamp: str) -> bytes:
    return figures.render(item, stamp=stamp)


def _block_kind(item: object) -> str:
    return "text" if isinstance(item, str) else "tables" if isinstance(item, ReportTable) else "figures"


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _table(frame: pd.DataFrame) -> dict[str, Any]:
    columns = [_cells(column) for _, column in frame.head(MAX_TABLE_ROWS).items()]
    return {
        "headings": [
            str(name)[:1].upper() + str(name)[1:] if len(str(name)) > 2 and str(name).isascii() else name
            for name in frame
        ],
        "numeric": [
            all(cell[:1] in "0123456789−-+<–" for cell in cells) and place > 0 for place, cells in enumerate(columns)
        ],
        "rows": list(zip(*columns, strict=True)),
        "more": max(0, len(frame) - MAX_TABLE_ROWS),
    }


def _cells(column: pd.Series) -> list[str]:
    if pd.api.types.is_bool_dtype(column) or not pd.api.types.is_numeric_dtype(column):
        return [MISSING if pd.isna(value) else str(value) for value in column]
    values = column.to_numpy(float, na_value=np.nan)
    # As few decimals as show the column faithfully, up to three.
    decimals = next((d for d in range(3) if np.allclose(values, values.round(d), 1e-6, 1e-7, equal_nan=True)), 3)
    return [number(value, decimals) for value in values]


def _maps(results: Results) -> list[tuple[str, list[dict[str, Any]]]]:
    dataset = results.dataset
    rows = results.tables["pictures"].dropna(subset="entropy_bits").sort_values("iovc_mean", ascending=False)
    if rows.empty:
        return []
    shareable = dataset.study.manifest.pictures_shareable
    lead = "Each map is scaled to its own peak, and maps.h5 holds them all." + (
        "" if shareable else " The pictures are not shown, as the manifest does not mark them shareable."
    )
    scored = rows.dropna(subset="iovc_mean")
    parts = {"From the most agreement to the least": rows.head(_MAX_MAPS)}
    if len(rows) > _MAX_MAPS and len(scored) >= 2 * _EXTREME_MAPS:
        parts = {"The most agreement": scored.head(_EXTREME_MAPS), "The least agreement": scored.tail(_EXTREME_MAPS)}
    galleries = [
        {"title": title, "maps": [_map(dataset, row, shareable) for row in part.to_dict("records")]}
        for title, part in parts.items()
    ]
    return [("text", [{"text": lead}]), ("galleries", galleries)]


def _map(dataset: Dataset, row: dict[Any, Any], shareable: bool) -> dict[str, Any]:
    name = row["picture"]
    scale = _MAP_PX / max(row["width_px"], row["height_px"])
    shape = max(1, round(row["height_px"] * scale)), max(1, round(row["width_px"] * scale))
    picture = None
    manifest = dataset.study.manifest
    listed = next((item for item in manifest.pictures if item.name == name), None)
    # A file that has changed is not the one that was looked at, nor the one whose licence was checked.
    if shareable and listed and row["file"] in ("same", "none"):
        try:
            fit = (3 * _MAP_PX // 2,) * 2
            picture = load_picture(dataset.study.picture_path(listed), fit, manifest.protocol.background)
        except FovealError:
            picture = None
    output = io.BytesIO()
    map_image(picture_map(dataset, name, shape=shape), picture).save(output, "JPEG", quality=84)
    return {
        "name": name,
        "source": _data_url("image/jpeg", output.getvalue()),
        "iovc": number(row["iovc_mean"], 2),
        "valence_class": row["valence_class"] if row["valence_class"] in CLASS_COLOURS else "",
    }
