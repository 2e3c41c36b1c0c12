"""The choices that make a classification request."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QListWidget, QListWidgetItem, QWidget

from analysis.learning.content_groups import tag_names
from analysis.learning.inputs import Inputs
from analysis.learning.request import GAZE_SETS, PAPERS, Paper, Request
from analysis.pictures.sets import SETS
from app.workspace.widgets.basics import Choice, ElidedLabel, Label, button, column, framed, plain_tip, row, set_role
from tracker.errors import FovealError
from tracker.models import validated

SCHEME_NAMES = {"default": "Foveal's own", "tavakoli": "Tavakoli: linear SVM", "lu": "Lu: high against low"}


class RequestForm(QWidget):
    submitted = Signal(object)  # A Request.

    def __init__(self) -> None:
        super().__init__()
        self._inputs: Inputs | None = None
        self.items: dict[str, QListWidgetItem] = {}
        self.heading = ElidedLabel("Feature sets", "heading")
        sets = row(
            self._list_sets("From gaze", GAZE_SETS),
            self._list_sets("From the picture", {name: each.description for name, each in SETS.items()}),
        )
        self.target = Choice("Predict", {"valence": "Valence", "arousal": "Arousal"})
        self.scheme = Choice("Scheme", SCHEME_NAMES)
        self.group_by = Choice("Content groups", {None: "Automatic"})
        self.group_by.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.group_by.setToolTip(plain_tip("Each group is also held out whole, to show what comes from content."))
        self.cuts = {target: self._cut_boxes(target) for target in ("valence", "arousal")}
        self.sizes = Label(role="muted", wrap=True)
        self.start = button("Classify", self._submit_sets, "primary")
        papers = [
            button(f"Table of {title}", partial(self._submit, paper), tip="Run all of the paper's experiments")
            for paper, title in PAPERS.items()
        ]
        self.buttons = [self.start, *papers]

        fields = QFormLayout()
        for choice in (self.target, self.scheme, self.group_by):
            fields.addRow(choice.accessibleName(), choice)
            choice.currentIndexChanged.connect(self._show_sizes)
        fields.addRow(Label("Left out of high against low, on 1–9:", "muted"))
        for target, (low, high) in self.cuts.items():
            fields.addRow(target.capitalize(), framed(row(low, Label("to"), high)))
        layout = column(self.heading, sets, fields, self.sizes, *self.buttons, margin=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_study(self, inputs: Inputs) -> None:
        """`inputs.pictures` is already loaded."""
        if self._inputs is None and not self.ticked():
            self.tick("gaze" if inputs.study.session_paths() else "constructs")
        self._inputs = inputs
        self.group_by.set_options({None: "Automatic"} | {name: name for name in tag_names(inputs.study)})
        self._show_sizes()

    def ticked(self) -> list[str]:
        return [name for name, item in self.items.items() if item.checkState() == Qt.CheckState.Checked]

    def tick(self, *names: str) -> None:
        for name, item in self.items.items():
            item.setCheckState(Qt.CheckState.Checked if name in names else Qt.CheckState.Unchecked)

    def _list_sets(self, title: str, sets: dict[str, str]) -> QListWidget:
        listed = QListWidget()
        listed.setAccessibleName(f"Feature sets {title.lower()}")
        listed.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        heading = QListWidgetItem(title, listed)
        heading.setFlags(Qt.ItemFlag.NoItemFlags)
        for name, description in sets.items():
            item = self.items[name] = QListWidgetItem(name, listed)
            item.setToolTip(plain_tip(description))
            item.setCheckState(Qt.CheckState.Unchecked)
        # The list may scroll, so a tick may be out of sight.
        listed.itemChanged.connect(lambda: self.heading.setText(f"Feature sets: {', '.join(self.ticked()) or 'none'}"))
        return listed

    def _cut_boxes(self, target: str) -> list[QDoubleSpinBox]:
        boxes = []
        for end, value in zip(("Low", "High"), Request.model_fields[f"{target}_cuts"].default, strict=True):
            box = QDoubleSpinBox(minimum=1, maximum=9, singleStep=0.1)
            box.setValue(value)
            box.setAccessibleName(f"{end} {target} cut-off")
            box.setToolTip(plain_tip("Pictures in the gap are left out when high is told from low, as Lu did."))
            box.valueChanged.connect(self._show_sizes)
            boxes.append(box)
        return boxes

    def _request(self, **fields: object) -> Request:
        cuts = {f"{target}_cuts": [box.value() for box in boxes] for target, boxes in self.cuts.items()}
        return validated(Request, cuts | {"group_by": self.group_by.value()} | fields, "The classification")

    def _request_for(self, features: list[str]) -> Request:
        return self._request(features=features, target=self.target.value(), scheme=self.scheme.value())

    def _submit_sets(self) -> None:
        if not self.ticked():
            raise FovealError("Tick at least one feature set.")
        self.submitted.emit(self._request_for(self.ticked()))

    def _submit(self, paper: Paper) -> None:
        self.submitted.emit(self._request(paper=paper))

    def _show_sizes(self) -> None:
        if self._inputs is None:
            return
        try:
            request = self._request_for(["gaze"])  # Class sizes do not depend on the sets.
            task = self._inputs.labelling(request, request.target, self._inputs.labelled(request, request.target))
            task.require_enough()
            text = f"Pictures: {task.describe_sizes()}."
            role = "muted"
        except FovealError as error:
            text = str(error)
            role = "warning"
        self.sizes.setText(text)
        set_role(self.sizes, role)
