"""The pictures in order of a construct, and why the chosen one has its scores."""

from collections.abc import Callable

import pandas as pd
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QSplitter

from analysis.pictures.features.working_picture import load_working_picture
from analysis.pictures.sets import CONSTRUCTS
from analysis.report.content import CLASS_COLOURS
from analysis.report.overlay import segments_image, with_shapes
from analysis.report.sections.constructs import MEANINGS
from app.workspace.features.view import PictureView
from app.workspace.page import Context
from app.workspace.widgets.basics import STRETCH, Choice, ElidedLabel, Label, button, column, framed, row
from app.workspace.widgets.gallery import Gallery, GalleryItem
from app.workspace.widgets.images import to_qimage
from tracker.progress import Progress
from tracker.study.pictures.files import load_picture
from tracker.wording import counted


class ConstructsView(QSplitter):
    def __init__(self, context: Context) -> None:
        super().__init__(handleWidth=10)
        self._context = context
        self._scores = pd.DataFrame()
        self._classes = dict[object, str]()
        self._measure: Callable[[], object] = lambda: None
        self.by = Choice("Sort by", {name: name.capitalize() for name in CONSTRUCTS})
        self.order = Choice("Order", {False: "Highest first", True: "Lowest first"})
        self.meaning = Label(role="muted", wrap=True)
        self.gallery = Gallery(context, "Pictures by score")
        self.rest = button("", lambda: self._measure(), "primary")
        self.name = ElidedLabel(role="heading")
        self.problem = Label(role="bad", wrap=True)
        self.shapes = PictureView("The circle and the ellipse")
        self.segments = PictureView("The segments")
        self.reasons = {name: Label(wrap=True) for name in CONSTRUCTS}
        tools = row(Label("Sort by"), self.by, self.order, STRETCH, self.rest)
        self.addWidget(framed(column(tools, self.meaning, self.gallery, margin=8)))
        roundness, angularity, simplicity = self.reasons.values()
        details = column(
            self.name, self.problem, self.shapes, roundness, angularity, self.segments, simplicity, margin=8
        )
        self.addWidget(framed(details))
        self.setChildrenCollapsible(False)
        self.setSizes([850, 480])
        context.preferences.remember_splitter("constructs", self)
        self.problem.hide()
        for choice in (self.by, self.order):
            choice.activated.connect(lambda: self._sort([]))
        self.gallery.selected.connect(self._explain)

    def show_scores(self, scores: pd.DataFrame, rated: pd.DataFrame, measure: Callable[[], object]) -> None:
        study = self._context.state.study
        self._scores = scores
        self._classes = dict(rated["valence_class"].dropna().items())
        self._measure = measure
        self._paths = {picture.name: study.picture_path(picture) for picture in study.manifest.pictures}
        self._background = study.manifest.protocol.background
        lacking = len(self._paths) - len(scores)
        self.rest.setText(f"Measure {lacking:,} more")
        self.rest.setVisible(lacking > 0)
        self._sort([name for name in self.gallery.selected_keys() if name in scores.index])

    def _sort(self, chosen: list[str]) -> None:
        by = self.by.value()
        scores = self._scores
        paths = self._paths
        background = self._background

        def thumbnail(name: str, fit: tuple[int, int]) -> QImage:
            drawn = with_shapes(load_picture(paths[name], fit, background), dict(scores.loc[name]), [by])
            drawn.thumbnail(fit)
            return to_qimage(drawn)

        ranked = scores[by].sort_values(ascending=self.order.value(), kind="stable")
        items = []
        for name, score in ranked.items():
            valence = self._classes.get(name, "")
            items.append(GalleryItem(str(name), f"{score:.2f}  {valence}".strip(), CLASS_COLOURS.get(valence)))
        self.meaning.setText(MEANINGS[by])
        self.gallery.set_items(items)
        self.gallery.set_loader(thumbnail)
        self.gallery.select([*chosen, items[0].key][0])

    def _explain(self, name: str) -> None:
        values = dict(self._scores.loc[name])
        path = self._paths[name]
        background = self._background

        def draw(progress: Progress) -> tuple[QImage, QImage]:
            working = load_working_picture(path, background)
            return to_qimage(with_shapes(working.image, values, CONSTRUCTS)), to_qimage(segments_image(working))

        def show(images: tuple[QImage, QImage], problem: str = "") -> None:
            self.name.setText(name)
            self.problem.setText(problem)
            self.problem.setVisible(bool(problem))
            self.shapes.set_image(images[0])
            self.segments.set_image(images[1])
            for construct, reason in _reasons(values).items():
                self.reasons[construct].setText(f"{construct.capitalize()} {values[construct]:.2f}: {reason}.")

        self._context.tasks.run("explain", draw, show, failed=lambda message: show((QImage(), QImage()), message))


def _reasons(values: dict[str, float]) -> dict[str, str]:
    circle = f"an outline strays from the blue circle by {values['circle_disparity']:.1%} of its radius"
    ellipse = f"the orange ellipse is {values['ellipse_ratio']:.1f} times as long as it is wide"
    return {
        "roundness": circle if values["roundness"] else "no outline is like a circle",
        "angularity": ellipse if values["angularity"] else "no outline is long and slanted",
        "simplicity": counted(int(values["regions"]), "region"),
    }
