"""Whole sessions on a virtual clock, with a participant and an experimenter who can be given cues."""

from dataclasses import dataclass, field
from typing import NamedTuple

from PIL import Image

from tracker.devices.base import TrackerSpec
from tracker.devices.registry import make_tracker
from tracker.files import sha256_of
from tracker.participants.booking import book
from tracker.participants.history import read_history
from tracker.protocol.run import debrief, run_session
from tracker.protocol.sitting import Sitting
from tracker.protocol.views import Page, Stimulus
from tracker.recorder.recorder import Recorder
from tracker.session.info import SessionInfo
from tracker.session.reader import Session
from tracker.simulation.autopilot import Autopilot
from tracker.simulation.headless import HeadlessStage, VirtualClock
from tracker.study.folder import Study
from tracker.study.geometry import TYPICAL_SCREEN
from tracker.study.manifest import Manifest, Norms, Picture
from tracker.study.model.settings import ProtocolSettings
from tracker.study.model.texts import Texts
from tracker.study.stimuli import check_pictures


def make_study(folder, pictures=6, screen=TYPICAL_SCREEN, design=None, **protocol):
    """Small plain pictures, unpleasant, neutral and pleasant in turn."""
    folder.mkdir(parents=True, exist_ok=True)
    entries = []
    for number in range(pictures):
        path = folder / f"p{number}.png"
        Image.new("RGB", (80, 60), (40 + 5 * number, 90, 200)).save(path)
        entries.append(Picture(path=path.name, sha256=sha256_of(path), norms=Norms(valence=2 + 3 * (number % 3))))
    text = Texts(consent="Our own consent text.")
    study = Study(
        folder,
        Manifest(screen=screen, protocol=ProtocolSettings(**protocol), text=text, design=design, pictures=entries),
    )
    study.save()
    return study


def name_of(view):
    if isinstance(view, Stimulus) and not view.pictures:
        return "blank"
    return view.name if isinstance(view, Page) else type(view).__name__.lower()


class CuedStage(HeadlessStage):
    """Time passes in steps, as in a window, and each cue fires some seconds after the nth showing of a screen."""

    def __init__(self, now_us, clock, cues, late_us):
        super().__init__(now_us, clock)
        self.lead_us = 60_000
        self.shown, self.commands, self.trouble = [], [], set()
        self._cues, self._late_us, self._due = cues, late_us, []

    def present(self, view, at_us=None):
        name = name_of(view)
        nth = sum(name_of(earlier) == name for _, earlier in self.shown)
        onset_us = super().present(view, at_us and at_us + self._late_us(name, nth))
        self.shown.append((onset_us, view))
        self._due += [(onset_us + round(cue.after_s * 1e6), cue) for cue in self._cues if cue[:2] == (name, nth)]
        self._due.sort(key=lambda due: due[0])
        return onset_us

    def wait(self, until_us):
        assert self._virtual() < 3600e6, "the session hangs"
        if self._due and self._due[0][0] <= self._now_us():
            action = self._due.pop(0)[1].action
            if isinstance(action, str):
                self.commands.append(action)
            elif callable(action):
                action(self)
            else:
                self.inputs.append(action)
            return super().wait(self._now_us())
        return super().wait(min(until_us, self._now_us() + 500_000, *(due_us for due_us, _ in self._due)))

    def troubles(self):
        return set(self.trouble)

    def take_commands(self, sitting):
        self.sitting = sitting
        commands, self.commands = self.commands, []
        return commands


class Cue(NamedTuple):
    screen: str
    nth: int
    after_s: float
    action: object  # An Input, a console command, or a function of the stage.


@dataclass
class Run:
    outcome: object
    shown: list
    steps: list = field(default_factory=list)

    @property
    def session(self):
        return Session(self.outcome.path)

    @property
    def names(self):
        return [name_of(view) for _, view in self.shown]

    def pages(self, name):
        return [view for _, view in self.shown if name_of(view) == name]

    def slide(self, name):
        slides = self.session.frame("slides")
        return slides[slides["name"] == name].iloc[0]

    def answers(self):
        return self.session.frame("responses").set_index("question")

    def column(self, table, name):
        return self.session.frame(table)[name].tolist()


def sit(
    study,
    *cues,
    participant="P01",
    source="simulated",
    trials=None,
    eyes="both",
    late_us=None,
    visit=None,
    language=None,
    marking=None,
    **spec,
):
    clock, screen = VirtualClock(), study.manifest.screen
    info = SessionInfo(participant=participant, source=source, eyes=eyes, language=language)
    booking = book(study, info, read_history(study), trials, visit=visit)
    tracker, steps = make_tracker(TrackerSpec(source, **spec), screen, clock), []
    start_step = tracker.start_step
    tracker.start_step = lambda step: (steps.append(step), start_step(step))
    rig = Recorder(tracker, clock.sleep)
    stage = CuedStage(rig.now_us, clock, cues, late_us or (lambda name, nth: 0))
    stage.rig = rig
    sitting = Sitting(
        booking, screen, rig, Autopilot(stage, rig.now_us, screen, seed=1), stage.take_commands, marking=marking
    )
    outcome = run_session(sitting, check_pictures(study, study.manifest.pictures))
    debrief(sitting, outcome)
    return Run(outcome, stage.shown, steps)
