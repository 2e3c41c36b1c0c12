"""The questions of an import: which column is which, in what units, on what screen."""

from collections.abc import Collection, Mapping
from typing import Any

from PySide6.QtCore import QRegularExpression, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from analysis.readers.columns.layout import Layout
from analysis.readers.importing.preview import Names
from analysis.readers.norms.reader import parse_scale
from analysis.readers.recording.options import ROLES, ReadOptions
from app.workspace.importing.ticks import Ticks
from app.workspace.widgets.basics import Choice, Label, row
from tracker.errors import FovealError

_AS_FOUND = "As the file says"
_CHOICES = {
    "time_unit": ("Time", {"s": "Seconds", "ms": "Milliseconds", "us": "Microseconds"}),
    "position_unit": (
        "Positions",
        {
            "px": "Pixels",
            "mm": "Millimetres",
            "normalised": "Shares of the screen, 0 to 1",
            "height": "PsychoPy's height",
            "norm": "PsychoPy's norm",
            "deg": "PsychoPy's deg",
        },
    ),
    "origin": (
        "Counted from",
        {
            "top-left": "Top left",
            "centre": "Centre, y down",
            "centre-up": "Centre, y up",
            "bottom-left": "Bottom left, y up",
        },
    ),
    "placement": (
        "Pictures stood",
        {"own-size": "Centred at their own size", "fit": "Centred, as large as fits", "stretch": "Filling the screen"},
    ),
}
_MESSAGES = {"trial_start": "Picture appears at", "trial_end": "Picture goes at"}
_TICKS = {"baselines": "Cross or baseline", "ignored": "Leave out", "conditions": "Conditions"}
_SCREEN = {
    "Resolution (px)": ("width_px", "height_px"),
    "Size (mm)": ("width_mm", "height_mm"),
    "Distance (mm)": ("distance_mm",),
}


