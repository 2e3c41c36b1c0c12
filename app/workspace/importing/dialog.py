"""Importing from the window: see what Foveal makes of each file, answer what it cannot know, then import."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QProgressBar, QTabWidget, QWidget

from analysis.readers.columns.layout import Layout
from analysis.readers.importing.importer import ImportResult, import_recordings
from analysis.readers.importing.preview import Preview, open_questions, preview_files, preview_in_study, preview_layout
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from app.workspace.importing.answers import Answers
from app.workspace.importing.rows import FirstRows, FoundTrials
from app.workspace.tasks import Tasks
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import (
    STRETCH,
    Choice,
    Label,
    button,
    column,
    resize_within_screen,
    row,
    scrolling,
    set_role,
)
from tracker.study.folder import Study

_TYPING_PAUSE_MS = 250
_MOST_NOTES = 4
_INVITATION = (
    "Add files from Tobii, EyeLink (ASC or Data Viewer), Gazepoint, PsychoPy, PyGaze, E-Prime or Titta, "
    "plain tables of samples, fixations or ratings, or the dataset_description.json of a BIDS data set."
)


class ImportDialog(QDialog):
    def __init__(self, study: Study, paths: Sequence[Path] = (), parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import recordings")
        self.study = study
        self.tasks = Tasks(self)
        self.paths: list[Path] = []
        self.imported: ImportResult | None = None
        self._read: tuple[object, Preview] | None = None  # The last reading, and the question that it answers.
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._build()
        self._pause.timeout.connect(self._refresh)
        self.answers.changed.connect(self._on_answer)
        self.files.activated.connect(self._refresh)
        self.tasks.changed.connect(self._show_progress)
        self.tasks.failed.connect(self._on_failed)
        resize_within_screen(self, 1080, 660)
        self.add_files(paths)

    def _build(self) -> None:
        self.files = Choice("File to preview")
        self.rows = FirstRows("The file's first rows")
        self.trials = FoundTrials("The trials found")
        self.views = QTabWidget()
        self.views.addTab(self.rows, "First rows")
        self.views.addTab(self.trials, "Trials")
        self.answers = Answers()
        self.files.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.kind = Label(role="heading")
        self.summary = Label(wrap=True)
        self.message = Label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.bar = QProgressBar(textVisible=False)
        self.bar.hide()
        self.add = button("Add files…", lambda: self.add_files(dialogs.choose_files(self, "Choose files to import")))
        self.remove = button("Remove", self._remove_file)
        self.cancel = button("Cancel", self.reject)
        self.start = button("Import", self._import, "primary")
        for each in (self.add, self.remove, self.cancel):
            each.setAutoDefault(False)
        self.start.setDefault(True)
        self.side = scrolling(self.answers)
        self.side.setFixedWidth(self.answers.minimumSizeHint().width() + 110)
        chooser = row(self.files, self.add, self.remove)
        chooser.setStretch(0, 1)
        middle = row(column(chooser, self.kind, self.views), self.side, spacing=16)
        buttons = row(self.answers.as_is, self.bar, STRETCH, self.cancel, self.start)
        layout = column(middle, self.summary, self.message, buttons, margin=16)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.answers.as_is.hide()

    def add_files(self, paths: Sequence[Path]) -> None:
        self._set_paths(list(dict.fromkeys([*self.paths, *paths])))

    def _remove_file(self) -> None:
        self.answers.forget_columns()
        self._set_paths([path for path in self.paths if path != self.files.value()])

    def _set_paths(self, paths: list[Path]) -> None:
        self.paths = paths
        self._read = None
        counts = [f"  ({number} of {len(paths)})" if len(paths) > 1 else "" for number in range(1, len(paths) + 1)]
        self.files.set_options({path: path.name + count for path, count in zip(paths, counts, strict=True)})
        self._refresh()

    def _on_answer(self) -> None:
        self.start.setEnabled(False)
        self.tasks.cancel("preview")
        self._pause.start()

    def _refresh(self) -> None:
        self.start.setEnabled(False)
        self._set_editable(True)
        if not self.paths:
            self.tasks.abandon()
            self._show_layout(None)
            self.trials.show_recording(None)
            self.summary.clear()
            self._say(_INVITATION, "muted")
            return
        path = self.files.value()
        options = self.answers.options()
        paths = tuple(self.paths)
        self.tasks.run("layout", lambda _: preview_layout(path, options), self._show_layout)
        question = paths, replace(options, placement=None, picture_px=None, scale=None, as_is=False, again=False)
        if self._read is not None and self._read[0] == question:
            self._on_read(question, options, self._read[1])
        else:
            self.summary.setText("Reading…")
            self.tasks.run(
                "preview", partial(preview_files, paths, options), partial(self._on_read, question, options), "Reading"
            )

    def _on_read(self, question: object, options: ReadOptions, read: Preview) -> None:
        self._read = question, read
        study = self.study
        fields = self.answers.screen_fields()
        self.tasks.run("preview", lambda _: preview_in_study(read, study, fields, options), self._show_preview)

    def _show_layout(self, layout: Layout | None) -> None:
        if layout is not None or not self.paths:
            self._name_format(
                "" if layout is None else "Columns not recognised" if layout.missing else layout.format.name
            )
        self.views.setTabVisible(0, layout is not None)
        self.rows.show_layout(layout)
        self.answers.show_layout(layout)

    def _name_format(self, name: str) -> None:
        self.kind.setText(name[:1].upper() + name[1:])

    def _show_preview(self, preview: Preview) -> None:
        recording = next((each for each in preview.recordings if each.path == self.files.value()), None)
        self.trials.show_recording(recording)
        if recording is not None or not self.views.isTabVisible(0):
            self._name_format(recording.format if recording else "")
        if preview.names is not None:
            self.answers.show_names(preview.names)
        self.summary.setText(preview.summary)
        if marked := self.answers.show_questions(open_questions(preview), preview.geometry):
            self.side.ensureWidgetVisible(marked, 0, 120)
        if isinstance(preview.problem, NeedsAnswer):
            is_doubt = "as_is" in preview.problem.fields
            advice = "Check the marked fields, or tick the box below." if is_doubt else "Fill in the marked fields."
            self._say(f"{preview.problem.problem} {advice}", "warning")
        elif preview.problem is not None:
            self._say(str(preview.problem), "bad")
        else:
            self._say(
                "\n".join(preview.notes[:_MOST_NOTES]) or "Ready to import.", "warning" if preview.notes else "good"
            )
        self.start.setEnabled(preview.problem is None)

    def _import(self) -> None:
        if self.imported is not None:
            self.accept()
        elif self._read is not None:
            self._set_editable(False)
            self.start.setEnabled(False)
            self._say("Importing…", "muted")
            answers = self.answers.screen_fields(), self.answers.options()
            work = partial(import_recordings, self.study, self._read[1].recordings, *answers)
            self.tasks.run("import", work, self._on_imported, "Importing")

    def _on_imported(self, result: ImportResult) -> None:
        self.imported = result
        self._say("\n".join(result.lines()[: _MOST_NOTES + 2]), "good")
        self.cancel.hide()
        self.start.setText("Done")
        self.start.setEnabled(True)
        self.start.setFocus()

    def _on_failed(self, message: str) -> None:
        self._set_editable(True)
        self._say(f"{message} Nothing was imported.", "bad")
        self.start.setEnabled(self._read is not None and self._read[1].problem is None)

    def _set_editable(self, editable: bool) -> None:
        self.add.setEnabled(editable)
        for each in (self.files, self.remove, self.answers, self.answers.as_is):
            each.setEnabled(editable and bool(self.paths))

    def _say(self, text: str, role: str) -> None:
        for path in self.paths:  # The list of files says where they are.
            text = text.replace(str(path), path.name)
        self.message.setText(re.sub(r" \(--[a-z-]+\)", "", text))  # The window has fields in place of flags.
        set_role(self.message, role)

    def _show_progress(self) -> None:
        running = self.tasks.titled()
        self.bar.setVisible(bool(running))
        for task in running:
            _, done, total = task.progress
            self.bar.setRange(0, total if total > 1 else 0)
            self.bar.setValue(done)

    def done(self, result: int) -> None:
        """However the dialog closes, work stops first. An import that is stopped leaves nothing behind."""
        self._pause.stop()
        self.tasks.abandon()
        self.tasks.join()
        super().done(result)
