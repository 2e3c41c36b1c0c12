"""Screening: look at each flagged picture, and accept or drop it."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QAbstractItemView, QSplitter, QStackedWidget

from analysis.pictures.screening import decisions
from analysis.pictures.screening.flags import Screened, screen_study
from app.workspace.features.view import PictureView
from app.workspace.page import Context
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Choice, ElidedLabel, EmptyState, Label, button, column, framed, row
from app.workspace.widgets.gallery import Gallery, GalleryItem
from app.workspace.widgets.images import blurred, load_image
from tracker.progress import Progress
from tracker.wording import counted

GROUPS = {
    "open": "All to decide",
    "duplicate": "Near-duplicates",
    "face": "Faces",
    "text": "Mostly text",
    "explicit": "Nude or gory",
    "unreadable": "Unreadable",
    "accepted": "Accepted",
    "dropped": "Dropped",
}
PREVIEW_PX = (1000, 800)


class ScreeningView(QStackedWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._screened = Screened(0, [], {})
        self._paths = dict[str, Path]()
        self._groups: dict[str, dict[str, str]] = {}
        self._previewed = ""
        self.empty = EmptyState()
        self.group = Choice("Show")
        self.gallery = Gallery(context, "Flagged pictures")
        self.gallery.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.accept = button("Accept", self._accept, tip="Keeps the selected pictures, and stops flagging them.")
        self.drop = button("Drop", self._drop, tip="Takes the selected pictures out of the study. Their files stay.")
        self.undo = button("Undo", self._undo, tip="Takes back the decision on the selected pictures.")
        self.summary = Label(role="muted", wrap=True)
        self.names = [ElidedLabel(role="heading"), ElidedLabel(role="heading")]
        self.views = [PictureView("The flagged picture"), PictureView("The picture that it looks like")]
        self.detail = Label(wrap=True)
        choices = (button("Select all", self.gallery.selectAll), self.accept, self.drop, self.undo)
        tools = row(Label("Show"), self.group, *choices, STRETCH, button("Screen again", self._screen))
        splitter = QSplitter(handleWidth=10, childrenCollapsible=False)
        splitter.addWidget(framed(column(tools, self.summary, self.gallery, margin=8)))
        preview = column(self.names[0], self.detail, self.views[0], self.names[1], self.views[1], margin=8)
        splitter.addWidget(framed(preview))
        splitter.setSizes([850, 480])
        self.addWidget(self.empty)
        self.addWidget(splitter)
        self.group.activated.connect(lambda: self._fill(0))
        self.gallery.selected.connect(self._preview)
        self.gallery.uncovered.connect(lambda: self._preview(self._previewed))
        self.gallery.selectionModel().selectionChanged.connect(self._enable)
        for label, view in zip(self.names, self.views, strict=True):
            view.clicked.connect(lambda label=label: self.gallery.uncover(label.accessibleName()))
        self._invite()

    def refresh(self) -> None:
        if self.currentIndex() == 0:
            return
        study = self._context.state.study
        screened = self._screened
        decided = decisions.load_decisions(study)
        listed = {picture.name: picture for picture in study.manifest.pictures}
        known = listed | {name: dropped.entry for name, dropped in decided.dropped.items()}
        paths = {name: study.picture_path(picture) for name, picture in known.items()}
        self._paths = paths
        self._groups = {group: {} for group in GROUPS}
        still_open = set(decisions.open_flags(screened, decided))
        for flag in screened.flags:
            accepted = decisions.is_accepted(flag.picture, screened, decided)
            groups = ["open", flag.kind] if flag in still_open else ["accepted"] if accepted else []
            for reasons in (self._groups[group] for group in groups if flag.picture in listed):
                reasons[flag.picture] = "; ".join(filter(None, [reasons.get(flag.picture), flag.detail]))
        self._groups["dropped"] = {name: dropped.reason for name, dropped in decided.dropped.items()}
        self.group.set_options({group: f"{text} ({len(self._groups[group]):,})" for group, text in GROUPS.items()})
        waiting = len(self._groups["open"])
        self.summary.setText(
            f"{counted(waiting, 'picture')} to decide, of {len(listed):,}. " * bool(waiting)
            + "Nothing is left to decide. " * (not waiting)
            + (screened.not_checked or "No check finds everything, so look through the set too.")
        )
        self.gallery.set_loader(lambda name, fit: load_image(paths[name], fit))
        self._fill(min((index.row() for index in self.gallery.selectedIndexes()), default=0))

    def _invite(self) -> None:
        text = "Find near-duplicates, faces, text, and nude or gory pictures. You decide which to keep."
        self.empty.say("Screen the pictures", text, ("Start screening", self._screen))

    def _screen(self) -> None:
        study = self._context.state.study

        def screen(progress: Progress) -> Screened:
            screened = screen_study(study, progress)
            decisions.note_explicit(study, screened)
            return screened

        def done(screened: Screened) -> None:
            self._context.state.covered |= decisions.to_blur(study)
            self._screened = screened
            self.setCurrentIndex(1)
            self.refresh()

        def failed(message: str) -> None:
            self._invite()
            self._context.show_error(message)

        self.empty.say("Screening the pictures…", "If you stop, the next run carries on from there.")
        self._context.tasks.run("screen", screen, done, "Screening", failed, self._invite)

    def _fill(self, place: int) -> None:
        """The selection stays in its place, so that after a decision the next picture is up."""
        items = [GalleryItem(name, reason) for name, reason in self._groups[self.group.value()].items()]
        self.gallery.set_items(items)
        if items:
            self.gallery.select(items[min(place, len(items) - 1)].key)
        else:
            self._context.tasks.cancel("screening preview")
            self._show_preview({}, "")
        self._enable()

    def _enable(self) -> None:
        decided = self.group.value() in ("accepted", "dropped")
        for control in (self.accept, self.drop, self.undo):
            control.setVisible(decided == (control is self.undo))
            control.setEnabled(bool(self.gallery.selectedIndexes()))

    def _preview(self, name: str) -> None:
        originals = [flag.original for flag in self._screened.flags if flag.picture == name]
        names = [each for each in (name, *originals) if each in self._paths]
        reason = self._groups[self.group.value()][name]
        covered = self._context.state.covered & {*names}
        reason += ". Click the picture to see it." * bool(covered)
        paths = self._paths
        self._previewed = name

        def load(progress: Progress) -> dict[str, QImage]:
            images = {each: load_image(paths[each], PREVIEW_PX) for each in names}
            return images | {each: blurred(images[each]) for each in covered}

        self._context.tasks.run(
            "screening preview",
            load,
            lambda images: self._show_preview(images, reason[:1].upper() + reason[1:]),
            failed=lambda message: self._show_preview({name: QImage()}, message),
        )

    def _show_preview(self, images: dict[str, QImage], detail: str) -> None:
        self.detail.setText(detail)
        shown: Iterable[tuple[str, QImage]] = [*images.items(), ("", QImage()), ("", QImage())]
        for label, view, (name, image) in zip(self.names, self.views, shown, strict=False):
            label.setText(name)
            label.setAccessibleName(name)
            view.set_image(image)

    def _accept(self) -> None:
        decisions.accept(self._context.state.study, self._screened, self.gallery.selected_keys())
        self.refresh()

    def _drop(self) -> None:
        state = self._context.state
        names = self.gallery.selected_keys()
        question = (
            f"This study already has sessions. They keep their trials, but {counted(len(names), 'picture')} will have "
            "no norms in the analysis and will not be shown again. Drop all the same?"
        )
        if not state.study.session_paths() or dialogs.confirm(self, question, "Drop"):
            state.set_study(decisions.drop(state.study, self._screened, names))

    def _undo(self) -> None:
        state = self._context.state
        state.set_study(decisions.undo(state.study, self.gallery.selected_keys()))
