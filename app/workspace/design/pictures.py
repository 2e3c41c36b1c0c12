"""The study's pictures as thumbnails, with their norms and tags."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QStackedLayout, QWidget

from analysis.report.content import CLASS_COLOURS
from app.workspace.design.edits import Edits
from app.workspace.design.norms import TABLE_FILTER, NormsQuestions
from app.workspace.page import Context
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import ElidedLabel, EmptyState, button, column, framed, row
from app.workspace.widgets.gallery import Gallery, GalleryItem
from app.workspace.widgets.table_model import mentions
from tracker.study.manifest import Manifest, Picture
from tracker.study.new import add_norms, add_pictures, measure_luminance
from tracker.study.pictures.collection import CREDIT_TAGS
from tracker.study.presets.catalogue import settings_in_use
from tracker.wording import counted


def gallery_item(manifest: Manifest, picture: Picture) -> GalleryItem:
    tags = {name: f"{value:g}" if isinstance(value, float) else value for name, value in picture.tags.items()}
    valence = picture.norms.valence
    kind = manifest.valence_class(picture)
    short = [value for name, value in picture.tags.items() if isinstance(value, str) and name not in CREDIT_TAGS]
    caption = ["practice"] * picture.practice + ["no norms" if valence is None else f"{valence:.1f}", *short]
    facts = {name.replace("_", " "): f"{value:.2f}" for name, value in picture.norms if value is not None} | tags
    size = manifest.size_of(picture)
    about = [kind, size and f"{size[0]} × {size[1]} pixels", *(f"{name}: {value}" for name, value in facts.items())]
    return GalleryItem(picture.name, " · ".join(caption), CLASS_COLOURS.get(kind or ""), ", ".join(filter(None, about)))


class PicturesTab(QWidget):
    def __init__(self, context: Context, edits: Edits) -> None:
        super().__init__()
        self._context = context
        self._edits = edits
        self._items: list[GalleryItem] = []
        self.gallery = Gallery(context, "Pictures")
        self.gallery.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.gallery.selectionModel().selectionChanged.connect(self._show_selection)
        self.search = QLineEdit(placeholderText="Filter by name, class or tag", clearButtonEnabled=True)
        self.search.setAccessibleName("Filter the pictures")
        self.search.textChanged.connect(self._filter)
        self.details = ElidedLabel(role="muted")
        self._for_selection = [
            button("Use for practice", self._toggle_practice, tip="Practice pictures are never analysed."),
            button("Remove", self._remove, tip="Takes the pictures out of the study. Their files stay."),
        ]
        self.norms = NormsQuestions(context.tasks)
        self.norms.changed.connect(self._norms_read)
        self._use = button("Use these norms", self._use_norms, "primary")
        self._norms_row = framed(row(self.norms, self._use, button("Cancel", lambda: self.norms.open(None))))
        self._norms_row.hide()
        self._measure = button("Measure brightness", self._measure_luminance, tip="Pairs are matched on it.")
        adding = button("Add pictures…", self.choose_pictures), button("Add norms…", self.choose_norms)
        collecting = button("Collect…", self.collect, tip="Fetches openly licensed photographs by word.")
        bottom = row(self.details, *self._for_selection)
        bottom.setStretch(0, 1)
        self._stack = QStackedLayout()
        self._stack.addWidget(
            EmptyState(
                "Drop a folder of pictures here",
                "Then drop a table of norms, with the columns picture and valence. The pictures stay where they are.",
                ("Add pictures…", self.choose_pictures),
                ("Add norms…", self.choose_norms),
                ("Collect by word…", self.collect),
            )
        )
        self._stack.addWidget(
            framed(column(row(*adding, collecting, self._measure, self.search), self.gallery, bottom))
        )
        self.setLayout(column(self._norms_row, self._stack, margin=12))

    def show_items(self, items: list[GalleryItem]) -> None:
        self._stack.setCurrentIndex(bool(items))
        self._items = items
        self._filter()

    def choose_pictures(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder of pictures"):
            self.add_pictures(folder)

    def collect(self) -> None:
        from app.workspace.design.collecting import CollectDialog

        dialog = CollectDialog(self, self._edits)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()

    def choose_norms(self) -> None:
        if path := dialogs.choose_file(self, "Choose a table of norms", TABLE_FILTER):
            self.add_norms(path)

    def add_pictures(self, folder: Path) -> None:
        self._edits.add(
            lambda study, progress: add_pictures(study, folder, progress), "Adding pictures", "the pictures"
        )

    def add_norms(self, path: Path) -> None:
        self.norms.open(path)

    def show_design(self) -> None:
        self._measure.setVisible(any(each.sha256 and each.luminance is None for each in self._edits.manifest.pictures))

    def _measure_luminance(self) -> None:
        is_paired = "match_luminance" in settings_in_use(self._edits.manifest)
        self._edits.add(measure_luminance, "Measuring brightness", *["the pictures that go together"] * is_paired)

    def _norms_read(self) -> None:
        needs_the_user = self.norms.asked or not self.norms.problem.isHidden()
        self._use.setEnabled(self.norms.table is not None)
        self._norms_row.setVisible(needs_the_user)
        if not needs_the_user:
            self._use_norms()

    def _use_norms(self) -> None:
        if table := self.norms.table:
            self.norms.open(None)
            self._edits.add(lambda study, _: add_norms(study, table), "Adding norms", "the pictures' classes")

    def _filter(self) -> None:
        needle = self.search.text()
        self.gallery.set_items([item for item in self._items if mentions(f"{item.key} {item.tip}", needle)])
        self._show_selection()

    def _chosen(self) -> list[Picture]:
        names = set(self.gallery.selected_keys())
        return (
            [picture for picture in self._context.state.study.manifest.pictures if picture.name in names]
            if names
            else []
        )

    def _show_selection(self) -> None:
        chosen = self._chosen()
        manifest = self._context.state.study.manifest
        for control in self._for_selection:
            control.setEnabled(bool(chosen))
        in_practice = bool(chosen) and all(picture.practice for picture in chosen)
        self._for_selection[0].setText("Use in the study" if in_practice else "Use for practice")
        if len(chosen) == 1:
            self.details.setText(f"{chosen[0].name}: {gallery_item(manifest, chosen[0]).tip}")
        elif chosen:
            self.details.setText(f"{counted(len(chosen), 'picture')} chosen")
        else:
            self.details.setText("Captions give valence on {:g}–{:g}, then tags.".format(*manifest.norms_scale))

    def _change_chosen(self, change: Callable[[Picture], Picture | None]) -> None:
        names = set(self.gallery.selected_keys())

        changed = (change(picture) if picture.name in names else picture for picture in self._edits.manifest.pictures)
        self._edits.set(pictures=[picture for picture in changed if picture is not None])

    def _toggle_practice(self) -> None:
        practice = not all(picture.practice for picture in self._chosen())
        self._change_chosen(lambda picture: picture.model_copy(update={"practice": practice}))

    def _remove(self) -> None:
        question = f"Take {counted(len(self._chosen()), 'picture')} out of the study, with norms and tags? Files stay."
        if dialogs.confirm(self, question, "Remove"):
            self._change_chosen(lambda picture: None)
