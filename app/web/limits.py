"""What one request, and one minute of them, may amount to. Nothing is counted by address."""

import time
from collections import Counter

from starlette.exceptions import HTTPException

MAX_BODY_BYTES = 256_000
MAX_ID_LENGTH = 128
REQUESTS_A_MINUTE = 1200  # Of one rater.
ARRIVALS_A_MINUTE = 600  # Of new raters, all together.
VISITS_A_MINUTE = 20_000  # Requests that name no rater, all together. Opening the page takes 14.


class Allowance:
    def __init__(self, a_minute: int) -> None:
        self._a_minute = a_minute
        self._since_s = time.monotonic()
        self._used: Counter[str] = Counter()

    def spend(self, who: str = "") -> None:
        if time.monotonic() - self._since_s >= 60:
            self._since_s = time.monotonic()
            self._used.clear()
        self._used[who] += 1
        if self._used[who] > self._a_minute:
            raise HTTPException(429, f"Over {self._a_minute} requests in a minute.", {"Retry-After": "10"})
