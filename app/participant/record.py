"""Recording a session in real time. This process draws; the recorder and the console each have their own."""

import signal
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from app.cli.output import terminal_progress
from app.console.link import ConsoleLink, ConsoleSetup, ConsoleView
from app.qt import has_display
from tracker.channel import raise_priority
from tracker.devices.base import TrackerSpec
from tracker.devices.display_area import display_area_problem
from tracker.devices.markers.ports import MarkerSpec, open_markers
from tracker.errors import FovealError
from tracker.models import validated
from tracker.participants.booking import Booking, book
from tracker.participants.history import read_history
from tracker.participants.ids import checked_id
from tracker.participants.summary import quality_summary
from tracker.protocol.marking import Marking
from tracker.protocol.preflight import design_warnings, needs_exact_screen, pictures_to_check
from tracker.protocol.run import Outcome, debrief, run_session
from tracker.protocol.sitting import Sitting
from tracker.protocol.views import Input, Page, Positioning, Stage, Stimulus, Target
from tracker.recorder.process import RecorderProcess
from tracker.recorder.rig import Rig
from tracker.session.disk import space_problem
from tracker.session.info import SessionInfo
from tracker.session.reader import Session
from tracker.simulation.autopilot import Autopilot
from tracker.simulation.headless import HeadlessStage
from tracker.study.folder import Study
from tracker.study.geometry import session_screen
from tracker.study.planning.duration import expected_seconds
from tracker.study.planning.marker_codes import MarkerCodes
from tracker.study.planning.plan import order_seed
from tracker.study.presets.designs import design_of
from tracker.study.screen import Screen
from tracker.study.stimuli import check_pictures

if TYPE_CHECKING:  # Qt loads only where there is a display.
    from PySide6.QtGui import QScreen

    from app.participant.canvas import Renderer

_LISTENER_WITHIN_S = 5.0
# What the console says while one of these pages is up.
_CALLS_FOR_HELP = {
    "paused": "The session is paused, and waits for the participant.",
    "experimenter": "The participant needs you: calibration keeps failing.",
    "unsteady": "The participant needs you: the tracker is not sending data at its full rate.",
}


@dataclass
class Request:
    participant: str
    tracker: TrackerSpec
    replay: Path | None = None
    trials: int | None = None
    visit: int | None = None
    language: str | None = None
    pilot: bool = False
    autopilot: bool = False
    preview: bool = False  # Nothing is stored.
    resume: bool = False  # Refuse to start a new session.
    eyes: Literal["both", "left", "right"] = "both"
    screen_fields: dict[str, float] = field(default_factory=dict)
    monitor: int | None = None
    console: bool | None = None  # By default, wherever there is a second monitor.
    renderer: "Renderer" = "auto"
    markers: MarkerSpec | None = None
    lsl_gaze: bool = False


def record(study: Study, request: Request, warn: Callable[[str], None]) -> tuple[Outcome, str]:
    """Returns how the session ended, and its quality summary. All that can be checked is, before a window opens."""
    info = _session_info(study, request)
    if request.replay is not None:
        request, info = _with_replay(study, request, info, warn)
    history = {} if request.preview else read_history(study)
    booking = book(study, info, history, request.trials, request.resume, request.visit, anybody=request.preview)
    manifest = booking.study.manifest
    if not request.preview:
        study.require_recordable()
    with terminal_progress() as progress:  # Its thread must be gone before anything is timed.
        wanted = pictures_to_check(manifest, [booking.plan], booking.first)
        pictures = check_pictures(study, wanted, progress=progress)
    monitor = _monitor(study, request)
    exact = needs_exact_screen(manifest, info) and not request.preview
    screen = _screen(booking, request, monitor, exact)
    for warning in design_warnings(manifest, screen):
        warn(warning)
    if booking.first:
        warn(f"Resuming {booking.info.participant} at the next unseen picture, with the settings that they began with.")
    seed = order_seed(booking.info.sitting, f"observer {booking.info.participant}", booking.info.visit)

    with ExitStack() as stack:
        rig = stack.enter_context(closing(RecorderProcess(replace(request.tracker, seed=seed), screen)))
        if problem := display_area_problem(rig.device, screen):
            if exact:
                raise FovealError(problem)
            warn(problem)
        duration_s = expected_seconds(manifest.protocol, booking.plan, first=booking.first)
        if not request.preview and (problem := space_problem(study.sessions_dir, duration_s, rig.device.rate_hz or 0)):
            raise FovealError(f"{study.sessions_dir} has no room for the session. {problem}")
        marking = _start_markers(stack, booking, request, rig, warn)
        stage, inputs, watch = _open_stage(stack, booking, request, screen, monitor, rig, warn)
        if request.autopilot:
            stage = Autopilot(stage, rig.now_us, screen, seed)
        raise_priority()  # Only now, so that the console does not inherit it.
        stack.enter_context(_signals_as_input(inputs))
        sitting = Sitting(booking, screen, rig, stage, watch, stores=not request.preview, marking=marking)
        outcome = Outcome("error")
        try:
            outcome = run_session(sitting, pictures)
            if outcome.path is not None:
                sitting.state.summary = quality_summary(Session(outcome.path), booking.earlier)
        finally:
            debrief(sitting, outcome)
    return outcome, sitting.state.summary


