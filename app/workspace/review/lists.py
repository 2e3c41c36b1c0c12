"""The participants and the chosen one's trials, with their quality, and the buttons that exclude them."""

from typing import Any

import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QSplitter

from analysis.dataset.exclusions import matches
from analysis.dataset.settings import Exclusion
from app.workspace.page import Context
from app.workspace.review.edits import Edits, ExcludeDialog
from app.workspace.review.overview import Overview, badge_text, whole_exclusions
from app.workspace.widgets.basics import STRETCH, Label, button, column, framed, row
from app.workspace.widgets.table import DataTable
from app.workspace.widgets.table_model import Formats
from tracker.wording import counted

_FORMATS: Formats = {
    "badge": badge_text,
    "loss": "{:.0%}".format,
    "kept": "{:.0%}".format,
    "error": "{:.2f}°".format,
}
_SESSION_HEADINGS = {
    "participant": "ID",
    "badge": "Quality",
    "kept": "Kept",
    "loss": "Loss",
    "error": "Error",
    "kind": "Kind",
    "note": "Note",
}
_TRIAL_HEADINGS = {
    "visit": "Visit",
    "sitting": "Sitting",
    "trial": "#",
    "picture": "Picture",
    "badge": "Quality",
    "loss": "Loss",
    "task": "Task",
    "note": "Note",
}


class Lists(QSplitter):
    def __init__(self, context: Context, edits: Edits) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._state = context.state
        self._edits = edits
        self.overview = Overview.of_names([])
        self.has_ratings = self.can_exclude_trials = False
        self.sessions = DataTable(context, "Participants")
        self.trials = DataTable(context, "Trials")
        self.trials.max_column_px = 124
        self.sessions.view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.exclude_participant = button("", self.toggle_participant, "quiet")
        self.exclude_trial = button("", self.toggle_trials, "quiet", "Ctrl+E. Shift or Ctrl chooses several trials.")
        for title, table, exclude in (
            ("Participants", self.sessions, self.exclude_participant),
            ("Trials", self.trials, self.exclude_trial),
        ):
            self.addWidget(framed(column(row(Label(title, "heading"), STRETCH, exclude), table, spacing=4)))
            table.view.selectionModel().selectionChanged.connect(self._name_buttons)
        self.setHandleWidth(10)
        self.setSizes([240, 400])
        context.preferences.remember_splitter("review lists", self)
        self._name_buttons()

    def show_sessions(self, rows: pd.DataFrame, current: str) -> None:
        self.sessions.kind = rows["kind"].max() or "real"  # Where kinds differ, they have a column.
        self.sessions.set_frame(rows, _filled(rows, _SESSION_HEADINGS), _FORMATS, {"badge": "tone"})
        self.select_participant(current)
        self._name_buttons()

    def select_participant(self, session: str) -> None:
        self.sessions.select(session=next(iter(self.overview.sittings_with(session)["session"]), session))

    def show_trials(self, rows: pd.DataFrame, session: str, trial: int | None) -> None:
        self.trials.set_frame(rows, _filled(rows, _TRIAL_HEADINGS), _FORMATS, {"badge": "tone"})
        self.trials.select(session=session, trial=trial)
        self._name_buttons()

    def toggle_participant(self) -> None:
        if chosen := self.sessions.current():
            own = self.overview.sittings_with(chosen["session"])["session"]
            # A pilot may share an ID with a real participant, who must not go with it.
            shared = matches(self.overview.sessions, Exclusion(reason="namesake", participant=chosen["participant"]))
            by_id = shared.sum() == len(own)
            targets = [{"participant": chosen["participant"]}] if by_id else [{"session": name} for name in own]
            self._toggle(self._of_participant(), targets, f"participant {chosen['participant']}")

    def toggle_trials(self) -> None:
        if self.can_exclude_trials and (chosen := self.trials.selection()):
            what = f"trial {chosen[0]['trial']}" if len(chosen) == 1 else counted(len(chosen), "trial")
            targets = [{"session": trial["session"], "trial": trial["trial"]} for trial in chosen]
            self._toggle(self._of_trials(), targets, f"{what} of {chosen[0]['participant']}")

    def _of_participant(self) -> list[Exclusion]:
        own = self.overview.sittings_with((self.sessions.current() or {}).get("session", ""))
        return [item for item in whole_exclusions(self._state.settings) if matches(own, item).any()]

    def _of_trials(self) -> list[Exclusion]:
        """The chosen trials' own exclusions, if every one of them has one."""
        chosen = {(trial["session"], trial["trial"]) for trial in self.trials.selection()}
        found = [item for item in self._state.settings.exclusions if (item.session, item.trial) in chosen]
        return found if len(found) >= len(chosen) else []

    def _toggle(self, standing: list[Exclusion], targets: list[dict[str, Any]], what: str) -> None:
        if standing:
            self._edits.include(standing)
            return
        earlier = [item.reason for item in reversed(self._state.settings.exclusions)]
        dialog = ExcludeDialog(self, what, earlier, self.has_ratings)

        def exclude() -> None:
            reason = dialog.reason.currentText().strip()
            keep_ratings = dialog.keep_ratings.isChecked()
            self._edits.exclude([Exclusion(reason=reason, keep_ratings=keep_ratings, **target) for target in targets])

        dialog.accepted.connect(exclude)
        dialog.open()

    def _name_buttons(self) -> None:
        person = self.sessions.current()
        trials = self.trials.view.selectionModel().hasSelection()
        # Until a file has been read, its name only stands in for the participant's ID.
        self.exclude_participant.setEnabled(bool(person and person["kind"]))
        self.exclude_trial.setEnabled(trials and self.can_exclude_trials)
        self.exclude_participant.setText(
            "Include participant" if person and self._of_participant() else "Exclude participant…"
        )
        self.exclude_trial.setText("Include trial" if trials and self._of_trials() else "Exclude trial…")


def _filled(rows: pd.DataFrame, headings: dict[str, str]) -> dict[str, str]:
    """Leave out columns that say nothing, since the lists are narrow."""
    empty = {name for name in ("loss", "error") if rows[name].isna().all()}
    empty |= {name for name in ("kind", "task", "visit", "sitting") if name not in rows or rows[name].nunique() < 2}
    empty |= {"note"} if rows["note"].eq("").all() else set()
    empty |= {"badge"} if rows["badge"].eq("–").all() else set()
    return {name: heading for name, heading in headings.items() if name not in empty}
