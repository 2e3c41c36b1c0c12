"""A DataFrame as a Qt model. Only the cells in view are ever formatted, and no column is copied."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from analysis.exports.tables import as_text
from app.workspace.widgets.basics import plain_tip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()
Formats = Mapping[str, Callable[[Any], str]]
_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"[−–<\d][−–\d\s.,%()\[\]]*")
_UNITS = {"ms": "ms", "s": "s", "deg": "°", "px": "px", "mm": "mm", "hz": "Hz", "bits": "bits"}
_CAPITALS = {word.lower(): word for word in ("IOVC", "SD", "RMS", "BCEA")}
_DISPLAY = int(Role.DisplayRole)
_ALIGN = int(Role.TextAlignmentRole)
_TIP = int(Role.ToolTipRole)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def cell_text(value: Any) -> str:
    if pd.isna(value) is True:
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if abs(float(value)) >= 100 else f"{value:.3g}"
    return str(value)


def heading_of(name: object) -> str:
    """A column's name in words: `fixation_duration_ms` is Fixation duration (ms)."""
    words = [_CAPITALS.get(word, word) for word in str(name).split("_")]
    unit = f" ({_UNITS[words.pop()]})" if len(words) > 1 and words[-1] in _UNITS else ""
    text = " ".join(words)
    # Symbols such as p, df and η² mean something else in capitals.
    return (text[0].upper() + text[1:] if re.match("[a-z]{3}", text) else text) + unit


def marked(rows: pd.DataFrame, kind: str) -> pd.DataFrame:
    """A saved table says so if it is not from real sessions."""
    return rows if kind == "real" or "kind" in rows else rows.assign(kind=kind)


def natural_order(text: object) -> str:
    """A sort key that puts P2 before P10, whatever the letter case."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), str(text).casefold())


def natural_key(values: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(values) or getattr(values.dtype, "ordered", False):
        return values
    codes, distinct = pd.factorize(values)
    ranks = np.argsort(np.argsort([natural_order(value) for value in distinct], kind="stable"))
    return pd.Series(np.append(ranks, np.nan)[codes], values.index)


def mentions(text: str, needle: str) -> bool:
    """Whether the text holds every word of the needle, in any letter case. Pleasant is not found in unpleasant."""
    return all(re.search(rf"(?<!\bun){re.escape(word)}", text.casefold()) for word in needle.casefold().split())


def arranged(frame: pd.DataFrame, shown: Formats, needle: str, sorting: tuple[str, bool] | None) -> np.ndarray:
    """The positions of the rows whose shown text holds every word of the needle, in order. Missing values come last."""
    keep = np.ones(len(frame), bool)
    for word in needle.split():
        found = np.zeros(len(frame), bool)
        for name, text_of in shown.items():
            if frame[name].dtype.kind != "f":
                codes, values = pd.factorize(frame[name])
                found |= np.array([*(mentions(text_of(value), word) for value in values), False])[codes]
        keep &= found
    places = np.flatnonzero(keep)
    if sorting is None or sorting[0] not in frame:
        return places
    values = frame[sorting[0]].iloc[places].set_axis(places)
    return values.sort_values(ascending=sorting[1], kind="stable", key=natural_key).index.to_numpy()


def even_format(values: np.ndarray) -> Callable[[Any], str]:
    """The same decimals all down a column, but for a value that they would round to nothing."""
    values = values[:: 1 + len(values) // 500]
    sizes = np.abs(values[np.isfinite(values)])
    if not len(sizes):
        return cell_text
    whole = (sizes == sizes.round()).all()
    most = 0 if whole else int(np.clip(2 - np.floor(np.log10(np.median(sizes[sizes > 0]))), 0, 3))
    # Values that were rounded already get no zeros that would claim more.
    decimals = next((d for d in range(most) if np.allclose(values, values.round(d), 1e-6, 0, equal_nan=True)), most)

    def text(value: float) -> str:
        hidden = value != round(value, 0) if whole else 0 < abs(value) < 10.0**-decimals
        return cell_text(value) if hidden else f"{value:.{decimals}f}"

    return text


def _is_numbers(values: Any) -> bool:
    """Numbers count even as text, such as a mean with its interval."""
    texts = list(filter(None, map(str, values[:20]))) if values.dtype.kind == "O" else []
    return values.dtype.kind in "iuf" or (bool(texts) and all(map(_NUMBER.fullmatch, texts)))


class FrameModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.set_frame(pd.DataFrame(), {}, {}, {}, np.empty(0, int))

    def set_frame(
        self,
        frame: pd.DataFrame,
        headings: Mapping[str, str],
        formats: Formats,
        tones: Mapping[str, str],
        order: np.ndarray,
    ) -> None:
        self.beginResetModel()
        self.frame = frame
        self.names = list(headings)
        self.headings = list(headings.values())
        self.order = order
        self.columns = {
            name: values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
            for name, values in frame.items()
        }
        self._shown = [self.columns[name] for name in self.names]
        self._tones = [self.columns[tones[name]] if name in tones else None for name in self.names]
        self.formats = {
            name: formats.get(name) or (even_format(values) if values.dtype in (float, np.float32) else cell_text)
            for name, values in zip(self.names, self._shown, strict=True)
        }
        self._alignments = [_RIGHT if _is_numbers(values) else _LEFT for values in self._shown]
        self.endResetModel()

    def set_order(self, order: np.ndarray) -> None:
        self.beginResetModel()
        self.order = order
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.names)

    def text(self, place: int, field: int) -> str:
        value = self._shown[field][self.order[place]]
        return "–" if pd.isna(value) is True else self.formats[self.names[field]](value)

    def pasted_text(self, place: int, field: int) -> str:
        """For a spreadsheet: one cell, never a formula, and empty if missing."""
        value = self._shown[field][self.order[place]]
        return "" if pd.isna(value) is True else " ".join(as_text(value).split())

    def is_text(self, field: int) -> bool:
        return self._alignments[field] == _LEFT

    def look(self, place: int, field: int) -> tuple[Qt.AlignmentFlag, str]:
        """A cell's alignment, and its colour's name in the theme."""
        tones = self._tones[field]
        return self._alignments[field], (tones is not None and tones[self.order[place]]) or "text"

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.text(index.row(), index.column())
        return plain_tip(self.text(index.row(), index.column())) if role == _TIP else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role in (_DISPLAY, _ALIGN) and orientation == Qt.Orientation.Horizontal and section < len(self.names):
            return (self.headings if role == _DISPLAY else self._alignments)[section]
        return None
