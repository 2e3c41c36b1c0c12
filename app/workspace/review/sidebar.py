"""Beside the replay: the layers, the detector, the areas of interest, and the trial's own numbers."""

from functools import partial
from textwrap import wrap

import pandas as pd
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QListWidget, QListWidgetItem, QPushButton, QWidget

from analysis.events.detect import DETECTORS
from app.workspace.page import Context
from app.workspace.review.area_editor import AreaEditor, Shape
from app.workspace.review.edits import Edits
from app.workspace.review.trial import Trial
from app.workspace.widgets.basics import STRETCH, Choice, Label, button, column, plain_tip, row

LAYERS = {
    "raw": ("Raw gaze", "Every sample, joined by a line"),
    "scanpath": ("Scanpath", "Numbered fixations. A larger circle is a longer fixation."),
    "heat": ("Heat map", "Fixation density over the whole trial. Brighter is more."),
    "spotlight": ("Spotlight", "Darken what was not looked at"),
    "crowd": (
        "All observers",
        "Everybody's analysed fixations on this picture, a colour each. The heat map pools them too.",
    ),
    "areas": ("Areas", "Areas of interest, and the slots of a slide with several pictures"),
    "screen": ("Whole screen", "Show the screen around the picture, for gaze that left it"),
}
DEFAULT_LAYERS = "raw scanpath areas"
TOOL_HINTS = {
    "rectangle": "Drag on the picture, or press Enter.",
    "ellipse": "Drag on the picture, or press Enter.",
    "polygon": "Click each corner, then double-click or press Enter.",
}
_MEASURES = {
    "fixation_count": ("Fixations", "{:.0f}"),
    "blink_count": ("Blinks", "{:.0f}"),
    "loss": ("Samples lost", "{:.1%}"),
    "off_picture_share": ("Off the picture", "{:.1%}"),
    "rms_deg": ("Noise (RMS)", "{:.2f}°"),
    "rate_hz": ("Rate", "{:.0f} Hz"),
    "pupil_change_mm": ("Pupil change", "{:+.2f} mm"),
    "pupil_change_percent": ("Pupil change", "{:+.1f}%"),
}
_MAX_FACT_LETTERS = 18


def detector_choice() -> Choice:
    choice = Choice("Detector", {name: text.partition(":")[0] for name, text in DETECTORS.items()})
    choice.setToolTip(plain_tip("\n".join([*DETECTORS.values(), "The choice holds for the whole study's analysis."])))
    return choice


def trial_facts(trial: Trial) -> list[tuple[str, str]]:
    """Its conditions, its answers and the quality of its gaze."""
    conditions = trial.recording.conditions
    own = conditions[conditions["trial"].to_numpy() == trial.number]
    facts = list(zip(own["name"], own["value"], strict=True))
    for slide in trial.slides:
        for question, text in zip(slide.answers["question"], slide.answers["text"], strict=True):
            facts += [("" if line else question, part) for line, part in enumerate(wrap(text, _MAX_FACT_LETTERS))]
    measured = _MEASURES if len(trial.samples["time_ms"]) else ["fixation_count"] if len(trial.fixations) else []
    for key in measured:
        if pd.notna(value := trial.measures.get(key)):
            facts.append((_MEASURES[key][0], _MEASURES[key][1].format(value)))
    return [(_short(name[:1].upper() + name[1:]), _short(text)) for name, text in facts]


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _MAX_FACT_LETTERS else f"{text[: _MAX_FACT_LETTERS - 1]}…"