def _session_info(study: Study, request: Request) -> SessionInfo:
    source = request.tracker.source
    # A replay's gaze is the file's own, so there an autopilot makes something up only if it answers in the trials.
    blocks = [block for visit in design_of(study.manifest).visits for block in visit.trial_blocks.values()]
    answers = any(slide.form or slide.takes_response for block in blocks for slide in block.slides)
    made_up = request.autopilot and (source != "replay" or answers)
    fields = {
        "participant": checked_id(request.participant),
        "source": source,
        "language": request.language,
        "simulated": source == "simulated" or made_up,
        "pilot": request.pilot or request.preview,
        "eyes": "combined" if source == "mouse" else request.eyes,
        "details": {"autopilot": request.autopilot},
    }
    return validated(SessionInfo, fields, "The session")


def _with_replay(
    study: Study, request: Request, info: SessionInfo, warn: Callable[[str], None]
) -> tuple[Request, SessionInfo]:
    """Replayed gaze is in the pixels of the screen that it was recorded on, so that screen is the session's."""
    from analysis.readers.files import read_recordings

    assert request.replay is not None
    recordings = [found for found in read_recordings(request.replay, request.screen_fields) if found.samples]
    if not recordings:
        raise FovealError(f"{request.replay} has no gaze samples to replay. Choose a recording that has some.")
    if len(recordings) > 1:
        warn(f"{request.replay} holds {len(recordings)} recordings. The first, {recordings[0].name}, is replayed.")
    recording = recordings[0].with_geometry(request.screen_fields, study.manifest.screen)
    changes = {
        "eyes": recording.eyes,
        "simulated": info.simulated or bool(recording.info.get("simulated")),
    }
    tracker = replace(request.tracker, replay=recording.gaze)
    return replace(request, tracker=tracker, screen_fields=recording.geometry), info.model_copy(update=changes)


def _monitor(study: Study, request: Request) -> "QScreen | None":
    if request.autopilot and not has_display():
        return None
    from app.participant.monitors import choose_monitor, start_unscaled_qt

    start_unscaled_qt()
    return choose_monitor(request.monitor, study.manifest.screen)


def _screen(booking: Booking, request: Request, monitor: "QScreen | None", exact: bool) -> Screen:
    """Gaze that was simulated or replayed has a screen of its own. Anybody else looks at the monitor."""
    study = booking.study
    pixels = None
    described = study.manifest.screen is not None or "width_px" in request.screen_fields
    if monitor is not None and not (described and request.tracker.source in ("simulated", "replay")):
        from app.participant.monitors import is_offscreen, monitor_px

        expected = session_screen(study, request.screen_fields, None, exact=False).screen
        pixels = None if is_offscreen() else monitor_px(monitor, expected)
    screen, assumed = session_screen(study, request.screen_fields, pixels, exact)
    booking.info.details["screen_assumed"] = assumed
    return screen


