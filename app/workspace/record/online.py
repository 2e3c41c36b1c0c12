"""Record's view of online rating. The server runs in a process of its own, and this watches its files."""

import pandas as pd
from PySide6.QtCore import Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QGuiApplication, QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QTabWidget, QWidget

from analysis.norms import save_norms
from app.workspace.child import Child
from app.workspace.design.form import Form
from app.workspace.page import Context
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Label, button, column, framed, row, scrolling
from app.workspace.widgets.table import DataTable
from tracker.errors import FovealError
from tracker.online.reception import cautions
from tracker.online.serving import ask_to_stop, kind_of, served_link
from tracker.online.settings import OnlineSettings, load_online_settings, save_online_settings
from tracker.online.tally import Standing, Tally, summary
from tracker.progress import Progress
from tracker.session.info import Kind

_LOOK_EVERY_MS = 1500
_HEADINGS = {"id_parameters": "Recruiting platform", "attention_checks": "Attention", "abandon_after_min": "Places"}
_LABELS = {
    "id_parameters": "Names of the ID",
    "completion_url": "Return address",
    "attention_checks": "Checks",
    "attention_questions": "Own checks",
    "abandon_after_min": "Longest silence (min)",
    "max_raters": "Most raters",
}
_RATERS = {
    "participant": "Participant",
    "platform_id": "Platform ID (private)",
    "status": "Status",
    "pictures": "Pictures",
    "failed_checks": "Failed checks",
    "code": "Code",
}


def _refill(table: DataTable, frame: pd.DataFrame, headings: dict[str, str]) -> None:
    """Whoever is reading the table keeps their place in it."""
    key = next(iter(headings))
    chosen = table.current()
    scrolled = table.view.verticalScrollBar().value()
    table.set_frame(frame, headings)
    if chosen:
        table.select(**{key: chosen[key]})
    table.view.verticalScrollBar().setValue(scrolled)