class Sidebar(QWidget):
    layers_changed = Signal()
    tool_chosen = Signal()

    def __init__(self, context: Context, editor: AreaEditor, edits: Edits) -> None:
        super().__init__()
        self._context = context
        self._editor = editor
        self._measures: dict[str, str] = {}
        self.layers = {key: QCheckBox(text) for key, (text, _) in LAYERS.items()}
        boxes = QGridLayout()
        shown = context.preferences.text("layers", DEFAULT_LAYERS).split()
        boxes.setSpacing(5)
        for place, (key, box) in enumerate(self.layers.items()):
            box.setToolTip(plain_tip(LAYERS[key][1]))
            box.setChecked(key in shown)
            box.toggled.connect(self._layer_toggled)
            boxes.addWidget(box, place // 2, place % 2)
        self.detector = detector_choice()
        self.detector.activated.connect(lambda _: context.state.change_settings(detector=self.detector.value()))
        self.tools: dict[Shape, QPushButton] = {}
        for shape in ("rectangle", "ellipse", "polygon"):
            self.tools[shape] = button(
                shape.capitalize(), partial(self._choose_tool, shape), "small", TOOL_HINTS[shape]
            )
            self.tools[shape].setCheckable(True)
        self.areas = QListWidget()
        self.areas.setAccessibleName("Areas of interest. F2 renames one.")
        self.areas.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.areas.setFixedHeight(3 * self.fontMetrics().height() + 14)
        self.areas.currentRowChanged.connect(self._choose_area)
        self.areas.itemChanged.connect(self._rename, Qt.ConnectionType.DirectConnection)
        self.areas.addAction("Delete", "Del", editor.remove).setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.hint = Label(role="muted", wrap=True)
        self.more = button("More…", role="quiet", tip="Copy areas to other pictures, or import them")
        self.delete = button("Delete", editor.remove, "quiet")
        undo = button("Undo", edits.undo, "quiet", "Ctrl+Z")
        redo = button("Redo", edits.redo, "quiet", "Ctrl+Shift+Z")
        for made, signal in ((undo, edits.canUndoChanged), (redo, edits.canRedoChanged)):
            made.setEnabled(False)
            signal.connect(made.setEnabled)
        self._fact_names = Label(role="muted")
        self.facts = Label()
        self.facts.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop)
        self._fact_names.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._facts_heading = Label("This trial", "heading")
        self.setLayout(
            column(
                column(Label("Layers", "heading"), boxes, spacing=6),
                row(Label("Detector", "heading"), self.detector),
                column(
                    row(Label("Areas of interest", "heading"), STRETCH, self.more, spacing=0),
                    row(*self.tools.values(), spacing=4),
                    self.areas,
                    self.hint,
                    row(self.delete, STRETCH, undo, redo, spacing=0),
                    spacing=5,
                ),
                column(self._facts_heading, row(self._fact_names, self.facts), spacing=5),
                STRETCH,
                margin=6,
                spacing=12,
            )
        )
        editor.changed.connect(self._show_areas)
        self._show_areas()

    def shown_layers(self) -> set[str]:
        return {key for key, box in self.layers.items() if box.isChecked()}

    def show_facts(self, facts: list[tuple[str, str]]) -> None:
        self._fact_names.setText("\n".join(name for name, _ in facts))
        self.facts.setText("\n".join(text for _, text in facts))
        self._facts_heading.setVisible(bool(facts))

    def show_measures(self, summary: pd.DataFrame) -> None:
        self._measures = {
            area["area"]: f"{area['share_of_observers']:.0%} of {area['observers']} observers looked here. "
            f"Mean total fixation time, over all of them: {area['total_fixation_ms']:.0f} ms."
            for area in summary.to_dict("records")
        }
        self._show_areas()

    def _layer_toggled(self) -> None:
        self._context.preferences.setValue("layers", " ".join(sorted(self.shown_layers())))
        self.layers_changed.emit()

    def _choose_tool(self, shape: Shape) -> None:
        self.layers["areas"].setChecked(True)
        self._editor.choose(None, None if self._editor.tool == shape else shape)
        self.tool_chosen.emit()

    def _choose_area(self, index: int) -> None:
        self._editor.choose(index if index >= 0 else None)

    def _rename(self, item: QListWidgetItem) -> None:
        index = self.areas.row(item)
        name = item.text().strip()
        if name:
            self._editor.rename(index, name)
        self._show_areas()

    def _show_areas(self) -> None:
        editor = self._editor
        self.areas.blockSignals(True)
        while self.areas.count() > len(editor.areas):
            self.areas.takeItem(self.areas.count() - 1)
        for index, area in enumerate(editor.areas):
            item = self.areas.item(index) or QListWidgetItem(self.areas)
            item.setText(area.name)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        self.areas.setCurrentRow(-1 if editor.chosen is None else editor.chosen)
        self.areas.blockSignals(False)
        self.areas.setVisible(bool(editor.areas))
        self.delete.setEnabled(editor.chosen is not None)
        for shape, tool in self.tools.items():
            tool.setChecked(shape == editor.tool)
        if editor.tool:
            self.hint.setText(TOOL_HINTS[editor.tool])
        elif editor.chosen is not None:
            self.hint.setText(self._measures.get(editor.areas[editor.chosen].name, "Drag it, or one of its corners."))
        else:
            self.hint.setText(
                "Double-click a name to change it. Shapes with one name are one area."
                if editor.areas
                else "Choose a shape to draw one."
            )
