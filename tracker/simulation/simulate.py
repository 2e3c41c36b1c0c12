"""Whole sessions of simulated observers: the same protocol and writer, on a virtual clock."""

import re
from collections.abc import Sequence
from itertools import count, islice
from pathlib import Path

from tracker.devices.base import TrackerSpec
from tracker.devices.registry import make_tracker
from tracker.devices.simulated.settings import EFFECTS, Effect
from tracker.errors import FovealError
from tracker.participants.booking import Booking, book
from tracker.participants.history import History, add_to_history, history_of
from tracker.participants.identity import read_register
from tracker.participants.ids import unused_ids
from tracker.progress import Progress, no_progress
from tracker.protocol.run import run_session
from tracker.protocol.sitting import Sitting
from tracker.recorder.recorder import Recorder
from tracker.session.info import SessionInfo
from tracker.session.reader import Session
from tracker.simulation.autopilot import Autopilot
from tracker.simulation.headless import HeadlessStage, VirtualClock
from tracker.study.folder import Study
from tracker.study.geometry import session_screen
from tracker.study.planning.plan import order_seed
from tracker.study.stimuli import Checked, check_pictures


def simulate_study(
    study: Study,
    observers: int,
    rate_hz: float | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
    profile: str | None = None,
    effects: Sequence[Effect] = EFFECTS,
    visit: int = 1,
) -> list[Path]:
    """Add sessions under the next free IDs of sim001, sim002 and so on. Women and men alternate.

    A later visit is made by the observers who are due for it.
    """
    screen, assumed = session_screen(study, {}, None, exact=False)
    pictures = check_pictures(study, study.manifest.pictures, need_files=False, progress=progress)
    register = read_register(study)
    history = history_of(register)
    paths = []
    is_unused = unused_ids(register)
    numbers = (number for number in count(1) if is_unused(f"sim{number:03}"))
    chosen = list(islice(numbers, observers)) if visit == 1 else _due(history, visit, observers)
    for done, number in enumerate(chosen):
        progress("Simulating observers", done, observers)
        participant = f"sim{number:03}"
        details: dict = {"clock": "virtual", "screen_assumed": assumed}
        info = SessionInfo(participant=participant, source="simulated", simulated=True, screen=screen, details=details)
        spec = TrackerSpec(
            "simulated", rate_hz, profile=profile, seed=order_seed(seed, f"observer {number}"), effects=tuple(effects)
        )
        paths.append(_simulate(book(study, info, history, visit=visit), spec, pictures, gender=(number + 1) % 2))
        add_to_history(history, Session(paths[-1]))
    return paths


def _due(history: History, visit: int, observers: int) -> list[int]:
    names = [
        person.id for person, each in history.items() if person.kind == "simulated" and each.info.visit == visit - 1
    ]
    numbers = sorted(int(name[3:]) for name in names if re.fullmatch(r"sim\d{3,}", name))
    if len(numbers) < observers:
        raise FovealError(
            f"Only {len(numbers)} simulated observers are due for visit {visit}. Simulate visit {visit - 1} first."
        )
    return numbers[:observers]


def _simulate(booking: Booking, spec: TrackerSpec, pictures: dict[str, Checked], gender: int) -> Path:
    clock = VirtualClock()
    screen = booking.info.screen
    assert screen is not None
    rig = Recorder(make_tracker(spec, screen, clock), clock.sleep)
    stage = Autopilot(
        HeadlessStage(rig.now_us, clock), rig.now_us, screen, spec.seed, gender, spec.effects, booking.info.visit
    )
    outcome = run_session(Sitting(booking, screen, rig, stage, _give_up_on_a_full_disk), pictures)
    if outcome.problem or outcome.path is None:
        raise FovealError(outcome.problem)
    return outcome.path


def _give_up_on_a_full_disk(sitting: Sitting) -> list:
    """A real session waits for somebody to free space. Here that would only fill the memory too."""
    if sitting.status.disk_problem:
        raise FovealError(f"{sitting.path} could not be finished. {sitting.status.disk_problem}")
    return []
