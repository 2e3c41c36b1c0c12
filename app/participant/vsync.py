"""Finds out whether swaps wait for vertical sync. Displays claim a refresh rate whether or not they do."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Sequence

# A steady pace proves nothing: drawing may happen to cost one frame, or a driver may cap the rate. So swaps are held
# back by odd parts of a frame. Only vertical sync still puts every one a whole number of frames after the last.
_PAUSES_FRAMES = 0, 0.25, 0, 0.5, 1.25, 1.5
_SWAPS = 5 * len(_PAUSES_FRAMES)
_LIMIT_S = 3.0


def probe_vsync(swap: Callable[[], None], refresh_hz: float) -> bool:
    """A new window stutters while shaders compile and the desktop animates it, so it gets time to find the beat."""
    intervals_frames: deque[float] = deque(maxlen=_SWAPS)
    pauses_frames = itertools.cycle(_PAUSES_FRAMES)
    start_s = last_s = time.perf_counter()
    while last_s - start_s < _LIMIT_S:
        # Not a sleep, which some systems round to a tick of about one frame.
        resume_s = last_s + next(pauses_frames) / refresh_hz
        while time.perf_counter() < resume_s:
            pass
        swap()
        before_s = last_s
        last_s = time.perf_counter()
        intervals_frames.append((last_s - before_s) * refresh_hz)
        if len(intervals_frames) == _SWAPS and _keeps_the_beat(intervals_frames):
            return True
    return False


def _keeps_the_beat(intervals_frames: Sequence[float]) -> bool:
    on_the_beat = [frames for frames in intervals_frames if frames > 0.5 and abs(frames - round(frames)) < 0.12]
    whole = [round(frames) for frames in on_the_beat]
    return (
        len(on_the_beat) >= 0.8 * len(intervals_frames)
        and whole.count(1) >= 0.3 * len(intervals_frames)  # Else it is slower than it claims, or drawing lags.
        and abs(sum(on_the_beat) / sum(whole) - 1) < 0.02
    )
