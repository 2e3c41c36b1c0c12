"""The few things that a new study needs. All else is set in Design."""

from itertools import chain
from pathlib import Path
from typing import Any

from platformdirs import user_documents_path
from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from app.workspace.design.norms import TABLE_FILTER, NormsQuestions
from app.workspace.design.strip import Card, Strip
from app.workspace.design.thumbnails import slides_image
from app.workspace.preferences import Preferences
from app.workspace.tasks import Tasks
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Choice, ElidedLabel, Label, button, column, row, set_role
from tracker.files import safe_stem
from tracker.study.folder import MANIFEST_NAME
from tracker.study.languages.lookup import LANGUAGES
from tracker.study.manifest import Manifest
from tracker.study.model.settings import ProtocolSettings
from tracker.study.pictures.files import PICTURE_SUFFIXES
from tracker.study.planning.example import example_slides
from tracker.study.presets.catalogue import CATALOGUE
from tracker.study.presets.designs import design_of

_CARDS_IN_A_ROW = 4


def _path_in(field: QLineEdit) -> Path | None:
    return Path(field.text().strip()).expanduser() if field.text().strip() else None


def _protocol_cards() -> Strip:
    strip = Strip("Protocol", 204, 74)
    cards = []
    for name, entry in CATALOGUE.items():
        manifest = Manifest(protocol=ProtocolSettings.model_validate({"name": name, "gap_s": 0}))
        design = design_of(manifest)
        blocks = design.visits[0].trial_blocks.values()
        slides = [slide for block in blocks for slide in example_slides(manifest, design, block)]
        slides = slides if len(slides) <= 3 else [*slides[:2], slides[-1]]
        image = slides_image(slides, design, manifest.protocol.background, strip.image_size, lambda name: None)
        cards.append(Card(entry.title, entry.summary, image))
    strip.show_cards(cards, 0)
    strip.setWrapping(True)
    strip.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    rows = -(-len(cards) // _CARDS_IN_A_ROW)
    strip.setFixedSize(_CARDS_IN_A_ROW * strip.card_size.width() + 4, rows * strip.card_size.height() + 4)
    return strip


class NewStudyDialog(QDialog):
    def __init__(
        self, parent: QWidget, tasks: Tasks, pictures: Path | None = None, recording: Path | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("New study")
        self.protocol = _protocol_cards()
        self.location = QLineEdit(Preferences().text("studies", str(user_documents_path())))
        self.name = QLineEdit(
            self._free_name(f"{source.stem} study" if (source := pictures or recording) else "My study")
        )
        self.name.setAccessibleName("Name")
        self.name.selectAll()
        self.pictures = QLineEdit(str(pictures or ""), placeholderText="Drop it here, or add pictures later")
        self.norms = QLineEdit(placeholderText="Optional: drop a table of the pictures' valence, or of tags")
        self.questions = NormsQuestions(tasks)
        self.language = Choice("Language", LANGUAGES)
        self.note = ElidedLabel()
        self.create_button = button("Create", self.accept, "primary")
        self.create_button.setDefault(True)
        form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow("Name", row(self.name, Label("Participants read"), self.language))
        self._add_path(form, "Save in", self.location)
        self._add_path(form, "Picture folder", self.pictures)
        self._add_path(form, "Norms", self.norms, TABLE_FILTER)
        form.addRow("", self.questions)
        buttons = row(self.note, button("Cancel", self.reject), self.create_button)
        buttons.setStretch(0, 1)
        why = f"{recording.name} is not a Foveal session, so it is imported into a study." if recording else ""
        heading = row(Label("New study", "title"), Label(why or "Choose what a trial looks like.", "muted"), STRETCH)
        self.setLayout(column(heading, self.protocol, form, STRETCH, buttons, margin=16))
        for field in (self.name, self.location, self.pictures):
            field.textChanged.connect(self._check)
        self.norms.textChanged.connect(self._read_norms)
        self.questions.changed.connect(self._check)
        self.finished.connect(self.questions.stop)
        self.setAcceptDrops(True)
        for field in (self.name, self.pictures, self.norms, self.location):
            field.setAcceptDrops(False)  # It would take the file's URL as text.
        self.name.setFocus()
        self._check()

    @property
    def choices(self) -> dict[str, Any]:
        """For `create_study`."""
        return {
            "title": self.name.text().strip(),
            "protocol": list(CATALOGUE)[self.protocol.currentRow()],
            "pictures": _path_in(self.pictures),
            "norms": self.questions.table,
            "language": self.language.value(),
        }

    @property
    def folder(self) -> Path:
        return self._folder_for(self.name.text())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        for path in (Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()):
            if path.is_dir():
                is_on_location = self.childAt(event.position().toPoint()) is self.location
                (self.location if is_on_location else self.pictures).setText(str(path))
            elif path.suffix.lower() in PICTURE_SUFFIXES:
                self.pictures.setText(str(path.parent))
            else:
                self.norms.setText(str(path))

    def _folder_for(self, name: str) -> Path:
        return (_path_in(self.location) or Path()).absolute() / safe_stem(name.strip())

    def _free_name(self, wanted: str) -> str:
        names = chain([wanted], (f"{wanted} {number}" for number in range(2, 100)))
        return next((name for name in names if not (self._folder_for(name) / MANIFEST_NAME).exists()), wanted)

    def _read_norms(self) -> None:
        path = _path_in(self.norms)
        self.questions.open(path if path and path.is_file() else None)

    def _add_path(self, form: QFormLayout, caption: str, field: QLineEdit, files: str = "") -> None:
        def browse() -> None:
            path = dialogs.choose_file(self, caption, files) if files else dialogs.choose_folder(self, caption)
            field.setText(str(path or field.text()))

        field.setAccessibleName(caption)
        chooser = button("Browse…", browse)
        chooser.setAccessibleName(f"Browse: {caption}")
        form.addRow(caption, row(field, chooser))

    def _check(self) -> None:
        problem = ""
        if not self.name.text().strip() or not self.location.text().strip():
            problem = "Give the study a name and a place."
        elif (self.folder / MANIFEST_NAME).exists():
            problem = "A study of this name is there already. Choose another name."
        elif (pictures := _path_in(self.pictures)) and not pictures.is_dir():
            problem = "The picture folder does not exist."
        elif (norms := _path_in(self.norms)) and not norms.is_file():
            problem = "The table of norms does not exist."
        is_waiting = self.questions.path is not None and self.questions.table is None
        self.note.setText(problem or f"The study will be kept in {self.folder}")
        set_role(self.note, "bad" if problem else "muted")
        self.create_button.setEnabled(not problem and not is_waiting)
