"""A control for each type of setting. Each hands over what was typed, and the model judges it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from app.workspace.widgets.basics import Choice, framed

_UNITS = {"s": "s", "ms": "ms", "px": "pixels", "mm": "mm", "deg": "degrees"}
_SHORT_TEXT = 60


@dataclass(frozen=True)
class Editor:
    widget: QWidget
    read: Callable[[], Any]
    write: Callable[[Any], object]
    on_change: Callable[[Callable[..., None]], object]


def wording(key: str) -> str:
    """`sam_picture_s` reads as "SAM picture (s)"."""
    *words, last = re.split("[_-]", key)
    text = " ".join([*words, f"({_UNITS[last]})" if words and last in _UNITS else last])
    text = re.sub(r"\b(sam|rms)\b", lambda match: match[0].upper(), text)
    return text[0].upper() + text[1:]


def editor_for(name: str, kind: Any, default: Any) -> Editor:
    if kind is bool:
        box = QCheckBox()
        return Editor(box, box.isChecked, box.setChecked, box.toggled.connect)
    if get_origin(kind) is Literal:
        choice = Choice(name, {value: wording(value) for value in get_args(kind)})
        return Editor(choice, choice.value, choice.set_value, choice.currentIndexChanged.connect)
    if get_origin(kind) is list:
        options = get_args(get_args(kind)[0])
        return _several(options) if options else _lines()
    if kind is str:
        return _paragraphs() if isinstance(default, str) and len(default) > _SHORT_TEXT else _line(str, str)
    return _line(_typed_number, lambda value: "" if value is None else f"{value:.12g}")


def _typed_number(text: str) -> str | None:
    """2,5 is a decimal. 1,000 could be either, so it is left for the model to refuse."""
    text = text.strip()
    return (text if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) else text.replace(",", ".")) or None


def _line(parse: Callable[[str], Any], show: Callable[[Any], str]) -> Editor:
    line = QLineEdit()

    def write(value: Any) -> None:
        line.setText(show(value))
        line.setCursorPosition(0)

    return Editor(line, lambda: parse(line.text()), write, line.textChanged.connect)


def _text_box() -> QPlainTextEdit:
    box = QPlainTextEdit(tabChangesFocus=True)
    box.setFixedHeight(5 * box.fontMetrics().lineSpacing() + 6)
    return box


def _paragraphs() -> Editor:
    box = _text_box()
    return Editor(box, box.toPlainText, box.setPlainText, box.textChanged.connect)


def _lines() -> Editor:
    box = _text_box()
    box.setPlaceholderText("One on each line")
    return Editor(
        box,
        lambda: [line.strip() for line in box.toPlainText().splitlines() if line.strip()],
        lambda values: box.setPlainText("\n".join(values)),
        box.textChanged.connect,
    )


def _several(options: tuple[str, ...]) -> Editor:
    boxes, grid = {option: QCheckBox(wording(option)) for option in options}, QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    for place, box in enumerate(boxes.values()):
        grid.addWidget(box, place // 2, place % 2)

    def write(values: list[str]) -> None:
        for option, box in boxes.items():
            box.setChecked(option in values)

    return Editor(
        framed(grid),
        lambda: [option for option, box in boxes.items() if box.isChecked()],
        write,
        lambda slot: [box.toggled.connect(slot) for box in boxes.values()],
    )
