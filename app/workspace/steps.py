"""An open study: the row of steps, and each step's page, made when it is first wanted."""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from app.workspace.opening import LoneSession
from app.workspace.page import STEPS, Context, Page
from app.workspace.widgets.basics import STRETCH, ElidedLabel, EmptyState, column, framed, row, set_role

# Between building a page and first showing it, so that waiting keys and clicks are answered.
_BREATHER_S = 0.015


class Steps(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.pages: dict[str, Page] = {}
        self.names = ("review",) if isinstance(context.state.study, LoneSession) else STEPS
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Steps")
        set_role(self.tabs, "steps")
        for name in self.names:
            self.tabs.addTab(name.capitalize())
        self.title = ElidedLabel(role="heading")
        self.waiting = EmptyState()
        self._stack = QStackedWidget()
        self._stack.addWidget(self.waiting)
        bar = row(self.tabs, STRETCH, self.title)
        bar.setContentsMargins(4, 0, 14, 0)
        layout = column(framed(bar, "bar"), self._stack, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.tabs.currentChanged.connect(self._tab_chosen)
        state = context.state
        state.manifest_changed.connect(self._show_title)
        state.trial_requested.connect(lambda *trial: self.go_to("review", lambda page: page.show_trial(*trial)))
        state.picture_requested.connect(lambda name: self.go_to("review", lambda page: page.show_picture(name)))
        self._show_title()

    @property
    def step(self) -> str:
        return self.names[self.tabs.currentIndex()]

    def go_to(self, step: str, then: Callable[[Any], object] = lambda page: None) -> None:
        if step not in self.names:
            return
        self.tabs.blockSignals(True)
        self.tabs.setCurrentIndex(self.names.index(step))
        self.tabs.blockSignals(False)

        tasks = self.context.tasks
        module = f"app.workspace.{step}.page"

        def show(_: object = None) -> None:
            then(self.pages[step])
            self._stack.setCurrentWidget(self.pages[step])

        def build(_: object) -> None:
            self.pages[step] = getattr(import_module(module), f"{step.capitalize()}Page")(self.context)
            self._stack.addWidget(self.pages[step])
            tasks.run("page", lambda _: time.sleep(_BREATHER_S), show)

        if step in self.pages:
            tasks.cancel("page")
            show()
        else:
            self.waiting.say("", "Loading…")
            self._stack.setCurrentWidget(self.waiting)
            tasks.run(
                "page",
                lambda _: import_module(module),
                build,
                failed=partial(self.waiting.say, "This step cannot open"),
            )

    def _tab_chosen(self, index: int) -> None:
        self.go_to(self.names[index])

    def _show_title(self) -> None:
        study = self.context.state.study
        self.title.setText(study.path.name if isinstance(study, LoneSession) else study.manifest.title)
        self.window().setWindowTitle(f"{self.title.text()} – Foveal")
