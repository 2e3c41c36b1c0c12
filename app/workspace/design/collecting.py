"""The dialog that asks which photographs to collect."""

import os

from PySide6.QtWidgets import QDialog, QPlainTextEdit, QSpinBox, QWidget

from analysis.pictures.collecting.collect import collect, words_in
from analysis.pictures.collecting.openverse import MAX_RESULTS, SERVICE
from app.workspace.design.edits import Edits
from app.workspace.widgets.basics import STRETCH, Choice, Label, button, column, row
from tracker.progress import Progress
from tracker.study.folder import Study
from tracker.study.new import add_pictures
from tracker.wording import counted

FOLDER_NAME = "collected"
_SOURCES = {"flickr": "Flickr", "wikimedia": "Wikimedia Commons", "any": "Any collection"}


class CollectDialog(QDialog):
    def __init__(self, parent: QWidget, edits: Edits) -> None:
        super().__init__(parent)
        self.setWindowTitle("Collect pictures")
        self._edits = edits
        self.words = QPlainTextEdit(placeholderText="joy\nfear\ncalm lake", tabChangesFocus=True)
        self.words.setAccessibleName("Words to search for")
        self.each = QSpinBox(minimum=1, maximum=MAX_RESULTS, value=20)
        self.each.setAccessibleName("Pictures for each word")
        self.source = Choice("Collection", _SOURCES)
        self.start = button("Collect", self._collect, "primary")
        self.total = Label(role="muted")
        about = Label(
            "Foveal sends these words to Openverse, and fetches the top openly licensed photographs into the study's "
            f"folder “{FOLDER_NAME}”, with their licences. If it stops, the same words carry on from there.",
            wrap=True,
        )
        options = row(self.each, Label("for each word, from"), self.source, STRETCH)
        buttons = row(self.total, STRETCH, button("Cancel", self.reject), self.start)
        self.setLayout(column(about, Label("Words, one a line"), self.words, options, buttons, margin=16))
        self.resize(520, 420)
        self.words.textChanged.connect(self._count)
        self.each.valueChanged.connect(self._count)
        self._count()

    def _count(self) -> None:
        words = words_in(self.words.toPlainText())
        self.start.setEnabled(bool(words))
        self.total.setText(f"Up to {counted(len(words) * self.each.value(), 'picture')}" if words else "")

    def _collect(self) -> None:
        request = words_in(self.words.toPlainText()), self.each.value(), self.source.value()

        def work(study: Study, progress: Progress) -> list[str]:
            service = os.environ.get("OPENVERSE_URL") or SERVICE
            collected = collect(study.folder / FOLDER_NAME, *request, service, progress)
            return collected.lines() + (add_pictures(study, collected.folder, progress) if collected.pictures else [])

        self._edits.add(work, "Collecting pictures", "the pictures")
        self.accept()
