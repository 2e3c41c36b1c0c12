"""The list of participants so far."""

from itertools import count

import numpy as np
import pandas as pd
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSpinBox, QStackedLayout, QWidget

from analysis.dataset.roster import COLUMNS, roster
from app.workspace.page import Context
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, EmptyState, Label, button, column, row
from app.workspace.widgets.table import DataTable
from tracker.progress import Progress
from tracker.simulation.simulate import simulate_study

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

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self.rows = context, pd.DataFrame(columns=COLUMNS)
        self.table, self._heading = DataTable(context, "Participants"), Label("Participants", "heading")
        self.table.selected.connect(self._choose)
        self._for_one = [button("Review", self._review), button("Withdraw…", self._withdraw)]
        self.observers = QSpinBox(minimum=1, maximum=1000, value=10)
        self.observers.setAccessibleName("How many observers to simulate")
        simulate = button("Simulate observers", self._simulate, tip="Simulated data are never pooled with real data.")
        self._stack = QStackedLayout()
        self._stack.addWidget(
            EmptyState(
                "Nobody has been recorded yet",
                "Start a session, simulate observers to try the analysis, or bring in recordings that you have.",
                ("Import recordings…", context.import_files),
            )
        )
        self._stack.addWidget(self.table)
        self.setLayout(column(self._heading, self._stack, row(*self._for_one, STRETCH, self.observers, simulate)))

    def refresh(self) -> None:
        study = self._context.state.study
        self._context.tasks.run("roster", lambda progress: roster(study, progress), self._show)

    def next_id(self) -> str:
        taken = set(self.rows["participant"].str.casefold())
        return next(name for name in (f"p{number:02}" for number in count(1)) if name not in taken)

    def _show(self, rows: pd.DataFrame) -> None:
        limits = self._context.state.study.manifest.protocol.calibration
        self.rows = rows.assign(
            status_tone=np.where(rows["status"] == "Done", "good", "warning"),
            accuracy_tone=np.where(rows["accuracy_deg"] > limits.max_error_deg, "bad", ""),
            loss_tone=np.where(rows["loss"] > limits.max_loss, "bad", ""),
        )
        tones = {"status": "status_tone", "accuracy_deg": "accuracy_tone", "loss": "loss_tone"}
        self.table.set_frame(self.rows, HEADINGS, FORMATS, tones)
        self._stack.setCurrentIndex(bool(len(rows)))
        done = (rows["status"] == "Done").sum()
        self._heading.setText(f"Participants: {done} of {len(rows)} done" if len(rows) else "Participants")
        for control in self._for_one:
            control.setEnabled(self.table.current() is not None)
        self.listed.emit()

    def _choose(self, person: dict) -> None:
        for control in self._for_one:
            control.setEnabled(True)
        self.chosen.emit(person)

    def _review(self) -> None:
        if person := self.table.current():
            self._context.state.open_trial(person["session"])

    def _withdraw(self) -> None:
        person, state = self.table.current(), self._context.state
        if person is None or not dialogs.confirm(
            self,
            f"Delete every session and answer of {person['participant']}, and the study's results? "
            "This cannot be undone. Exports and backups outside the study are yours to delete.",
            "Delete for good",
        ):
            return

        def delete(progress: Progress) -> None:
            from analysis.withdrawal import withdraw

            withdraw(state.study, person["participant"])

        self._context.tasks.run(f"withdraw {person['participant']}", delete, lambda _: state.sessions_changed.emit())

    def _simulate(self) -> None:
        study, observers, changed = (
            self._context.state.study,
            self.observers.value(),
            self._context.state.sessions_changed,
        )
        self._context.tasks.run(
            "simulate",
            lambda progress: simulate_study(study, observers, progress=progress),
            lambda _: changed.emit(),
            "Simulating observers",
            cancelled=changed.emit,
        )
