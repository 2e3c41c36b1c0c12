"""Time limits for calls into a Tobii SDK, which has none of its own."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from tracker.errors import FovealError

T = TypeVar("T")

CALL_LIMIT_S = 5.0


class Call(Generic[T]):
    """Runs on a thread that cannot keep the process alive. One that overruns is abandoned there."""

    def __init__(self, doing: str, function: Callable[[], T], limit_s: float | None = None) -> None:
        self._doing = doing
        self._limit_s = CALL_LIMIT_S if limit_s is None else limit_s
        self._deadline_s = time.perf_counter() + self._limit_s
        self._values: list[T] = []
        self._error = ""
        self._thread = threading.Thread(target=self._run, args=[function], name=f"tobii: {doing}", daemon=True)
        self._thread.start()

    def is_running(self) -> bool:
        """Even past its limit."""
        return self._thread.is_alive()

    def is_over(self) -> bool:
        return not self.is_running() or time.perf_counter() > self._deadline_s

    def wait(self, extra_s: float = 0.0) -> None:
        """Until it is over, and for `extra_s` more if it overruns."""
        self._thread.join(max(0.0, self._deadline_s - time.perf_counter()) + extra_s)

    def result(self) -> T:
        """Waits until the call is over. Every failure is a FovealError."""
        self.wait()
        if self._values:
            return self._values[0]
        raise FovealError(
            self._error
            or f"The Tobii gave no answer in {self._limit_s:g} s while {self._doing}. Unplug it, then plug it in again."
        )

    def _run(self, function: Callable[[], T]) -> None:
        try:
            value = function()
        except FovealError as error:
            self._error = str(error)
        except Exception as error:  # Tobii's error classes share no base.
            cause = str(error).strip("'. ") or type(error).__name__
            licence = "licens" in cause.lower()
            way_out = "Give its licence file with --licence." if licence else "Check it in Tobii's Eye Tracker Manager."
            self._error = f"The Tobii failed while {self._doing}: {cause}. {way_out}"
        else:
            # The SDK gives up on some calls after 10 s and reports success, so a late answer counts for nothing.
            if time.perf_counter() <= self._deadline_s:
                self._values.append(value)


def bounded(doing: str, function: Callable[[], T], limit_s: float | None = None) -> T:
    return Call(doing, function, limit_s).result()
