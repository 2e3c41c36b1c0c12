"""What runs inside the recorder's process. It has no window, so nothing keeps it from the device."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

import numpy as np

from tracker.channel import Channel, raise_priority
from tracker.devices.base import Tracker, TrackerNotFound, clock_offset_us
from tracker.errors import FovealError
from tracker.recorder.recorder import Recorder
from tracker.session.info import SessionInfo
from tracker.session.recent import join_gaze

POLL_S = 0.01
_GATED_POLL_S = 0.001  # While a slide waits for gaze.
_CLOCK_EVERY_S = 1.0
# A disk may take long to finish a session. After this, the journal is left to do it and the device is freed.
CLOSE_WITHIN_S = 60.0
_ANSWERS = {"begin": "begun", "stream_gaze": "streaming"}  # To the requests that the window waits for.


def serve(connection: Connection, build_tracker: Callable[[], Tracker]) -> None:
    # Ctrl+C reaches every process of a terminal. The window decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    raise_priority()
    sys.setswitchinterval(0.001)  # A device's callback would otherwise wait up to 5 ms for its turn.
    channel = Channel(connection)
    try:
        recorder = Recorder(build_tracker())
        try:
            _Server(recorder, channel).run(stop)
        finally:
            deadline = threading.Timer(CLOSE_WITHIN_S, os._exit, [1])
            deadline.start()
            recorder.close()
        channel.send("closed")
    except Exception as error:
        channel.send("not found" if isinstance(error, TrackerNotFound) else "failed", _describe(error))
    channel.finish_sending()
    os._exit(0)  # A device's native threads must not keep the process alive.


def _describe(error: Exception) -> str:
    if isinstance(error, FovealError):
        return str(error)
    return f"The recorder stopped ({type(error).__name__}: {error}). What was recorded until then is safe."


class _Server:
    def __init__(self, recorder: Recorder, channel: Channel) -> None:
        self._recorder = recorder
        self._channel = channel
        self._info: SessionInfo | None = None
        self._step: int | None = None
        self._poll_s = POLL_S
        self._fresh: list[np.ndarray] = []
        recorder.on_gaze = self._fresh.append

    def run(self, stop: threading.Event) -> None:
        recorder = self._recorder
        channel = self._channel
        gc.freeze()  # Later collections then skip all that was imported, and stay short.
        channel.send("clock", clock_offset_us(recorder.now_us))
        channel.send("ready", recorder.source, recorder.calibrates, recorder.streams_gaze, recorder.device)
        device = recorder.device
        next_clock_s = next_poll_s = 0.0
        while channel.open and not stop.is_set():
            for name, *arguments in channel.receive(max(0.0, next_poll_s - time.perf_counter())):
                if name == "close":
                    return
                self._obey(name, arguments)
            if self._step is not None and (result := recorder.step_result()) is not None:
                channel.send("step", self._step, result)
                self._step = None
            if (now_s := time.perf_counter()) < next_poll_s:
                continue
            next_poll_s = now_s + self._poll_s
            channel.send("live", recorder.poll(), join_gaze(self._fresh).tobytes(), droppable=True)
            self._fresh.clear()
            if recorder.device is not device:
                device = recorder.device
                channel.send("device", device)
            if now_s >= next_clock_s:
                next_clock_s = now_s + _CLOCK_EVERY_S
                channel.send("clock", clock_offset_us(recorder.now_us), droppable=True)
        if self._info is not None and not self._info.end_reason:
            recorder.notice("interrupted", "The program ended without closing the session.")
            recorder.set_info(self._info.model_copy(update={"end_reason": "crash"}))

    def _obey(self, name: str, arguments: list) -> None:
        if name == "start_step":
            self._step = arguments.pop()
        elif name == "show":
            self._poll_s = _GATED_POLL_S if arguments[0].gated else POLL_S
        getattr(self._recorder, name)(*arguments)
        if name in _ANSWERS:
            self._channel.send(_ANSWERS[name])
        self._info = next((item for item in arguments if isinstance(item, SessionInfo)), self._info)
