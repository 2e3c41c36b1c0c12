"""Trials read off the UI thread. Those that may be wanted next are read ahead, one at a time."""

from collections import OrderedDict
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from app.workspace.page import Context
from app.workspace.review.trial import Recording, Trial, load_trial, open_recording
from tracker.progress import Progress

CACHED_TRIALS = 10
# So that reading ahead holds up neither the painting of the last trial nor a pointer on its way past.
AHEAD_DELAY_MS = 40
_NOW, _AHEAD = "trial", "trial ahead"


class Want(NamedTuple):
    """A session's trial by its number, or else the one that is most like this picture and task."""

    session: str
    number: int | None = None
    picture: str = ""
    task: str = ""

    def number_in(self, recording: Recording) -> int | None:
        numbers, practice, pictures, tasks = (
            recording.trials[name].to_numpy() for name in ("trial", "practice", "picture", "task")
        )
        same = pictures == self.picture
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
        self._wanted: Want | None = None
        self._reading_ahead: Want | None = None
        self._queue: list[Want] = []
        self._timer = QTimer(self, singleShot=True, interval=AHEAD_DELAY_MS)
        self._timer.timeout.connect(self._read_next)

    def clear(self) -> None:
        """Forget all that was read or is being read."""
        self._wanted, self._reading_ahead, self._queue = None, None, []
        self.cache.clear()
        for key in (_NOW, _AHEAD):
            self._context.tasks.cancel(key)

    def load(self, want: Want) -> None:
        self._wanted, self._queue = want, []
        self._context.tasks.cancel(_NOW)
        if trial := self._cached(want):
            self._arrived(want, (trial.recording, trial))
        elif want != self._reading_ahead:
            self._read(_NOW, want)

    def read_ahead(self, *wants: Want) -> None:
        self._queue = [want for want in wants if want.session in self.paths]
        self._timer.start()

    def _recording(self, session: str) -> Recording | None:
        return next((trial.recording for (name, _), trial in self.cache.items() if name == session), None)

    def _cached(self, want: Want) -> Trial | None:
        recording = self._recording(want.session)
        number = want.number_in(recording) if recording else None
        return None if number is None else self.cache.get((want.session, number))

    def _read_next(self) -> None:
        self._queue = [want for want in self._queue if not self._cached(want)]
        if self._queue and not self._wanted and not self._reading_ahead:
            self._reading_ahead = self._queue.pop(0)
            self._read(_AHEAD, self._reading_ahead)

    def _read(self, key: str, want: Want) -> None:
        state, path, known = self._context.state, self.paths[want.session], self._recording(want.session)
        study, detector = state.study, state.settings.detector

        def read(progress: Progress) -> tuple[Recording, Trial | None]:
            recording = known or open_recording(path)
            number = want.number_in(recording)
            return recording, None if number is None else load_trial(study, recording, number, detector)

        self._context.tasks.run(key, read, partial(self._arrived, want), failed=partial(self._failed, want))

    def _arrived(self, want: Want, loaded: tuple[Recording, Trial | None]) -> None:
        if trial := loaded[1]:
            self.cache[want.session, trial.number] = trial
            self.cache.move_to_end((want.session, trial.number))
            if len(self.cache) > CACHED_TRIALS:
                self.cache.popitem(last=False)
        if self._settle(want):
            self.loaded.emit(*loaded)

    def _failed(self, want: Want, message: str) -> None:
        if self._settle(want):
            self.failed.emit(message)

    def _settle(self, want: Want) -> bool:
        """Note that this read has ended, and say whether the user is waiting for it."""
        awaited = want == self._wanted
        self._wanted = None if awaited else self._wanted
        self._reading_ahead = None if want == self._reading_ahead else self._reading_ahead
        self._timer.start()
        return awaited
