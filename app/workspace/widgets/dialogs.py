"""Every file question goes through here, so it starts in the last folder used, and a test can answer it."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QFileDialog, QInputDialog, QMessageBox, QWidget

from app.workspace.preferences import Preferences
from app.workspace.state import State
from tracker.files import safe_stem


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return next(iter(_ask(parent, title, QFileDialog.FileMode.Directory)), None)


def choose_file(parent: QWidget, title: str, filters: str = "") -> Path | None:
    return next(iter(_ask(parent, title, QFileDialog.FileMode.ExistingFile, filters)), None)


def choose_files(parent: QWidget, title: str, filters: str = "") -> list[Path]:
    return _ask(parent, title, QFileDialog.FileMode.ExistingFiles, filters)


def choose_save_path(parent: QWidget, name: str, suffix: str) -> Path | None:
    """`name` is any text, made safe here. `suffix` has no dot."""
    filters = f"{suffix.upper()} (*.{suffix})"
    suggestion = f"{safe_stem(name)}.{suffix}"
    paths = _ask(parent, f"Save as {suffix.upper()}", QFileDialog.FileMode.AnyFile, filters, suggestion)
    # A picked session or manifest must never be replaced by a table or a figure.
    return next((p if p.suffix.lower() == f".{suffix}" else p.with_name(f"{p.name}.{suffix}") for p in paths), None)


def locate_pictures(parent: QWidget, state: State) -> None:
    if folder := choose_folder(parent, "Choose the folder that holds the pictures"):
        state.locate_pictures(folder)


def choose_colour(parent: QWidget, title: str, start: str) -> str | None:
    colour = QColorDialog.getColor(QColor(start), parent, title)
    return colour.name() if colour.isValid() else None


def ask_text(parent: QWidget, question: str) -> str | None:
    """None if it is cancelled."""
    text, accepted = QInputDialog.getText(parent, "Foveal", question)
    return text.strip() if accepted else None


def confirm(parent: QWidget, question: str, action: str) -> bool:
    """`action` is the text of the button that goes ahead. Cancel is the default."""
    cancel = QMessageBox.StandardButton.Cancel
    box = QMessageBox(QMessageBox.Icon.Question, "Foveal", question, cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    ahead = box.addButton(action, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(cancel)
    box.exec()
    box.deleteLater()
    return box.clickedButton() is ahead


def _ask(parent: QWidget, title: str, mode: QFileDialog.FileMode, filters: str = "", name: str = "") -> list[Path]:
    preferences = Preferences()
    dialog = QFileDialog(parent, title, preferences.text("folder", str(Path.home())), filters)
    dialog.setFileMode(mode)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly, mode == QFileDialog.FileMode.Directory)
    if name:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(name).suffix)
        dialog.selectFile(name)
    paths = [Path(path) for path in dialog.selectedFiles()] if dialog.exec() else []
    dialog.deleteLater()
    if paths:
        preferences.setValue("folder", str(paths[0].parent))
    return paths
