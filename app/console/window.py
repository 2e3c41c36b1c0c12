"""The console's window."""

import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import psutil
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFormLayout, QProgressBar, QWidget

from app.console.alerts import HEAD_WORDS, Alerts
from app.console.link import Command, ConsoleSetup, ConsoleView
from app.console.traces import SPAN_US, Traces
from app.console.views import EYE_COLOURS, HeadView, ScreenView
from app.qt import start_qt
from app.workspace.preferences import Preferences
from app.workspace.theme import theme
from app.workspace.widgets.basics import STRETCH, ElidedLabel, Label, button, column, framed, row, set_role
from tracker.channel import Channel
from tracker.devices.positioning import head_hint
from tracker.recorder.rig import Status
from tracker.session.recent import RecentGaze
from tracker.session.tables import TABLES

REDRAW_MS = 66
_TRAIL_US = 500_000
_CONFIRM_MS = 4000


class Console(QWidget):
    def __init__(self, setup: ConsoleSetup, send: Callable[[Command], object]) -> None:
        # There is one keyboard, and it stays with the participant when the experimenter clicks here.
        super().__init__(None, Qt.WindowType.Window | Qt.WindowType.WindowDoesNotAcceptFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowTitle("Foveal console")
        theme().apply(self, Preferences().text("theme", "system"))
        self._send = send
        self._max_loss = setup.max_loss
        self._alerts = Alerts(setup.max_loss)
        self._gaze = RecentGaze(SPAN_US)
        self._view = ConsoleView("Starting")
        self._status = Status()
        self._heard_s = float("inf")
        self._screen = ScreenView(setup.screen)
        self._head = HeadView()
        self._traces = Traces(setup.screen)
        self.stage = ElidedLabel(role="title")
        self.alert = Label(wrap=True)
        self.summary = Label(wrap=True)
        self.figures = {name: Label() for name in ("Head", "Rate", "Loss", "Late frames")}
        self.verdict = Label(wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.count = Label(role="muted")
        self.pause = button("Pause", lambda: send("continue" if self._view.paused else "pause"), "primary")
        self.recalibrate = button("Recalibrate", lambda: send("recalibrate"))
        self.stop = button("Stop", self._ask_to_stop, tip="Ends the session and keeps the data.")
        self._stop_timer = QTimer(self, singleShot=True, interval=_CONFIRM_MS)
        self._stop_timer.timeout.connect(lambda: self.stop.setText("Stop"))
        self._lay_out(setup)

    def _lay_out(self, setup: ConsoleSetup) -> None:
        self.progress.setAccessibleName("Pictures shown")
        self.alert.setMinimumHeight(2 * self.fontMetrics().height() + 6)
        self.summary.setMargin(24)
        self.summary.hide()
        figures = QFormLayout()
        legend = row(spacing=14)
        for name, label in self.figures.items():
            figures.addRow(Label(name, "muted"), label)
        for eye, colour in EYE_COLOURS.items():
            dot = Label("●")
            dot.setStyleSheet(f"color: {colour}")
            legend.addLayout(row(dot, Label(f"{eye.capitalize()} eye", "muted"), spacing=4))
        side = framed(column(self._head, row(legend, STRETCH), figures, self.verdict, STRETCH, margin=12), "card")
        side.setFixedWidth(18 * self.fontMetrics().height())
        badge = [] if setup.kind == "real" else [Label(setup.kind.capitalize(), "badge")]
        top = row(self.stage, STRETCH, ElidedLabel(f"Participant {setup.participant}", "heading"), *badge)
        middle = row(framed(column(self._screen, self.summary, margin=8), "card"), side)
        bottom = row(self.progress, self.count, self.pause, self.recalibrate, self.stop)
        layout = column(top, self.alert, middle, framed(column(self._traces, margin=4), "card"), bottom, margin=12)
        layout.setStretch(2, 5)
        layout.setStretch(3, 2)
        self.setLayout(layout)

    def take(self, view: ConsoleView, status: Status, gaze: bytes) -> None:
        self._view = view
        self._status = status
        self._heard_s = time.monotonic()
        self._gaze.add(np.frombuffer(gaze, TABLES["gaze"].dtype))

    def redraw(self) -> None:
        view = self._view
        status = self._status
        end_us = (self._gaze.last_us or 0) + 1
        self._screen.present(view, self._gaze.between(end_us - (0 if status.tracker_problem else _TRAIL_US), end_us))
        self._traces.present(self._gaze.between(end_us - SPAN_US, end_us))
        self._head.present(status.head)
        self.stage.setText(view.stage)
        self.verdict.setText(view.validation)
        self.summary.setText(view.summary.replace("\n", "\n\n"))
        self._screen.setVisible(not view.summary)  # First, or the window would grow to hold both.
        self.summary.setVisible(bool(view.summary))
        self.progress.setRange(0, max(1, view.trials_planned))
        self.progress.setValue(view.trials_done)
        self.count.setText(f"{view.trials_done} of {view.trials_planned} trials")
        self.pause.setText("Continue" if view.paused else "Pause")
        for control in (self.pause, self.recalibrate, self.stop):
            control.setEnabled(not view.summary)
        self._show_figures(view, status)
        self._show_alert(self._alerts.current(view, status, time.monotonic(), self._heard_s))

    def _show_figures(self, view: ConsoleView, status: Status) -> None:
        hint = head_hint(status.head)
        has_gaze = status.last_sample_us is not None
        figures = {
            "Head": (HEAD_WORDS[hint] if has_gaze else "–", has_gaze and hint != "good"),
            "Rate": (f"{status.rate_hz:.0f} Hz" if has_gaze else "–", has_gaze and not status.steady),
            "Loss": (f"{status.loss:.0%}" if has_gaze else "–", has_gaze and status.loss > self._max_loss),
            "Late frames": (str(view.late_frames), view.late_frames > 0),
        }
        for name, (text, worrying) in figures.items():
            self.figures[name].setText(text)
            set_role(self.figures[name], "warning" if worrying else "")

    def _show_alert(self, problem: str) -> None:
        text = problem or "No problems."
        colours = theme().colours
        if text != self.alert.text():
            self.alert.setText(text)
            ink, fill = (colours.bad, colours.bad_fill) if problem else (colours.muted, colours.panel)
            weight = "bold" if problem else "normal"
            self.alert.setStyleSheet(
                f"color: {ink}; background: {fill}; font-weight: {weight}; padding: 0 12px; border-radius: 6px"
            )

    def _ask_to_stop(self) -> None:
        """A dialog would take the keyboard from the participant, so a second click confirms."""
        if self._stop_timer.isActive():
            self._send("stop")
        self.stop.setText("Click again to stop")
        self._stop_timer.start()


def run_console(channel: Channel, setup: ConsoleSetup) -> None:
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    application = start_qt()
    console = Console(setup, channel.send)
    monitors = application.screens()
    room = monitors[min(setup.monitor or 0, len(monitors) - 1)].availableGeometry()
    console.setGeometry(room.adjusted(30, 50, -30, -30))
    console.show()

    def tick() -> None:
        messages = channel.receive()
        if not channel.open or ("close",) in messages:
            application.quit()
            return
        for _, *update in messages:
            console.take(*update)
        console.redraw()

    timer = QTimer(console, interval=REDRAW_MS)
    timer.timeout.connect(tick)
    timer.start()
    application.exec()
