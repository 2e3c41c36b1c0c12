"""The Design step: tabs of settings, beside what they add up to."""

from functools import partial
from pathlib import Path

from pydantic import Field
from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication, QHideEvent, QScreen
from PySide6.QtWidgets import QScrollArea, QTabWidget, QWidget

from analysis.report.design import Overview, balance, overview
from app.workspace.child import Child
from app.workspace.design.edits import Edits
from app.workspace.design.form import Form
from app.workspace.design.pictures import PicturesTab, gallery_item
from app.workspace.page import Context, Page
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Label, button, clear_layout, column, framed, row, scrolling
from app.workspace.widgets.gallery import GalleryItem
from app.workspace.widgets.sections import SectionView
from tracker.models import Model
from tracker.progress import Progress
from tracker.study.folder import MANIFEST_NAME
from tracker.study.manifest import Manifest
from tracker.study.pictures import PICTURE_SUFFIXES
from tracker.study.screen import Screen
from tracker.study.settings import ProtocolSettings
from tracker.study.texts import Texts

PROTOCOL_HEADINGS = {
    "name": "Task and timing",
    "background": "Look",
    "pictures_per_participant": "Order and breaks",
    "demographics": "Participants",
    "photodiode": "Photodiode",
    "guided_practice": "Calibration",
}
PROTOCOL_LABELS = {"name": "Protocol", "break_every": "Break after", "break_min_s": "Shortest break (s)"}
LONG_FORMS = {
    "protocol": partial(Form, ProtocolSettings, PROTOCOL_HEADINGS, PROTOCOL_LABELS),
    "text": partial(Form, Texts, wide=True),
}
TURN_MS = 5
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx"}


class About(Model):
    """The manifest's own few settings."""

    title: str = Field(description="Heads the window and the report.")
    pictures_shareable: bool = Field(description=Manifest.model_fields["pictures_shareable"].description)
    px_per_degree: float | None = Field(gt=0, description=Manifest.model_fields["px_per_degree"].description)


def _tab(*items: QWidget | None) -> QWidget:
    return scrolling(framed(column(*items, STRETCH, margin=14, spacing=12)))


class DesignPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._edits = Edits(self, context, self._show_notes)
        self._preview = Child(self)
        self._preview.finished.connect(self._previewed)
        self._items: list[GalleryItem] | None = None
        self.pictures, self.balance = PicturesTab(context, self._edits), SectionView(context)
        self.screen_form = Form(Screen, {"width_px": "The participant's monitor"}, optional=True)
        self.about = Form(About, labels={"px_per_degree": "Pixels a degree"}, wide=True)
        self.forms: dict[str, Form] = {}  # The long ones, by their field in the manifest. Each is built when wanted.
        self.screen_form.changed.connect(lambda value: self._edits.type(screen=value))
        self.about.changed.connect(lambda value: self._edits.type(**dict(value)))
        self._form_tabs = {name: scrolling(QWidget()) for name in LONG_FORMS}
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setAccessibleName("Parts of the design")
        monitors = [
            button(f"Fill in from monitor {number}", lambda monitor=monitor: self._fill_from(monitor))  # type: ignore[misc]
            for number, monitor in enumerate(QGuiApplication.screens(), 1)
        ]
        caution = Label("Monitors often misreport their size, so check it with a ruler.", "muted")
        self.tabs.addTab(self.pictures, "Pictures")
        self.tabs.addTab(self._form_tabs["protocol"], "Protocol")
        self.tabs.addTab(_tab(self.screen_form, framed(row(*monitors, caution, STRETCH))), "Screen")
        self.tabs.addTab(self._form_tabs["text"], "Text")
        self.tabs.addTab(self.balance, "Balance")
        self.tabs.addTab(_tab(self.about), "Study")
        self.tabs.currentChanged.connect(self._fill_tab)
        self._summary, self.notes = column(spacing=2), Label(role="muted", wrap=True)
        self.preview = button("Preview", self._start_preview, tip="A few pictures, as shown. Nothing is stored.")
        onward = button("Go on to Record", lambda: context.go_to("record"), "primary")
        facts = scrolling(framed(column(self._summary, self.notes, STRETCH, margin=4)))
        side = framed(column(facts, self.preview, onward, margin=10))
        side.setFixedWidth(15 * self.fontMetrics().height())
        self.setLayout(row(self.tabs, side, spacing=0))

    def refresh(self) -> None:
        study = self.state.study
        manifest = study.manifest
        if not self._edits.pending:
            self.screen_form.show_value(manifest.screen)
            self.about.show_value(About(**{name: getattr(manifest, name) for name in About.model_fields}))
        self._fill_tab()

        def describe(progress: Progress) -> tuple[list[GalleryItem], Overview]:
            return [gallery_item(manifest, picture) for picture in manifest.pictures], overview(study)

        self.tasks.run("describe the design", describe, lambda found: self._show(*found))

    def drop(self, paths: list[Path]) -> bool:
        """Folders of pictures, then tables of norms. Studies and sessions are left for the window to open."""
        folders = [path for path in paths if path.is_dir() and not (path / MANIFEST_NAME).exists()]
        tables = [path for path in paths if path.suffix.lower() in TABLE_SUFFIXES]
        if not folders and not tables and any(path.suffix.lower() in PICTURE_SUFFIXES for path in paths):
            self.context.show_error("Drop the folder that holds the pictures, rather than the pictures themselves.")
            return True
        for folder in folders:
            self.pictures.add_pictures(folder)
        for table in tables:
            self.pictures.add_norms(table)
        if folders or tables:
            self.tabs.setCurrentWidget(self.pictures)
        return bool(folders or tables)

    def can_close(self) -> bool:
        self._edits.save_and_wait()
        forms = self.screen_form, self.about, *self.forms.values()
        problem = " ".join(form.problem for form in forms if form.problem)
        return not problem or dialogs.confirm(self, f"Some settings are not saved. {problem}", "Close anyway")

    def hideEvent(self, event: QHideEvent) -> None:
        self._edits.save()
        super().hideEvent(event)

    def _fill_tab(self) -> None:
        study = self.state.study
        for name, tab in self._form_tabs.items():
            if name not in self.forms and self.tabs.currentWidget() is tab:
                self._build_form(name, tab)
            elif name in self.forms and not self._edits.pending:
                self.forms[name].show_value(getattr(study.manifest, name))
        if self.tabs.currentWidget() is self.balance:
            self.tasks.run(
                "balance",
                lambda progress: [balance(study, progress)],
                self.balance.set_sections,
                "Measuring brightness",
            )

    def _build_form(self, name: str, tab: QScrollArea) -> None:
        """Making a hundred controls, styling them and laying them out each get a turn of the event loop."""
        form = self.forms[name] = LONG_FORMS[name]()
        form.show_value(getattr(self.state.study.manifest, name))
        form.changed.connect(lambda value: self._edits.type(**{name: value}))
        holder = framed(column(form, STRETCH, margin=14))

        def style() -> None:
            holder.setParent(tab.viewport())
            QTimer.singleShot(TURN_MS, self, partial(tab.setWidget, holder))

        QTimer.singleShot(TURN_MS, self, style)

    def _show(self, items: list[GalleryItem], summary: Overview) -> None:
        if items != self._items:
            self._items = items
            self.pictures.show_items(items)
        self.preview.setEnabled(bool(items) and not self._preview.running)
        self.tabs.setTabEnabled(self.tabs.indexOf(self.balance), bool(summary.facts))
        clear_layout(self._summary)
        for name, fact in summary.facts.items():
            self._add_to_summary(Label(name, "muted"), Label(fact, wrap=True))
        if summary.to_do:
            self._add_to_summary(Label("To look at", "heading"))
        for task in summary.to_do:
            self._add_to_summary(Label(task, "warning", wrap=True))

    def _add_to_summary(self, *labels: Label) -> None:
        labels[-1].setContentsMargins(0, 0, 0, 7)
        for label in labels:
            self._summary.addWidget(label)

    def _show_notes(self, notes: list[str]) -> None:
        self.notes.setText("\n\n".join(notes))

    def _fill_from(self, monitor: QScreen) -> None:
        pixels, millimetres = monitor.size() * monitor.devicePixelRatio(), monitor.physicalSize().toSize()
        for unit, size in (("px", pixels), ("mm", millimetres)):
            self.screen_form.editors[f"width_{unit}",].write(size.width())
            self.screen_form.editors[f"height_{unit}",].write(size.height())
        self.screen_form.editors["distance_mm",].widget.setFocus()

    def _start_preview(self) -> None:
        self._edits.save_and_wait()
        self._preview.start(["record", str(self.state.study.folder.absolute()), "--preview"])
        self.preview.setEnabled(False)

    def _previewed(self, output: str, error: str) -> None:
        self.preview.setEnabled(True)
        if error:
            self.context.show_error(error)
