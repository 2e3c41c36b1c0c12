import shutil

import pytest
from PySide6.QtCore import QEvent, QMimeData, QObject, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDropEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QSlider,
    QWidget,
)

from analysis.exports.bids import ON_REQUEST
from app.workspace import commands
from app.workspace.importing.dialog import ImportDialog
from app.workspace.opening import open_path
from app.workspace.page import STEPS
from app.workspace.theme import DARK, LIGHT, theme
from app.workspace.window import Window
from tests.workspace.conftest import draw_pictures, write_session
from tests.workspace.fixtures import press
from tracker.study.manifest import Picture


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    )


def test_a_first_window_leaves_room_for_its_title_bar(qtbot, tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEAL_SETTINGS", str(tmp_path / "new.ini"))
    qtbot.addWidget(window := Window())
    assert window.height() <= window.screen().availableSize().height() - 40


def test_a_session_in_a_study_opens_the_study_at_that_session(window, study):
    drop(window, study.sessions_dir / "P10.h5")
    assert window.steps.names == STEPS
    assert window.steps.pages["review"].replay.subtitle.text() == "P10, trial 0"


def test_a_lone_session_shows_its_gaze_and_leaves_nothing_behind(window, study, tmp_path, answers):
    (tmp_path / "mail" / "in").mkdir(parents=True)
    lone = shutil.copy(study.sessions_dir / "P2.h5", tmp_path / "mail" / "in" / "P2.h5")
    answers.paths.append(lone)
    press(window, "Open a session")
    replay = window.steps.pages["review"].replay
    assert window.steps.names == ("review",)
    assert len(replay.trial.fixations) == 5
    assert "not found" in replay.problem.text()
    assert list(lone.parent.iterdir()) == [lone]

    answers.paths.append(study.folder / "pictures")
    press(window, "Locate pictures…")
    assert replay.trial.backdrop.image.pixelColor(0, 0) == QColor(200, 30, 30)
    assert not replay.problem.isVisible()


@pytest.mark.parametrize("path", ["//server/share/a.png", "C:/Users/a.png", "/etc/a.png"])
def test_a_lone_session_never_sends_foveal_to_another_drive(study, tmp_path, path):
    lone, _ = open_path(shutil.copy(study.sessions_dir / "P2.h5", tmp_path / "P2.h5"))
    assert lone.picture_path(Picture(path=path)) == tmp_path / "a.png"


@pytest.mark.parametrize(
    ("name", "words"), [("gone", "does not exist"), ("text.h5", "not an HDF5 file"), (".", "not a study")]
)
def test_a_wrong_path_is_explained_and_the_open_study_stays(window, study, tmp_path, foveal, name, words):
    (tmp_path / "text.h5").write_text("hello")
    window.open(study.folder)
    window.open(tmp_path / name)
    assert words in window.banner.message.text()
    assert window.steps.context.state.study.folder == study.folder
    press(window, "Dismiss")
    result = foveal(tmp_path / name)
    assert result.status == 1
    assert words in result.err


def test_another_programs_file_leads_to_a_new_study_and_the_import_dialog(window, tmp_path, qtbot, answers):
    (tmp_path / "P7.csv").write_text("participant,picture,x,y,duration_ms\nP7,a.png,10,20,300\n")
    drop(window, tmp_path / "P7.csv")
    press(window, "Create")
    dialog = window.findChild(ImportDialog)
    for text in ("Import", "Done"):
        qtbot.waitUntil(lambda: dialog.start.isEnabled() and not dialog.tasks.busy(), timeout=60_000)
        press(dialog, text)
    assert window.steps.context.state.study.folder == tmp_path / "P7 study"
    assert window.steps.pages["review"].replay.trial.fixations[["x", "y"]].to_numpy().tolist() == [[10, 20]]

    answers.paths.append(draw_pictures(tmp_path / "found"))
    press(window, "Locate pictures…")
    assert window.steps.pages["review"].replay.trial.size == (400, 300)


def test_recent_studies_theme_and_layers_are_remembered(window, study, qtbot):
    window.open(study.folder)
    press(window, "Spotlight")
    window.set_theme("dark")
    window.close()
    again = Window(synchronous=True)
    qtbot.addWidget(again)
    again.show()
    assert theme().colours is DARK
    recent = again.start.recent
    qtbot.mouseClick(recent.viewport(), Qt.MouseButton.LeftButton, pos=recent.visualItemRect(recent.item(0)).center())
    assert "spotlight" in again.steps.pages["review"].replay.sidebar.shown_layers()
    again.set_theme("light")
    assert theme().colours is LIGHT
    again.close()


def test_reloading_takes_in_a_copied_session(window, study):
    window.open(study.folder)
    write_session(study, "P1")
    commands.reload(window)
    assert window.steps.pages["review"].lists.sessions.model.frame["participant"].tolist() == ["P1", "P2", "P10"]


def test_bids_export_offers_every_extra_and_writes_a_data_set(window, study, tmp_path, answers):
    assert tuple(commands.BIDS_EXTRAS) == tuple(ON_REQUEST)
    window.open(study.folder)
    commands.export_bids(window)
    answers.paths.append(tmp_path / "bids")
    press(window, "Export…")
    assert (tmp_path / "bids" / "sub-P2").is_dir()


class StrayWindows(QObject):
    """A widget shown before it has a parent flashes up as a window of its own."""

    found = ()

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Show and isinstance(watched, QWidget) and watched.isWindow():
            self.found += (type(watched).__name__,)
        return False


def unnamed_controls(page):
    kinds = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QSlider)
    parts = (QAbstractSpinBox, QComboBox, QLineEdit)  # Of a named control.
    return [
        f"{type(widget).__name__} in {type(widget.parent()).__name__}"
        for widget in page.findChildren(QWidget)
        if isinstance(widget, kinds) and widget.isVisible() and not isinstance(widget, QHeaderView)
        if not isinstance(widget.parent(), parts) and not widget.accessibleName()
        if not (isinstance(widget, QAbstractButton) and widget.text())
    ]


def test_review_and_analyse_fit_a_small_screen_and_name_their_controls(window, simulated, qapp):
    stray = StrayWindows()
    qapp.installEventFilter(stray)
    window.open(simulated.folder)
    window.go_to("analyse")
    qapp.removeEventFilter(stray)
    assert stray.found == ()
    pages = window.steps.pages
    for step, show, views in (
        ("review", pages["review"].tabs.setCurrentIndex, range(3)),
        ("analyse", pages["analyse"].nav.setCurrentRow, (1, 2, 3)),
    ):
        window.go_to(step)
        for view in views:
            show(view)
            qapp.processEvents()
            assert unnamed_controls(pages[step]) == []
    assert window.minimumSizeHint().width() <= 1366
    assert window.minimumSizeHint().height() <= 700
