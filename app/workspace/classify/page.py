"""The Classify step: choose features, run them or a paper's table, and read the results."""

from pathlib import Path

import pandas as pd
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent

from analysis.analyze import refresh_report
from analysis.learning.classify import classify, train_and_save
from analysis.learning.inputs import Inputs
from analysis.learning.predict import predict
from analysis.learning.request import Request
from analysis.learning.runs import Run
from analysis.learning.store import StoredRuns, forget_run, stored_runs
from analysis.report.classifiers.sections import run_section
from analysis.report.classifiers.wording import SIMULATED, run_title
from analysis.report.content import ReportTable, Section
from app.workspace.classify.form import RequestForm
from app.workspace.page import Context, Page
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import Choice, EmptyState, button, column, row, scrolling, stacked
from app.workspace.widgets.sections import SectionView
from tracker.progress import Progress
from tracker.study.folder import Study

FORM_WIDTH_PX = 340
_RUN = "classify"
_LOAD = "classify: load"
_REPORT = "classify: report"


class ClassifyPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._stored = StoredRuns([], [])
        self._wanted: Request | None = None  # The run to show once the stored ones are read.
        self.form = RequestForm()
        self.form.submitted.connect(self.start)
        self.runs = Choice("Classification")
        self.runs.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.runs.activated.connect(self._show_chosen)
        self.save_button = button("Save model…", self.save_model, tip="Train on every picture, and save the model")
        self.remove_button = button("Remove", self.remove, tip="Take this result out of the study and its report")
        self.report_button = button("Open report", self.open_report)
        score_button = button("Score pictures…", self.score_pictures, tip="Apply a saved model to a folder or a study")
        self.empty = EmptyState()
        self.view = SectionView(context)
        self.stack = stacked(self.empty, self.view)

        bar = row(self.runs, self.remove_button, self.save_button, score_button, self.report_button, margin=8)
        bar.setStretch(0, 1)
        side = scrolling(self.form)
        side.setFixedWidth(FORM_WIDTH_PX)
        self.setLayout(row(side, column(bar, self.stack, spacing=0), spacing=0))

    def showEvent(self, event: QShowEvent) -> None:
        # Picture files and pretrained weights can change with no signal, so results are checked on every visit.
        self._stale = self._stale or not event.spontaneous()
        super().showEvent(event)

    def refresh(self) -> None:
        study = self.state.study
        self._stored = StoredRuns([], [])
        self.runs.set_options({})
        self._say("Checking the stored results…")
        self.tasks.run(_LOAD, lambda progress: _read(study, progress), self._show_stored, failed=self._cannot_load)

    def start(self, request: Request) -> None:
        study = self.state.study
        self._set_busy(True)
        self.tasks.run(
            _RUN,
            lambda progress: classify(study, request, progress),
            self._finished,
            "Classifying",
            failed=self._failed,
            cancelled=lambda: self._set_busy(False),
        )

    def chosen(self) -> Run | None:
        runs = [*self._stored.current, *self._stored.stale]
        return None if self.runs.value() is None else runs[self.runs.value()]

    def save_model(self) -> None:
        run = self.chosen()
        study = self.state.study
        if run and (path := dialogs.choose_save_path(self, run.experiments[0].name, "npz")):
            self.tasks.run(
                f"save {path}",
                lambda progress: train_and_save(study, run.request, path, progress),
                lambda _: self.context.notify(f"Saved {path}"),
                "Training the model",
            )

    def score_pictures(self) -> None:
        model = dialogs.choose_file(self, "Choose a saved model", "Foveal model (*.npz);;All files (*)")
        if model and (folder := dialogs.choose_folder(self, "Choose a folder of pictures, or a study")):
            self.tasks.run(
                "classify: predict",
                lambda progress: predict(model, [folder], progress),
                lambda found: self._show_predictions(model, *found),
                "Scoring pictures",
            )

    def remove(self) -> None:
        run = self.chosen()
        if run and dialogs.confirm(self, f"Remove the result “{run_title(run)}”?", "Remove"):
            forget_run(self.state.study, run)
            self._changed()

    def open_report(self) -> None:
        self._update_report(then_open=True)

    def _update_report(self, then_open: bool = False) -> None:
        study = self.state.study
        self.tasks.run(
            _REPORT,
            lambda progress: refresh_report(study, progress=progress),
            lambda path: then_open and QDesktopServices.openUrl(QUrl.fromLocalFile(str(path.resolve()))),
            "Updating the report",
        )

    def _changed(self) -> None:
        self.invalidate()
        self._update_report()

    def _finished(self, run: Run) -> None:
        self._set_busy(False)
        self._wanted = run.request
        self._changed()

    def _failed(self, message: str) -> None:
        self._set_busy(False)
        self.context.show_error(message)

    def _set_busy(self, busy: bool) -> None:
        for each in self.form.buttons:
            each.setEnabled(not busy)

    def _cannot_load(self, message: str) -> None:
        self._say("The study cannot be classified", message)

    def _show_stored(self, found: tuple[Inputs, StoredRuns]) -> None:
        inputs, self._stored = found
        self.form.show_study(inputs)
        titles = [*map(run_title, self._stored.current), *(f"Out of date: {run_title(r)}" for r in self._stored.stale)]
        self.runs.set_options(dict(enumerate(titles)))
        requests = [run.request for run in (*self._stored.current, *self._stored.stale)]
        self.runs.set_value(requests.index(self._wanted) if self._wanted in requests else 0)
        self._show_chosen()

    def _show_chosen(self) -> None:
        run = self.chosen()
        if run is None:
            self._say(
                "Nothing has been classified yet",
                "Tick one or more feature sets and press Classify, or run a paper's whole table of experiments.",
            )
            return
        self._wanted = request = run.request
        if any(run is stale for stale in self._stored.stale):
            self._say(
                "This result is out of date",
                "The data, settings or software have changed since it was run, so its numbers are not shown.",
                again=request,
            )
        else:
            self._show(run_section(run), run.simulated, can_save=not request.paper)
        self.remove_button.setEnabled(True)

    def _show_predictions(self, model: Path, table: pd.DataFrame, notes: list[str]) -> None:
        # Not called `picture`, as a click would then look for each one in this study.
        rows = ReportTable("Predicted classes", table.rename(columns={"picture": "file"}), "The highest score wins.")
        warning = [SIMULATED] if table["simulated"].any() else []
        self.runs.setCurrentIndex(-1)
        self._show(Section(f"Pictures scored by {model.name}", [*warning, *notes, rows]), bool(warning), can_save=False)
        self.remove_button.setEnabled(False)

    def _show(self, section: Section, simulated: bool, can_save: bool) -> None:
        self.view.set_sections([section], "simulated" if simulated else "real")
        self.stack.setCurrentWidget(self.view)
        self.save_button.setEnabled(can_save)

    def _say(self, title: str, text: str = "", again: Request | None = None) -> None:
        self.view.set_sections([])
        self.empty.say(title, text, *([("Run it again", lambda: self.start(again))] if again else []))
        self.stack.setCurrentWidget(self.empty)
        self.save_button.setEnabled(False)
        self.remove_button.setEnabled(False)


def _read(study: Study, progress: Progress) -> tuple[Inputs, StoredRuns]:
    inputs = Inputs(study, progress)
    _ = inputs.pictures  # Loaded here, off the UI thread, for the form's class sizes.
    return inputs, stored_runs(inputs)
