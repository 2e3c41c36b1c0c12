"""Trials read off the UI thread. Those that may be wanted next are read ahead, one at a time."""

from collections import OrderedDict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from app.workspace.page import Context
from app.workspace.review.overview import viewing_settings
from app.workspace.review.recording import Recording, open_recording
from app.workspace.review.trial import Trial, load_trial
from tracker.progress import Progress

CACHED_TRIALS = 10
# So that reading ahead holds up neither the painting of the last trial nor a pointer on its way past.
AHEAD_DELAY_MS = 40
_NOW = "trial"
_AHEAD = "trial ahead"


class TrialRequest(NamedTuple):
    """A session's trial by its number, or else the one that is most like this picture and task.

    Where the trial has several pictures, this one is put in focus.
    """

    session: str
    number: int | None = None
    picture: str = ""
    task: str = ""

    def number_in(self, recording: Recording) -> int | None:
        numbers, practice, pictures, tasks = (
            recording.trials[name].to_numpy() for name in ("trial", "practice", "display", "task")
        )
        same = np.array([f"|{self.picture}|" in f"|{names}|" for names in pictures], bool)
        choices = numbers[numbers == self.number], numbers[same & (tasks == self.task)], numbers[same]
        return next((int(found[0]) for found in (*choices, numbers[~practice], numbers) if len(found)), None)


class Loader(QObject):
    loaded = Signal(object, object)  # The recording, and the trial or None if it has no trials.
    failed = Signal(str)

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self._context = context
        self.paths: dict[str, Path] = {}
        self.cache: OrderedDict[tuple[str, int], Trial] = OrderedDict()
        self._wanted: TrialRequest | None = None
        self._reading_ahead: TrialRequest | None = None
        self._queue: list[TrialRequest] = []
        self._timer = QTimer(self, singleShot=True, interval=AHEAD_DELAY_MS)
        self._timer.timeout.connect(self._read_next)

    def clear(self) -> None:
        """Forget all that was read or is being read."""
        self._wanted = None
        self._reading_ahead = None
        self._queue = []
        self.cache.clear()
        for key in (_NOW, _AHEAD):
            self._context.tasks.cancel(key)

    def load(self, request: TrialRequest) -> None:
        self._wanted = request
        self._queue = []
        self._context.tasks.cancel(_NOW)
        if trial := self._cached(request):
            self._arrived(request, (trial.recording, trial))
        elif request != self._reading_ahead:
            self._read(_NOW, request)

    def read_ahead(self, *requests: TrialRequest) -> None:
        self._queue = [request for request in requests if request.session in self.paths]
        self._timer.start()

    def _recording(self, session: str) -> Recording | None:
        return next((trial.recording for (name, _), trial in self.cache.items() if name == session), None)

    def _cached(self, request: TrialRequest) -> Trial | None:
        recording = self._recording(request.session)
        number = request.number_in(recording) if recording else None
        trial = None if number is None else self.cache.get((request.session, number))
        refocus = trial and request.picture in trial.pictures and request.picture != trial.backdrop.name
        return None if refocus else trial

    def _read_next(self) -> None:
        self._queue = [request for request in self._queue if not self._cached(request)]
        if self._queue and not self._wanted and not self._reading_ahead:
            self._reading_ahead = self._queue.pop(0)
            self._read(_AHEAD, self._reading_ahead)

    def _read(self, key: str, request: TrialRequest) -> None:
        path = self.paths[request.session]
        known = self._recording(request.session)
        study = self._context.state.study
        settings = viewing_settings(self._context.state.settings)

        def read(progress: Progress) -> tuple[Recording, Trial | None]:
            recording = known or open_recording(study, path)
            number = request.number_in(recording)
            return recording, None if number is None else load_trial(
                study, recording, number, settings, request.picture
            )

        self._context.tasks.run(key, read, partial(self._arrived, request), failed=partial(self._failed, request))

    def _arrived(self, request: TrialRequest, loaded: tuple[Recording, Trial | None]) -> None:
        if trial := loaded[1]:
            self.cache[request.session, trial.number] = trial
            self.cache.move_to_end((request.session, trial.number))
            if len(self.cache) > CACHED_TRIALS:
                self.cache.popitem(last=False)
        if self._settle(request):
            self.loaded.emit(*loaded)

    def _failed(self, request: TrialRequest, message: str) -> None:
        if self._settle(request):
            self.failed.emit(message)

    def _settle(self, request: TrialRequest) -> bool:
        """Note that this read has ended, and say whether the user is waiting for it."""
        awaited = request == self._wanted
        self._wanted = None if awaited else self._wanted
        self._reading_ahead = None if request == self._reading_ahead else self._reading_ahead
        self._timer.start()
        return awaited
