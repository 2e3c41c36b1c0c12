"""The Record step. A session runs in a process of its own, so nothing done in this window can disturb it."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from app.workspace.child import Child
from app.workspace.page import Context, Page
from app.workspace.record.people import People
from app.workspace.record.sdk_offer import terms_are_accepted
from app.workspace.record.setup import Setup
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Label, button, clear_layout, column, framed, row, scrolling, stacked
from tracker.devices.tobii.adding import add_sdk
from tracker.errors import FovealError
from tracker.participants.booking import usual_language
from tracker.participants.history import find_attendance
from tracker.participants.ids import propose_id
from tracker.participants.visits import Prospect, next_visit, prospect
from tracker.protocol.preflight import Check, preflight
from tracker.session.info import Kind, SessionInfo
from tracker.study.languages.translating import language_problem
from tracker.study.presets.designs import design_of

if TYPE_CHECKING:  # It loads much that a lab with no online raters never needs.
    from app.workspace.record.online import Online

MARKS = {"ok": ("✓", "good"), "warning": ("!", "warning"), "problem": ("✗", "bad")}
_DESIGN_TABS = {"Consent": "Text", "Screen": "Screen"}


class RecordPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.checks: list[Check] | None = None
        self._suggested = ""
        self._usual_language = ""
        self._own_choices: tuple[str, bool] | None = None  # The tracker and Pilot, before a chosen row set them.
        self._language_problems: dict[str, str] = {}
        self.child = Child(self)
        self.setup = Setup(context.preferences)
        self.people = People(context)
        self._check_list = column(spacing=4)
        self._problem_list = column(spacing=4)  # It does not scroll, so that a small screen shows it too.
        self.hint = Label(role="muted", wrap=True)
        self.start = button("Start", self._start, "primary")
        self._tests = button("Check the tracker", self._check_tracker), button("Test the display", self._test_display)
        self.output = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.output.setAccessibleName("The last session's summary or check")
        self.output.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.output.hide()
        self.online: Online | None = None
        online = button("Rate online…", self._show_online, "quiet", "Serve the study to raters in a browser")
        new = button("New participant", self._new_participant, "quiet")
        heading = row(Label("Session", "heading"), STRETCH, online, new)
        choices = column(heading, self.setup, Label("Checks", "heading"), self._check_list, STRETCH)
        choices.setContentsMargins(0, 0, 8, 0)
        buttons = row(*self._tests, STRETCH, self.start)
        session = column(scrolling(framed(choices)), self._problem_list, self.hint, buttons)
        session.setStretch(0, 1)
        left = framed(session)
        left.setFixedWidth(27 * self.fontMetrics().height())
        self._views = stacked(framed(row(left, column(self.people, self.output), margin=14, spacing=18)))
        self.setLayout(row(self._views))
        self.setup.changed.connect(self._run_checks)
        self.setup.markers.test_wanted.connect(self._send_test_code)
        self.setup.markers.table_wanted.connect(self._save_codes)
        self.setup.participant.textChanged.connect(self._show_readiness)
        for choice in (self.setup.visit, self.setup.language):
            choice.activated.connect(self._show_readiness)
        self.people.listed.connect(self._suggest_id)
        self.people.chosen.connect(self._offer_to_go_on)
        self.people.told.connect(self._tell)
        self.child.finished.connect(self._finished)

    def refresh(self) -> None:
        self.setup.show_study(self.state.study.manifest)
        self._language_problems.clear()
        self.people.refresh()
        self._run_checks()

    def can_close(self) -> bool:
        if self.child.running:
            self.context.show_error("A session or a test is running. Let it end, or stop it with Esc in its window.")
        return not self.child.running and (self.online is None or self.online.can_close())

    def _show_online(self) -> None:
        from app.workspace.record.online import Online

        if self.online is None:
            self.online = Online(self.context)
            self.online.left.connect(lambda: self._views.setCurrentIndex(0))
            self._views.addWidget(self.online)
        self._views.setCurrentWidget(self.online)

    def _run_checks(self) -> None:
        study = self.state.study
        setup = self.setup
        choices = setup.tracker.value(), setup.pilot.isChecked(), setup.rate.value() or None
        self._show_checks(None)
        self.tasks.run("preflight", lambda progress: preflight(study, *choices, progress), self._show_checks)

    def _show_checks(self, checks: list[Check] | None) -> None:
        self.checks = checks
        clear_layout(self._check_list)
        clear_layout(self._problem_list)
        for check in checks or []:
            sign, tone = MARKS[check.level]
            name = Label(f"{sign}  {check.name}", tone)
            name.setAccessibleName(f"{check.name}: {check.level}")
            name.setFixedWidth(5 * self.fontMetrics().height())
            message = Label(check.message, "muted" if check.level == "ok" else "", wrap=True)
            parts = column(name, STRETCH), column(*self._way_out(check), message)
            if check.level == "problem":
                self._problem_list.addWidget(framed(row(*parts, margin=6), "card"))
            else:
                self._check_list.addWidget(framed(row(*parts)))
        self._show_readiness()

    def _way_out(self, check: Check) -> list[QWidget]:
        if check.level == "problem" and check.name == "Tracker":
            return [button("Add Tobii's SDK…", self._add_sdk, "small")]
        if check.level == "problem" and check.name in _DESIGN_TABS:
            return [button("Open in Design", partial(self._open_in_design, _DESIGN_TABS[check.name]), "small")]
        if check.level != "problem" or check.name != "Pictures" or not self.state.study.manifest.pictures:
            return []
        return [button("Locate pictures…", lambda: dialogs.locate_pictures(self, self.state), "small")]

    def _open_in_design(self, tab: str) -> None:
        self.state.design_tab = tab
        self.context.go_to("design")

    def _add_sdk(self) -> None:
        if not self.tasks.busy("sdk") and terms_are_accepted(self):
            self.tasks.run("sdk", lambda _: add_sdk(), lambda _: self._run_checks(), "Adding Tobii's SDK")

    def _kind(self) -> Kind:
        return SessionInfo(participant="?", source=self.setup.tracker.value(), pilot=self.setup.pilot.isChecked()).kind

    def _prospect(self) -> Prospect:
        """For the typed ID, with this kind of tracker. The language follows the ID until another is chosen."""
        study = self.state.study
        participant = self.setup.participant.text()
        try:
            known = find_attendance(self.people.roster.history if self.people.roster else {}, participant, self._kind())
            language = usual_language(study, participant, known)
        except FovealError as error:
            return Prospect(False, hint=str(error))
        if language != self._usual_language:
            self._usual_language = language
            self.setup.language.set_value(language)
        found = prospect(known, design_of(study.manifest), self.setup.visit.value())
        if found.allowed and (problem := self._language_problem()):
            return found._replace(allowed=self._kind() != "real", hint=problem)
        return found

    def _language_problem(self) -> str:
        """Looked up once for each language, since it reads every text of the design."""
        code = self.setup.language.value()
        if code not in self._language_problems:
            self._language_problems[code] = language_problem(self.state.study.manifest, code)
        return self._language_problems[code]

    def _obstacle(self) -> str:
        if self.child.running:
            return "Running in its own window…"
        if self.checks is None:
            return "Checking every picture…"
        if problems := [check.name for check in self.checks if check.level == "problem"]:
            return f"First fix what is marked ✗: {', '.join(problems)}."
        return "" if self.setup.participant.text().strip() else "Give the participant an ID."

    def _show_readiness(self) -> None:
        obstacle = self._obstacle()
        found = self._prospect()
        self.start.setText("Resume" if found.resumes else "Start")
        self.start.setEnabled(found.allowed and not obstacle)
        self.hint.setText(obstacle or found.hint)
        self._tests[0].setEnabled(not self.child.running and self.setup.driver.calibrates)
        self._tests[1].setEnabled(not self.child.running)
        self.setup.markers.buttons.setEnabled(not self.child.running)

    def _suggest_id(self) -> None:
        roster = self.people.roster
        if roster and self.setup.participant.text() == self._suggested != propose_id(roster.register):
            self._new_participant()
        self._show_readiness()

    def _new_participant(self) -> None:
        """They get none of the choices that were made for somebody else."""
        self._usual_language = ""
        self._suggested = propose_id(self.people.roster.register) if self.people.roster else ""
        self.setup.visit.set_value(1)
        self.setup.participant.setText(self._suggested)
        if self._own_choices:
            self._choose_tracker(*self._own_choices)
            self._own_choices = None
        self._show_readiness()

    def _choose_tracker(self, tracker: str, pilot: bool) -> None:
        self.setup.pilot.setChecked(pilot)
        self.setup.tracker.set_value(tracker)

    def _offer_to_go_on(self, chosen: dict) -> None:
        roster = self.people.roster
        person = roster and roster.register.whose(chosen["session"])
        if roster and person and (visit := next_visit(roster.history[person], design_of(self.state.study.manifest))):
            self._usual_language = ""
            self.setup.participant.setText(person.label)
            self.setup.visit.set_value(visit)
            self._own_choices = self._own_choices or (self.setup.tracker.value(), self.setup.pilot.isChecked())
            self._choose_tracker(chosen["source"], person.kind == "pilot")
            self._show_readiness()

    def _launch(self, *arguments: str) -> None:
        self.output.hide()
        self.context.show_error("")  # What went wrong last time is being fixed.
        self.child.start(list(arguments))
        self._show_readiness()

    def _start(self) -> None:
        self._launch("record", str(self.state.study.folder.absolute()), *self.setup.record_arguments())
        self._suggested = self.setup.participant.text()

    def _check_tracker(self) -> None:
        self._launch(
            "doctor", str(self.state.study.folder.absolute()), "--calibration", *self.setup.tracker_arguments()
        )
        self._tell("Sit in front of the tracker, and look at the middle of the participant's screen for 20 seconds.")

    def _test_display(self) -> None:
        self._launch("display-test", *self.setup.monitor_arguments())

    def _send_test_code(self) -> None:
        self._launch("markers", *self.setup.markers.port_arguments())

    def _save_codes(self) -> None:
        if path := dialogs.choose_save_path(self, "marker codes", "csv"):
            self._launch("markers", str(self.state.study.folder.absolute()), f"--out={path.absolute()}")

    def _tell(self, text: str) -> None:
        self.output.setPlainText(text)
        lines = min(11, text.count("\n") + 3)
        self.output.setMaximumHeight(lines * self.output.fontMetrics().lineSpacing() + 12)
        self.output.setVisible(bool(text))

    def _finished(self, output: str, error: str) -> None:
        self._tell(output)
        if error:
            self._suggested = ""  # Keep the ID, for another try or to resume.
            self.context.show_error(error)
        self.state.sessions_changed.emit()
        self._show_readiness()
