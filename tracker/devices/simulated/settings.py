"""What can be chosen about a simulation: the device, the planted effects and the faults."""

from dataclasses import dataclass
from typing import Literal, get_args

Effect = Literal["fixation-duration", "saccade-length", "pupil-arousal", "pupil-brightness"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)

# The sizes of the planted effects. Norms are on 1-9.
LOG_DURATION_PER_VALENCE = 0.04
LOG_LENGTH_PER_VALENCE = -0.06
PUPIL_MM_PER_AROUSAL = 0.06

MIN_RATE_HZ, MAX_RATE_HZ = 30, 48_000  # Rates over 1200 Hz serve load tests.


@dataclass(frozen=True)
class Profile:
    rate_hz: float
    noise_deg: float  # The SD of each eye's white noise, on each axis.
    distortion_deg: float  # The error, 15 degrees out, that no calibration removes.
    loss: float  # The share of time for which an eye is lost, blinks aside.
    jitter: float = 0.0  # How far a stamp strays, as a share of the sampling interval. Under 0.5.
    omitted: float = 0.0  # The share of rows that never come.
    eyes: tuple[bool, bool] = (True, True)


PROFILES = {
    "standard": Profile(120, noise_deg=0.08, distortion_deg=0.4, loss=0.005),
    "research": Profile(600, noise_deg=0.025, distortion_deg=0.25, loss=0.001),
    "consumer": Profile(60, noise_deg=0.22, distortion_deg=0.6, loss=0.02, jitter=0.3, omitted=0.02),
    "poor": Profile(60, noise_deg=0.6, distortion_deg=3.5, loss=0.4, jitter=0.3, omitted=0.05),
    "left-eye": Profile(120, noise_deg=0.08, distortion_deg=0.4, loss=0.005, eyes=(True, False)),
    "right-eye": Profile(120, noise_deg=0.08, distortion_deg=0.4, loss=0.005, eyes=(False, True)),
}
DEFAULT_PROFILE = "standard"


@dataclass(frozen=True)
class Faults:
    """Things that real devices do wrong. Times count from when the tracker was made."""

    late_ms: float = 0.0  # Samples arrive this long after their stamps.
    burst_ms: float = 0.0  # Samples arrive together, this often.
    omitted: float = 0.0  # This share of rows never comes.
    sparse_start_s: float = 0.0  # For this long, only every tenth row comes.
    pupil_every: int = 1  # The pupil is measured on every so many rows.
    silent_s: tuple[tuple[float, float], ...] = ()  # No rows come in these spans.
    unplugged_s: tuple[tuple[float, float], ...] = ()  # Nor in these, nor afterwards until `connect` is called.
    clock_offset_us: int = 0  # The tracker's system clock less the host's.
    failed_calibrations: int = 0  # The first so many calibrations fail.
    missed_collects: tuple[int, ...] = ()  # These `collect` steps, counted from 0, find no eyes.
