"""A simulated participant, who reacts to what is on the screen."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from tracker.devices.base import Scene
from tracker.devices.simulated import body
from tracker.devices.simulated.eye_movements import EyeMovements
from tracker.devices.simulated.salience import FEATURELESS, Look
from tracker.devices.simulated.settings import (
    LOG_DURATION_PER_VALENCE,
    LOG_LENGTH_PER_VALENCE,
    PUPIL_MM_PER_AROUSAL,
    Effect,
)
from tracker.study.screen import Screen

_PLACES = 200
_LIGHT_LATENCY_S, _AROUSAL_LATENCY_S = 0.25, 0.5
_DRIFT_DEG, _HIPPUS_MM, _HEAD_SWAY_MM = 0.06, 0.07, 7.0
_RESTING_LUMINANCE = 0.1
_BLANK_SPREAD = 0.3  # With nothing to see, the eyes stay in this middle share of the screen.


class State(NamedTuple):
    """The truth at each of some times."""

    direction: np.ndarray  # Complex degrees.
    shut: np.ndarray
    pupil_mm: np.ndarray
    head_mm: np.ndarray  # Three rows: right, up and away from the ideal place.
    hard_to_see: np.ndarray  # A row for each eye, of SD 1. A tracker loses the eye where this is high.


class Observer:
    def __init__(self, screen: Screen, seed: np.random.SeedSequence, effects: Collection[Effect]) -> None:
        self._screen, self._effects = screen, effects
        self._rng = rng = np.random.default_rng(seed)
        self.eyes = EyeMovements(int(rng.integers(2**63)))
        self._wander = body.Wander(rng)
        self._own_pupil_mm = float(np.clip(rng.normal(0.5, 0.3), 0, 1))
        self._light = body.Approach(body.light_adapted_pupil_mm(_RESTING_LUMINANCE), rise_s=1.0, fall_s=0.35)
        self._arousal = body.Approach(0.0, rise_s=0.9, fall_s=0.6)
        # People sit down off centre, and settle once the screen shows them where they are.
        self._first_seat_mm = np.array([[rng.uniform(-40, 40)], [rng.uniform(-30, 30)], [rng.uniform(70, 110)]])
        self._unsettled = body.Approach(1.0, rise_s=1.0, fall_s=0.8)
        self._target: tuple[float, float] | None = None

    def see(self, scene: Scene, time_s: float, look: Look = FEATURELESS) -> None:
        norms = scene.norms if scene.kind == "picture" else {}
        valence = (norms.get("valence") or 5) - 5
        if scene.target is None or scene.target != self._target:
            self.eyes.react(
                time_s,
                self._places(scene, look),
                duration_gain=math.exp(LOG_DURATION_PER_VALENCE * valence * ("fixation-duration" in self._effects)),
                length_gain=math.exp(LOG_LENGTH_PER_VALENCE * valence * ("saccade-length" in self._effects)),
            )
        self._target = scene.target
        self._adapt(scene, time_s + _LIGHT_LATENCY_S, look)
        if "pupil-arousal" in self._effects:
            self._arousal.aim(time_s + _AROUSAL_LATENCY_S, PUPIL_MM_PER_AROUSAL * ((norms.get("arousal") or 1) - 1))
        if scene.kind != "text":
            self._unsettled.aim(time_s + 0.3, 0.0)

    def make_out(self, scene: Scene, shown_s: float, now_s: float, look: Look) -> None:
        """The picture that is already up has now been analysed."""
        self.eyes.reconsider(now_s, self._places(scene, look))
        self._adapt(scene, max(now_s, shown_s + _LIGHT_LATENCY_S), look)

    def at(self, time_s: np.ndarray) -> State:
        direction, shut = self.eyes.at(time_s)
        wander = self._wander.at(time_s)
        pupil_mm = self._light.at(time_s) + self._arousal.at(time_s) + _HIPPUS_MM * wander[body.HIPPUS]
        return State(
            direction + _DRIFT_DEG * (wander[body.DRIFT_X] + 1j * wander[body.DRIFT_Y]),
            shut,
            (pupil_mm + self._own_pupil_mm) * (1 - 0.3 * shut),
            self._head_mm(time_s, wander),
            wander[body.LEFT_LOST :],
        )

    def _head_mm(self, time_s: np.ndarray, wander: np.ndarray) -> np.ndarray:
        return _HEAD_SWAY_MM * wander[body.HEAD_X : body.HEAD_Z + 1] + self._first_seat_mm * self._unsettled.at(time_s)

    def _adapt(self, scene: Scene, time_s: float, look: Look) -> None:
        if "pupil-brightness" not in self._effects:
            return
        luminance, screen = scene.luminance, self._screen
        if scene.kind == "picture":
            if look.luminance is None:
                return
            _, _, width_px, height_px = self._region(scene)
            luminance += (look.luminance - luminance) * width_px * height_px / (screen.width_px * screen.height_px)
        self._light.aim(time_s, body.light_adapted_pupil_mm(luminance))

    def _places(self, scene: Scene, look: Look) -> list[complex]:
        if scene.target is not None:
            x_px, y_px = np.array([scene.target]).T
        else:
            left_px, top_px, width_px, height_px = self._region(scene)
            x, y = look.draw_points(self._rng, _PLACES)
            x_px, y_px = left_px + x * width_px, top_px + y * height_px
        x_deg, y_deg = self._screen.px_to_deg(x_px, y_px)
        return (x_deg + 1j * y_deg).tolist()

    def _region(self, scene: Scene) -> tuple[float, float, float, float]:
        if scene.kind == "picture" and scene.placement is not None:
            return scene.placement[:4]
        share = _BLANK_SPREAD if scene.kind in ("blank", "positioning") else 0.7
        width_px, height_px = self._screen.width_px, self._screen.height_px
        return width_px * (1 - share) / 2, height_px * (1 - share) / 2, width_px * share, height_px * share
