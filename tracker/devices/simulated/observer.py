"""A simulated participant, who reacts to what is on the screen."""

import math
from collections.abc import Collection, Sequence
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
    ROLE_BIAS,
    Effect,
    is_favoured,
)
from tracker.study.screen import Screen

_PLACES = 200
_LIGHT_LATENCY_S = 0.25
_AROUSAL_LATENCY_S = 0.5
_DRIFT_DEG = 0.06
_HIPPUS_MM = 0.07
_HEAD_SWAY_MM = 7.0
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
        self._screen = screen
        self._effects = effects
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

    def see(self, scene: Scene, time_s: float, looks: Sequence[Look] = ()) -> None:
        """`looks` has one for each of the scene's pictures, or none while they are being analysed."""
        looks = looks or [FEATURELESS] * len(scene.pictures)
        valence = _mean_norm(scene, "valence", 5) - 5
        if scene.target is None or scene.target != self._target:
            self.eyes.react(
                time_s,
                self._places(scene, looks),
                duration_gain=math.exp(LOG_DURATION_PER_VALENCE * valence * ("fixation-duration" in self._effects)),
                length_gain=math.exp(LOG_LENGTH_PER_VALENCE * valence * ("saccade-length" in self._effects)),
            )
        self._target = scene.target
        self._adapt(scene, time_s + _LIGHT_LATENCY_S, looks)
        if "pupil-arousal" in self._effects:
            self._arousal.aim(time_s + _AROUSAL_LATENCY_S, PUPIL_MM_PER_AROUSAL * (_mean_norm(scene, "arousal", 1) - 1))
        if scene.kind != "text":
            self._unsettled.aim(time_s + 0.3, 0.0)

    def make_out(self, scene: Scene, shown_s: float, now_s: float, looks: Sequence[Look]) -> None:
        """The pictures that are already up have now been analysed."""
        self.eyes.reconsider(now_s, self._places(scene, looks))
        self._adapt(scene, max(now_s, shown_s + _LIGHT_LATENCY_S), looks)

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

    def _adapt(self, scene: Scene, time_s: float, looks: Sequence[Look]) -> None:
        if "pupil-brightness" not in self._effects:
            return
        luminance = scene.luminance
        screen_area = self._screen.width_px * self._screen.height_px
        for picture, look in zip(scene.pictures, looks, strict=True):
            if look.luminance is None:
                return
            placement = picture.placement
            luminance += (look.luminance - scene.luminance) * placement.width_px * placement.height_px / screen_area
        self._light.aim(time_s, body.light_adapted_pupil_mm(luminance))

    def _places(self, scene: Scene, looks: Sequence[Look]) -> list[complex]:
        """One picture's after another's. The eyes choose among neighbours in this list, so its shares are theirs."""
        if scene.target is not None:
            return self._in_degrees(*np.array([scene.target]).T)
        if not scene.pictures:
            return self._draw(FEATURELESS, self._plain_region(scene), _PLACES)
        biased = any(effect.startswith("role-bias") for effect in self._effects)
        weights = [ROLE_BIAS if biased and is_favoured(each.role, self._effects) else 1 for each in scene.pictures]
        shares = list(zip(scene.pictures, looks, weights, strict=True))
        if len(shares) > 1:  # The ends of the list are chosen a little less often, which must favour no picture.
            shares = [shares[at] for at in self._rng.permutation(len(shares))]
        places = []
        for picture, look, weight in shares:
            places += self._draw(look, picture.placement[:4], round(_PLACES * len(shares) * weight / sum(weights)))
        return places

    def _draw(self, look: Look, region: tuple[float, float, float, float], count: int) -> list[complex]:
        left_px, top_px, width_px, height_px = region
        x, y = look.draw_points(self._rng, count)
        return self._in_degrees(left_px + x * width_px, top_px + y * height_px)

    def _in_degrees(self, x_px: np.ndarray, y_px: np.ndarray) -> list[complex]:
        x_deg, y_deg = self._screen.px_to_deg(x_px, y_px)
        return (x_deg + 1j * y_deg).tolist()

    def _plain_region(self, scene: Scene) -> tuple[float, float, float, float]:
        share = _BLANK_SPREAD if scene.kind in ("blank", "positioning") else 0.7
        width_px = self._screen.width_px
        height_px = self._screen.height_px
        return width_px * (1 - share) / 2, height_px * (1 - share) / 2, width_px * share, height_px * share


def _mean_norm(scene: Scene, measure: str, otherwise: float) -> float:
    norms = [picture.norms.get(measure) or otherwise for picture in scene.pictures]
    return sum(norms) / len(norms) if norms else otherwise
