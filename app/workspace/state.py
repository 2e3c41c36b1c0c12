"""What is open in the window, with no Qt. Pages change it and subscribe to it; they never call each other."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.pictures.screening.decisions import to_blur
from tracker.errors import FovealError
from tracker.study.folder import Study

if TYPE_CHECKING:
    from analysis.dataset.settings import AnalysisSettings


class Event:
    """Calls its subscribers in order, on the caller's thread."""

    def __init__(self) -> None:
        self._subscribers: list[Callable[..., object]] = []

    def connect(self, subscriber: Callable[..., object], first: bool = False) -> None:
        self._subscribers.insert(0 if first else len(self._subscribers), subscriber)

    def emit(self, *arguments: object) -> None:
        for subscriber in list(self._subscribers):
            subscriber(*arguments)


class State:
    """One open study. Opening another makes a new state and new pages, so nothing of the last one lingers."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.notes: list[str] = []  # What was left out or did not match when it was made or last added to.
        self.design_tab = ""  # The one that Design is to open at next.
        self._settings: tuple[bytes, AnalysisSettings] | None = None
        self.manifest_changed = Event()
        self.sessions_changed = Event()  # Whoever adds or removes a session emits this.
        self.settings_changed = Event()
        self.picture_requested = Event()  # With the picture's name.
        self.trial_requested = Event()  # With the session's file name and the trial's number, or None.

    @property
    def settings(self) -> "AnalysisSettings":
        """As the file is now, so that an edit made by hand or in another window is never written over."""
        from analysis.dataset.settings import load_settings, settings_path

        path = settings_path(self.study)
        stored = path.read_bytes() if path.exists() else b""
        if self._settings is None or self._settings[0] != stored:
            self._settings = stored, load_settings(self.study)
        return self._settings[1]

    @cached_property
    def covered(self) -> set[str]:
        """Pictures that are shown blurred, until the user asks to see them."""
        try:
            return to_blur(self.study)
        except FovealError:
            return set()  # Screening says what is wrong with its file.

    def change_settings(self, **fields: Any) -> None:
        """Check and save analysis settings, exclusions or areas."""
        from analysis.dataset.settings import AnalysisSettings, save_settings
        from tracker.models import validated

        before = self.settings
        after = validated(AnalysisSettings, {**dict(before), **fields}, "The analysis settings")
        if after != before:
            save_settings(self.study, after, before)
            self.settings_changed.emit()

    def set_study(self, study: Study) -> None:
        """Take on the same study as it was read again from the disk."""
        self.study = study
        self.manifest_changed.emit()

    def locate_pictures(self, folder: Path) -> None:
        self.study.locate_pictures(folder)
        self.manifest_changed.emit()

    def open_picture(self, name: str) -> None:
        self.picture_requested.emit(name)

    def open_trial(self, session: str, trial: int | None = None) -> None:
        self.trial_requested.emit(session, trial)
