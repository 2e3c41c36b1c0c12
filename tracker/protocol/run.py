"""A whole session, from consent to the debrief."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tracker.errors import FovealError
from tracker.protocol.blocks import Blocks
from tracker.protocol.calibration.procedure import closing_validation
from tracker.protocol.consent import ask_consent
from tracker.protocol.sitting import INPUT_GUARD_US, Sitting, Stopped
from tracker.protocol.views import FOREVER, Blank, Option, Page
from tracker.study.stimuli import Checked

_DEBRIEF_AFTER_SIGNAL_US = 3_000_000


@dataclass
class Outcome:
    reason: str  # The session's `end_reason`, or `declined`.
    path: Path | None = None
    problem: str = ""


def run_session(sitting: Sitting, pictures: Mapping[str, Checked]) -> Outcome:
    """However it ends, the session is closed and the device is free on return. `debrief` comes next."""
    outcome = Outcome("error")
    try:
        _conduct(sitting, pictures)
        outcome = Outcome("finished" if sitting.info.complete else "stopped")
    except Stopped as stop:
        outcome = Outcome("finished" if sitting.info.complete else stop.reason, problem=stop.problem)
    except FovealError as error:
        outcome.problem = str(error)
    finally:
        outcome.path = sitting.path
        try:
            sitting.show(Blank(sitting.protocol.background))  # This also ends a trial that was cut short.
            sitting.marking.finish(sitting.rig)
            sitting.set_info(end_reason=outcome.reason)
        finally:
            sitting.stage.recording = False
            try:
                sitting.rig.close()
            except FovealError as error:
                outcome.problem = outcome.problem or str(error)
    return outcome


def _conduct(sitting: Sitting, pictures: Mapping[str, Checked]) -> None:
    rig = sitting.rig
    text = sitting.text
    ask_consent(sitting)
    if rig.source != "replay":  # A replay waits for the first picture.
        sitting.begin_with_next_view()
    Blocks(sitting, pictures).run()
    if sitting.row_counts["validations"] and sitting.protocol.calibration.closing_validation:
        closing_validation(sitting)
    if rig.source == "replay":
        sitting.ask(Page("replaying", text.problem_title, text.replay_rest, (Option("stop", text.stop),)))


def debrief(sitting: Sitting, outcome: Outcome) -> None:
    text = sitting.text
    stage = sitting.stage
    ending = text.declined if outcome.reason == "declined" else text.finished if sitting.info.complete else text.stopped
    options = (Option("on", text.close),)
    sitting.view = Page("debrief", text.thanks_title, f"{ending}\n\n{text.debrief}", options, "on", outcome.problem)
    sitting.state.activity = "Debrief"
    sitting.state.alert = outcome.problem
    shown_us = stage.present(sitting.view)
    until_us = shown_us + _DEBRIEF_AFTER_SIGNAL_US if outcome.reason == "signal" else FOREVER
    while sitting.rig.now_us() < until_us:
        event = stage.wait(until_us)
        sitting.report()
        meant = sitting.rig.now_us() - shown_us >= INPUT_GUARD_US
        if event is not None and (event.kind in ("close", "quit") or (meant and event.kind in ("choose", "escape"))):
            return
