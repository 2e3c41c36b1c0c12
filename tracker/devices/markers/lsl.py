"""Lab Streaming Layer. Its streams can be found and read from the whole local network, so it loads only on request."""

import platform
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from tracker.devices.base import Clock, clock_offset_us
from tracker.devices.markers.ports import Marker, lsl_problem
from tracker.errors import FovealError
from tracker.session.tables import EYES

MARKER_STREAM = "Foveal markers"
GAZE_STREAM = "Foveal gaze"
_LINGER_S = 0.5  # Closing a stream drops what its listeners have not yet been sent.
# A `gaze` column, with the type and unit that LSL's conventions give it.
_GAZE_CHANNELS = {"x_px": ("ScreenX", "pixels"), "y_px": ("ScreenY", "pixels"), "pupil_mm": ("Diameter", "millimeters")}


class _Outlet:
    def __init__(self, now_us: Clock, name: str, describe: Callable[[Any, str], Any]) -> None:
        """`describe` makes the stream's description, from the library and a source ID."""
        if problem := lsl_problem():
            raise FovealError(problem)
        self._now_us = now_us
        try:
            self._lsl = import_module("pylsl")
            # A recorder that has seen this ID takes the stream up again in the next session.
            self._outlet = self._lsl.StreamOutlet(describe(self._lsl, f"{name} on {platform.node()}"))
        except (ImportError, OSError, RuntimeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise FovealError(f"Lab Streaming Layer cannot start: {cause} Check pylsl and the firewall.") from error

    def is_heard(self, wait_s: float) -> bool:
        return bool(self._outlet.wait_for_consumers(wait_s))

    def close(self) -> None:
        if self._outlet is not None and self._outlet.have_consumers():
            time.sleep(_LINGER_S)
        self._outlet = None

    def _lsl_seconds(self, time_us: Any) -> Any:
        """Measured at each use, as the two clocks may drift apart."""
        offset_us = clock_offset_us(lambda: round(self._lsl.local_clock() * 1e6), self._now_us)
        return (time_us + offset_us) / 1e6


class LslMarkers(_Outlet):
    """A `MarkerPort`. Each marker is its code as text, stamped with the time of its event."""

    def __init__(self, now_us: Clock) -> None:
        super().__init__(now_us, MARKER_STREAM, _describe_markers)
        self.problem = ""
        self._sent: list[Marker] = []

    def send(self, code: int, label: str, event_us: int) -> None:
        if self._outlet is None:
            return
        try:
            self._outlet.push_sample([str(code)], self._lsl_seconds(event_us))
        except RuntimeError as error:
            self.problem = f"Lab Streaming Layer has failed ({error}). Stop the session, then resume it."
        else:
            self._sent.append(Marker(event_us, code, label))

    def take_sent(self) -> list[Marker]:
        sent = self._sent
        self._sent = []
        return sent


class LslGaze(_Outlet):
    """Each eye's gaze point and pupil, NaN where lost, stamped with the time at which the sample was taken."""

    def __init__(self, now_us: Clock, rate_hz: float | None) -> None:
        super().__init__(now_us, GAZE_STREAM, lambda lsl, source_id: _describe_gaze(lsl, source_id, rate_hz or 0))

    def send(self, gaze: np.ndarray) -> None:
        values = np.column_stack([gaze[f"{eye}_{column}"] for eye in EYES for column in _GAZE_CHANNELS])
        self._outlet.push_chunk(values.astype(np.float32), self._lsl_seconds(gaze["time_us"]).tolist())


def _describe_markers(lsl: Any, source_id: str) -> Any:
    return lsl.StreamInfo(MARKER_STREAM, "Markers", 1, lsl.IRREGULAR_RATE, "string", source_id)


def _describe_gaze(lsl: Any, source_id: str, rate_hz: float) -> Any:
    info = lsl.StreamInfo(GAZE_STREAM, "Gaze", len(EYES) * len(_GAZE_CHANNELS), rate_hz, "float32", source_id)
    channels = info.desc().append_child("channels")
    for eye in EYES:
        for column, (kind, unit) in _GAZE_CHANNELS.items():
            channel = channels.append_child("channel")
            for name, value in {"label": f"{eye}_{column}", "eye": eye, "type": kind, "unit": unit}.items():
                channel.append_child_value(name, value)
    return info
