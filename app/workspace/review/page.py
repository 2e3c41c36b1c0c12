"""The Review step. The first trial shows as soon as its own samples are read; quality badges follow."""

import pandas as pd
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabBar

from app.workspace.page import Context, Page
from app.workspace.review.calibration import CalibrationView, load_checks
from app.workspace.review.details import session_sections
from app.workspace.review.edits import Edits
from app.workspace.review.lists import Lists
from app.workspace.review.loader import Loader, TrialRequest
from app.workspace.review.overview import Overview, load_overview, participant_list, trial_list, viewing_settings
from app.workspace.review.recording import Recording
from app.workspace.review.replay import Replay
from app.workspace.review.trial import Trial
from app.workspace.widgets.basics import STRETCH, EmptyState, Label, column, framed, row, stacked
from app.workspace.widgets.sections import SectionView
from app.workspace.widgets.table import DataTable
from app.workspace.widgets.table_model import natural_order
from tracker.errors import FovealError


class ReviewPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.recording: Recording | None = None
        self.overview = Overview.of_names([])
        self.loader = Loader(context, self)
        self.loader.loaded.connect(self._show)
        self.loader.failed.connect(self._show_failure)
        self._request = TrialRequest("")  # It may still be loading.
        self._wanted_picture = ""
        self._loaded_with: object = None
        self._overview_due = False
        self._listed_exclusions: object = None
        for event in (self.state.sessions_changed, self.state.manifest_changed):
            event.connect(self._forget, first=True)

        self.edits = Edits(self.state, self)
        self.state.sessions_changed.connect(self.edits.clear)  # Undo must not bring back a withdrawn participant's ID.
        self.lists, self.replay = Lists(context, self.edits), Replay(context, self.edits)
        self.calibration: CalibrationView | None = None
        self.details = SectionView(context)
        self.message = EmptyState("", "Loading…")
        self._viewer = stacked(self.message, self.replay)
        self._calibration_holder = QStackedWidget()
        self.badge = Label(role="badge")
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Views of the session")
        for name in ("Replay", "Calibration", "Session"):
            self.tabs.addTab(name)
        self._views = stacked(self._viewer, self._calibration_holder, self.details)
        right = column(
            row(self.tabs, STRETCH, self.replay.header, column(STRETCH, self.badge, STRETCH, spacing=0)),
            self._views,
            spacing=0,
        )
        right.setStretch(1, 1)
        self.badge.hide()
        self.replay.header.hide()
        splitter = QSplitter(handleWidth=10)
        splitter.addWidget(self.lists)
        splitter.addWidget(framed(right))
        splitter.setCollapsible(1, False)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([344, 1000])
        context.preferences.remember_splitter("review", splitter)
        self.empty = EmptyState(
            "No recordings yet",
            "Record a participant, or import recordings made with another program.",
            ("Go to Record", lambda: context.go_to("record")),
            ("Import…", context.import_files),
        )
        self._body = stacked(splitter, self.empty)
        self.setLayout(column(self._body, margin=8))

        self.tabs.currentChanged.connect(self._views.setCurrentIndex)
        self.tabs.currentChanged.connect(self._fill_tab)
        self.replay.focus_chosen.connect(lambda picture: self._load(self._request._replace(picture=picture)))
        self._follow(self.lists.sessions)
        self._follow(self.lists.trials)
        self.addAction("Next trial", "PgDown", lambda: self.step(1))
        self.addAction("Previous trial", "PgUp", lambda: self.step(-1))
        self.addAction("Exclude the trial", "Ctrl+E", self.lists.toggle_trials)
        self.addAction("Undo", QKeySequence.StandardKey.Undo, self.edits.undo)
        self.addAction("Redo", self.edits.redo).setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])

    def refresh(self) -> None:
        try:
            study = self.state.study
            wanted = viewing_settings(self.state.settings)
        except FovealError as error:
            self._forget()
            self._say("The analysis settings cannot be read", f"{error} Then press F5.")
            return
        if wanted == self._loaded_with:
            self.replay.redraw()
            if self.state.settings.exclusions != self._listed_exclusions:
                self._show_lists()
            return
        self._loaded_with = wanted
        self._overview_due = True
        self.loader.clear()
        paths = {path.name: path for path in study.session_paths()}
        names = sorted(paths, key=natural_order)
        if paths != self.loader.paths:
            self.loader.paths = paths
            self.overview = self.lists.overview = Overview.of_names(names)
        self._body.setCurrentIndex(0 if paths else 1)
        if paths:
            self._request = self._request if self._request.session in paths else TrialRequest(names[0])
            self._show_lists()
            self._load(self._request)

    def show_trial(self, session: str, trial: int | None = None, picture: str = "") -> None:
        self._request = TrialRequest(session, trial, picture)
        for table in (self.lists.sessions, self.lists.trials):
            table.filter.clear()
        self.tabs.setCurrentIndex(0)
        if session not in self.loader.paths:
            self._forget()
            self.invalidate()
        elif self._loaded_with is not None:
            self.lists.select_participant(session)
            self._load(self._request)

    def show_picture(self, name: str) -> None:
        """Everybody's gaze on a picture, opened at one of its analysed trials."""
        self._wanted_picture = name
        if self._loaded_with is None:
            self.invalidate()
        elif not self._overview_due and not self.tasks.busy("overview"):
            self._show_wanted_picture()

    def step(self, direction: int) -> None:
        for request in self._neighbours(self.lists.trials, direction):
            self.lists.trials.select(session=request.session, trial=request.number)
            self._load(request)

    def shut_down(self) -> None:
        self.replay.playhead.pause()
        self.loader.clear()
        self.overview.datasets = {}

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.replay.isVisible():
            self.replay.playhead.toggle()
        else:
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Space plays from the lists too, which would otherwise swallow it."""
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space:
            self.keyPressEvent(event)
            return True
        return False

    def _forget(self) -> None:
        self._loaded_with = self.recording = None

    def _follow(self, table: DataTable) -> None:
        """Show the chosen row, and read ahead the one under the pointer."""
        view = table.view
        table.selected.connect(lambda _: self._load(self._request_at(table, view.currentIndex().row())))
        view.entered.connect(lambda index: self.loader.read_ahead(self._request_at(table, index.row())))
        view.setMouseTracking(True)
        view.installEventFilter(self)

    def _request_at(self, table: DataTable, place: int) -> TrialRequest:
        session = table.value_at(place, "session")
        shown = self.replay.trial
        if table is self.lists.trials:
            return TrialRequest(session, table.value_at(place, "trial"))
        # Another participant opens on the same picture, so that stepping down the list compares people.
        if shown is None or not shown.backdrop.name:
            return TrialRequest(session)
        like = shown.backdrop.name, shown.task
        return TrialRequest(self.overview.session_showing(session, *like), None, *like)

    def _neighbours(self, table: DataTable, *directions: int) -> list[TrialRequest]:
        places = [table.view.currentIndex().row() + direction for direction in directions]
        return [self._request_at(table, place) for place in places if 0 <= place < table.model.rowCount()]

    def _load(self, request: TrialRequest) -> None:
        self._request = request
        self.loader.load(request)

    def _show(self, recording: Recording, trial: Trial | None) -> None:
        self._request = (
            TrialRequest(recording.name, trial.number, trial.backdrop.name) if trial else TrialRequest(recording.name)
        )
        if recording is not self.recording:
            self.recording = recording
            self._show_recording(recording)
        if trial is None:
            self._say(
                "No trials", "This session ended before its first trial. Its set-up and any answers are under Session."
            )
        else:
            self.lists.trials.select(session=recording.name, trial=trial.number)
            self._viewer.setCurrentWidget(self.replay)
            self.replay.show_trial(trial)
            trials, sessions = (self._neighbours(table, 1, -1) for table in (self.lists.trials, self.lists.sessions))
            self.loader.read_ahead(*(sessions + trials if self.lists.sessions.view.hasFocus() else trials))
        self._load_overview()

    def _show_recording(self, recording: Recording) -> None:
        session = recording.session
        marks = [f"{session.info.kind} data"] * (session.info.kind != "real") + ["being recorded"] * session.live
        self.badge.setText(", ".join(marks).capitalize())
        self.badge.setVisible(bool(marks))
        if self.replay.trial is None and self.isVisible():  # So that the arrows and Space work straight away.
            self.lists.trials.view.setFocus()
        self.lists.can_exclude_trials = not recording.in_pieces
        self.lists.trials.kind = session.info.kind
        self.lists.has_ratings = bool(len(recording.responses))
        self._show_trials()
        self._fill_tab()

    def _show_failure(self, message: str) -> None:
        if self.recording and self.recording.name != self._request.session:
            self.recording = None
            self.lists.trials.set_frame(pd.DataFrame())
            self.badge.hide()
            self.tabs.setCurrentIndex(0)
        self._say("This cannot be shown", message)
        self._load_overview()

    def _say(self, title: str, text: str) -> None:
        self.replay.trial = None
        self.message.say(title, text)
        self._viewer.setCurrentWidget(self.message)

    def _load_overview(self) -> None:
        if self._overview_due:
            self._overview_due = False
            study = self.state.study
            settings = self.state.settings
            self.tasks.run(
                "overview",
                lambda progress: load_overview(study, settings, progress),
                self._show_overview,
                "Checking quality",
                cancelled=self._forget,
            )

    def _show_overview(self, overview: Overview) -> None:
        self.overview = self.lists.overview = self.replay.overview = overview
        listed = overview.sessions["session"].tolist()
        if self._request.session not in listed:  # A stray copy of somebody who has withdrawn.
            self._say("Nothing to show", "This session's participant has withdrawn.")
            self.recording = None
            self.lists.trials.set_frame(pd.DataFrame())
            if listed:
                self._load(TrialRequest(listed[0]))
        self.replay.redraw()
        self._show_lists()
        if self._views.currentWidget() is self.details:
            self._fill_tab()
        self._show_wanted_picture()

    def _show_wanted_picture(self) -> None:
        name = self._wanted_picture
        self._wanted_picture = ""
        if not name:
            return
        if found := self.overview.trial_of(name, self.state.settings, self._request.session):
            for layer, box in self.replay.sidebar.layers.items():
                if layer in ("crowd", "heat", "raw", "scanpath"):
                    box.setChecked(layer in ("crowd", "heat"))
            self.show_trial(*found, name)
        else:
            self.context.notify(f"Nobody has been shown {name} yet.")

    def _show_lists(self) -> None:
        overview = self.overview
        settings = self.state.settings
        self._listed_exclusions = settings.exclusions
        self._show_trials()
        self.tasks.run(
            "badges",
            lambda _: participant_list(overview, settings),
            lambda rows: self.lists.show_sessions(rows, self._request.session),
        )

    def _show_trials(self) -> None:
        if self.recording:
            rows = trial_list(self.recording, self.overview, self.state.settings)
            self.lists.show_trials(rows, self.recording.name, self._request.number)

    def _fill_tab(self) -> None:
        recording = self.recording
        overview = self.overview
        shown = self._views.currentWidget()
        if recording and shown is self.details:
            kind = recording.session.info.kind
            self.tasks.run(
                "tab", lambda _: session_sections(recording, overview), lambda s: self.details.set_sections(s, kind)
            )
        elif recording and shown is self._calibration_holder:
            if self.calibration is None:
                self.calibration = CalibrationView(self.context)
                self._calibration_holder.addWidget(self.calibration)
            self.tasks.run("tab", lambda _: load_checks(recording.session), self.calibration.show_checks)
