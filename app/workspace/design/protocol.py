"""The study as it runs: a strip of blocks for each visit, the chosen block's slides, and their settings."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QMenu, QWidget

from app.workspace.design.edits import Edits
from app.workspace.design.form import Form
from app.workspace.design.inspectors import BlockInspector, SlideInspector
from app.workspace.design.strip import Card, Parts, Strip
from app.workspace.design.thumbnails import slides_image, timing
from app.workspace.page import Context
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Choice, Label, button, column, framed, row, scrolling
from app.workspace.widgets.images import blurred, load_image
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.study.editing import blanks
from tracker.study.editing.changes import Place, free_name, replaced, with_fields, with_forms_of
from tracker.study.editing.light import light_step, with_baseline
from tracker.study.model.design import VALENCE_CLASS, Block, FormBlock, TrialsBlock, Visit
from tracker.study.model.settings import ProtocolSettings
from tracker.study.model.slides import FROM_FILE, Slide
from tracker.study.planning.example import example_slides
from tracker.study.presets.catalogue import CATALOGUE, settings_in_use
from tracker.study.presets.pairing import kinds_of
from tracker.wording import counted

HEADINGS = {
    "picture_s": "Timing",
    "pair_by": "Pictures to compare",
    "baseline_s": "Before the picture",
    "background": "Look",
    "pictures_per_participant": "Order and breaks",
    "demographics": "Participants",
    "photodiode": "Photodiode",
    "guided_practice": "Calibration",
}
LABELS = {
    "probe_cross_s": "Cross (s)",
    "probe_pair_s": "Pair (s)",
    "regulation_s": "Picture (s)",
    "times": "Times shown",
    "baseline": "Baseline shows",
    "max_class_run": "Longest run",
    "break_every": "Break after",
    "break_min_s": "Shortest break (s)",
}
OWN = "own"
_THUMBNAIL = 128, 72


class ProtocolTab(QWidget):
    def __init__(self, context: Context, edits: Edits, open_form: Callable[[str], None]) -> None:
        super().__init__()
        self._context = context
        self._edits = edits
        self._open_form = open_form
        self._pictures: dict[str, QImage | None] = {}
        self.trial_counts: Mapping[tuple[int, str], int] = {}
        self.visit = 0
        self._focus = "settings"  # What the lower half edits: settings, visit, block or slide.
        self._shape: Hashable = None
        self._chosen_form = ""
        self.preset = Choice("Protocol")
        self.preset.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.preset.activated.connect(self._choose_preset)
        self._about = Label(role="muted")
        self._customise = button(
            "Customise",
            lambda: edits.set(design=edits.design),
            tip="Turn the protocol into blocks and slides that you can edit.",
        )
        self._settings_button = button(
            "Settings",
            partial(self._focus_on, "settings"),
            tip="Colours, calibration and all else that holds for every block.",
        )
        self._add_visit = button("Add visit")
        menu = QMenu(self._add_visit)
        menu.addAction("Like the last one", lambda: self._append_visit(edits.design.visits[-1]))
        menu.addAction("Blank", lambda: self._append_visit(blanks.DESIGN.visits[0]))
        self._add_visit.setMenu(menu)
        self.visits: list[Parts] = []
        self._visit_buttons: list[QWidget] = []
        self._visit_rows = column(spacing=0)
        self._visit_area = scrolling(framed(self._visit_rows))
        self._visit_area.setStyleSheet("QScrollArea, .QFrame { background: transparent; }")
        self.slides = Parts(
            "slide", Strip("Slides", *_THUMBNAIL), self._blank_slides, partial(self._set_list, "slides")
        )
        self.slides.chosen.connect(partial(self._focus_on, "slide"))
        self._slide_row = framed(row(self._row_heading(Label("A trial", "muted")), self.slides))
        self._light = Label(role="muted", wrap=True)
        offers = [
            button(f"Add a {kind} baseline", partial(self._add_baseline, kind), "quiet")
            for kind in ("scrambled", "mean-luminance")
        ]
        light = row(self._light, *offers)
        light.setStretch(0, 1)
        self._light_row = framed(light)
        self.settings = Form(
            ProtocolSettings,
            lambda protocol, field: edits.set(field, protocol=protocol),
            headings=HEADINGS,
            labels=LABELS,
            skip=("name",),
            offered=("pair_by", "pair_with"),
        )
        self._heading = Label(role="heading")
        self._edit_form = button("Edit its questions", lambda: open_form(self._chosen_form), "quiet")
        self._remove_visit = button("Remove this visit", self._drop_visit, "quiet")
        self._panels: dict[Hashable, Any] = {"settings": self.settings}
        self._lower = column(
            row(self._heading, self._edit_form, self._remove_visit, STRETCH), self.settings, STRETCH, margin=12
        )
        top = row(
            Label("Protocol"),
            self.preset,
            self._about,
            STRETCH,
            self._customise,
            self._add_visit,
            self._settings_button,
        )
        upper = framed(column(top, self._visit_area, self._slide_row, self._light_row, margin=10, spacing=4), "bar")
        layout = column(upper, scrolling(framed(self._lower)), spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @property
    def _place(self) -> Place:
        return "visits", self.visit, "blocks", self.visits[self.visit].index

    def show_design(self) -> None:
        manifest = self._edits.manifest
        is_own = manifest.design is not None
        options = {name: entry.title for name, entry in CATALOGUE.items()}
        self.preset.set_options(options | {OWN: "Your own blocks" if is_own else "Blank blocks"})
        self.preset.set_value(OWN if is_own else manifest.protocol.name)
        self._about.setText(
            "Choose a block or a slide to edit it." if is_own else CATALOGUE[manifest.protocol.name].summary
        )
        self._customise.setVisible(not is_own)
        for control in (self._add_visit, self._settings_button, self.slides.controls):
            control.setVisible(is_own)
        self._show_visits(is_own)
        block = self.visits[self.visit].current
        self._show_slides(block, is_own)
        self._show_panel(block, self._focus if is_own else "settings")

    def _row_heading(self, heading: QWidget) -> QWidget:
        frame = framed(column(heading, STRETCH))
        frame.setContentsMargins(0, 14, 0, 0)
        frame.setFixedWidth(self.fontMetrics().horizontalAdvance("Visit 10") + 14)
        return frame

    def _show_visits(self, is_own: bool) -> None:
        visits = self._edits.design.visits
        while len(self.visits) < len(visits):
            self._add_visit_row(len(self.visits))
        shape = is_own, is_own or self._edits.manifest.protocol.name
        if shape != self._shape:  # Another protocol: begin at its first trials.
            self._shape = shape
            self.visit = 0
            self._focus = "block"
            self.visits[0].index = next((i for i, each in enumerate(visits[0].blocks) if each.kind == "trials"), 0)
        self.visit = min(self.visit, len(visits) - 1)
        for number, parts in enumerate(self.visits):
            holder = parts.parentWidget()
            assert holder is not None
            holder.setVisible(number < len(visits))
            parts.controls.setVisible(is_own)
            self._visit_buttons[number].setEnabled(is_own)
            parts.index = max(0, parts.index) if number == self.visit else -1
            if number < len(visits):
                parts.show_items(visits[number].blocks, [self._card(number, block) for block in visits[number].blocks])
        height = self.visits[0].sizeHint().height()
        self._visit_area.setFixedHeight(round(min(len(visits), 2.4) * height))

    def _add_visit_row(self, number: int) -> None:
        def apply(blocks: list[Block]) -> None:
            self.visit = number
            self._set_list("blocks", blocks)

        parts = Parts("block", Strip(f"Blocks of visit {number + 1}", 118), self._blank_blocks, apply)
        parts.chosen.connect(partial(self._focus_on, "block", number))
        parts.strip.clicked.connect(lambda: self._focus_on("block", number))
        heading = button(f"Visit {number + 1}", partial(self._focus_on, "visit", number), "quiet")
        self.visits.append(parts)
        self._visit_buttons.append(heading)
        self._visit_rows.addWidget(framed(row(self._row_heading(heading), parts)))

    def _card(self, visit: int, block: Block) -> Card:
        caption: str = block.kind if block.kind != block.name else ""
        if isinstance(block, FormBlock):
            caption = counted(len(self._edits.design.forms[block.form].questions), "question")
        elif count := self.trial_counts.get((visit, block.name)):
            caption = counted(count, "trial")
        levels = [level for levels in block.when.values() for level in levels]
        return Card(block.name, ", ".join(filter(None, [caption, *levels])))

    def _show_slides(self, block: Block, is_own: bool) -> None:
        manifest = self._edits.manifest
        design = self._edits.design
        self._slide_row.setVisible(isinstance(block, TrialsBlock))
        step = light_step(manifest, block) if isinstance(block, TrialsBlock) else None
        self._light_row.setVisible(step is not None)
        self._light.setText(
            f"Studying the pupil? The screen's light changes about {step or 0:.1f}-fold as a picture appears, which "
            "will swamp the effect of emotion."
        )
        if not isinstance(block, TrialsBlock):
            return
        examples = example_slides(manifest, design, block)
        self._load_pictures(examples)
        size = self.slides.strip.image_size
        images = [
            slides_image([each], design, manifest.protocol.background, size, self._pictures.get) for each in examples
        ]
        cards = [Card(slide.name, timing(slide), image) for slide, image in zip(block.slides, images, strict=True)]
        self.slides.index = self.slides.index if is_own and self._focus == "slide" else -1
        self.slides.show_items(block.slides, cards)

    def _load_pictures(self, slides: list[Slide]) -> None:
        names = {each.content for slide in slides for each in slide.elements if each.kind in FROM_FILE}
        study = self._context.state.study
        wanted = [each for each in study.manifest.pictures if each.name in names and each.name not in self._pictures]
        covered = self._context.state.covered

        def load(progress: Progress) -> dict[str, QImage | None]:
            images: dict[str, QImage | None] = {}
            for picture in wanted:
                try:
                    image = load_image(study.picture_path(picture), (256, 256))
                    images[picture.name] = blurred(image) if picture.name in covered else image
                except FovealError:
                    images[picture.name] = None
            return images

        def show(images: dict[str, QImage | None]) -> None:
            self._pictures |= images
            self.show_design()

        if wanted:
            self._context.tasks.run("slide thumbnails", load, show)

    def _show_panel(self, block: Block, focus: str) -> None:
        manifest = self._edits.manifest
        slide = self.slides.current if isinstance(block, TrialsBlock) else None
        focus = "block" if focus == "slide" and slide is None else focus
        panel = self.panel(type(block) if focus == "block" else focus)
        for each in self._panels.values():
            each.setVisible(each is panel)
        names = {"visit": self.visit + 1, "block": block.name, "slide": slide and slide.name}
        self._heading.setText(
            f"Visit {self.visit + 1}" if focus == "visit" else f"{focus.capitalize()}: {names.get(focus)}"
        )
        self._heading.setVisible(focus in names)
        self._chosen_form = getattr({"block": block, "slide": slide}.get(focus), "form", "")
        self._edit_form.setVisible(bool(self._chosen_form))
        self._remove_visit.setVisible(focus == "visit" and len(self._edits.design.visits) > 1)
        if focus == "settings":
            tags = dict.fromkeys(tag for picture in manifest.pictures for tag in picture.tags)
            panel.show_only(settings_in_use(manifest))
            kinds = kinds_of(manifest)
            panel.offer(pair_by=[VALENCE_CLASS, *tags], pair_with=list(kinds.pictures))
            panel.show_defaults(pair_by=kinds.column, pair_with=kinds.reference)
            panel.show_value(manifest.protocol)
        elif focus == "visit":
            panel.show_value(self._edits.design.visits[self.visit], self.visit)
        else:
            panel.show_part(self._place if focus == "block" else (*self._place, "slides", self.slides.index))

    def panel(self, kind: Any) -> Any:
        """Each is built when it is first wanted."""

        def set_visit(visit: Visit, field: Hashable) -> None:
            self._edits.set(field, design=replaced(self._edits.design, self._place[:2], visit))

        if kind not in self._panels:
            if kind == "visit":
                self._panels[kind] = Form(Visit, set_visit, labels={"after_days": "Due after (days)"}, skip=("blocks",))
            elif kind == "slide":
                self._panels[kind] = SlideInspector(self._edits, self.show_design)
            else:
                self._panels[kind] = BlockInspector(self._edits, kind)
            self._lower.insertWidget(1, self._panels[kind])
        return self._panels[kind]

    def _focus_on(self, focus: str, visit: int | None = None) -> None:
        self._focus = focus
        self.visit = self.visit if visit is None else visit
        self.show_design()

    def _choose_preset(self) -> None:
        manifest = self._edits.manifest
        name = self.preset.value()
        question = "Replace your own blocks, tables and forms with this protocol? Undo brings them back."
        if name == OWN and manifest.design is None:
            self._edits.set(design=blanks.DESIGN)
        elif name != OWN and (manifest.design is None or dialogs.confirm(self, question, "Replace")):
            self._edits.set(design=None, protocol=with_fields(manifest.protocol, name=name))
        self.show_design()

    def _form_choices(self, make: Callable[..., Any], new_name: str) -> dict[str, Any]:
        forms = self._edits.design.forms
        names = {"A new form": free_name(new_name, forms)} | {f"The form {name}": name for name in forms}
        return {text: make(name=name, form=name) for text, name in names.items()}

    def _blank_blocks(self) -> dict[str, Block]:
        copies = {
            f"A copy of {name}": block
            for visit in self._edits.design.visits
            for name, block in visit.trial_blocks.items()
        }
        return blanks.BLOCKS | self._form_choices(FormBlock, "questionnaire") | copies

    def _blank_slides(self) -> dict[str, Slide]:
        return blanks.SLIDES | self._form_choices(Slide, "rating")

    def _set_list(self, field: str, parts: list) -> None:
        place = (*self._place, field) if field == "slides" else self._place[:3]
        self._edits.set(design=replaced(with_forms_of(self._edits.design, parts, blanks.FORM), place, parts))

    def _append_visit(self, visit: Visit) -> None:
        design = self._edits.design
        self._edits.set(design=with_fields(design, visits=[*design.visits, visit]))
        self._focus_on("visit", len(design.visits))

    def _drop_visit(self) -> None:
        design = self._edits.design
        kept = [visit for number, visit in enumerate(design.visits) if number != self.visit]
        self._edits.set(design=with_fields(design, visits=kept))

    def _add_baseline(self, kind: str) -> None:
        self._edits.replace(with_baseline(self._edits.manifest, kind, self.visit, self.visits[self.visit].index))
