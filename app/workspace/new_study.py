"""The few things that a new study needs. Norms and all else are set in Design."""

from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from app.workspace.preferences import Preferences
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Choice, ElidedLabel, Label, button, column, row, set_role
from tracker.files import safe_stem
from tracker.study.folder import MANIFEST_NAME

PROTOCOLS = {
    "free-viewing": "Free viewing: 5 s picture, 2 s mask",
    "sam": "Ratings: 6 s picture, then a rating page",
    "combined": "Combined: free viewing, then ratings",
}


class NewStudyDialog(QDialog):
    def __init__(self, parent: QWidget, pictures: Path | None = None, recording: Path | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("New study")
        self.setMinimumWidth(560)
        self.name = QLineEdit(f"{source.stem} study" if (source := pictures or recording) else "My study")
        self.name.selectAll()
        self.location = QLineEdit(Preferences().text("studies", str(user_documents_path())))
        self.pictures = QLineEdit(str(pictures or ""), placeholderText="Optional: pictures can be added later")
        self.protocol = Choice("Protocol", PROTOCOLS)
        self.note = ElidedLabel()
        self.create_button = button("Create", self.accept, "primary")
        self.create_button.setDefault(True)
        form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow("Name", self.name)
        self.name.setAccessibleName("Name")
        self._add_folder(form, "Save in", self.location)
        self._add_folder(form, "Picture folder", self.pictures)
        form.addRow("Protocol", self.protocol)
        buttons = row(STRETCH, button("Cancel", self.reject), self.create_button)
        why = (
            [Label(f"{recording.name} is not a Foveal session, so it is imported into a study.", wrap=True)]
            if recording
            else []
        )
        self.setLayout(column(Label("New study", "title"), *why, form, self.note, buttons, margin=16, spacing=12))
        for field in (self.name, self.location, self.pictures):
            field.textChanged.connect(self._check)
        self._check()

    @property
    def folder(self) -> Path:
        return Path(self.location.text().strip()).expanduser().absolute() / safe_stem(self.name.text().strip())

    @property
    def picture_folder(self) -> Path | None:
        return Path(self.pictures.text().strip()).expanduser() if self.pictures.text().strip() else None

    def _add_folder(self, form: QFormLayout, caption: str, field: QLineEdit) -> None:
        def browse() -> None:
            field.setText(str(dialogs.choose_folder(self, caption) or field.text()))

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
        elif self.picture_folder and not self.picture_folder.is_dir():
            problem = "The picture folder does not exist."
        self.note.setText(problem or f"The study will be kept in {self.folder}")
        set_role(self.note, "bad" if problem else "muted")
        self.create_button.setEnabled(not problem)
