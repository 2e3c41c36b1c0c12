"""How a step plugs into the window.

`app/workspace/<step>/page.py` defines `<Step>Page(Page)`. It is imported off the UI thread when first wanted, so
it may import heavy modules, but must make no Qt object while it is imported.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from app.workspace.preferences import Preferences
from app.workspace.state import State
from app.workspace.tasks import Tasks

STEPS = ("design", "record", "review", "analyse", "features", "classify")


@dataclass(frozen=True)
class Context:
    state: State
    tasks: Tasks
    preferences: Preferences
    show_error: Callable[[str], None]  # A banner that stays until it is dismissed.
    notify: Callable[[str], None]  # A passing line in the status bar.
    go_to: Callable[[str], None]  # One of STEPS.
    import_files: Callable[[], None]


class Page(QWidget):
    """A page lives as long as its study is open. An error raised in one of its slots shows as a banner."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.state = context.state
        self.tasks = context.tasks
        self._stale = True
        for event in (self.state.manifest_changed, self.state.sessions_changed, self.state.settings_changed):
            event.connect(self.invalidate)

    def refresh(self) -> None:
        """Show the study as it is now. Called when the page is in view and the study is new to it or has changed."""

    def can_close(self) -> bool:
        """Whether the study may be closed now. A page may ask the user, or save what is pending."""
        return True

    def shut_down(self) -> None:
        """Stop timers and processes. The page is about to be deleted."""

    def drop(self, paths: list[Path]) -> bool:
        """Take files dropped on the window while this page shows. False leaves them to be opened or imported."""
        return False

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self.invalidate()
