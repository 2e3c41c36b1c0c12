"""When the experimenter should look up."""

from app.console.link import ConsoleView
from tracker.devices.positioning import head_hint
from tracker.recorder.rig import Status

# Longer than a blink stays in the loss figure, which covers a second.
DEGRADED_FOR_S = 2.0
FROZEN_AFTER_S = 3.0
HEAD_WORDS = {
    "good": "Well placed",
    "no_eyes": "No eyes found",
    "one_eye": "One eye found",
    "closer": "Too far away",
    "back": "Too close",
    "left": "Too far to their right",
    "right": "Too far to their left",
    "up": "Too low",
    "down": "Too high",
}


class Alerts:
    def __init__(self, max_loss: float) -> None:
        self._max_loss = max_loss
        self._degraded_since_s: float | None = None

    def current(self, view: ConsoleView, status: Status, now_s: float, heard_s: float) -> str:
        """The most pressing problem, or nothing. `heard_s` is when the session last reported."""
        if not (view.needs_gaze and status.loss > self._max_loss):
            self._degraded_since_s = None
        elif self._degraded_since_s is None:
            self._degraded_since_s = now_s
        if problem := status.recorder_problem or status.disk_problem or status.tracker_problem or view.alert:
            return problem
        if now_s - heard_s > FROZEN_AFTER_S and not view.summary:
            return "The participant's window is not responding."
        if self._degraded_since_s is not None and now_s - self._degraded_since_s >= DEGRADED_FOR_S:
            hint = head_hint(status.head)
            cause = "" if hint == "good" else f" {HEAD_WORDS[hint]}."
            return f"Tracking is poor: {status.loss:.0%} of samples are lost.{cause}"
        return ""
