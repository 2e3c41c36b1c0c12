"""The session's side of the console. The console draws in a process of its own, so it cannot delay a picture."""

import signal
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from tracker.channel import Channel, start_process, stop_process
from tracker.recorder.rig import Rig, Status
from tracker.study.screen import Placement, Screen

Command = Literal["pause", "continue", "recalibrate", "stop"]
_UPDATE_EVERY_US = 50_000


@dataclass(frozen=True)
class ConsoleSetup:
    participant: str
    kind: str  # `SessionInfo.kind`.
    screen: Screen
    monitor: int | None = None  # Qt's index of the monitor to open on.
    max_loss: float = 0.25


@dataclass(frozen=True)
class ConsoleView:
    """Where the session stands."""

    stage: str  # In plain words, such as "Calibration" or "Free viewing".
    trials_done: int = 0
    trials_planned: int = 0
    pictures: tuple[tuple[Path, Placement], ...] = ()
    target: tuple[float, float] | None = None
    needs_gaze: bool = False  # Lost gaze matters now, as in a trial and not in a break.
    paused: bool = False
    late_frames: int = 0  # So far in the session.
    validation: str = ""  # The latest verdict.
    alert: str = ""  # Such as "The participant needs you".
    summary: str = ""  # The quality summary, once the session has ended.


class ConsoleLink:
    """Nothing here waits for the console, and the session goes on if the console is closed or crashes."""

    def __init__(self, setup: ConsoleSetup) -> None:
        self._process, self._channel = start_process(_run, setup)
        self._sent_until_us = self._sent_at_us = 0
        self._view: ConsoleView | None = None

    def update(self, rig: Rig, status: Status, view: ConsoleView) -> None:
        """Call on every tick. Most calls return at once."""
        now_us = rig.now_us()
        if view == self._view and now_us - self._sent_at_us < _UPDATE_EVERY_US:
            return
        until_us = (status.last_sample_us or 0) + 1
        gaze = rig.recent_gaze(max(self._sent_until_us, until_us - 1_000_000), until_us)
        self._channel.send("update", view, status, gaze.tobytes(), droppable=True)
        self._view = view
        self._sent_at_us = now_us
        self._sent_until_us = until_us

    def commands(self) -> list[Command]:
        return [message[0] for message in self._channel.receive()]

    def close(self) -> None:
        self._channel.send("close")
        stop_process(self._process, self._channel, 3.0)


def _run(connection: Connection, setup: ConsoleSetup) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    channel = Channel(connection)
    from app.console.window import run_console

    run_console(channel, setup)
