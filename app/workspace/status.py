"""Where the window reports: a banner for errors, and progress with Cancel in the status bar."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from app.log import log_path
from app.workspace.tasks import Tasks
from app.workspace.widgets.basics import Label, button, row, set_role


def open_log() -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(log_path() if log_path().exists() else log_path().parent))


class ErrorBanner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        set_role(self, "banner")
        self.message = Label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setMinimumWidth(100)
        layout = row(self.message, button("Open log", open_log), button("Dismiss", self.dismiss), margin=8)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def say(self, message: str) -> None:
        """An empty message takes the last one away."""
        self.message.setText(message)
        self.setVisible(bool(message))

    def dismiss(self) -> None:
        self.message.clear()
        self.hide()


class TaskBar(QWidget):
    """Shows the newest task that has a title."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self.label = Label()
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.bar.setFixedSize(180, 6)
        self.cancel = button("Cancel", self._cancel, "quiet")
        self.setLayout(row(self.label, self.bar, self.cancel))
        tasks.changed.connect(self._show)
        self.hide()

    def _show(self) -> None:
        running = self._tasks.titled()
        self.setVisible(bool(running))
        if running:
            stage, done, total = running[-1].progress
            self.label.setText((stage or running[-1].title) + (f" ({done:,} of {total:,})" if total > 1 else "…"))
            self.bar.setRange(0, total if total > 1 else 0)
            self.bar.setValue(done)

    def _cancel(self) -> None:
        for task in self._tasks.titled()[-1:]:
            self._tasks.cancel(task.key)
