"""A form made from a settings model, checked as it is typed. A new setting shows up here with no further code."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from app.workspace.design.editors import Editor, editor_for, wording
from app.workspace.widgets.basics import Label, set_role

Key = tuple[str, ...]
_FRIENDLIER = {
    "float_type": "Enter a number.",
    "float_parsing": "Enter a number, such as 2.5.",
    "int_type": "Enter a whole number.",
    "int_parsing": "Enter a whole number.",
}


def _fields(model: type[BaseModel], above: Key = ()) -> Iterator[tuple[Key, FieldInfo]]:
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from _fields(field.annotation, (*above, name))
        else:
            yield (*above, name), field


class Form(QWidget):
    """`changed` carries each valid state that the user makes. With `optional`, an empty form is valid as None."""

    changed = Signal(object)

    def __init__(
        self,
        model: type[BaseModel],
        headings: Mapping[str, str] | None = None,
        labels: Mapping[str, str] | None = None,
        optional: bool = False,
        wide: bool = False,
    ) -> None:
        """`headings` go above the named fields, and `labels` replace names that would not read well."""
        super().__init__()
        self.problem = ""
        self._model, self._optional, self._filling = model, optional, False
        self._shown: list[BaseModel | None] = []
        self.editors: dict[Key, Editor] = {}
        self._notes: dict[Key, tuple[Label, str]] = {}
        grid, line = QGridLayout(self), 0
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(14)
        grid.setColumnStretch(1, 2 * wide)
        grid.setColumnStretch(2, 1)
        for key, field in _fields(model):
            if heading := (headings or {}).get(key[-1]):
                title = Label(heading, "heading")
                title.setContentsMargins(0, 14 if line else 0, 0, 2)
                grid.addWidget(title, line, 0, 1, 3)
                line += 1
            name = (labels or {}).get(key[-1]) or wording(key[-1])
            editor = self.editors[key] = editor_for(name, field.annotation, field.default)
            editor.widget.setAccessibleName(name)
            if not wide:
                editor.widget.setFixedWidth(13 * self.fontMetrics().height())
            editor.on_change(self._check)
            about = " ".join((field.description or "").replace("`", "").split())
            about = about[:1].upper() + about[1:]
            self._notes[key] = Label(about, "muted", wrap=True), about
            grid.addWidget(Label(name), line, 0, Qt.AlignmentFlag.AlignVCenter)
            grid.addWidget(editor.widget, line, 1)
            grid.addWidget(self._notes[key][0], line, 2)
            line += 1

    def show_value(self, value: BaseModel | None) -> None:
        """What the user is typing stays as it is, unless the value has been changed from elsewhere."""
        if self._shown == [value]:
            return
        self._shown, self._filling = [value], True
        for key, editor in self.editors.items():
            editor.write(None if value is None else reduce(getattr, key, value))
        self._filling = False
        self._mark({})

    def _check(self, *_: object) -> None:
        if self._filling:
            return
        values: dict[str, Any] = {}
        for key, editor in self.editors.items():
            reduce(lambda inner, name: inner.setdefault(name, {}), key[:-1], values)[key[-1]] = editor.read()
        try:
            value = None if self._optional and not any(values.values()) else self._model.model_validate(values)
        except ValidationError as error:
            self._mark({self._key_at(problem["loc"]): _plain(problem) for problem in error.errors()})
            return
        self._mark({})
        if self._shown != [value]:
            self._shown = [value]
            self.changed.emit(value)

    def _key_at(self, place: tuple[str | int, ...]) -> Key:
        return next((key for key in self.editors if key == place[: len(key)]), next(iter(self.editors)))

    def _mark(self, problems: Mapping[Key, str]) -> None:
        self.problem = " ".join(
            f"{self.editors[key].widget.accessibleName()}: {text}" for key, text in problems.items()
        )
        for key, (note, about) in self._notes.items():
            note.setText(f"Not saved. {problems[key]}" if key in problems else about)
            set_role(note, "bad" if key in problems else "muted")
            widget = self.editors[key].widget
            widget.setAccessibleDescription(note.text())
            if bool(widget.property("invalid")) != (key in problems):
                widget.setProperty("invalid", key in problems)
                widget.style().polish(widget)


def _plain(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "string_pattern_mismatch":
        return "Enter a colour such as #808080." if "#" in problem["ctx"]["pattern"] else "Enter one letter or digit."
    message = problem["msg"].replace("Input should", "It must").removeprefix("Value error, ")
    return _FRIENDLIER.get(problem["type"], f"{message}.")
