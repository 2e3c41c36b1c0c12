"""How a simulated tracker mismeasures the eyes, and the calibration that mends most of it."""

from statistics import NormalDist

import numpy as np

from tracker.devices.base import StepResult
from tracker.devices.calibrated import calibration_result
from tracker.devices.simulated.observer import State
from tracker.devices.simulated.settings import Profile
from tracker.session.tables import EYES, TABLES
from tracker.study.screen import Point, Screen

_HALF_EYE_DISTANCE_MM = np.array([[-32.0], [32.0]])
_PUPIL_NOISE_MM_PER_DEG = 0.15
_NO_CORRECTION = np.array([[0, 1, 0], [0, 1, 0]], complex)


class Camera:
    """Arrays here have a row for each eye. Directions are complex degrees."""

    def __init__(self, screen: Screen, profile: Profile, seed: np.random.SeedSequence) -> None:
        self._screen = screen
        self._profile = profile
        self._rng, self._calibration_rng = rng, _ = np.random.default_rng(seed).spawn(2)
        turns = np.exp(2j * np.pi * rng.random((4, 2, 1)))
        self._offset = rng.uniform(2.0, 3.0) * turns[0, 0] + 0.3 * turns[1]
        self._gain = 1 + 0.04 * turns[2]
        self._bend = profile.distortion_deg / 15**2 * turns[3]
        self._lost_above = NormalDist().inv_cdf(1 - profile.loss)
        self._has_eye = np.array(profile.eyes)[:, None]
        self._correction = _NO_CORRECTION
        self._collected: dict[Point, list[np.ndarray]] = {}

    def _sees(self, state: State) -> np.ndarray:
        return (state.shut < 1) & (state.hard_to_see < self._lost_above) & self._has_eye

    def measure(self, state: State) -> np.ndarray:
        """`gaze` rows, less their stamps."""
        noise = self._profile.noise_deg * self._rng.standard_normal((len(state.shut), 3, 2)).transpose(1, 2, 0)
        seen = self._sees(state)
        blank = np.where(seen, 0.0, np.nan)
        x_px, y_px = self._to_px(self._raw(state) + noise[0] + 1j * noise[1] + blank)
        right_mm, up_mm, away_mm = state.head_mm
        columns = {
            "x_px": x_px,
            "y_px": y_px,
            "pupil_mm": state.pupil_mm + _PUPIL_NOISE_MM_PER_DEG * noise[2] + blank,
            "eye_x_mm": right_mm + _HALF_EYE_DISTANCE_MM + blank,
            "eye_y_mm": up_mm + blank,
            "eye_z_mm": away_mm + self._screen.distance_mm + blank,
            **dict.fromkeys(("gaze_valid", "pupil_valid", "eye_valid"), seen),
        }
        rows = np.empty(len(state.shut), TABLES["gaze"].dtype)
        for name, (left, right) in columns.items():
            rows[f"left_{name}"], rows[f"right_{name}"] = left, right
        return rows

    def start_calibration(self) -> None:
        self._collected.clear()

    def collect(self, target: Point, state: State) -> bool:
        noise = self._profile.noise_deg * self._calibration_rng.standard_normal((2, 2, len(state.shut)))
        raw = self._raw(state) + noise[0] + 1j * noise[1]
        usable = self._sees(state) & (state.shut == 0)
        if usable.any():
            self._collected[target] = [raw[eye, usable[eye]] for eye in range(2)]
        return bool(usable.any())

    def discard(self, target: Point) -> None:
        self._collected.pop(target, None)

    def calibrate(self) -> StepResult:
        """Fit each eye's affine map from what was measured to the targets. With few targets, fit only a shift."""
        self._correction = _NO_CORRECTION.copy()
        fitted = []
        for eye, name in enumerate(EYES):
            seen = {target: samples[eye] for target, samples in self._collected.items() if len(samples[eye])}
            if not seen:
                continue
            raw = np.array([np.median(samples.real) + 1j * np.median(samples.imag) for samples in seen.values()])
            x_deg, y_deg = self._screen.px_to_deg(*np.array(list(seen)).T)
            targets = x_deg + 1j * y_deg
            terms = np.column_stack([np.ones(len(raw)), raw, raw.conj()])
            if len(seen) >= 4:
                self._correction[eye] = np.linalg.lstsq(terms, targets)[0]
            else:
                self._correction[eye, 0] = (targets - raw).mean()
            fitted.append(name)
        samples_px = [
            (target, name, np.column_stack([axis[eye] for axis in self._to_px(samples[eye])]))
            for target, samples in self._collected.items()
            for eye, name in enumerate(EYES)
        ]
        return calibration_result(fitted, samples_px)

    def _raw(self, state: State) -> np.ndarray:
        return self._offset + self._gain * state.direction + self._bend * state.direction**2

    def _to_px(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shift, gain, shear = self._correction.T[:, :, None]
        corrected = shift + gain * raw + shear * raw.conj()
        return self._screen.deg_to_px(corrected.real, corrected.imag)
