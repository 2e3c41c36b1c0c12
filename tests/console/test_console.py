from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from app.console.alerts import Alerts
from app.console.link import ConsoleLink, ConsoleSetup, ConsoleView
from app.console.window import Console
from app.participant.record import console_view
from tests.protocol.bench import Cue, make_study, sit
from tests.session.counting import CountingTracker, numbered_gaze
from tests.workspace.fixtures import press
from tracker.devices.base import Head
from tracker.devices.simulated.settings import Faults
from tracker.recorder.recorder import Recorder
from tracker.recorder.rig import Status

TRIAL = ConsoleView("Free viewing", 3, 10, needs_gaze=True)
POOR = Status(last_sample_us=1, rate_hz=120, loss=0.6, head=Head((0.42, 0.5, 0.9), (0.58, 0.5, 0.9)))


def test_a_blink_raises_no_alert_but_lasting_loss_does():
    alerts = Alerts(max_loss=0.25)
    moments = [(0, POOR), (1.2, POOR), (1.3, replace(POOR, loss=0)), (2, POOR), (3.9, POOR), (4, POOR)]
    said = [alerts.current(TRIAL, status, now, now) for now, status in moments]
    assert said == [""] * 5 + ["Tracking is poor: 60% of samples are lost. Too far away."]
    assert alerts.current(ConsoleView("Break"), POOR, 9, 9) == ""
    assert "not responding" in alerts.current(TRIAL, POOR, 20, 9)


@pytest.fixture
def console(qtbot, screen):
    sent = []
    made = Console(ConsoleSetup("p01", "simulated", screen), sent.append)
    made.sent = sent
    qtbot.addWidget(made)
    made.show()
    return made


def test_the_console_shows_the_session_and_steers_it(console):
    console.take(TRIAL, replace(POOR, disk_problem="The disk is nearly full."), numbered_gaze(range(50)).tobytes())
    console.redraw()
    console.grab()
    assert [label.text() for label in console.figures.values()] == ["Too far away", "120 Hz", "60%", "0"]
    assert (console.count.text(), console.alert.text()) == ("3 of 10 trials", "The disk is nearly full.")
    press(console, "Pause")
    console.take(replace(TRIAL, paused=True), POOR, b"")
    console.redraw()
    for text in ("Continue", "Recalibrate", "Stop"):
        press(console, text)
    assert console.sent == ["pause", "continue", "recalibrate"]
    press(console, "Click again to stop")
    assert console.sent[-1] == "stop"
    console.take(replace(TRIAL, summary="p01: stopped early."), POOR, b"")
    console.redraw()
    assert console.summary.isVisible() and console.summary.text() == "p01: stopped early."
    assert not console.stop.isEnabled()


@pytest.mark.parametrize(
    ("page", "words"),
    [("experimenter", "calibration keeps failing"), ("unsteady", "full rate"), ("instructions", None)],
)
def test_the_console_is_told_when_the_participant_needs_help(tmp_path, page, words):
    alerts, study = [], make_study(tmp_path, 1, calibration={"attempts": 1})
    listen = Cue(page, 0, 0.1, lambda stage: alerts.append(console_view(stage.sitting).alert))
    sit(study, listen, rate_hz=60, faults=Faults(omitted=0.5))
    assert words in alerts[0] if words else alerts == [""]


def test_the_session_outlives_a_console_that_hangs_and_dies(screen):
    with closing(Recorder(CountingTracker())) as rig, closing(ConsoleLink(ConsoleSetup("p", "real", screen))) as link:
        process = psutil.Process(link._process.pid)
        process.suspend()
        for done in range(3000):  # Far more than a pipe holds.
            link.update(rig, rig.poll(), replace(TRIAL, trials_done=done))
        process.kill()
        link._process.join()
        link.update(rig, rig.poll(), TRIAL)
        assert link.commands() == []