def _start_markers(
    stack: ExitStack, booking: Booking, request: Request, rig: RecorderProcess, warn: Callable[[str], None]
) -> Marking:
    if request.lsl_gaze:
        rig.stream_gaze()
    if request.markers is None:
        return Marking()
    codes = MarkerCodes(booking.study.manifest)
    port = stack.enter_context(closing(open_markers(request.markers, rig.now_us)))
    if not port.is_heard(_LISTENER_WITHIN_S):
        warn("No program records the stream 'Foveal markers' yet. Start your recorder before the first trial.")
    booking.info.details["markers"] = request.markers.kind
    return Marking(port, codes)


def _open_stage(
    stack: ExitStack,
    booking: Booking,
    request: Request,
    screen: Screen,
    monitor: "QScreen | None",
    rig: Rig,
    warn: Callable[[str], None],
) -> tuple[Stage, deque[Input], Callable[[Sitting], list] | None]:
    info = booking.info
    if monitor is None:
        headless = HeadlessStage(rig.now_us)
        info.details["display"] = {"renderer": "none", "vsync": False}
        return headless, headless.inputs, None
    from wakepy import keep

    from app.participant.fonts import font_problem
    from app.participant.monitors import is_offscreen, other_monitor_index
    from app.participant.stage import WindowStage

    if not request.autopilot and (problem := font_problem(booking.study.manifest, info.language)):
        raise FovealError(problem)
    other = other_monitor_index(monitor)
    console = None
    if request.console or (request.console is None and other is not None):
        max_loss = booking.study.manifest.protocol.calibration.max_loss
        setup = ConsoleSetup(info.participant, info.kind, screen, other, max_loss)
        console = stack.enter_context(closing(ConsoleLink(setup)))
    awake = not is_offscreen() and stack.enter_context(keep.presenting(on_fail="pass")).active
    if not awake and info.kind in ("real", "pilot") and not is_offscreen():
        warn("Foveal cannot keep this screen awake. Turn off the screen saver and sleep for the session.")
    badge = "Preview: nothing is stored" if request.preview else "" if info.kind == "real" else info.kind.capitalize()
    by_mouse = rig.source == "mouse" and not request.autopilot
    stage = WindowStage(
        booking.study.manifest, screen, monitor, rig.now_us, badge, request.renderer, by_mouse, info.language
    )
    stack.enter_context(closing(stage))
    if not is_offscreen() and info.kind in ("real", "pilot") and (problem := stage.size_problem()):
        raise FovealError(problem)
    info.details["display"] = stage.facts | {"kept_awake": bool(awake)}

    def watch(sitting: Sitting) -> list:
        assert console is not None
        console.update(rig, sitting.status, console_view(sitting))
        if commands := console.commands():  # The click on the console took the participant's keyboard with it.
            stage.reclaim_keyboard()
        return commands

    return stage, stage.inputs, watch if console else None


def console_view(sitting: Sitting) -> ConsoleView:
    view = sitting.view
    state = sitting.state
    pictures = view.pictures if isinstance(view, Stimulus) else []
    return ConsoleView(
        stage=state.activity,
        trials_done=state.trials_done,
        trials_planned=sitting.info.planned_trials or 0,
        pictures=tuple((each.path, each.placement) for each in pictures if each.path),
        target=view.point if isinstance(view, Target) else None,
        needs_gaze=sitting.rig.streams_gaze and (bool(pictures) or isinstance(view, Target | Positioning)),
        paused=state.paused is not None or "pause" in sitting.wanted,
        late_frames=state.late_frames,
        validation=state.validation,
        alert=state.alert or (_CALLS_FOR_HELP.get(view.name, "") if isinstance(view, Page) else ""),
        summary=state.summary,
    )


@contextmanager
def _signals_as_input(inputs: deque[Input]) -> Iterator[None]:
    """Ctrl+C, or a request to terminate, ends the session in good order."""
    numbers = signal.SIGINT, signal.SIGTERM
    before = [signal.signal(number, lambda *_: inputs.append(Input("quit"))) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
