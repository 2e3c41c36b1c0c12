"""What can be chosen about a simulation: the device, the planted effects and the faults."""

from collections.abc import Collection
from dataclasses import dataclass

Effect = str  # One of `EFFECTS`. `role-bias:ROLE` favours one role, where `role-bias` favours all but the neutral.
EFFECTS = (
    "fixation-duration",
    "saccade-length",
    "pupil-arousal",
    "pupil-brightness",
    "role-bias",
    "slower-response",
    "better-memory",
)

# The sizes of the planted effects. Norms are on 1-9.
LOG_DURATION_PER_VALENCE = 0.04
LOG_LENGTH_PER_VALENCE = -0.06
PUPIL_MM_PER_AROUSAL = 0.06
ROLE_BIAS = 1.6  # A favoured picture draws this many looks for each one at another.
SLOWER_RESPONSE_S = 0.04  # To a probe in the place of a picture that is not favoured.
MEMORY_GAIN = 0.15  # In the share of right answers about a pleasant or unpleasant picture.

MIN_RATE_HZ, MAX_RATE_HZ = 30, 48_000  # Rates over 1200 Hz serve load tests.


def is_favoured(role: str, effects: Collection[Effect]) -> bool:
    named = [effect.partition(":")[2] for effect in effects if effect.startswith("role-bias:")]
    return role in named if named else not role.startswith("neutral")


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
