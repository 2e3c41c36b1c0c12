"""The study's pictures as thumbnails, with their norms and tags."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QStackedLayout, QWidget

from analysis.readers.norms.reader import ScaleNeeded, parse_scale, read_norms
from analysis.report.content import CLASS_COLOURS
from app.workspace.design.edits import Edit, Edits
from app.workspace.page import Context
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Choice, ElidedLabel, EmptyState, Label, button, column, framed, row
from app.workspace.widgets.gallery import Gallery, GalleryItem
from app.workspace.widgets.table_model import mentions
from tracker.progress import Progress
from tracker.study.folder import Study
from tracker.study.manifest import Manifest, Picture
from tracker.study.new import add_norms, add_pictures
from tracker.wording import counted

NORMS_FILTER = "Tables (*.csv *.tsv *.txt *.xlsx);;All files (*)"
SCALES = ("1-9", "1-7", "1-5", "0-10", "0-100")


def gallery_item(manifest: Manifest, picture: Picture) -> GalleryItem:
    tags = {name: f"{value:g}" if isinstance(value, float) else value for name, value in picture.tags.items()}
    valence, kind = picture.norms.valence, manifest.valence_class(picture)
    caption = ["practice"] * picture.practice + ["no norms" if valence is None else f"{valence:.1f}", *tags.values()]
    facts = {name.replace("_", " "): f"{value:.2f}" for name, value in picture.norms if value is not None} | tags
    size = manifest.size_of(picture)
    about = [kind, size and f"{size[0]} × {size[1]} pixels", *(f"{name}: {value}" for name, value in facts.items())]
    return GalleryItem(picture.name, " · ".join(caption), CLASS_COLOURS.get(kind or ""), ", ".join(filter(None, about)))


class PicturesTab(QWidget):
    def __init__(self, context: Context, edits: Edits) -> None:
        super().__init__()
        self._context, self._edits = context, edits
        self._items: list[GalleryItem] = []
        self._waiting_norms: Path | None = None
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
        self.scale = Choice("The norms' scale", {scale: scale for scale in SCALES})
        self.scale.setEditable(True)
        self.scale.setMinimumContentsLength(8)
        self.scale.setCurrentIndex(-1)
        use = button("Use these norms", self._use_scale, "primary")
        use.setEnabled(False)
        self.scale.currentTextChanged.connect(lambda text: use.setEnabled(bool(text.strip())))
        question = Label("What range could the ratings in this table take?")
        self._scale_row = framed(row(question, self.scale, use, STRETCH))
        self._scale_row.hide()
        adding = button("Add pictures…", self.choose_pictures), button("Add norms…", self.choose_norms)
        bottom = row(self.details, *self._for_selection)
        bottom.setStretch(0, 1)
        self._stack = QStackedLayout()
        self._stack.addWidget(
            EmptyState(
                "Drop a folder of pictures here",
                "Then drop a table of norms, with the columns picture and valence. The pictures stay where they are.",
                ("Add pictures…", self.choose_pictures),
                ("Add norms…", self.choose_norms),
            )
        )
        self._stack.addWidget(framed(column(row(*adding, self.search), self.gallery, bottom)))
        self.setLayout(column(self._scale_row, self._stack, margin=12))

    def show_items(self, items: list[GalleryItem]) -> None:
        self._stack.setCurrentIndex(bool(items))
        self._items = items
        self._filter()

    def choose_pictures(self) -> None:
        if folder := dialogs.choose_folder(self, "Choose a folder of pictures"):
            self.add_pictures(folder)

    def choose_norms(self) -> None:
        if path := dialogs.choose_file(self, "Choose a table of norms", NORMS_FILTER):
            self.add_norms(path)

    def add_pictures(self, folder: Path) -> None:
        self._edits.add(lambda study, progress: add_pictures(study, folder, progress), "Adding pictures")

    def add_norms(self, path: Path, scale: tuple[float, float] | None = None) -> None:
        """A wrong scale would change pictures' classes, so it is asked for unless the table is of a known kind."""

        def read(progress: Progress) -> Edit | None:
            try:
                table = read_norms(path, scale)
            except ScaleNeeded:
                return None
            return lambda study, _: add_norms(study, table)

        def use(edit: Edit | None) -> None:
            self._waiting_norms = path
            self._scale_row.setVisible(edit is None)
            if edit is None:
                self.scale.setFocus()
            else:
                self._edits.add(edit, "Adding norms")

        self._context.tasks.run("read norms", read, use, "Reading the norms")

    def _use_scale(self) -> None:
        if self._waiting_norms is not None:
            self.add_norms(self._waiting_norms, parse_scale(self.scale.currentText()))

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
        chosen, manifest = self._chosen(), self._context.state.study.manifest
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

        def edit(study: Study, progress: Progress) -> list[str]:
            changed = (change(picture) if picture.name in names else picture for picture in study.manifest.pictures)
            study.manifest.pictures = [picture for picture in changed if picture is not None]
            study.save()
            return []

        self._edits.add(edit)

    def _toggle_practice(self) -> None:
        practice = not all(picture.practice for picture in self._chosen())
        self._change_chosen(lambda picture: picture.model_copy(update={"practice": practice}))

    def _remove(self) -> None:
        question = f"Take {counted(len(self._chosen()), 'picture')} out of the study, with norms and tags? Files stay."
        if dialogs.confirm(self, question, "Remove"):
            self._change_chosen(lambda picture: None)
