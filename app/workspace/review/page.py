"""The Review step. The first trial shows as soon as its own samples are read; quality badges follow."""

from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabBar

from app.workspace.page import Context, Page
from app.workspace.review.calibration import CalibrationView, load_checks
from app.workspace.review.details import session_sections
from app.workspace.review.edits import Edits
from app.workspace.review.lists import Lists
from app.workspace.review.overview import Overview, load_overview, session_list, trial_list, viewing_settings
from app.workspace.review.replay import Replay
from app.workspace.review.trial import Recording, Trial, load_trial, open_recording
from app.workspace.widgets.basics import STRETCH, EmptyState, Label, column, framed, row, stacked
from app.workspace.widgets.sections import SectionView
from app.workspace.widgets.table_model import natural_order
from tracker.errors import FovealError
from tracker.progress import Progress

CACHED_TRIALS = 8


class ReviewPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.recording: Recording | None = None
        self.overview = Overview.of_names([])
        self._paths: dict[str, Path] = {}
        self._session, self._number = "", -1  # What is wanted, which may still be loading.
        self._wanted_picture = ""
        self.cache: OrderedDict[tuple[str, int], Trial] = OrderedDict()
        self._loaded_with: object = None
        self._overview_due = False
        self._listed_exclusions: object = None
        for event in (self.state.sessions_changed, self.state.manifest_changed):
            event.connect(self._forget, first=True)

        # A moment later, so that it does not hold up the painting of the trial before it.
        self._prefetch_timer = QTimer(self, singleShot=True, interval=40)
        self._prefetch_timer.timeout.connect(self._prefetch)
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

        self.lists.sessions.selected.connect(self._session_chosen)
        self.lists.trials.selected.connect(lambda trial: self._load(self._session, trial["trial"]))
        self.lists.trials.view.setMouseTracking(True)
        self.lists.trials.view.entered.connect(
            lambda index: self._read_ahead(self.lists.trials.value_at(index.row(), "trial"))
        )
        self.tabs.currentChanged.connect(self._views.setCurrentIndex)
        self.tabs.currentChanged.connect(self._fill_tab)
        for table in (self.lists.sessions, self.lists.trials):
            table.view.installEventFilter(self)
        self.addAction("Next trial", "PgDown", lambda: self.step(1))
        self.addAction("Previous trial", "PgUp", lambda: self.step(-1))
        self.addAction("Exclude the trial", "Ctrl+E", self.lists.toggle_trials)
        self.addAction("Undo", QKeySequence.StandardKey.Undo, self.edits.undo)
        self.addAction("Redo", self.edits.redo).setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])

    def refresh(self) -> None:
        try:
            study, wanted = self.state.study, viewing_settings(self.state.settings)
        except FovealError as error:
            self._forget()
            self._say("The analysis settings cannot be read", f"{error} Then press F5.")
            return
        if wanted == self._loaded_with:
            self.replay.redraw()
            if self.state.settings.exclusions != self._listed_exclusions:
                self._show_lists()
            return
        self._loaded_with, self._overview_due = wanted, True
        self.cache.clear()
        paths = {path.name: path for path in study.session_paths()}
        names = sorted(paths, key=natural_order)
        if paths != self._paths:
            self._paths, self.overview = paths, Overview.of_names(names)
        self._body.setCurrentIndex(0 if paths else 1)
        if paths:
            known = self._session in paths
            self._session, self._number = (self._session, self._number) if known else (names[0], -1)
            self._show_lists()
            self._load(self._session, self._number)

    def show_trial(self, session: str, trial: int | None = None) -> None:
        self._session, self._number = session, -1 if trial is None else trial
        for table in (self.lists.sessions, self.lists.trials):
            table.filter.clear()
        self.tabs.setCurrentIndex(0)
        if session not in self._paths:
            self._forget()
            self.invalidate()
        elif self._loaded_with is not None:
            self.lists.sessions.select(session=session)
            self._load(session, self._number)

    def show_picture(self, name: str) -> None:
        """Everybody's gaze on a picture, opened at one of its analysed trials."""
        self._wanted_picture = name
        if self._loaded_with is None:
            self.invalidate()
        elif not self._overview_due and not self.tasks.busy("overview"):
            self._show_wanted_picture()

    def step(self, direction: int) -> None:
        if (number := self._neighbour(direction)) is not None:
            self.lists.trials.select(trial=number)
            self._load(self._session, number)

    def shut_down(self) -> None:
        self.replay.playhead.pause()
        self._prefetch_timer.stop()
        self.cache.clear()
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

    def _neighbour(self, direction: int) -> int | None:
        table = self.lists.trials
        place = table.view.currentIndex().row() + direction
        return table.value_at(place, "trial") if 0 <= place < table.model.rowCount() else None

    def _session_chosen(self, chosen: dict[str, Any]) -> None:
        """Stay on the same picture, so that stepping down the list compares people."""
        self._load(chosen["session"], -1, self.replay.trial.backdrop.name if self.replay.trial else "")

    def _load(self, session: str, number: int, picture: str = "") -> None:
        self._session, self._number = session, number
        self._prefetch_timer.stop()
        self.tasks.cancel("prefetch")
        if self.recording and self.recording.name == session and (trial := self.cache.get((session, number))):
            self.tasks.cancel("trial")
            self._show((self.recording, trial))
        else:
            self.tasks.run("trial", self._loader(session, number, picture), self._show, failed=self._show_failure)

    def _loader(
        self, session: str, number: int, picture: str = ""
    ) -> Callable[[Progress], tuple[Recording, Trial | None]]:
        study, detector, path = self.state.study, self.state.settings.detector, self._paths[session]
        known = self.recording if self.recording and self.recording.name == session else None

        def load(progress: Progress) -> tuple[Recording, Trial | None]:
            recording = known or open_recording(path)
            trials = recording.trials
            if trials.empty:
                return recording, None
            numbers, real = trials["trial"].to_numpy(), ~trials["practice"].to_numpy()
            choices = (numbers == number, real & (trials["picture"].to_numpy() == picture), real, numbers == numbers)
            chosen = next(numbers[matches][0] for matches in choices if matches.any())
            return recording, load_trial(study, recording, int(chosen), detector)

        return load

    def _show(self, loaded: tuple[Recording, Trial | None]) -> None:
        recording, trial = loaded
        self._number = trial.number if trial else -1
        if recording is not self.recording:
            self.recording = recording
            self._show_recording(recording)
        if trial is None:
            self._say("No trials", "This session ended before its first picture. Its set-up is under Session.")
        else:
            self._keep(loaded)
            if (self.lists.trials.current() or {}).get("trial") != trial.number:
                self.lists.trials.select(trial=trial.number)
            self._viewer.setCurrentWidget(self.replay)
            self.replay.show_trial(trial)
            self._prefetch_timer.start()
        self._load_overview()

    def _prefetch(self) -> None:
        """Read the trial after this one, and then the one before it."""
        if not self._read_ahead(self._neighbour(1)):
            self._read_ahead(self._neighbour(-1))

    def _read_ahead(self, number: int | None) -> bool:
        """Load a trial that may be chosen next, such as the one under the pointer. False if there is no need."""
        if number is None or self._session not in self._paths or (self._session, number) in self.cache:
            return False
        self.tasks.run("prefetch", self._loader(self._session, number), self._prefetched, failed=lambda _: None)
        return True

    def _prefetched(self, loaded: tuple[Recording, Trial | None]) -> None:
        self._keep(loaded)
        if loaded[0] is self.recording:
            self._prefetch_timer.start()

    def _keep(self, loaded: tuple[Recording, Trial | None]) -> None:
        if trial := loaded[1]:
            self.cache[trial.recording.name, trial.number] = trial
            while len(self.cache) > CACHED_TRIALS:
                self.cache.popitem(last=False)

    def _show_recording(self, recording: Recording) -> None:
        session = recording.session
        marks = [f"{session.info.kind} data"] * (session.info.kind != "real") + ["being recorded"] * session.live
        self.badge.setText(", ".join(marks).capitalize())
        self.badge.setVisible(bool(marks))
        if self.replay.trial is None and self.isVisible():  # So that the arrows and Space work straight away.
            self.lists.trials.view.setFocus()
        self.lists.can_exclude_trials = not recording.in_pieces
        self.lists.has_ratings = bool(len(recording.ratings))
        self._show_trials()
        self._fill_tab()

    def _show_failure(self, message: str) -> None:
        if self.recording and self.recording.name != self._session:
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
            study, settings = self.state.study, self.state.settings
            self.tasks.run(
                "overview",
                lambda progress: load_overview(study, settings, progress),
                self._show_overview,
                "Checking quality",
                cancelled=self._forget,
            )

    def _show_overview(self, overview: Overview) -> None:
        self.overview = self.replay.overview = overview
        self.replay.redraw()
        self._show_lists()
        if self._views.currentWidget() is self.details:
            self._fill_tab()
        self._show_wanted_picture()

    def _show_wanted_picture(self) -> None:
        name, self._wanted_picture = self._wanted_picture, ""
        if not name:
            return
        if found := self.overview.trial_of(name, self.state.settings, self._session):
            for layer, box in self.replay.sidebar.layers.items():
                if layer in ("crowd", "heat", "raw", "scanpath"):
                    box.setChecked(layer in ("crowd", "heat"))
            self.show_trial(*found)
        else:
            self.context.notify(f"Nobody has been shown {name} yet.")

    def _show_lists(self) -> None:
        overview, settings = self.overview, self.state.settings
        self._listed_exclusions = settings.exclusions
        self._show_trials()
        self.tasks.run(
            "badges",
            lambda _: session_list(overview, settings),
            lambda rows: self.lists.show_sessions(rows, self._session),
        )

    def _show_trials(self) -> None:
        if self.recording:
            self.lists.show_trials(trial_list(self.recording, self.overview, self.state.settings), self._number)

    def _fill_tab(self) -> None:
        recording, overview, shown = self.recording, self.overview, self._views.currentWidget()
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
