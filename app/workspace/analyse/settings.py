"""The analysis settings. Each change is saved with the study, so `foveal analyze` gives the same results."""

from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QLineEdit, QWidget

from analysis.dataset.settings import HAND_GROUPS, AnalysisSettings
from analysis.dataset.sittings import KINDS
from app.workspace.page import Context
from app.workspace.review.sidebar import detector_choice
from app.workspace.widgets.basics import STRETCH, Choice, Label, button, column, plain_tip, row

# These are the analyst's work, not preferences, so going back to the defaults keeps them.
_KEPT_ON_RESET = {"exclusions", "areas", "groups"}
_LONGEST_MS = 10**6


class Number(QDoubleSpinBox):
    """With `empty`, the lowest value shows as that word and means no value."""

    def __init__(self, suffix: str, low: float, high: float, step: float, decimals: int = 0, empty: str = "") -> None:
        super().__init__(suffix=suffix, decimals=decimals, singleStep=step)
        self.setSpecialValueText(empty)
        self.setKeyboardTracking(False)
        self.setRange(low, high)
        self.setMinimumWidth(60)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past a setting must not change it.

    def show_value(self, value: float | None) -> None:
        self.blockSignals(True)
        self.setValue(self.minimum() if value is None else value)
        self.blockSignals(False)

    def given(self) -> float | None:
        return None if self.specialValueText() and self.value() == self.minimum() else self.value()


class SettingsPanel(QWidget):
    def __init__(self, context: Context, edit_groups: Callable[[], None]) -> None:
        super().__init__()
        self._state = context.state
        self._form = QFormLayout(verticalSpacing=5)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.fields: dict[str, Any] = {}
        self._heading("Data")
        self._choice("kind", "Sessions", {None: "Automatic", **{kind: kind.capitalize() for kind in KINDS}})
        self._choice("task", "Gaze from", {None: "Automatic"})
        self._choice("detector", "Detector", detector_choice())
        self.spans: dict[str, tuple[Number, Number]] = {}
        self._span("window_ms", "Time", 0, "The end")
        self._heading("Maps")
        self._number("sigma_deg", "Blur", Number("°", 0.05, 90, 0.25, 2))
        self._number("sigma_px", "Or in pixels", Number(" px", 0, 100_000, 4, 1, "Not set"))
        self._choice("weight", "Weigh by", {"count": "Count", "duration": "Duration"})
        self._heading("Pictures and observers")
        self._choice("classes", "Classes from", {"auto": "Automatic", "norms": "Norms", "ratings": "Own ratings"})
        self._choice("picture_set", "Picture set", {"all": "All", "gender-agreed": "Genders agree"})
        self.filters = self._add("filters", "Only where", QLineEdit(placeholderText="arousal>5; …"))
        self.filters.editingFinished.connect(self._change_filters)
        self._choice("group_by", "Group by", {None: "Nothing"})
        self._form.addRow("", button("Edit own groups…", edit_groups, "quiet"))
        self._heading("Pupil")
        self._span("pupil_baseline_ms", "Baseline", -1000)
        self._span("pupil_response_ms", "Response", 0, "The end")
        self._heading("Leave out")
        self._number("max_loss", "Loss over", Number("%", 0, 100, 5), 100)
        self._number("max_calibration_error_deg", "Error over", Number("°", 0, 90, 0.25, 2, "No limit"))
        self._number("min_viewing_s", "Rated within", Number(" s", 0, 3600, 0.5, 1))
        self._number("min_raters", "Raters under", Number("", 1, 10_000, 1))
        self.second_viewings = QCheckBox("Second viewings")
        self.second_viewings.clicked.connect(lambda ticked: self._change(keep_second_viewings=not ticked))
        self._form.addRow(self.second_viewings)
        reset = button("Back to defaults", self._reset, "quiet", "Exclusions, areas and groups are kept")
        self.setLayout(column(self._form, row(reset, STRETCH), STRETCH, margin=8))

    def show_settings(self) -> None:
        settings = self._state.settings
        self.offer([], [])
        for name, field in self.fields.items():
            value = getattr(settings, name)
            if isinstance(field, Choice):
                field.set_value(value)
            else:
                field.show_value(None if value is None else value * field.property("factor"))
        for name, fields in self.spans.items():
            for field, value in zip(fields, getattr(settings, name) or (0, None), strict=True):
                field.show_value(None if value == _LONGEST_MS else value)
                field.setEnabled(name != "pupil_response_ms" or settings.window_ms is None)
        self.fields["sigma_deg"].setEnabled(settings.sigma_px is None)
        self.filters.setText("; ".join(settings.filters))
        self.second_viewings.setChecked(not settings.keep_second_viewings)

    def offer(self, tasks: list[str], groupings: list[str]) -> None:
        for setting, nothing, offered in (("task", "Automatic", tasks), ("group_by", "Nothing", groupings)):
            choice = self.fields[setting]
            chosen = getattr(self._state.settings, setting)
            names = [name for name in (*choice.values, *offered, chosen) if name]
            texts = {
                name: "Own groups" if name == HAND_GROUPS else name.replace("_", " ").capitalize() for name in names
            }
            choice.set_options({None: nothing} | texts)
            choice.set_value(chosen)

    def _heading(self, text: str) -> None:
        heading = Label(text, "heading")
        heading.setContentsMargins(0, 6 if self._form.rowCount() else 0, 0, 0)
        self._form.addRow(heading)

    def _add(self, name: str, caption: str, field: Any) -> Any:
        field.setAccessibleName(caption)
        if meaning := AnalysisSettings.model_fields[name].description:
            field.setToolTip(plain_tip(meaning.replace("`", "")))
        self._form.addRow(caption, field)
        return field

    def _choice(self, name: str, caption: str, options: Choice | dict[Any, str]) -> None:
        field = options if isinstance(options, Choice) else Choice(caption, options)
        self.fields[name] = self._add(name, caption, field)
        field.activated.connect(lambda _: self._change(**{name: field.value()}))

    def _number(self, name: str, caption: str, field: Number, factor: int = 1) -> None:
        self.fields[name] = self._add(name, caption, field)
        field.setProperty("factor", factor)
        field.valueChanged.connect(
            lambda value: self._change(**{name: None if field.given() is None else value / factor})
        )

    def _span(self, name: str, caption: str, earliest: int, empty: str = "") -> None:
        self.spans[name] = (
            Number(" ms", earliest, _LONGEST_MS, 100),
            Number(" ms", earliest, _LONGEST_MS, 100, 0, empty),
        )
        for word, field in zip(("from", "to"), self.spans[name], strict=True):
            self._add(name, f"{caption} {word}", field)
            field.valueChanged.connect(lambda _: self._change_span(name))

    def _change(self, **fields: Any) -> None:
        try:
            self._state.change_settings(**fields)
        finally:  # A refused value goes back to what is saved.
            self.show_settings()

    def _change_span(self, name: str) -> None:
        start, end = (field.given() for field in self.spans[name])
        if name == "window_ms":
            self._change(window_ms=(start, end or _LONGEST_MS) if start or end else None)
        else:
            self._change(**{name: (start, end)})

    def _change_filters(self) -> None:
        self._change(filters=[part.strip() for part in self.filters.text().split(";") if part.strip()])

    def _reset(self) -> None:
        self._change(**{name: value for name, value in AnalysisSettings() if name not in _KEPT_ON_RESET})
