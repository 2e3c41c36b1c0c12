"""Choose feature sets, and measure them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from analysis.pictures.extraction.deep import HOW_TO_INSTALL, deep_available
from analysis.pictures.extraction.extract import features_path
from analysis.pictures.extraction.settings import load_feature_settings, save_feature_settings, with_weights
from analysis.pictures.sets import HANDMADE, SETS
from app.workspace.page import Context
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Label, button, column, framed, row, scrolling, set_role


class SetsView(QWidget):
    def __init__(self, context: Context, measure: Callable[[list[str], str | None], object]) -> None:
        super().__init__()
        self._context = context
        self.boxes = {name: QCheckBox(name) for name in SETS}
        self.counts = {name: Label(role="muted") for name in SETS}
        self.weights: dict[str, QLineEdit] = {}
        grid = QGridLayout()
        grid.setHorizontalSpacing(18)
        grid.setColumnStretch(3, 1)
        for place, heading in enumerate(("Set", "What it holds", "Measured", "Pretrained weights")):
            grid.addWidget(Label(heading, "heading"), 0, place)
        for line, (name, feature_set) in enumerate(SETS.items(), 1):
            self.boxes[name].setChecked(name in HANDMADE)
            grid.setRowMinimumHeight(line, 25)
            for place, widget in enumerate((self.boxes[name], Label(feature_set.description), self.counts[name])):
                grid.addWidget(widget, line, place)
            if feature_set.weights:
                field = self.weights[name] = QLineEdit(placeholderText=feature_set.weights)
                field.setAccessibleName(f"Weights of {name}")
                field.editingFinished.connect(partial(self._keep_weights, name))
                browse = button("Folder…", partial(self._choose_weights, name))
                browse.setAccessibleName(f"Choose the folder of {name}'s weights")
                grid.addLayout(row(field, browse), line, 3)
        deep = (
            "A model is downloaded when it is first used, unless you give the folder of its weights."
            if deep_available()
            else f"The last four sets need PyTorch. {HOW_TO_INSTALL}".replace("`", "")
        )
        self.cluster = QLineEdit(placeholderText="This computer, or a Dask address: tcp://host:8786")
        self.cluster.setMinimumWidth(340)
        self.cluster.setAccessibleName("Run on")
        self.start = button("Measure", lambda: measure(self._chosen(), self.cluster.text().strip() or None), "primary")
        self.folder = button("Show the tables", self._open_folder)
        actions = row(self.start, Label("on"), self.cluster, STRETCH, self.folder)
        card = framed(column(grid, Label(deep, "muted", wrap=True), margin=14), "card")
        self.setLayout(column(scrolling(framed(column(card, STRETCH))), actions, margin=8))
        for box in self.boxes.values():
            box.toggled.connect(self._enable)
        context.tasks.changed.connect(self._enable)

    def show_counts(self, counts: dict[str, int]) -> None:
        study = self._context.state.study
        total = len(study.manifest.pictures)
        chosen = load_feature_settings(study).weights
        for name, count in counts.items():
            self.counts[name].setText(f"{count:,} of {total:,}" if count else "not yet")
            set_role(self.counts[name], "good" if count == total else "muted")
        for name, field in self.weights.items():
            field.setText(chosen.get(name, ""))
        self.folder.setEnabled(features_path(study, "constructs").parent.is_dir())

    def _chosen(self) -> list[str]:
        return [name for name, box in self.boxes.items() if box.isChecked()]

    def _enable(self) -> None:
        self.start.setEnabled(bool(self._chosen()) and not self._context.tasks.busy("measure features"))

    def _choose_weights(self, name: str) -> None:
        if folder := dialogs.choose_folder(self, f"The folder of {name}'s weights"):
            self.weights[name].setText(str(folder))
            self._keep_weights(name)

    def _keep_weights(self, name: str) -> None:
        study = self._context.state.study
        before = load_feature_settings(study)
        typed = self.weights[name].text().strip()
        self.weights[name].setText(before.weights.get(name, ""))  # What stands if the new ones are refused.
        after = with_weights(before, name, typed)
        self.weights[name].setText(after.weights.get(name, ""))
        if after != before:
            save_feature_settings(study, after)
            self._context.state.settings_changed.emit()

    def _open_folder(self) -> None:
        folder = features_path(self._context.state.study, "constructs").parent
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(folder.resolve())))
