"""The simulated tracker. It works out its samples when asked, so its clock may run at any speed."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from tracker.devices.base import Clock, Head, Scene, Step, StepResult, TrackerSpec, local_us
from tracker.devices.calibrated import NO_EYES, NOT_CALIBRATING, failed_calibration
from tracker.devices.positioning import head_of_sample
from tracker.devices.simulated.camera import Camera
from tracker.devices.simulated.eye_movements import Move, TrueEvent
from tracker.devices.simulated.observer import Observer
from tracker.devices.simulated.salience import FEATURELESS, Look, look_at
from tracker.devices.simulated.settings import DEFAULT_PROFILE, EFFECTS, MAX_RATE_HZ, MIN_RATE_HZ, PROFILES
from tracker.errors import FovealError
from tracker.session.info import DeviceInfo, Source
from tracker.session.tables import EYES, blank_rows, make_row
from tracker.study.screen import Screen

COLLECT_S = 0.5
_COLLECTED_AT_S = np.linspace(-0.25, 0, 16)  # Before the step's end, by when the eyes have arrived.


class SimulatedTracker:
    source: Source = "simulated"
    calibrates = streams_gaze = True

    def __init__(self, spec: TrackerSpec, screen: Screen, clock: Clock | None = None) -> None:
        self._name = spec.profile or DEFAULT_PROFILE
        _check_choices("profile", [self._name], list(PROFILES))
        _check_choices("effect", [effect.partition(":")[0] for effect in spec.effects], list(EFFECTS))
        self._spec = spec
        self._screen = screen
        self._faults = spec.faults
        self._profile = PROFILES[self._name]
        self._rate_hz = self._profile.rate_hz if spec.rate_hz is None else spec.rate_hz
        if not MIN_RATE_HZ <= self._rate_hz <= MAX_RATE_HZ:
            raise FovealError(
                f"The simulator cannot run at {self._rate_hz:g} Hz. Choose {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz."
            )
        observer_seed, camera_seed, stamp_seed = np.random.SeedSequence(spec.seed % 2**64).spawn(3)
        self._observer = Observer(screen, observer_seed, spec.effects)
        self._camera = Camera(screen, self._profile, camera_seed)
        self._stamp_rng = np.random.default_rng(stamp_seed)
        # In real time, pictures are analysed on the side. On a virtual clock, waiting keeps a run repeatable.
        self._analyser = ThreadPoolExecutor(1, "salience") if clock is None else None
        self._analysing: tuple[Scene, Future[list[Look]]] | None = None
        self._clock = clock or local_us
        self._start_us = self.now_us()
        self._next_sample: int | None = None  # None until connected.
        self._connected_s: list[float] = []
        self._notices: list[np.ndarray] = []
        self._head = Head()
        self._calibrating = False
        self._step: tuple[Step, float] | None = None
        self._collects = self._computes = 0

    def connect(self) -> DeviceInfo:
        now_s = self._now_s()
        if any(start_s <= now_s < end_s for start_s, end_s in self._faults.unplugged_s):
            raise FovealError("The simulated tracker is unplugged. Wait until its planned fault is over.")
        self._connected_s.append(now_s)
        if self._next_sample is None:
            self._next_sample = int(now_s * self._rate_hz)
        size_mm = self._screen.width_mm, self._screen.height_mm
        return DeviceInfo(model=f"Simulated ({self._name})", rate_hz=self._rate_hz, display_mm=size_mm)

    def now_us(self) -> int:
        return self._clock() + self._faults.clock_offset_us

    def begin(self) -> None:
        effects = ", ".join(self._spec.effects) or "none"
        detail = f"Profile {self._name}, seed {self._spec.seed}. Planted effects: {effects}."
        self._notices.append(make_row("notices", time_us=self.now_us(), kind="simulation", detail=detail))

    def drain(self) -> dict[str, np.ndarray]:
        now_s = self._now_s()
        faults = self._faults
        if self._analysing is not None and self._analysing[1].done():
            scene, look = self._analysing
            self._analysing = None
            self._observer.make_out(scene, self._to_s(scene.time_us), now_s, look.result())
        arrived_s = now_s - (now_s % (faults.burst_ms / 1000) if faults.burst_ms else 0) - faults.late_ms / 1000
        tables = {"gaze": self._samples_until(arrived_s)}
        if self._notices:
            tables["notices"], self._notices = np.concatenate(self._notices), []
        return tables

    def head(self) -> Head:
        return self._head if self._is_streaming(np.array([self._now_s()]))[0] else Head()

    def ended(self) -> bool:
        return False

    def start_step(self, step: Step) -> None:
        self._step = step, self._now_s() + (COLLECT_S if step.action == "collect" else 0)

    def step_result(self) -> StepResult | None:
        if self._step is None or self._now_s() < self._step[1]:
            return None
        step, done_s = self._step
        self._step = None
        if step.action in ("enter", "leave"):
            self._calibrating = step.action == "enter"
            self._camera.start_calibration()
        elif not self._calibrating:
            return NOT_CALIBRATING
        elif step.action == "compute":
            self._computes += 1
            failed = self._computes <= self._faults.failed_calibrations
            return failed_calibration() if failed else self._camera.calibrate()
        elif step.point is not None and step.action == "discard":
            self._camera.discard(step.point)
        elif step.point is not None:
            self._collects += 1
            time_s = done_s + _COLLECTED_AT_S
            missed = self._collects - 1 in self._faults.missed_collects or not self._is_streaming(time_s).all()
            if missed or not self._camera.collect(step.point, self._observer.at(time_s)):
                return NO_EYES
        return StepResult(True)

    def show(self, scene: Scene) -> None:
        time_s = max(0.0, self._to_s(scene.time_us))
        if self._analysing is not None:
            self._analysing[1].cancel()
            self._analysing = None
        if scene.pictures and self._analyser is None:
            self._observer.see(scene, time_s, _looks(scene))
            return
        self._observer.see(scene, time_s)
        if scene.pictures and self._analyser is not None:
            self._analysing = scene, self._analyser.submit(_looks, scene)

    def close(self) -> None:
        self._calibrating = False
        self._step = None
        self._next_sample = None
        self._head = Head()
        if self._analyser is not None:
            self._analyser.shutdown(cancel_futures=True)

    def true_events(self) -> list[TrueEvent]:
        """What the observer's eyes really did, up to now, on the tracker's clock."""
        eyes = self._observer.eyes
        now_s = self._now_s()
        eyes.plan_until(now_s)
        events = []
        for move, following in pairwise([*eyes.moves, Move(math.inf, 0, 0, 0, False)]):
            x_px, y_px = map(float, self._screen.deg_to_px(move.end.real, move.end.imag))
            edges_s = (move.start_s, move.start_s + move.duration_s, move.settled_s, following.start_s)
            start, landed, settled, end = (self._start_us + round(min(max(edge, 0), now_s) * 1e6) for edge in edges_s)
            events += [
                TrueEvent("blink", start, landed, x_px, y_px, 0.0)
                if move.blink
                else TrueEvent("saccade", start, landed, x_px, y_px, abs(move.end - move.origin)),
                TrueEvent("pso", landed, settled, x_px, y_px, 0.0),
                TrueEvent("fixation", settled, end, x_px, y_px, 0.0),
            ]
        return [event for event in events if event.end_us > event.start_us]

    def _samples_until(self, time_s: float) -> np.ndarray:
        end = math.floor(time_s * self._rate_hz)
        if self._next_sample is None or end <= self._next_sample:
            return blank_rows("gaze")
        index = np.arange(self._next_sample, end)
        self._next_sample = end
        stray, luck = self._stamp_rng.random((len(index), 2)).T
        taken_s = (index + 0.5 + self._profile.jitter * (2 * stray - 1)) / self._rate_hz
        rows = self._camera.measure(self._observer.at(taken_s))
        rows["device_time_us"] = elapsed_us = np.round(taken_s * 1e6).astype(np.int64)
        rows["time_us"] = elapsed_us + self._start_us
        self._head = head_of_sample(rows[-1], self._screen.distance_mm)
        if self._faults.pupil_every > 1:
            unmeasured = index % self._faults.pupil_every != 0
            for eye in EYES:
                rows[f"{eye}_pupil_mm"][unmeasured], rows[f"{eye}_pupil_valid"][unmeasured] = np.nan, False
        sent = (luck >= self._profile.omitted + self._faults.omitted) & self._is_streaming(taken_s)
        sent &= (taken_s >= self._faults.sparse_start_s) | (index % 10 == 0)
        return rows if sent.all() else rows.compress(sent)

    def _is_streaming(self, time_s: np.ndarray) -> np.ndarray:
        gaps = list(self._faults.silent_s)
        for start_s, end_s in self._faults.unplugged_s:
            gaps.append((start_s, next((back_s for back_s in self._connected_s if back_s >= end_s), math.inf)))
        streaming = np.ones(len(time_s), bool)
        for start_s, end_s in gaps:
            streaming &= (time_s < start_s) | (time_s >= end_s)
        return streaming

    def _now_s(self) -> float:
        return self._to_s(self.now_us())

    def _to_s(self, time_us: int) -> float:
        return (time_us - self._start_us) / 1e6


def _looks(scene: Scene) -> list[Look]:
    return [look_at(picture.path) if picture.path else FEATURELESS for picture in scene.pictures]


def _check_choices(what: str, chosen: list[str], known: list[str]) -> None:
    for name in chosen:
        if name not in known:
            raise FovealError(f"The simulator has no {what} called {name!r}. Choose from {', '.join(known)}.")
