"""The last minute of gaze, for validation and live views."""

from collections import deque

import numpy as np

from tracker.session.tables import TABLES, blank_rows

KEEP_US = 60_000_000


def join_gaze(batches: list[np.ndarray]) -> np.ndarray:
    # Far quicker than numpy's concatenate, which compares the dtypes of structured arrays field by field.
    return np.frombuffer(bytearray().join(batch.tobytes() for batch in batches), TABLES["gaze"].dtype)


class RecentGaze:
    def __init__(self, keep_us: int = KEEP_US) -> None:
        self._keep_us = keep_us
        self._batches: deque[tuple[int, np.ndarray]] = deque()

    @property
    def last_us(self) -> int | None:
        return self._batches[-1][0] if self._batches else None

    def add(self, rows: np.ndarray) -> None:
        if len(rows):
            last_us = int(rows["time_us"][-1])
            self._batches.append((last_us, rows))
            while self._batches[0][0] < last_us - self._keep_us:
                self._batches.popleft()

    def between(self, start_us: int, end_us: int) -> np.ndarray:
        batches = []
        for last_us, rows in reversed(self._batches):
            if last_us < start_us:
                break
            batches.append(rows)
        rows = join_gaze(batches[::-1]) if batches else blank_rows("gaze")
        return rows[(rows["time_us"] >= start_us) & (rows["time_us"] < end_us)]
