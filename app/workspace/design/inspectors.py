"""The settings of whichever block or slide of a study's own design is chosen."""

from collections.abc import Callable, Hashable
from typing import Any

from PySide6.QtWidgets import QWidget

from app.workspace.design.edits import Edits
from app.workspace.design.form import Form
from app.workspace.design.strip import Card, Parts, Strip
from app.workspace.widgets.basics import STRETCH, Label, column, framed, row
from tracker.study.editing import blanks
from tracker.study.editing.changes import Place, part_at, replaced
from tracker.study.model.design import PICTURES, Block, TrialsBlock
from tracker.study.model.slides import FROM_FILE, SLOTS, Element, Slide
from tracker.study.planning.example import column_names

BLOCK_LABELS = {
    "when": "Only when",
    "text": "Text (Markdown)",
    "table": "Trial table",
    "max_run": "Longest run",
    "run_column": "Runs of",
    "lead_in_s": "Lead-in (s)",
    "break_every": "Break after",
}
SLIDE_LABELS = {"ends": "Ends by", "correct": "Right answer", "main": "Main slide"}
_GAZE = ("gaze_slot", "gaze_rest_s", "gaze_radius_deg")


class Inspector(QWidget):
    """Edits the part of the design at `place`."""

    def __init__(self, edits: Edits) -> None:
        super().__init__()
        self.edits = edits
        self.place: Place = ()

    def apply(self, part: Any, field: Hashable = None, *further: str | int) -> None:
        self.edits.set(field, design=replaced(self.edits.design, (*self.place, *further), part))


class BlockInspector(Inspector):
    def __init__(self, edits: Edits, model: type[Block]) -> None:
        super().__init__(edits)
        offered = ("table", "form", "run_column")
        self.form = Form(model, self.apply, labels=BLOCK_LABELS, skip=("kind", "slides"), offered=offered, wide=True)
        self.setLayout(column(self.form))

    def show_part(self, place: Place) -> None:
        self.place = place
        design = self.edits.design
        block = part_at(design, place)
        columns = column_names(self.edits.manifest, design, block.table) if isinstance(block, TrialsBlock) else []
        self.form.offer(
            table=list(dict.fromkeys([PICTURES, *design.tables])), form=list(design.forms), run_column=columns
        )
        self.form.show_value(block, place)


class SlideInspector(Inspector):
    def __init__(self, edits: Edits, render: Callable[[], None]) -> None:
        super().__init__(edits)
        self.form = Form(
            Slide,
            self.apply,
            labels=SLIDE_LABELS,
            skip=("elements",),
            offered=("form", "gaze_slot", "correct"),
            narrow=True,
        )
        self.elements = Parts(
            "element",
            Strip("Elements", 150, upright=True),
            lambda: blanks.ELEMENTS,
            lambda elements: self.apply(elements, None, "elements"),
        )
        self.elements.chosen.connect(render)
        self.element = Form(
            Element,
            lambda element, field: self.apply(element, field, "elements", self.elements.index),
            offered=("content", "slot", "role"),
            narrow=True,
        )
        hint = Label("A name in braces, such as {picture}, takes that column of the trial table.", "muted", wrap=True)
        self._shows = framed(row(self.elements, column(self.element, hint, STRETCH)))
        layout = row(column(self.form, STRETCH), self._shows, spacing=20)
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        self.setLayout(layout)

    def show_part(self, place: Place) -> None:
        design = self.edits.design
        slide: Slide = part_at(design, place)
        if place != self.place:
            self.place = place
            self.elements.index = 0
        columns = [
            f"{{{name}}}" for name in column_names(self.edits.manifest, design, part_at(design, place[:-2]).table)
        ]
        slots = [*SLOTS, *design.slots, *columns]
        unused = ("form", *(() if slide.ends == "gaze" else _GAZE))
        shown = [name for name in Slide.model_fields if name not in unused]
        self.form.show_only(("name", "form", "duration_s", "marker") if slide.form else shown)
        self.form.offer(form=list(design.forms), gaze_slot=slots, correct=[*slide.keys.values(), *columns])
        self.form.show_value(slide, place)
        self._shows.setVisible(not slide.form)
        cards = [Card(f"{each.kind} {each.content}", each.slot) for each in slide.elements]
        self.elements.show_items(slide.elements, cards)
        element = self.elements.current
        self.element.setVisible(element is not None)
        if element is not None:
            unused = () if element.kind in FROM_FILE else ("width_deg", *["content"] * (element.kind == "cross"))
            self.element.show_only([name for name in Element.model_fields if name not in unused])
            self.element.offer(content=columns, slot=slots, role=columns)
            self.element.show_value(element, (place, self.elements.index))
