"""A control for each type of setting. Each hands over what was typed, and the model judges it."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QListWidget, QListWidgetItem, QPlainTextEdit, QWidget

from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import Choice, button, framed, row

_UNITS = {"s": "s", "ms": "ms", "px": "pixels", "mm": "mm", "deg": "degrees"}
_SHORT_TEXT = 60
_ROOMY = {"consent": 18, "text": 3}  # In lines.
_EXAMPLES = {"keys": "F = yes\nJ = no", "when": "group = control", "sets": "other side = right, left"}


@dataclass(frozen=True)
class Editor:
    widget: QWidget
    read: Callable[[], Any]
    write: Callable[[Any], object]
    on_change: Callable[[Callable[..., None]], object]
    offer: Callable[[Sequence[str]], object] | None = None  # Sets what there is to pick from.


def wording(key: str) -> str:
    """`sam_picture_s` reads as "SAM picture (s)"."""
    *words, last = re.split("[_-]", key)
    text = " ".join([*words, f"({_UNITS[last]})" if words and last in _UNITS else last])
    text = re.sub(r"\b(sam|rms)\b", lambda match: match[0].upper(), text)
    return text[0].upper() + text[1:]


def _kinds(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _kinds(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for part in get_args(annotation) for kind in _kinds(part)]
    return [annotation]


def editor_for(key: str, name: str, field: FieldInfo, offered: bool = False) -> Editor:
    """With `offered`, the user picks from a list that changes with the design."""
    kinds = _kinds(field.annotation)
    kind = kinds[0]
    parse: Callable[[str], Any] = (lambda text: text or None) if NoneType in kinds else str
    if kinds == [bool]:
        box = QCheckBox()
        return Editor(box, box.isChecked, box.setChecked, box.toggled.connect)
    if kind is bool or get_origin(kind) is Literal:
        values = {value: wording(value) for each in kinds for value in get_args(each)}
        choice = Choice(name, values or {None: "Automatic", True: "Yes", False: "No"})
        return Editor(choice, choice.value, choice.set_value, choice.currentIndexChanged.connect)
    if get_origin(kind) is list:
        inner = get_args(kind)[0]
        return _several(get_args(inner)) if get_origin(inner) is Literal else _ticks() if offered else _lines()
    if get_origin(kind) is dict:
        return _pairs(_EXAMPLES.get(key, ""), get_origin(get_args(kind)[1]) is list)
    if key == "background" or key.endswith("colour"):
        return _colour(name, parse)
    if offered:
        return _offered(name, parse)
    if kind is str:
        is_long = key in _ROOMY or (isinstance(field.default, str) and len(field.default) > _SHORT_TEXT)
        return _paragraphs(_ROOMY.get(key, 4)) if is_long else _line(parse)
    return _line(_typed_number)


def _typed_number(text: str) -> str | None:
    """2,5 is a decimal. 1,000 could be either, so it is left for the model to refuse."""
    text = text.strip()
    return (text if re.fullmatch(r"[1-9]\d{0,2},\d{3}|\{.*", text) else text.replace(",", ".")) or None


def _line(parse: Callable[[str], Any]) -> Editor:
    line = QLineEdit()

    def write(value: Any) -> None:
        line.setText("" if value is None else value if isinstance(value, str) else f"{value:.12g}")
        line.setCursorPosition(0)

    return Editor(line, lambda: parse(line.text()), write, line.textChanged.connect)


def _colour(name: str, parse: Callable[[str], Any]) -> Editor:
    typed = _line(parse)

    def pick() -> None:
        if colour := dialogs.choose_colour(picker, name, typed.read() or "#000000"):
            typed.write(colour)

    def show(*_: object) -> None:
        colour = QColor(typed.read() or "")
        swatch = QPixmap(16, 16)
        swatch.fill(colour)
        picker.setIcon(QIcon(swatch) if colour.isValid() else QIcon())

    picker = button("Pick…", pick, "small")
    picker.setAccessibleName(f"Pick: {name}")
    typed.widget.setAccessibleName(name)
    typed.on_change(show)
    return Editor(framed(row(typed.widget, picker, spacing=4)), typed.read, typed.write, typed.on_change)


def _offered(name: str, parse: Callable[[str], Any]) -> Editor:
    choice = Choice(name)
    choice.setEditable(True)
    choice.setCompleter(None)  # type: ignore[arg-type]
    choice.setInsertPolicy(Choice.InsertPolicy.NoInsert)
    choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def offer(options: Sequence[str]) -> None:
        if choice.values != list(options):
            text = choice.currentText()
            choice.set_options({option: option for option in options})
            choice.setEditText(text)

    def write(value: str | None) -> None:
        choice.setCurrentIndex(choice.findText(value or ""))
        choice.setEditText(value or "")

    return Editor(choice, lambda: parse(choice.currentText()), write, choice.editTextChanged.connect, offer)


def _text_box(lines: int, hint: str = "") -> QPlainTextEdit:
    box = QPlainTextEdit(tabChangesFocus=True, placeholderText=hint)
    box.setFixedHeight(lines * box.fontMetrics().lineSpacing() + 20)
    return box


def _paragraphs(lines: int) -> Editor:
    box = _text_box(lines)
    return Editor(box, box.toPlainText, box.setPlainText, box.textChanged.connect)


def _filled_lines(box: QPlainTextEdit) -> list[str]:
    return [line.strip() for line in box.toPlainText().splitlines() if line.strip()]


def _lines() -> Editor:
    box = _text_box(3, "One on each line")
    return Editor(
        box, lambda: _filled_lines(box), lambda values: box.setPlainText("\n".join(values)), box.textChanged.connect
    )


def _pairs(example: str, lists: bool) -> Editor:
    """Lines of `name = value`. With `lists`, the values are parted by commas."""
    box = _text_box(2, f"Such as: {example}")

    def read() -> dict[str, Any]:
        pairs = {name.strip(): value.strip() for name, _, value in (line.partition("=") for line in _filled_lines(box))}
        if not lists:
            return {name: value or name for name, value in pairs.items()}
        cells = csv.reader(pairs.values(), skipinitialspace=True)
        return {name: [cell.strip() for cell in line] for name, line in zip(pairs, cells, strict=False)}

    def listed(cells: Iterable[str]) -> str:
        return ", ".join('"{}"'.format(cell.replace('"', '""')) if "," in cell else cell for cell in cells)

    def write(pairs: dict[str, Any]) -> None:
        box.setPlainText("\n".join(f"{name} = {listed(value) if lists else value}" for name, value in pairs.items()))

    return Editor(box, read, write, box.textChanged.connect)


def _several(options: tuple[str, ...]) -> Editor:
    boxes = {option: QCheckBox(wording(option)) for option in options}
    grid = QGridLayout()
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


def _ticks() -> Editor:
    view = QListWidget()

    def items() -> list[QListWidgetItem]:
        return [view.item(index) for index in range(view.count())]

    def read() -> list[str]:
        return [item.text() for item in items() if item.checkState() == Qt.CheckState.Checked]

    def show(options: Iterable[str], ticked: list[str]) -> None:
        view.clear()
        for option in dict.fromkeys([*options, *ticked]):
            state = Qt.CheckState.Checked if option in ticked else Qt.CheckState.Unchecked
            QListWidgetItem(option, view).setCheckState(state)
        view.setFixedHeight(min(max(view.count(), 2), 8) * (view.fontMetrics().height() + 4) + 6)

    def offer(options: Sequence[str]) -> None:
        if view.property("offered") != list(options):
            view.setProperty("offered", list(options))
            show(options, read())

    return Editor(
        view, read, lambda ticked: show(view.property("offered") or [], ticked), view.itemChanged.connect, offer
    )
