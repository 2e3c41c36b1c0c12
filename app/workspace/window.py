"""The window: a start page, then the steps of one study."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from app.workspace import commands
from app.workspace.opening import LoneSession, is_foreign, open_path
from app.workspace.page import STEPS, Context
from app.workspace.preferences import Preferences
from app.workspace.start import StartPage
from app.workspace.state import State
from app.workspace.status import ErrorBanner, TaskBar, open_log
from app.workspace.steps import Steps
from app.workspace.tasks import Tasks
from app.workspace.theme import CHOICES, theme
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import column, framed, resize_within_screen
from tracker.study.folder import Study

NOTICE_MS = 10_000


class Window(QMainWindow):
    def __init__(self, synchronous: bool = False) -> None:
        super().__init__()
        self.preferences = Preferences()
        self.tasks = Tasks(self, synchronous)
        self.steps: Steps | None = None
        self._apply_theme()
        self.banner = ErrorBanner()
        self.start = StartPage(
            [
                (
                    "New study",
                    "Start from a folder of pictures and a table of norms.",
                    partial(commands.new_study, self),
                ),
                ("Open a study", "Design, record, review and analyse it.", self.choose_study),
                ("Open a session", "Replay one recording, such as a file from a colleague.", self.choose_session),
                (
                    "Try the demo",
                    "Free viewing and ratings, by simulated observers. Needs no tracker.",
                    partial(commands.open_demo, self),
                ),
                (
                    "Try a dot-probe study",
                    "Pairs of pictures, reaction times and attention bias, also simulated.",
                    partial(commands.open_demo, self, "dot-probe"),
                ),
            ]
        )
        self.start.recent_chosen.connect(self.open)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.start)
        layout = column(self.banner, self._stack, spacing=0)
        layout.setStretch(1, 1)
        self.setCentralWidget(framed(layout))
        self.task_bar = TaskBar(self.tasks)
        self.statusBar().addPermanentWidget(self.task_bar)
        self.statusBar().setMinimumHeight(self.fontMetrics().height() + 13)
        self.tasks.failed.connect(self.banner.say)
        self._build_menus()
        self._show_start()
        self.setAcceptDrops(True)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        if not self.restoreGeometry(self.preferences.data("layout/window")):
            resize_within_screen(self, 1440, 900)

    def open(self, path: Path) -> None:
        """Open a study or a session file. Another program's file is offered for import."""
        if is_foreign(path):
            commands.import_files(self, [path])
        else:
            self.tasks.run("open", lambda _: open_path(path), lambda found: self.show_study(*found), "Opening")

    def choose_study(self) -> None:
        if folder := dialogs.choose_folder(self, "Open a study's folder"):
            self.open(folder)

    def choose_session(self) -> None:
        if path := dialogs.choose_file(
            self, "Open a session", "Foveal sessions (*.h5 *.journal);;Other recordings (*)"
        ):
            self.open(path)

    def show_study(self, study: Study, session: str | None = None, step: str | None = None) -> None:
        if not self.close_study():
            return
        context = Context(
            State(study),
            self.tasks,
            self.preferences,
            self.banner.say,
            self.notify,
            self.go_to,
            partial(commands.import_files, self),
        )
        self.steps = Steps(context)
        self._stack.setCurrentIndex(self._stack.addWidget(self.steps))
        self.setWindowTitle(self.steps.windowTitle())
        self.preferences.add_recent(study.path if isinstance(study, LoneSession) else study.folder.absolute())
        self._enable_actions()
        if session:
            context.state.open_trial(session)
        else:
            self.go_to(step or ("review" if study.session_paths() else "design"))

    def close_study(self) -> bool:
        """False if a page objects, as Record does during a session."""
        if self.steps is not None:
            pages = list(self.steps.pages.values())
            if not all(page.can_close() for page in pages):
                return False
            for page in pages:
                page.shut_down()
            self.tasks.abandon()
            self._stack.removeWidget(self.steps)
            self.steps.deleteLater()
            self.steps = None
        self.banner.dismiss()
        self._show_start()
        return True

    def go_to(self, step: str) -> None:
        if self.steps is not None:
            self.steps.go_to(step)

    def notify(self, text: str) -> None:
        if text:
            self.statusBar().showMessage(text, NOTICE_MS)

    def set_theme(self, choice: str) -> None:
        self.preferences.setValue("theme", choice)
        self._apply_theme()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        commands.take_drop(self, [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.close_study():
            event.ignore()
            return
        self.preferences.setValue("layout/window", self.saveGeometry())
        self.preferences.sync()
        self.statusBar().clearMessage()
        self.hide()
        self.tasks.abandon()
        self.tasks.join()

    def _apply_theme(self) -> None:
        theme().apply(self, self.preferences.text("theme", "system"))

    def _show_start(self) -> None:
        self.start.set_recent(self.preferences.recent())
        self.setWindowTitle("Foveal")
        self._enable_actions()

    def _enable_actions(self) -> None:
        for action in self._study_actions:
            action.setEnabled(self.steps is not None and self.steps.names == STEPS)
        for action in self._open_actions:
            action.setEnabled(self.steps is not None)

    def _fill_recent(self) -> None:
        self._recent_menu.clear()
        for path in self.preferences.recent():
            self._recent_menu.addAction(str(path).replace("&", "&&"), partial(self.open, path))

    def _build_menus(self) -> None:
        def command(function: Callable[["Window"], None]) -> Callable[[], None]:
            return lambda: function(self)

        keys = QKeySequence.StandardKey
        file, view, help_menu = (self.menuBar().addMenu(name) for name in ("&File", "&View", "&Help"))
        file.addAction("&New study…", keys.New, command(commands.new_study))
        file.addAction("&Open study…", keys.Open, self.choose_study)
        file.addAction("Open &session…", "Ctrl+Shift+O", self.choose_session)
        self._recent_menu = file.addMenu("Open &recent")
        self._recent_menu.aboutToShow.connect(self._fill_recent)
        file.addAction("Open the &demo", command(commands.open_demo))
        file.addSeparator()
        self._study_actions = [
            file.addAction("&Import recordings…", "Ctrl+I", command(commands.import_files)),
            file.addAction("&Export as BIDS…", command(commands.export_bids)),
            file.addAction("Show the study's &folder", command(commands.show_folder)),
        ]
        file.addSeparator()
        self._open_actions = [
            file.addAction("Re&load from disk", "F5", command(commands.reload)),
            file.addAction("&Close", keys.Close, self.close_study),
        ]
        file.addAction("&Quit", "Ctrl+Q", self.close)
        for number, step in enumerate(STEPS, 1):
            self._study_actions.append(view.addAction(step.capitalize(), f"Ctrl+{number}", partial(self.go_to, step)))
        view.addSeparator()
        themes = view.addMenu("&Theme")
        group = QActionGroup(self)
        for choice in CHOICES:
            action = group.addAction(themes.addAction(f"&{choice.capitalize()}", partial(self.set_theme, choice)))
            action.setCheckable(True)
            action.setChecked(choice == self.preferences.text("theme", "system"))
        help_menu.addAction("&Keys", "F1", command(commands.show_keys))
        help_menu.addAction("Open the &log", open_log)
