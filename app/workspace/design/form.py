"""A form made from a settings model, checked as it is typed. A new setting shows up here with no further code."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractScrollArea, QGridLayout, QLineEdit, QWidget

from app.workspace.design.editors import Editor, editor_for, wording
from app.workspace.widgets.basics import Label, plain_tip, set_role
from tracker.study.editing.changes import part_at

Key = tuple[str, ...]
# Gets each valid state and the field that was typed in. It may refuse the state with a ValueError.
Apply = Callable[[Any, Hashable], object]
_FRIENDLIER = {
    "missing": "Fill this in too.",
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
    def __init__(
        self,
        model: type[BaseModel],
        apply: Apply,
        *,
        headings: Mapping[str, str] | None = None,
        labels: Mapping[str, str] | None = None,
        skip: Collection[str] = (),
        offered: Collection[str] = (),
        optional: bool = False,
        wide: bool = False,
        narrow: bool = False,
    ) -> None:
        """`headings` go above the named fields, and `labels` replace names that would not read well.

        With `optional`, an empty form is valid as None. A `narrow` form keeps its notes in tooltips.
        """
        super().__init__()
        self.problem = ""
        self.editors: dict[Key, Editor] = {}
        self._model = model
        self._apply = apply
        self._optional = optional
        self._narrow = narrow
        self._filling = False
        self._value: BaseModel | None = None
        self._of: Hashable = object()
        self._unsaved: list[Key] = []
        self._lines: dict[Key, tuple[Label, Label, str]] = {}
        self._headings: dict[Label, list[Key]] = {}
        self._hidden: set[Key] = set()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(14)
        grid.setColumnStretch(1, 2 * (wide or narrow))
        grid.setColumnStretch(2, not narrow)
        under_heading: list[Key] = []
        for key, field in _fields(model):
            if heading := (headings or {}).get(key[-1]):
                title = Label(heading, "heading")
                title.setContentsMargins(0, 14 if self.editors else 0, 0, 2)
                grid.addWidget(title, grid.rowCount(), 0, 1, 3)
                under_heading = self._headings[title] = []
            if key[0] not in skip:
                name = (labels or {}).get(key[-1]) or wording(key[-1])
                self._add_line(grid, key, name, field, key[-1] in offered)
                if not wide and not narrow:
                    self.editors[key].widget.setFixedWidth(15 * self.fontMetrics().height())
                under_heading.append(key)

    def _add_line(self, grid: QGridLayout, key: Key, name: str, field: FieldInfo, offered: bool) -> None:
        editor = self.editors[key] = editor_for(key[-1], name, field, offered)
        editor.widget.setAccessibleName(name)
        editor.on_change(partial(self._check, key))
        about = " ".join((field.description or "").replace("`", "").split())
        about = about[:1].upper() + about[1:]
        label = Label(name)
        note = Label(about, "muted", wrap=True)
        self._lines[key] = label, note, about
        line = grid.rowCount()
        is_tall = isinstance(editor.widget, QAbstractScrollArea)  # Its words stand beside its first line.
        for words in (label, note) if is_tall else ():
            words.setAlignment(Qt.AlignmentFlag.AlignTop)
            words.setContentsMargins(0, 6, 0, 0)
        grid.addWidget(label, line, 0)
        grid.addWidget(editor.widget, line, 1)
        if self._narrow:
            grid.addWidget(note, line + 1, 0, 1, 2)
            note.hide()
            for widget in (label, editor.widget):
                widget.setToolTip(plain_tip(about))
        else:
            grid.addWidget(note, line, 2)

    def show_value(self, value: BaseModel | None, of: Hashable = None) -> None:
        """What the user is typing stays, unless it was changed from elsewhere or `of` names another thing."""
        is_other = of != self._of
        self._filling = True
        for key, editor in self.editors.items():
            new = None if value is None else part_at(value, key)
            if is_other or new != (None if self._value is None else part_at(self._value, key)):
                editor.write(new)
                self._unsaved = [each for each in self._unsaved if each != key]
        self._filling = False
        self._value = value
        self._of = of
        if self.problem and not self._unsaved:
            self._mark({})

    def offer(self, **options: Sequence[str]) -> None:
        self._filling = True
        for name, choices in options.items():
            if (editor := self.editors.get((name,))) and editor.offer:
                editor.offer(choices)
        self._filling = False

    def show_defaults(self, **defaults: str) -> None:
        """In fields with a list to pick from, what leaving them empty comes to."""
        for name, text in defaults.items():
            for line in self.editors[name,].widget.findChildren(QLineEdit):
                line.setPlaceholderText(text)

    def show_only(self, names: Collection[str]) -> None:
        hidden = {key for key in self.editors if key[0] not in names}
        if hidden == self._hidden:
            return
        self._hidden = hidden
        self._unsaved = [key for key in self._unsaved if key not in hidden]
        for key, (label, note, _) in self._lines.items():
            for widget in (label, self.editors[key].widget):
                widget.setVisible(key not in hidden)
            note.setVisible(key not in hidden and not self._narrow)
        for title, keys in self._headings.items():
            title.setVisible(not hidden.issuperset(keys))

    def _check(self, typed: Key, *_: object) -> None:
        if self._filling:
            return
        self._unsaved = list(dict.fromkeys([*self._unsaved, typed]))
        values: dict[str, Any] = dict(vars(self._value)) if self._value else {}
        for key in self._unsaved:
            read = self.editors[key].read()
            values[key[0]] = dict(values[key[0]]) | {key[1]: read} if key[1:] else read
        before = self._value
        try:
            is_empty = self._optional and not any(editor.read() for editor in self.editors.values())
            self._value = None if is_empty else self._model.model_validate(values)
            if self._value != before:
                self._apply(self._value, (id(self), self._of, typed))
        except ValueError as error:
            self._value = before
            self._mark(self._problems(error, typed))
        else:
            self._unsaved = []
            self._mark({})

    def _problems(self, error: ValueError, typed: Key) -> dict[Key, str]:
        if not isinstance(error, ValidationError):
            return {typed: refusal(error)}
        found: dict[Key, str] = {}
        for problem in error.errors():
            keys = (key for key in self.editors if key == problem["loc"][: len(key)] and key not in self._hidden)
            found.setdefault(next(keys, typed), _plain(problem))
        return found

    def _mark(self, problems: Mapping[Key, str]) -> None:
        self.problem = " ".join(f"{self._lines[key][0].text()}: {text}" for key, text in problems.items())
        for key, (_, note, about) in self._lines.items():
            widget = self.editors[key].widget
            if key in problems or widget.property("invalid"):
                note.setText(f"Not saved. {problems[key]}" if key in problems else about)
                note.setVisible(key not in self._hidden and (key in problems or not self._narrow))
                set_role(note, "bad" if key in problems else "muted")
                widget.setAccessibleDescription(note.text())
                widget.setProperty("invalid", key in problems)
                widget.style().polish(widget)


def refusal(error: ValueError) -> str:
    """Why a model turned a change down, as a sentence."""
    return _plain(error.errors()[0]) if isinstance(error, ValidationError) else _sentence(str(error))


def _plain(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "string_pattern_mismatch":
        return "Enter a colour such as #808080." if "#" in problem["ctx"]["pattern"] else "Enter one letter or digit."
    if problem["type"] == "too_short":
        return "At least one is needed."
    message = problem["msg"].replace("Input should", "It must").removeprefix("Value error, ")
    return _FRIENDLIER.get(problem["type"], _sentence(message))


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}.".replace("`", "")
