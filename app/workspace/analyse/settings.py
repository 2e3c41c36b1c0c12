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
        self._choice("task", "Gaze from", {None: "Automatic", "free-viewing": "Free viewing", "sam": "Rating task"})
        self._choice("detector", "Detector", detector_choice())
        self.window_start = Number(" ms", 0, 10**6, 250)
        self.window_end = Number(" ms", 0, 10**6, 250, empty="The end")
        for caption, field in (("Time from", self.window_start), ("Time to", self.window_end)):
            self._add("window_ms", caption, field)
            field.valueChanged.connect(self._change_window)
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
        self.offer_groupings([])
        for name, field in self.fields.items():
            value = getattr(settings, name)
            if isinstance(field, Choice):
                field.set_value(value)
            else:
                field.show_value(None if value is None else value * field.property("factor"))
        start, end = settings.window_ms or (0, None)
        self.window_start.show_value(start)
        self.window_end.show_value(None if end == self.window_end.maximum() else end)
        self.fields["sigma_deg"].setEnabled(settings.sigma_px is None)
        self.filters.setText("; ".join(settings.filters))
        self.second_viewings.setChecked(not settings.keep_second_viewings)

    def offer_groupings(self, questions: list[str]) -> None:
        choice = self.fields["group_by"]
        chosen = self._state.settings.group_by
        names = [name for name in (*choice.values, *questions, chosen) if name]
        texts = {name: "Own groups" if name == HAND_GROUPS else name.replace("_", " ").capitalize() for name in names}
        choice.set_options({None: "Nothing"} | texts)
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

    def _change(self, **fields: Any) -> None:
        try:
            self._state.change_settings(**fields)
        finally:  # A refused value goes back to what is saved.
            self.show_settings()

    def _change_window(self) -> None:
        start = self.window_start.value()
        end = self.window_end.given()
        self._change(window_ms=(start, end or self.window_end.maximum()) if start or end else None)

    def _change_filters(self) -> None:
        self._change(filters=[part.strip() for part in self.filters.text().split(";") if part.strip()])

    def _reset(self) -> None:
        self._change(**{name: value for name, value in AnalysisSettings() if name not in _KEPT_ON_RESET})