class Online(QWidget):
    left = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._tally = Tally()
        self._settings = OnlineSettings()
        self._has_news = False  # For the other steps, which would be slow if they heard of every answer.
        self.standing: Standing | None = None
        self.child = Child(self)
        self.pilot = QCheckBox("Pilot: a try-out, with a link of its own")
        self.settings = Form(OnlineSettings, self._save, headings=_HEADINGS, labels=_LABELS, narrow=True)
        self.link = QLineEdit(readOnly=True, placeholderText="The link shows here while the study is served")
        self.link.setAccessibleName("The raters' link")
        self._for_link = button("Copy link", self._copy), button("Open in browser", self._open)
        self.start = button("Start serving", self._start_or_stop, "primary")
        self.hint = Label(role="muted", wrap=True)
        self.heading = Label(role="heading", wrap=True)
        self.notes = Label(role="muted", wrap=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.pictures = DataTable(context, "Raters of each picture")
        self.raters = DataTable(context, "Raters")
        self._lay_out()
        self._timer = QTimer(self, interval=_LOOK_EVERY_MS)
        self._timer.timeout.connect(self.look)
        self.child.finished.connect(self._finished)
        study = context.state.study
        self.pilot.setChecked(study.manifest.text.consent_is_placeholder or bool(served_link(study, "pilot")))
        self.pilot.toggled.connect(self._change_kind)

    def _lay_out(self) -> None:
        back = button("Back to sessions", self.left.emit, "quiet")
        choices = column(self.pilot, self.settings, STRETCH)
        choices.setContentsMargins(0, 0, 8, 0)
        top = row(Label("Rate online", "heading"), STRETCH, back)
        left = framed(
            column(top, scrolling(framed(choices)), self.hint, self.link, row(*self._for_link, STRETCH, self.start))
        )
        left.setFixedWidth(27 * self.fontMetrics().height())
        tabs = QTabWidget()
        tabs.addTab(framed(column(self.pictures, margin=6)), "Pictures")
        tabs.addTab(framed(column(self.raters, margin=6)), "Raters")
        save = button("Save norms…", self._save_norms, tip="Means, SDs and counts, to make another study from")
        heading = row(self.heading, save)
        heading.setStretch(0, 1)
        self.setLayout(row(left, column(heading, tabs, self.notes), margin=14, spacing=18))

    @property
    def kind(self) -> Kind:
        return kind_of(self.pilot.isChecked())

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._timer.start()
        self.look()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._timer.stop()
        if not event.spontaneous() and (self._has_news or self.link.text()):
            self._has_news = False
            QTimer.singleShot(0, self, self._context.state.sessions_changed.emit)

    def can_close(self) -> bool:
        if not self.child.running:
            return True
        question = "Closing the study stops its server. Raters then wait until it is started again."
        if stops := dialogs.confirm(self, question, "Stop serving"):
            ask_to_stop(self._context.state.study, self.kind)
        return stops

    def look(self) -> None:
        study = self._context.state.study
        kind = self.kind

        def read(progress: Progress) -> tuple[Standing, OnlineSettings]:
            return self._tally.standing(study, kind, progress), load_online_settings(study)

        if self.isVisible() and not self._context.tasks.busy("tally"):
            self._context.tasks.run("tally", read, lambda found: self._show(*found), failed=self.hint.setText)

    def _change_kind(self) -> None:
        self._context.tasks.cancel("tally")
        self.look()

    def _show(self, standing: Standing, settings: OnlineSettings) -> None:
        before = self.standing
        self.standing = standing
        self.pictures.kind = self.raters.kind = self.kind
        if before is None or not before.pictures.equals(standing.pictures):
            _refill(self.pictures, standing.pictures, {"picture": "Picture", "raters": "Raters"})
        if before is None or not before.raters.equals(standing.raters):
            _refill(self.raters, standing.raters, _RATERS)
            self._has_news = before is not None
        self._settings = settings
        self.settings.show_value(settings)
        self.heading.setText(summary(standing))
        if self.link.text() != standing.link:
            self.link.setText(standing.link)
            self.link.setCursorPosition(0)
        self._show_readiness()

    def _show_readiness(self) -> None:
        is_served = bool(self.link.text())
        is_idle = not is_served and not self.child.running
        self.start.setText("Stop serving" if is_served else "Start serving" if is_idle else "Please wait…")
        self.start.setEnabled(is_served or is_idle)
        self.pilot.setEnabled(not self.child.running)
        self.settings.setEnabled(is_idle)
        for control in self._for_link:
            control.setEnabled(is_served)
        hints = cautions(self._context.state.study.manifest)
        if not self._settings.public_address:
            hints.append("For raters at other computers, put HTTPS in front, as the manual's page online.md shows.")
        if is_served:
            hints.append("Changes to the study reach raters when you stop and start again.")
        self.hint.setText(" ".join(hints))

    def _save(self, settings: OnlineSettings, _: object) -> None:
        self._context.tasks.cancel("tally")  # It may have read the settings as they were.
        save_online_settings(self._context.state.study, settings, self._settings)
        self._settings = settings
        self._has_news = True

    def _start_or_stop(self) -> None:
        study = self._context.state.study
        if self.link.text():
            ask_to_stop(study, self.kind)
            self.link.clear()
        elif self.settings.problem:
            raise FovealError(self.settings.problem)
        else:
            self._context.show_error("")
            self.child.start(["serve", str(study.folder.absolute()), *["--pilot"] * self.pilot.isChecked()])
        self._show_readiness()

    def _finished(self, _: str, error: str) -> None:
        self._context.show_error(error)
        self._show_readiness()
        self.look()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.link.text())
        self._context.notify("Copied the link")

    def _open(self) -> None:
        QDesktopServices.openUrl(QUrl(self.link.text()))

    def _save_norms(self) -> None:
        study = self._context.state.study
        # A study that was rated in the lab has norms too.
        kind = self.kind if self.standing and len(self.standing.raters) else None
        if path := dialogs.choose_save_path(self, f"{study.manifest.title} norms", "csv"):
            self._context.tasks.run(
                "save norms",
                lambda progress: save_norms(study, path, kind, progress=progress),
                lambda lines: self.notes.setText("\n".join(lines)),
                "Saving norms",
            )
