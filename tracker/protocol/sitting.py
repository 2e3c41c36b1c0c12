"""What every step of a session shares: showing, waiting, asking, and being interrupted.

The steps are plain sequential code. Time passes only inside `Sitting.wait`, on the rig's clock, real or virtual.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from tracker.files import cause_of
from tracker.participants.booking import Booking
from tracker.participants.private import PrivateAnswers, write_private
from tracker.protocol.marking import Marking
from tracker.protocol.scenes import scene_of
from tracker.protocol.views import FOREVER, Blank, Input, Option, Page, Stage, Stimulus, View
from tracker.recorder.rig import Rig
from tracker.session.tables import make_row
from tracker.study.languages.lookup import Language
from tracker.study.planning.marker_codes import Code
from tracker.study.screen import Screen
from tracker.study.session_files import unused_session_path

T = TypeVar("T")
PauseReason = Literal["escape", "hidden", "keyboard", "experimenter", "tracker", "disk", "markers"]
# Nobody reads a page this fast, so an earlier press or click was meant for the screen before.
INPUT_GUARD_US = 300_000
LOOK_EVERY_US = 30_000


class Interrupted(Exception):
    """The session must pause. Whoever catches this calls `Sitting.pause`."""

    def __init__(self, reason: PauseReason) -> None:
        self.reason = reason


class Stopped(Exception):
    def __init__(self, reason: str, problem: str = "") -> None:
        self.reason = reason
        self.problem = problem


@dataclass
class SittingState:
    """How the session is going, for the experimenter."""

    activity: str = "Consent"
    trials_done: int = 0
    late_frames: int = 0
    validation: str = ""
    alert: str = ""
    paused: PauseReason | None = None
    summary: str = ""


def microseconds(seconds: float) -> int:
    return round(seconds * 1e6)


def _lighting(view: View) -> tuple | None:
    """What decides the brightness of a screen that can serve as a pupil baseline. A cross or a word does not count."""
    if isinstance(view, Stimulus) and not view.pictures:
        return view.colour, *(
            (item.kind, item.name, item.slot) for item in view.items if item.placement.picture_width_px
        )
    return (view.colour,) if isinstance(view, Blank) else None


class Sitting:
    """`watch` is called all along, and returns the experimenter's commands: pause, continue, recalibrate, stop."""

    def __init__(
        self,
        booking: Booking,
        screen: Screen,
        rig: Rig,
        stage: Stage,
        watch: Callable[["Sitting"], list] | None = None,
        stores: bool = True,
        marking: Marking | None = None,
    ) -> None:
        self.booking = booking
        self.screen = screen
        self.rig = rig
        self.stage = stage
        self.marking = marking or Marking()
        self.protocol = booking.study.manifest.protocol
        self.language = Language(booking.study.manifest, booking.info.language)
        self.text = self.language.texts
        self.info = booking.info.model_copy(update={"screen": screen, "device": rig.device})
        self.private = PrivateAnswers(participant=self.info.participant, person=self.info.person)
        self.path: Path | None = None  # Set once storing has begun.
        self.status = rig.poll()
        self.state = SittingState()
        self.view: View = Blank(self.protocol.background)
        self.steady_since_us: int | None = None  # When the screen took its brightness. None under a picture or page.
        self.exposed = False  # A picture or a response is under way, for which most pauses wait.
        self.troubles: set[str] = set()  # Gathered until somebody clears it.
        self.on_next_view: Callable[[int, int], None] | None = None  # Gets its onset and late frames.
        # Gets the keys and clicks of this view's last moments, which may be heard only once the next is up.
        self.on_response: Callable[[Input], object] | None = None
        self._on_late_response: Callable[[Input], object] | None = None
        self.wanted: set[str] = set()  # Commands, and the need for a `check`, that wait for the picture to end.
        self.forms_shown: set[str] = set()
        self.row_counts: Counter[str] = Counter()  # By table.
        self._watch = watch
        self._stores = stores
        self._shown_us = 0
        self._troubles_now: set[str] = set()

    def begin(self) -> None:
        """Start storing, unless that has begun or this is a preview."""
        if self.path is None and self._stores:
            study = self.booking.study
            path = unused_session_path(study.sessions_dir, self.info.participant)
            self.rig.begin(path, self.info, study.manifest)
            self.path = path
            self.stage.recording = self.rig.streams_gaze and self.rig.source != "replay"

    def begin_with_next_view(self) -> None:
        """If that is a private form, the stored gaze then starts after it, and has no gap."""
        self.stage.recording = self._stores and self.rig.streams_gaze
        self.on_next_view = lambda *_: self.begin()

    def set_info(self, **changes: object) -> None:
        self.info = self.info.model_copy(update=changes)
        self.rig.set_info(self.info)

    def write(self, table: str, **values: object) -> None:
        self.rig.write(table, make_row(table, **values))

    def notice(self, kind: str, detail: str) -> None:
        self.write("notices", time_us=self.rig.now_us(), kind=kind, detail=detail)

    def save_private(self) -> None:
        if self.path is not None:
            try:
                write_private(self.booking.study, self.path, self.private)
            except OSError as error:  # The recording itself may still be fine, and the next save holds all answers.
                self.notice("private_not_saved", cause_of(error))

    def next_number(self, table: str) -> int:
        self.row_counts[table] += 1
        return self.row_counts[table] - 1

    def show(self, view: View, at_us: int | None = None, marker: Code | None = None) -> int:
        """Returns the onset. Until a deadline, the old view stays and the session can be interrupted."""
        while at_us is not None and (event := self.wait(at_us - self.stage.lead_us)):
            if self.on_response is not None:
                self.on_response(event)
        onset_us = self.stage.present(view, at_us)
        self.marking.send(marker, onset_us)
        if _lighting(view) != _lighting(self.view) or self.steady_since_us is None:
            self.steady_since_us = None if _lighting(view) is None else onset_us
        self.view = view
        self._shown_us = onset_us
        self.rig.show(scene_of(view, onset_us))
        tell = self.on_next_view
        self._on_late_response = self.on_response
        self.on_next_view = self.on_response = None
        if tell is not None:
            tell(onset_us, self.late_frames(onset_us, at_us))
        self.exposed = False
        return onset_us

    def late_frames(self, onset_us: int, at_us: int | None) -> int:
        return 0 if at_us is None else max(0, round((onset_us - at_us) / self.stage.frame_us))

    def update(self, page: Page) -> None:
        self.view = page
        self.stage.update(page)

    def wait(self, until_us: int) -> Input | None:
        """What the participant does next, with its time, or None once the time has come."""
        while True:
            event = self.stage.wait(until_us)
            if event is not None:
                event = event._replace(time_us=min(event.time_us, self.rig.now_us()))
                if event.time_us < self._shown_us and event.kind in ("key", "click"):
                    if self._on_late_response is not None:
                        self._on_late_response(event)
                    event = None
            self.look_around()
            if event is not None and event.kind in ("close", "quit"):
                raise Stopped("stopped" if event.kind == "close" else "signal")
            if event is not None and event.kind == "escape" and self.state.paused != "escape":
                raise Interrupted("escape")
            self.check()
            if event is not None and event.kind != "escape" and (event.kind != "choose" or self._is_offered(event)):
                return event
            if self.rig.now_us() >= until_us:
                return None

    def is_meant(self, event: Input) -> bool:
        """For a page. A response to a slide counts however soon it comes."""
        return event.time_us - self._shown_us >= INPUT_GUARD_US

    def _is_offered(self, event: Input) -> bool:
        options = self.view.options if isinstance(self.view, Page) else ()
        return self.is_meant(event) and any(option.name == event.name and option.enabled for option in options)

    def until(self, done: Callable[[], object], limit_us: int = FOREVER) -> None:
        while not done() and (now_us := self.rig.now_us()) < limit_us:
            self.wait(min(limit_us, now_us + LOOK_EVERY_US))

    def choice(self, until_us: int = FOREVER) -> str | None:
        while (event := self.wait(until_us)) is not None:
            if event.kind == "choose":
                return event.name
        return None

    def ask(self, page: Page) -> str | None:
        """Show a page until an option is chosen. It comes back after a pause."""

        def once() -> str | None:
            self.show(page)
            return self.choice()

        return self.persist(once)

    def persist(self, step: Callable[[], T]) -> T:
        """Run a step, and again from its start after each pause."""
        while True:
            try:
                return step()
            except Interrupted as interruption:
                self.pause(interruption.reason)

    def look_around(self) -> None:
        """Hear from the tracker, the window and the console."""
        if self.rig.source == "mouse":
            self.rig.point(self.stage.pointer(), self.rig.now_us())
        self.status = self.rig.poll()
        self.marking.store(self.rig)
        troubles = self.stage.troubles()
        for trouble in troubles - self._troubles_now:
            self.notice(trouble, "The window was hidden." if trouble == "hidden" else "The window lost the keyboard.")
            if trouble == "hidden" and not isinstance(self.view, Page):  # Pictures must not go by unseen.
                self.wanted.add("hidden")
        self.troubles |= troubles
        self._troubles_now = troubles
        for command in self.report():
            if command == "pause":
                self.wanted = self.wanted - {"continue"} | {"pause"}
            else:  # Every other command also ends a pause.
                self.wanted = self.wanted - {"pause"} | {command, "continue"}

    def report(self) -> list:
        return self._watch(self) if self._watch else []

    @property
    def pause_due(self) -> PauseReason | None:
        """A pause that can wait for the picture to end."""
        if self.status.disk_problem:
            return "disk"
        if self.marking.problem:
            return "markers"
        return "experimenter" if "pause" in self.wanted else "hidden" if "hidden" in self.wanted else None

    def check(self) -> None:
        """Raise if the session cannot go on. A picture that is up is cut short only if it has to be."""
        if self.status.recorder_problem:
            raise Stopped("recorder", self.status.recorder_problem)
        if "stop" in self.wanted:
            raise Stopped("stopped")
        if self.status.ended:
            raise Stopped("replay-ended")
        if self.state.paused:
            return
        if self.status.tracker_problem:
            raise Interrupted("tracker")
        if isinstance(self.view, Stimulus) and not self.stage.has_keyboard():  # The skip key must never be dead.
            raise Interrupted("keyboard")
        if not self.exposed and self.pause_due:
            raise Interrupted(self.pause_due)

    @contextmanager
    def logged_pause(self, reason: str) -> Iterator[None]:
        start_us = self.rig.now_us()
        self.write("pauses", start_us=start_us, end_us=start_us, reason=reason)
        try:
            yield
        finally:
            self.write("pauses", start_us=start_us, end_us=self.rig.now_us(), reason=reason)

    def pause(self, reason: PauseReason) -> None:
        """Returns when the session can go on. Escape leads from any pause to the page that offers to stop."""
        self.state.paused = reason
        self.wanted -= {"continue", "hidden"} if reason in ("escape", "hidden") else {"continue"}
        if reason == "tracker" and self.row_counts["calibrations"]:
            self.wanted.add("check")  # A device that lost its power may have lost its calibration too.
        try:
            with self.logged_pause(reason):
                choice = self._sit_out(reason)
        except Interrupted:
            self.pause("escape")
            return
        finally:
            self.state.paused = None
        if reason == "escape":  # The way on, should the console have been closed during its pause.
            self.wanted.discard("pause")
        if choice == "stop":
            raise Stopped("stopped")
        if choice == "recalibrate":
            self.wanted.add("recalibrate")

    def _sit_out(self, reason: PauseReason) -> str | None:
        text = self.text
        stop = Option("stop", text.stop)
        if reason in ("escape", "hidden", "keyboard"):
            again = [Option("recalibrate", text.recalibrate)] if self.row_counts["validations"] else []
            self.show(Page("paused", text.paused_title, text.paused, (stop, *again, Option("on", text.proceed)), "on"))
        elif reason == "experimenter":
            self.show(Page("held", text.paused_title, text.paused_by_experimenter))
        else:
            self.show(Page("problem", text.problem_title, text.problem, (stop,), warning=self._problem(reason)))
        while (choice := self.choice(self.rig.now_us() + LOOK_EVERY_US)) is None:
            over = not self._problem(reason) if reason in ("tracker", "disk", "markers") else "continue" in self.wanted
            if over:
                break
        return choice

    def _problem(self, reason: PauseReason) -> str:
        if reason == "markers":
            return self.marking.problem
        return self.status.tracker_problem if reason == "tracker" else self.status.disk_problem
