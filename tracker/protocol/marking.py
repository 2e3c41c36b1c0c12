"""A session's markers: the code of each slide and answer, and the port that they leave by."""

from tracker.devices.markers.ports import MarkerPort, NoMarkers
from tracker.recorder.rig import Rig
from tracker.session.tables import make_row
from tracker.study.planning.marker_codes import Code, MarkerCodes, SlideCodes
from tracker.study.planning.plan import Plan, Trial


class Marking:
    """With no arguments it sends nothing."""

    def __init__(self, port: MarkerPort | None = None, codes: MarkerCodes | None = None) -> None:
        self._port = port or NoMarkers()
        self._codes = codes

    @property
    def problem(self) -> str:
        return self._port.problem

    def codes_of(self, plan: Plan, trial: Trial) -> list[SlideCodes]:
        """For each of its slides. They are looked up beforehand, so that nothing stands between a swap and its code."""
        block = plan.block_of(trial)
        if self._codes is None:
            return [SlideCodes(None, {})] * len(block.slides)
        return self._codes.of_trial(block, trial.values, trial.practice)

    def send(self, code: Code | None, event_us: int) -> None:
        if code is not None:
            self._port.send(code.code, code.label, event_us)

    def store(self, rig: Rig) -> None:
        for marker in self._port.take_sent():
            rig.write("markers", make_row("markers", **marker._asdict()))

    def finish(self, rig: Rig) -> None:
        self._port.close()
        self.store(rig)