class Answers(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._form = QFormLayout(self)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._mapped: dict[str, str] = {}
        self._missing: list[str] = []
        self.numbers = {name: self._number(name) for names in _SCREEN.values() for name in names}
        self.picture_px = [self._number(f"{side}_px", "Picture") for side in ("width", "height")]
        self.choices = {
            name: self._choice(text, {None: _AS_FOUND, **values}) for name, (text, values) in _CHOICES.items()
        }
        self.columns = {role: self._choice(text, {"": "None"}) for role, text in ROLES.items()}
        self.participant = QLineEdit(placeholderText="As the file says, else its name", maxLength=200)
        self.participant.setAccessibleName("Participant ID")
        self.participant.textEdited.connect(self.changed)
        self.again = QCheckBox("Also what was withdrawn by mistake")
        self.again.toggled.connect(self.changed)
        self.scale = QLineEdit(placeholderText="Such as 1-9", maxLength=20)
        self.scale.setAccessibleName("The ratings' scale")
        self.scale.textEdited.connect(self.changed)
        self.messages = {name: self._message(text) for name, text in _MESSAGES.items()}
        self.picture_variable = self._choice("Picture's variable", {None: _AS_FOUND})
        self.ticks = {name: Ticks(text) for name, text in _TICKS.items()}
        for ticks in self.ticks.values():
            ticks.changed.connect(self.changed)
        # It stands under the doubt that it answers, so the dialog places it.
        self.as_is = QCheckBox("It is right as it is")
        self.as_is.clicked.connect(self.changed)
        self._free_columns: list[str] = []
        self._names = Names([], [], [], [], [])

        self._form.addRow(Label("Screen", "heading"))
        for text, names in _SCREEN.items():
            first, *second = (self.numbers[name] for name in names)
            self._form.addRow(text, row(first, *([Label("×"), *second] if second else [])))
        self._form.addRow(_CHOICES["placement"][0], self.choices["placement"])
        self._form.addRow("Pictures with no file (px)", row(self.picture_px[0], Label("×"), self.picture_px[1]))
        self._form.addRow("Participant ID", self.participant)
        self._form.addRow(self.again)
        self._form.addRow(Label("Trials", "heading"))
        for name, text in _MESSAGES.items():
            self._form.addRow(text, self.messages[name])
        self._form.addRow("Picture's variable", self.picture_variable)
        for name, text in _TICKS.items():
            self._form.addRow(text, self.ticks[name])
        self._form.addRow(Label("Units", "heading"))
        for name in ("time_unit", "position_unit", "origin"):
            self._form.addRow(_CHOICES[name][0], self.choices[name])
        self._form.addRow("Ratings' scale", self.scale)
        self._form.addRow(Label("Columns", "heading"))
        for role, choice in self.columns.items():
            self._form.addRow(ROLES[role], choice)

    def _number(self, name: str, of: str = "Screen") -> QLineEdit:
        edit = QLineEdit()
        edit.setAccessibleName(f"{of} {name.replace('_', ' in ')}")
        pattern = r"[0-9]{0,5}" if name.endswith("px") else r"([0-9]{1,5}([.,][0-9]{0,2})?)?"
        edit.setValidator(QRegularExpressionValidator(QRegularExpression(pattern), edit))
        edit.textEdited.connect(self.changed)
        return edit

    def _choice(self, text: str, options: Mapping[Any, str]) -> Choice:
        choice = Choice(text, options)
        choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        choice.setMinimumContentsLength(12)
        choice.activated.connect(self._on_chosen)
        return choice

    def _message(self, text: str) -> Choice:
        """One of the file's messages, or the first words of one as the user types them."""
        choice = self._choice(text, {})
        choice.setEditable(True)
        choice.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        edit = choice.lineEdit()
        assert edit is not None
        edit.setPlaceholderText("The usual message")
        edit.textEdited.connect(self.changed)
        return choice

    def _on_chosen(self) -> None:
        self._mapped |= {role: choice.value() for role, choice in self.columns.items() if choice is self.sender()}
        self.changed.emit()

    def forget_columns(self) -> None:
        self._mapped.clear()
        self.as_is.setChecked(False)
        for ticks in self.ticks.values():
            ticks.forget()

    def options(self) -> ReadOptions:
        chosen = {name: choice.value() for name, choice in self.choices.items()}
        participant = self.participant.text().strip() or None
        chosen |= {name: choice.currentText().strip() or None for name, choice in self.messages.items()}
        width, height = (int(edit.text() or 0) for edit in self.picture_px)
        return ReadOptions(
            dict(self._mapped),
            participant=participant,
            picture_px=(width, height) if width and height else None,
            again=self.again.isChecked(),
            picture_variable=self.picture_variable.value(),
            baselines=self.ticks["baselines"].chosen(),
            ignored=self.ticks["ignored"].chosen() or (),
            conditions=self.ticks["conditions"].chosen(),
            scale=self._scale(),
            as_is=self.as_is.isChecked(),
            **chosen,
        )

    def _scale(self) -> tuple[float, float] | None:
        try:
            return parse_scale(self.scale.text())
        except FovealError:  # Empty or half typed. If a scale is needed, the field is marked.
            return None

    def screen_fields(self) -> dict[str, float]:
        return {name: float(edit.text().replace(",", ".")) for name, edit in self.numbers.items() if edit.text()}

    def show_layout(self, layout: Layout | None) -> None:
        names = {name: name for name in layout.table.columns if name} if layout else {}
        self._missing = layout.missing if layout else []
        for role, choice in self.columns.items():
            choice.set_options({"": "None", **names})
            choice.setEnabled(layout is not None)
            choice.set_value(layout.table.columns[layout.roles[role].number] if layout and role in layout.roles else "")
        self._free_columns = layout.free_columns if layout else []
        self.show_names(self._names)

    def show_names(self, names: Names) -> None:
        self._names = names
        for choice in self.messages.values():
            if [choice.itemText(at) for at in range(choice.count())] != ["", *names.messages]:
                typed = choice.currentText()
                choice.set_options({text: text for text in ("", *names.messages)})
                choice.setEditText(typed)
        variables = [*names.variables, *self._free_columns]
        self.picture_variable.set_options({None: _AS_FOUND} | {name: name for name in variables})
        self.ticks["baselines"].offer([*names.stimuli[:50], *names.messages], names.baselines)
        self.ticks["ignored"].offer(names.stimuli)
        self.ticks["conditions"].offer(variables, names.conditions)

    def show_questions(self, fields: Collection[str], geometry: Mapping[str, float]) -> QWidget | None:
        """Show what is known of the screen, and mark what must be answered. Returns the first marked control."""
        for name, edit in self.numbers.items():
            edit.setPlaceholderText(f"{geometry[name]:g}" if name in geometry else "")
        controls: dict[str, QWidget] = {**self.numbers, **self.choices, **self.messages, **self.ticks}
        controls |= {"participant": self.participant, "picture_variable": self.picture_variable, "scale": self.scale}
        self.as_is.setVisible("as_is" in fields or self.as_is.isChecked())
        marks = {control: name in fields for name, control in controls.items()}
        marks |= {choice: "columns" in fields and role in self._missing for role, choice in self.columns.items()}
        for control, is_marked in marks.items():
            if bool(control.property("invalid")) != is_marked:
                control.setProperty("invalid", is_marked)
                control.style().unpolish(control)
                control.style().polish(control)
        return next((control for control, is_marked in marks.items() if is_marked), None)
