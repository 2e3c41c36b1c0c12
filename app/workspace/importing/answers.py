"""The questions of an import: which column is which, in what units, on what screen."""

from collections.abc import Collection, Mapping
from typing import Any

from PySide6.QtCore import QRegularExpression, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from analysis.readers.columns.layout import Layout
from analysis.readers.recording.options import ROLES, ReadOptions
from app.workspace.widgets.basics import Choice, Label, row

_AS_FOUND = "As the file says"
_CHOICES = {
    "time_unit": ("Time", {"s": "Seconds", "ms": "Milliseconds", "us": "Microseconds"}),
    "position_unit": ("Positions", {"px": "Pixels", "mm": "Millimetres", "normalised": "Shares of the screen, 0 to 1"}),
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
        self.choices = {
            name: self._choice(text, {None: _AS_FOUND, **values}) for name, (text, values) in _CHOICES.items()
        }
        self.columns = {role: self._choice(text, {"": "None"}) for role, text in ROLES.items()}
        self.participant = QLineEdit(placeholderText="As the file says, else its name", maxLength=200)
        self.participant.setAccessibleName("Participant ID")
        self.participant.textEdited.connect(self.changed)
        self.again = QCheckBox("Also what was withdrawn by mistake")
        self.again.toggled.connect(self.changed)

        self._form.addRow(Label("Screen", "heading"))
        for text, names in _SCREEN.items():
            first, *second = (self.numbers[name] for name in names)
            self._form.addRow(text, row(first, *([Label("×"), *second] if second else [])))
        self._form.addRow(_CHOICES["placement"][0], self.choices["placement"])
        self._form.addRow("Participant ID", self.participant)
        self._form.addRow(self.again)
        self._form.addRow(Label("Units", "heading"))
        for name in ("time_unit", "position_unit", "origin"):
            self._form.addRow(_CHOICES[name][0], self.choices[name])
        self._form.addRow(Label("Columns", "heading"))
        for role, choice in self.columns.items():
            self._form.addRow(ROLES[role], choice)

    def _number(self, name: str) -> QLineEdit:
        edit = QLineEdit()
        edit.setAccessibleName(f"Screen {name.replace('_', ' in ')}")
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

    def _on_chosen(self) -> None:
        self._mapped |= {role: choice.value() for role, choice in self.columns.items() if choice is self.sender()}
        self.changed.emit()

    def forget_columns(self) -> None:
        self._mapped.clear()

    def options(self) -> ReadOptions:
        chosen = {name: choice.value() for name, choice in self.choices.items()}
        participant = self.participant.text().strip() or None
        return ReadOptions(dict(self._mapped), participant=participant, again=self.again.isChecked(), **chosen)

    def screen_fields(self) -> dict[str, float]:
        return {name: float(edit.text().replace(",", ".")) for name, edit in self.numbers.items() if edit.text()}

    def show_layout(self, layout: Layout | None) -> None:
        names = {name: name for name in layout.table.columns if name} if layout else {}
        self._missing = layout.missing if layout else []
        for role, choice in self.columns.items():
            choice.set_options({"": "None", **names})
            choice.setEnabled(layout is not None)
            choice.set_value(layout.table.columns[layout.roles[role].number] if layout and role in layout.roles else "")

    def show_questions(self, fields: Collection[str], geometry: Mapping[str, float]) -> QWidget | None:
        """Show what is known of the screen, and mark what must be answered. Returns the first marked control."""
        for name, edit in self.numbers.items():
            edit.setPlaceholderText(f"{geometry[name]:g}" if name in geometry else "")
        controls: dict[str, QWidget] = {**self.numbers, **self.choices, "participant": self.participant}
        marks = {control: name in fields for name, control in controls.items()}
        marks |= {choice: "columns" in fields and role in self._missing for role, choice in self.columns.items()}
        for control, is_marked in marks.items():
            if bool(control.property("invalid")) != is_marked:
                control.setProperty("invalid", is_marked)
                control.style().unpolish(control)
                control.style().polish(control)
        return next((control for control, is_marked in marks.items() if is_marked), None)
