"""What the window's menus and start page do. Heavy modules load on the worker, not at start-up."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_documents_path
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout

from app.workspace.opening import LoneSession, is_foreign
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Label, button, column, row
from tracker.progress import Progress
from tracker.study.folder import MANIFEST_NAME, Study, open_study

if TYPE_CHECKING:
    from app.workspace.window import Window

BIDS_EXTRAS = {
    "demographics": "Demographics",
    "free-text": "Free-text answers",
    "dates": "Dates of the sessions",
    "paths": "Paths of the picture files",
    "serial-numbers": "Serial numbers of the trackers",
}
KEYS = {
    "Ctrl+1 to Ctrl+6": "Go to a step",
    "Space": "Play or pause the replay",
    ", and .": "Step one sample back or on",
    "[ and ]": "Go to the fixation before or after",
    "Page Up, Page Down": "Show the trial before or after",
    "+, − and 0": "Zoom the picture or the traces in, out, or to fit",
    "Ctrl+E": "Exclude the trial, or include it again",
    "Arrows, Shift+arrows": "Move or resize the chosen area; with none, pan the picture",
    "Delete": "Remove the chosen area",
    "Ctrl+Z, Ctrl+Shift+Z": "Undo or redo a change to areas or exclusions",
    "Enter": "Open the chosen row or picture",
    "S": "Sort a table by the chosen column",
    "Ctrl+C": "Copy the chosen rows",
}


def new_study(window: "Window", pictures: Path | None = None, recordings: list[Path] | None = None) -> None:
    from app.workspace.new_study import NewStudyDialog

    dialog = NewStudyDialog(window, window.tasks, pictures, recordings[0] if recordings else None)

    def begin() -> None:
        folder = dialog.folder
        choices = dialog.choices
        window.preferences.setValue("studies", str(folder.parent))

        def create(progress: Progress) -> tuple[Study, list[str]]:
            from tracker.study.new import create_study

            return create_study(folder, **choices, progress=progress)

        def show(made: tuple[Study, list[str]]) -> None:
            window.show_study(made[0], step="design")
            if not window.steps or window.steps.context.state.study is not made[0]:
                return
            window.steps.context.state.notes = made[1]
            window.steps.context.state.manifest_changed.emit()
            if recordings:
                window.go_to("review")
                import_files(window, recordings)

        window.tasks.run("open", create, show, "Making the study")

    dialog.accepted.connect(begin)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def open_demo(window: "Window", template: str = "") -> None:
    name = f"Foveal {template} demo" if template else "Foveal demo"
    folder = Path(window.preferences.text("studies", str(user_documents_path()))) / name

    def build(progress: Progress) -> Study:
        from app.demo.build import build_demo
        from app.demo.study import PAPERS

        return build_demo(folder, progress, protocol=template or PAPERS)

    window.tasks.run("open", build, window.show_study, "Building the demo")


def import_files(window: "Window", paths: list[Path] | None = None) -> None:
    if window.steps is None or isinstance(window.steps.context.state.study, LoneSession):
        new_study(window, recordings=paths)
        return
    state = window.steps.context.state

    def ask(_: object) -> None:
        from app.workspace.importing.dialog import ImportDialog

        dialog = ImportDialog(state.study, paths or (), window)
        dialog.finished.connect(lambda _: reload(window))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    window.tasks.run("dialog", lambda _: import_module("app.workspace.importing.dialog"), ask)


def export_bids(window: "Window") -> None:
    if window.steps is None:
        return
    study = window.steps.context.state.study
    dialog = QDialog(window)
    boxes = {key: QCheckBox(text) for key, text in BIDS_EXTRAS.items()}

    def begin() -> None:
        include = [key for key, box in boxes.items() if box.isChecked()]
        if not (folder := dialogs.choose_folder(window, "Choose an empty folder for the BIDS data set")):
            return

        def export(progress: Progress) -> str:
            from analysis.exports.bids import export_bids

            notes = export_bids(study, folder, include, progress=progress)
            return " ".join([f"Saved {folder}.", *(note for note in notes if "--include" not in note)])

        window.tasks.run("export", export, window.notify, "Exporting")

    note = Label("These could identify people, so they are left out unless you tick them.", "muted")
    buttons = row(STRETCH, button("Cancel", dialog.reject), button("Export…", dialog.accept, "primary"))
    dialog.setWindowTitle("Export as BIDS")
    dialog.setLayout(column(Label("Export as BIDS", "title"), note, *boxes.values(), buttons, margin=16))
    dialog.accepted.connect(begin)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def reload(window: "Window") -> None:
    """Take in what changed on the disk: an edited manifest, or sessions that were copied in."""
    if window.steps is None:
        return
    state = window.steps.context.state
    study = state.study

    def take(fresh: Study) -> None:
        if fresh.manifest != state.study.manifest:
            state.set_study(fresh)
        state.sessions_changed.emit()

    window.tasks.run("reload", lambda _: study if isinstance(study, LoneSession) else open_study(study.folder), take)


def show_folder(window: "Window") -> None:
    if window.steps:
        QDesktopServices.openUrl(QUrl.fromLocalFile(window.steps.context.state.study.folder.absolute()))


def take_drop(window: "Window", paths: list[Path]) -> None:
    """Studies and sessions open. The page in view may take anything else; failing that it is imported."""
    first = paths[0]
    steps = window.steps
    is_study = first.name == MANIFEST_NAME or (first / MANIFEST_NAME).is_file()
    page = steps.pages.get(steps.step) if steps else None
    if is_study or (first.is_file() and not is_foreign(first) and (len(paths) == 1 or steps is None)):
        window.open(first)
    elif page and page.drop(paths):
        return
    elif first.is_dir():
        new_study(window, first)
    else:
        import_files(window, paths)


def show_keys(window: "Window") -> None:
    dialog = QDialog(window)
    form = QFormLayout()
    dialog.setWindowTitle("Keys")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    form.setHorizontalSpacing(24)
    for keys, meaning in KEYS.items():
        form.addRow(Label(keys, "heading"), Label(meaning))
    dialog.setLayout(column(form, row(STRETCH, button("Close", dialog.accept)), margin=16))
    dialog.open()
