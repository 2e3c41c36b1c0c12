"""The Features step."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd
from PySide6.QtWidgets import QCheckBox, QTabWidget

from analysis.pictures.extraction.extract import Written, cached_features, measured_counts, write_features
from analysis.pictures.extraction.settings import load_feature_settings, save_feature_settings
from analysis.report.content import Section
from analysis.report.sections.constructs import score_sections
from analysis.results.correlations import Scores, load_scores
from app.workspace.features.constructs import ConstructsView
from app.workspace.features.screening import ScreeningView
from app.workspace.features.sets import SetsView
from app.workspace.page import Context, Page
from app.workspace.state import State
from app.workspace.widgets.basics import STRETCH, EmptyState, Label, button, column, framed, row, stacked
from app.workspace.widgets.sections import SectionView
from tracker.progress import Progress
from tracker.wording import counted, some_of


class Loaded(NamedTuple):
    counts: dict[str, int]
    constructs: pd.DataFrame | None
    scores: Scores | None
    sections: list[Section]


class FeaturesPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        # A point or a row opens its picture here, with its shapes, and not under Review.
        local = State(self.state.study)
        local.picture_requested.connect(self.show_picture)
        self._undrawn: tuple[list[Section], str] | None = None
        self.constructs = ConstructsView(context)
        self.correlations = SectionView(replace(context, state=local))
        self.sets = SetsView(context, self.measure)
        self.screening = ScreeningView(context)
        self.shapeless = QCheckBox("Leave out pictures with neither roundness nor angularity")
        self.shapeless.clicked.connect(self._set_shapeless)
        self.badge = Label(role="badge")
        tools = row(self.shapeless, self.badge, STRETCH, button("Update the report", self._update_report), margin=8)
        self._waiting = [EmptyState("", "Loading…"), EmptyState("", "Loading…")]
        self._stacks = [
            stacked(self._waiting[0], self.constructs),
            stacked(self._waiting[1], framed(column(tools, self.correlations, spacing=0))),
        ]
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Views of the pictures' features")
        names = ("Constructs", "Correlations", "Feature sets", "Screening")
        for widget, name in zip((*self._stacks, self.sets, self.screening), names, strict=True):
            self.tabs.addTab(widget, name)
        self.tabs.currentChanged.connect(self._draw_correlations)
        self.setLayout(column(self.tabs, margin=8))

    def refresh(self) -> None:
        study = self.state.study

        def load(progress: Progress) -> Loaded:
            counts = measured_counts(study, progress)
            scores = load_scores(study)
            return Loaded(
                counts, cached_features(study, "constructs"), scores, score_sections(scores) if scores else []
            )

        self.screening.refresh()
        self.tasks.run("features", load, self._show, failed=self._show_problem)

    def measure(self, sets: list[str], cluster: str | None = None) -> None:
        study = self.state.study

        def failed(message: str) -> None:
            self.context.show_error(message)
            self.invalidate()

        self._say("Measuring the pictures…", "If you stop, the next run carries on from there.")
        self.tasks.run(
            "measure features",
            lambda progress: write_features(study, sets, progress, cluster=cluster),
            self._measured,
            "Measuring pictures",
            failed,
            self.invalidate,
        )

    def show_picture(self, name: str) -> None:
        self.tabs.setCurrentIndex(0)
        self.constructs.gallery.select(name)

    def _measured(self, written: Written) -> None:
        self.context.notify(f"Measured {counted(written.pictures, 'picture')}. The tables are in results/features.")
        if written.problems:
            self.context.show_error(
                f"Left out {some_of(list(written.problems))}. {next(iter(written.problems.values()))}"
            )
        self.invalidate()

    def _show(self, loaded: Loaded) -> None:
        self.sets.show_counts(loaded.counts)
        for stack in self._stacks:
            stack.setCurrentIndex(int(loaded.scores is not None))
        if loaded.scores is None or loaded.constructs is None:
            if not self.tasks.busy("measure features"):
                self._say(
                    "The pictures are not measured yet",
                    "Foveal splits each picture into regions, and scores how round, angular and simple it is.",
                    "Measure the constructs",
                )
            return
        self.constructs.show_scores(loaded.constructs, loaded.scores.pictures, lambda: self.measure(["constructs"]))
        self.shapeless.setChecked(load_feature_settings(self.state.study).drop_shapeless)
        self.badge.setText(f"{loaded.scores.kind.upper()} RATINGS")
        self.badge.setVisible(loaded.scores.kind != "real")
        self._undrawn = loaded.sections, loaded.scores.kind
        self._draw_correlations()

    def _draw_correlations(self) -> None:
        if self._undrawn and self.tabs.currentIndex() == 1:
            self.correlations.set_sections(*self._undrawn)
            self._undrawn = None

    def _say(self, title: str, text: str, action: str = "") -> None:
        for waiting in self._waiting:
            waiting.say(title, text, *([(action, lambda: self.measure(["constructs"]))] if action else []))

    def _show_problem(self, message: str) -> None:
        for stack, waiting in zip(self._stacks, self._waiting, strict=True):
            waiting.say("The features cannot be shown", message, ("Go to Design", lambda: self.context.go_to("design")))
            stack.setCurrentIndex(0)

    def _set_shapeless(self, drop: bool) -> None:
        settings = load_feature_settings(self.state.study)
        save_feature_settings(self.state.study, settings.model_copy(update={"drop_shapeless": drop}))
        self.invalidate()

    def _update_report(self) -> None:
        study = self.state.study

        def write(progress: Progress) -> object:
            from analysis.analyze import refresh_report

            write_features(study, ["constructs"], progress)
            return refresh_report(study, progress)

        self.tasks.run(
            "report", write, lambda path: self.context.notify(f"The report is {path}."), "Writing the report"
        )
