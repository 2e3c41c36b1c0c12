"""The Design step: the study in tabs, beside what it adds up to."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import scipy.optimize  # noqa: F401  Pairing needs it, and this module is imported off the UI thread.
from PySide6.QtGui import QHideEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from analysis.report.design import Overview, overview
from app.workspace.child import Child
from app.workspace.design.edits import Edits
from app.workspace.design.form import Form
from app.workspace.design.participant import ParticipantTab
from app.workspace.design.pictures import PicturesTab, gallery_item
from app.workspace.design.protocol import ProtocolTab
from app.workspace.design.questionnaires import FormsTab
from app.workspace.design.small_tabs import BalanceTab, ScreenTab, StudyTab
from app.workspace.design.text import TextTab
from app.workspace.design.trial_table import TableTab
from app.workspace.page import Context, Page
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Label, button, clear_layout, column, framed, row, scrolling
from app.workspace.widgets.gallery import GalleryItem
from tracker.progress import Progress
from tracker.study.folder import MANIFEST_NAME
from tracker.study.pictures.files import PICTURE_SUFFIXES
from tracker.study.presets.pairing import kinds_of

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xls", ".xlsx", ".ods"}
_PREVIEW_TRIALS = 3  # For each block, so that the last block comes within minutes.


class DesignPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        edits = self.edits = Edits(self, context)
        self._preview = Child(self)
        self._preview.finished.connect(self._previewed)
        self._items: list[GalleryItem] | None = None
        self._can_preview = False
        self._makers: dict[str, Callable[[], QWidget]] = {
            "Pictures": lambda: PicturesTab(context, edits),
            "Protocol": lambda: ProtocolTab(context, edits, lambda name: self.open_tab("Forms").open_form(name)),
            "Trial table": lambda: TableTab(context, edits),
            "Forms": lambda: FormsTab(context, edits),
            "Who gets what": lambda: ParticipantTab(context, edits),
            "Balance": lambda: BalanceTab(context),
            "Text": lambda: TextTab(context, edits),
            "Screen": lambda: ScreenTab(edits),
            "Study": lambda: StudyTab(edits),
        }
        self._made: dict[str, Any] = {}
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setAccessibleName("Parts of the design")
        for name in self._makers:
            self.tabs.addTab(framed(column()), name)
        self.pictures: PicturesTab = self._tab("Pictures")
        self.tabs.setCurrentIndex(bool(edits.manifest.design or kinds_of(edits.manifest).pictures))
        self.tabs.currentChanged.connect(self._show_tab)
        self._undo = button("Undo", edits.undo, "quiet", "Ctrl+Z")
        self._redo = button("Redo", edits.redo, "quiet", "Ctrl+Shift+Z")
        self._undo.setShortcut(QKeySequence("Ctrl+Z"))
        self._redo.setShortcut(QKeySequence("Ctrl+Shift+Z"))
        self._summary = column(spacing=2)
        self.notes = Label(role="muted", wrap=True)
        self.unsaved = Label(role="bad", wrap=True)
        self.unsaved.hide()
        edits.changed.connect(self._show_tab)
        edits.noted.connect(self._show_notes)
        self.preview = button("Preview", self._start_preview, tip="Every screen, and a few trials. Nothing is stored.")
        onward = button("Go on to Record", lambda: context.go_to("record"), "primary")
        facts = scrolling(framed(column(self.unsaved, self._summary, self.notes, STRETCH, margin=4)))
        side = framed(column(row(self._undo, self._redo, STRETCH), facts, self.preview, onward, margin=6))
        side.setFixedWidth(15 * self.fontMetrics().height())
        self.setLayout(row(self.tabs, side, spacing=0))

    def open_tab(self, name: str) -> Any:
        self.tabs.setCurrentIndex(list(self._makers).index(name))
        return self._tab(name)

    def refresh(self) -> None:
        study = self.state.study
        manifest = study.manifest
        self._show_tab()

        def list_pictures(progress: Progress) -> list[GalleryItem]:
            self.edits.count_recorded(study)  # So that the first keystroke need not wait for it.
            return [gallery_item(manifest, picture) for picture in manifest.pictures]

        self.tasks.run("list the pictures", list_pictures, self._show_pictures)
        self.tasks.run("describe the design", lambda progress: overview(study, progress), self._show_overview)

    def drop(self, paths: list[Path]) -> bool:
        """Folders of pictures, then tables: of norms, unless the tab in view takes its own."""
        folders = [path for path in paths if path.is_dir() and not (path / MANIFEST_NAME).exists()]
        tables = [path for path in paths if path.suffix.lower() in TABLE_SUFFIXES]
        if not folders and not tables and any(path.suffix.lower() in PICTURE_SUFFIXES for path in paths):
            self.context.show_error("Drop the folder that holds the pictures, rather than the pictures themselves.")
            return True
        take_table = self.edits.manifest.design and getattr(self._tab(self._in_view), "import_table", None)
        for folder in folders:
            self.open_tab("Pictures").add_pictures(folder)
        for table in tables:
            (take_table or self.open_tab("Pictures").add_norms)(table)
        return bool(folders or tables)

    def can_close(self) -> bool:
        self.edits.save_and_wait()
        problem = " ".join(form.problem for form in self.findChildren(Form) if form.problem)
        return not problem or dialogs.confirm(self, f"Some settings are not saved. {problem}", "Close anyway")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self.state.design_tab:
            self.open_tab(self.state.design_tab)
            self.state.design_tab = ""

    def hideEvent(self, event: QHideEvent) -> None:
        self.edits.save()
        super().hideEvent(event)

    @property
    def _in_view(self) -> str:
        return list(self._makers)[self.tabs.currentIndex()]

    def _tab(self, name: str) -> Any:
        """Each is built when it is first wanted."""
        if name not in self._made:
            self._made[name] = self._makers[name]()
            holder: Any = self.tabs.widget(list(self._makers).index(name))
            holder.layout().addWidget(self._made[name])
            self._made[name].show()
        return self._made[name]

    def _show_tab(self, *_: object) -> None:
        self._undo.setEnabled(bool(self.edits.undos))
        self._redo.setEnabled(bool(self.edits.redos))
        self._tab(self._in_view).show_design()
        self._show_unsaved()

    def _show_unsaved(self) -> None:
        """A value that was refused is marked beside its field, which is out of sight from the other tabs."""
        forms = [(name, form) for name, tab in self._made.items() for form in tab.findChildren(Form) if form.problem]
        lines = [f"Not saved under {name}. {form.problem}" for name, form in forms if name != self._in_view]
        self.unsaved.setText("\n".join(lines))
        self.unsaved.setVisible(bool(lines))

    def _show_pictures(self, items: list[GalleryItem]) -> None:
        if items != self._items:
            self._items = items
            self.pictures.show_items(items)
        self.tabs.setTabEnabled(list(self._makers).index("Balance"), bool(items))

    def _show_overview(self, summary: Overview) -> None:
        self._can_preview = bool(summary.facts) and not summary.problems
        self.preview.setEnabled(self._can_preview and not self._preview.running)
        self._tab("Protocol").trial_counts = summary.trial_counts
        if self._in_view == "Protocol":
            self._show_tab()
        clear_layout(self._summary)
        for problem in summary.problems:
            self._add_to_summary(Label(problem, "bad", wrap=True))
        for name, fact in summary.facts.items():
            self._add_to_summary(Label(name, "muted"), Label(fact, wrap=True))
        if summary.to_do:
            self._add_to_summary(Label("To look at", "heading"))
        self.notes.setText(
            "\n\n".join(note for note in self.state.notes if note not in summary.to_do + summary.problems)
        )
        for task in summary.to_do:
            self._add_to_summary(Label(task, "warning", wrap=True))

    def _show_notes(self, notes: list[str]) -> None:
        self.state.notes = notes
        self.notes.setText("\n\n".join(notes))

    def _add_to_summary(self, *labels: Label) -> None:
        labels[-1].setContentsMargins(0, 0, 0, 7)
        for label in labels:
            self._summary.addWidget(label)

    def _start_preview(self) -> None:
        self.edits.save_and_wait()
        visit = min(self._tab("Protocol").visit, len(self.edits.design.visits) - 1)
        trials = _PREVIEW_TRIALS * max(1, len(self.edits.design.visits[visit].trial_blocks))
        choices = ["--preview", f"--visit={visit + 1}", f"--trials={trials}"]
        self._preview.start(["record", str(self.state.study.folder.absolute()), *choices])
        self.preview.setEnabled(False)

    def _previewed(self, output: str, error: str) -> None:
        self.preview.setEnabled(self._can_preview)
        if error:
            self.context.show_error(error)
