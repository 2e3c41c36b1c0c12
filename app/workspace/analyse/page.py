"""The Analyse step. Results are computed again whenever a setting, an exclusion or a session changes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QListWidget, QWidget

from analysis.last_run import REPORT_NAME, LastRun
from analysis.report.content import Section
from analysis.report.snapshot import Snapshot
from analysis.results.factors import Choosable
from app.workspace.analyse import work
from app.workspace.analyse.compare import CompareBar
from app.workspace.analyse.groups import GroupsDialog, GroupsView
from app.workspace.analyse.pictures import PicturesView
from app.workspace.analyse.settings import SettingsPanel
from app.workspace.analyse.tables import TablesView
from app.workspace.page import Context, Page
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import (
    EmptyState,
    Label,
    button,
    column,
    framed,
    plain_tip,
    row,
    scrolling,
    set_role,
    stacked,
)
from app.workspace.widgets.sections import SectionView
from tracker.errors import FovealError
from tracker.progress import Progress

if TYPE_CHECKING:
    from analysis.results.results import Results

PICTURES = "Heat maps"
GROUPS = "Groups side by side"
TABLES = "Tables"
LONGEST_TITLE = "Agreement between observers"
_WATCH_MS = 2000


class AnalysePage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.results: Results | None = None
        self._last: LastRun | None = None
        self._snapshot: Snapshot | None = None
        self._steps: dict[str, str] = {}
        self.report_sections: list[Section] = []
        self._asked_term: str | None = None
        self._drawn: dict[QWidget, object] = {}
        self.nav = QListWidget()
        self.nav.setAccessibleName("Results")
        self.nav.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        set_role(self.nav, "nav")
        self.nav.currentRowChanged.connect(self._show_view)
        self.badge = Label(role="badge")
        self.stale = Label(role="muted", wrap=True)
        self.badge.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.save_button = button(
            "Save report", self._save, "primary", "Write the report and every table to the study's results folder"
        )
        self.open_button = button(
            "Open report", self._open_report, tip="The report as it was last saved, in your browser"
        )
        self.share_private = QCheckBox("With private results")
        tip = "Put what comes from private answers into the shared report, this once. It is always in private/results."
        self.share_private.setToolTip(plain_tip(tip))
        self.share_private.hide()
        self.compare = CompareBar(context)
        self.compare.chosen.connect(lambda term: setattr(self, "_asked_term", term))
        self.compare.hide()
        # Somebody may be withdrawn by a command or in another window, and must not stay on show here.
        self._watch = QTimer(self, interval=_WATCH_MS)
        self._watch.timeout.connect(self._refresh_if_outdated)
        self._watch.start()
        self.settings_button = button("Settings")
        self.settings_button.setCheckable(True)
        self.message = EmptyState()
        self.sections = SectionView(context)
        self.pictures = PicturesView(context)
        self.groups = GroupsView(context, self._edit_groups)
        self.tables = TablesView(context)
        self.views = stacked(self.message, self.sections, self.pictures, self.groups, self.tables)
        self.settings = SettingsPanel(context, self._edit_groups)
        side = scrolling(self.settings)
        set_role(side, "right")
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setFixedWidth(self.settings.minimumSizeHint().width() + 16)
        left = framed(
            column(
                self.badge,
                self.nav,
                self.stale,
                self.settings_button,
                self.share_private,
                self.save_button,
                self.open_button,
                margin=8,
                spacing=6,
            ),
            "left",
        )
        left.setFixedWidth(self.fontMetrics().horizontalAdvance(LONGEST_TITLE) + 44)
        layout = row(left, column(self.compare, self.views, spacing=0), side, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.settings_button.setChecked(context.preferences.text("layout/analysis settings") != "hidden")
        side.setVisible(self.settings_button.isChecked())
        self.settings_button.toggled.connect(side.setVisible)
        self.settings_button.toggled.connect(
            lambda shown: context.preferences.setValue("layout/analysis settings", "shown" if shown else "hidden")
        )
        self.badge.hide()

    def refresh(self) -> None:
        try:
            study = self.state.study
            settings = self.state.settings
        except FovealError as error:
            self.tasks.cancel("analysis")
            self._say("The analysis settings cannot be read", str(error), ("Try again", self.refresh))
            return
        self.settings.show_settings()
        self.open_button.setEnabled(self._report_path.exists())
        self.save_button.setEnabled(False)
        if not study.session_paths():
            self.tasks.cancel("analysis")
            self._say(
                "Nothing to analyse yet",
                "Record a participant, or import recordings made with another program.",
                ("Go to Record", lambda: self.context.go_to("record")),
                ("Import…", self.context.import_files),
            )
            return
        if self._snapshot is None:
            self._say("", "Analysing…")
        else:
            self.stale.setText("Updating the results…")

        def go_on(found: tuple[LastRun, Snapshot | None]) -> None:
            last, stored = found
            if stored:
                self.results = None
                self._show_snapshot(stored)
            compute = partial(work.compute, study, settings, last, stored, self._steps)
            self._run(compute, lambda computed: self._show_results(last, *computed))

        self._run(partial(work.look_up, study, settings), go_on)

    def _run(self, job: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        again = ("Analyse", self.refresh)
        self.tasks.run(
            "analysis",
            job,
            done,
            "Analysing",
            failed=lambda message: self._say("These data and settings cannot be analysed", message, again),
            cancelled=lambda: self._say("Stopped", "The analysis was cancelled.", again),
        )

    def can_close(self) -> bool:
        return not self.tasks.busy("report") or dialogs.confirm(self, "The report is still being saved.", "Stop saving")

    def shut_down(self) -> None:
        self._watch.stop()
        self.results = None

    def show_view(self, title: str) -> None:
        for item in self.nav.findItems(title, Qt.MatchFlag.MatchExactly):
            self.nav.setCurrentItem(item)

    @property
    def _report_path(self) -> Path:
        return self.state.study.results_dir / REPORT_NAME

    def _say(self, title: str, text: str, *actions: tuple) -> None:
        """Results that no longer match the settings are taken away, never left standing."""
        self.results = None
        self._snapshot = None
        self.nav.setEnabled(False)
        self.save_button.setEnabled(False)
        self.stale.clear()
        self.message.say(title, text, *actions)
        self.views.setCurrentWidget(self.message)

    def _refresh_if_outdated(self) -> None:
        try:
            if self.results and not self.tasks.busy("analysis"):
                self.results.dataset.register.require_current()
        except FovealError:
            self._snapshot = None
            self.refresh()

    def _show_results(self, last: LastRun, results: "Results", snapshot: Snapshot) -> None:
        self.results = results
        self._last = last
        self._steps |= results.dataset.memo.used
        self.save_button.setEnabled(True)
        if snapshot is self._snapshot:
            self._show_view()
        else:
            self._show_snapshot(snapshot)

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.report_sections = snapshot.sections
        self._drawn.clear()
        self.settings.offer(snapshot.tasks, snapshot.groupings)
        self.compare.offer({name: Choosable(*choice) for name, choice in snapshot.choices.items()})
        self.compare.show()
        self.share_private.setVisible(snapshot.has_private)
        current = self.nav.currentItem()
        titles = [section.title for section in snapshot.sections]
        after = 1 + snapshot.tested
        titles[after:after] = [PICTURES, GROUPS] * snapshot.has_fixations
        titles.append(TABLES)
        wanted = snapshot.titles.get(self._asked_term or "", current.text() if current else "")
        self._asked_term = None
        self.nav.blockSignals(True)
        self.nav.clear()
        self.nav.addItems(titles)
        for place, title in enumerate(titles):
            self.nav.item(place).setToolTip(plain_tip(title) if len(title) > len(LONGEST_TITLE) else "")
        self.nav.setCurrentRow(titles.index(wanted) if wanted in titles else 0)
        self.nav.blockSignals(False)
        self.nav.setEnabled(True)
        self.stale.clear()
        self.badge.setText(f"{snapshot.kind.capitalize()} data")
        self.badge.setVisible(snapshot.kind != "real")
        self._show_view()

    def _show_view(self) -> None:
        item = self.nav.currentItem()
        if self._snapshot is None or item is None:
            return
        title = item.text()
        view = {PICTURES: self.pictures, GROUPS: self.groups, TABLES: self.tables}.get(title, self.sections)
        if self.results is None and view is not self.sections:
            self.message.say("", "Reading the sessions…")
            self.views.setCurrentWidget(self.message)
            return
        self.views.setCurrentWidget(view)
        if self._drawn.get(view) == title:
            return
        self._drawn[view] = title
        if isinstance(view, SectionView):
            view.set_sections([each for each in self.report_sections if each.title == title], self._snapshot.kind)
        elif self.results and isinstance(view, PicturesView | TablesView | GroupsView):
            view.show_results(self.results)

    def _edit_groups(self) -> None:
        if self.results is None:
            self.context.notify("Groups can be made once the sessions have been read.")
        else:
            GroupsDialog(self.context, self.results.dataset.trials["participant"].unique().tolist(), self).open()

    def _save(self) -> None:
        def saved(_: object) -> None:
            self.open_button.setEnabled(True)
            self.context.notify(f"Saved the report and the tables in {self._report_path.parent}")

        share = self.share_private.isChecked()
        question = "Means by a private answer, beside each person's own results, can show who gave which answer."
        if self.results is None or self._last is None:
            return
        write = partial(work.save, self.results, self._last, share)
        if not share or dialogs.confirm(self, question, "Include them"):
            self.share_private.setChecked(False)
            self.tasks.run("report", write, saved, "Saving the report")

    def _open_report(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._report_path.absolute()))
