"""The list of participants so far."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSpinBox, QStackedLayout, QWidget

from analysis.dataset.roster import COLUMNS, Roster, roster
from analysis.readers.participants import ParticipantTable, always_shared, import_participants, read_participants
from analysis.renaming import rename
from app.log import forget_in_log
from app.workspace.page import Context
from app.workspace.record.person_dialogs import DetailsDialog, RenameDialog
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, EmptyState, Label, button, column, row
from app.workspace.widgets.table import DataTable
from tracker.devices.drivers import DRIVERS
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.simulation.simulate import simulate_study
from tracker.study.presets.designs import design_of

if TYPE_CHECKING:  # It loads the pictures' features, which would make this page slow to open.
    from analysis.withdrawal import Withdrawal

_MOST_NOTES = 3
HEADINGS = {
    "participant": "Participant",
    "kind": "Kind",
    "status": "Status",
    "trials": "Whole trials",
    "accuracy_deg": "Accuracy (°)",
    "loss": "Loss",
    "started": "Started",
}
FORMATS = {"accuracy_deg": "{:.2f}".format, "loss": "{:.1%}".format, "trials": "{:.0f}".format}


class People(QWidget):
    listed = Signal()
    chosen = Signal(object)  # A row of the roster.
    told = Signal(str)  # What a change has done.

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.roster: Roster | None = None
        self.rows = pd.DataFrame(columns=COLUMNS)
        self.table = DataTable(context, "Participants")
        self.table.selected.connect(self._choose)
        self._heading = Label("Participants", "heading")
        self.notes = Label(role="warning", wrap=True)
        self.notes.hide()
        self._for_one = [
            button("Review", self._review),
            button("Rename…", self._rename),
            button("Withdraw…", self._withdraw),
        ]
        self.observers = QSpinBox(minimum=1, maximum=1000, value=10)
        self.observers.setAccessibleName("How many observers to simulate")
        simulate = button("Simulate observers", self._simulate, tip="Simulated data are never pooled with real data.")
        details = button("Import details…", self._import_details, "quiet", "A table of IDs, groups and covariates")
        self.empty = EmptyState("Reading the sessions…")
        self._stack = QStackedLayout()
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self.table)
        actions = row(*self._for_one, STRETCH, self.observers, simulate)
        layout = column(row(self._heading, STRETCH, details), self.notes, self._stack, actions)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self._enable_actions()

    def refresh(self) -> None:
        study = self._context.state.study
        self._context.tasks.run("roster", lambda progress: roster(study, progress), self._show, failed=self._failed)

    def _failed(self, message: str) -> None:
        self.roster = None
        self.empty.say("The sessions cannot be read", message, ("Try again", self.refresh))
        self._stack.setCurrentWidget(self.empty)
        self._enable_actions()
        self.listed.emit()

    def _show(self, found: Roster) -> None:
        limits = self._context.state.study.manifest.protocol.calibration
        rows = found.rows
        self.roster = found
        self.rows = rows.assign(
            status_tone=np.select([rows["status"] == "Done", rows["waiting"]], ["good", ""], "warning"),
            accuracy_tone=np.where(rows["accuracy_deg"] > limits.max_error_deg, "bad", ""),
            loss_tone=np.where(rows["loss"] > limits.max_loss, "bad", ""),
        )
        tones = {"status": "status_tone", "accuracy_deg": "accuracy_tone", "loss": "loss_tone"}
        self.table.set_frame(self.rows, HEADINGS, FORMATS, tones)
        self.empty.say(
            "Nobody has been recorded yet",
            "Start a session, simulate observers to try the analysis, or bring in recordings that you have.",
            ("Import recordings…", self._context.import_files),
        )
        self._stack.setCurrentIndex(bool(len(rows)))
        self.notes.setText("\n".join(found.notes[:_MOST_NOTES]))
        self.notes.setVisible(bool(found.notes))
        done = (rows["status"] == "Done").sum()
        due = f", {found.due} due" if found.due else ""
        self._heading.setText(f"Participants: {done} of {len(rows)} done{due}" if len(rows) else "Participants")
        self._enable_actions()
        self.listed.emit()

    def _enable_actions(self) -> None:
        for control in self._for_one:
            control.setEnabled(self.roster is not None and self.table.current() is not None)

    def _choose(self, person: dict) -> None:
        self._enable_actions()
        if person["source"] in DRIVERS:  # Somebody who sat elsewhere, as online, does not go on here.
            self.chosen.emit(person)

    def _review(self) -> None:
        if person := self.table.current():
            self._context.state.open_trial(person["session"])

    def _change(self, title: str, work: Callable[[], list[str]]) -> None:
        """Even a change that fails may have done a part, so every page looks again."""

        def done(lines: list[str]) -> None:
            self._context.state.sessions_changed.emit()
            self.told.emit("\n".join(lines))

        def failed(message: str) -> None:
            self._context.state.sessions_changed.emit()
            self._context.show_error(message)

        # With no title there is no Cancel, which could not stop it anyway.
        self._context.tasks.run(title, lambda _: work(), done, failed=failed)

    def _rename(self) -> None:
        chosen = self.table.current()
        if chosen is None or self.roster is None:
            return
        register = self.roster.register
        person = register.whose(chosen["session"])
        if person is None:
            raise FovealError(f"{chosen['session']} is {chosen['status'].lower()}, so it cannot be renamed.")
        dialog = RenameDialog(self, register, person)
        if dialog.exec():
            answers = dialog.new_id.text(), person.kind, dialog.sessions.value(), dialog.same_person.isChecked()
            self._change(
                f"rename {person.token}", partial(rename, self._context.state.study, person.marked_id, *answers)
            )
        dialog.deleteLater()

    def _withdraw(self) -> None:
        chosen = self.table.current()
        study = self._context.state.study

        def look(_: Progress) -> "Withdrawal":
            from analysis.withdrawal import plan_withdrawal

            return plan_withdrawal(study, chosen["marked_id"] if chosen else "")

        self._context.tasks.run("preview a withdrawal", look, self._confirm_withdrawal, "Finding their files")

    def _confirm_withdrawal(self, plan: "Withdrawal") -> None:
        def delete() -> list[str]:
            forget_in_log(plan.ids())
            plan.carry_out()
            return ["Deleted. Exports and backups outside the study are yours to delete."]

        if dialogs.confirm(self, f"{plan.preview()}\n\nThis cannot be undone.", "Delete for good"):
            self._change(f"withdraw {plan.name}", delete)

    def _import_details(self) -> None:
        if path := dialogs.choose_file(
            self, "Choose a table of participants", "Tables (*.csv *.tsv *.txt *.xls* *.ods)"
        ):
            self._context.tasks.run("read details", lambda _: read_participants(path), self._ask_what_is_shared)

    def _ask_what_is_shared(self, table: ParticipantTable) -> None:
        dialog = DetailsDialog(self, table, always_shared(self._context.state.study, table))
        if dialog.exec():
            self._change(
                "import details", partial(import_participants, self._context.state.study, table, dialog.shared())
            )
        dialog.deleteLater()

    def _simulate(self) -> None:
        study = self._context.state.study
        observers = self.observers.value()
        changed = self._context.state.sessions_changed

        def simulate(progress: Progress) -> None:
            for visit in range(1, len(design_of(study.manifest).visits) + 1):
                simulate_study(study, observers, progress=progress, visit=visit)

        self._context.tasks.run(
            "simulate",
            simulate,
            lambda _: changed.emit(),
            "Simulating observers",
            cancelled=changed.emit,
        )
