"""A session's tables for trials of one picture each, of which nothing more is known."""

import numpy as np

from tracker.plain_trials import plain_slides, slide_tables
from tracker.session.store import Store
from tracker.session.tables import make_rows


def plain_tables(trials: np.ndarray) -> dict[str, np.ndarray]:
    """`trials`, `slides` and `presentations`."""
    trials = trials.copy()
    unnamed = trials["block"] == b""
    trials["block"][unnamed] = trials["task"][unnamed]
    trials["row"][unnamed] = -1
    tables = slide_tables(trials, plain_slides(trials))
    return {"trials": trials} | {name: make_rows(name, columns) for name, columns in tables.items()}


def append_plain_trials(store: Store, trials: np.ndarray) -> None:
    """All of a session's trials at once."""
    for name, rows in plain_tables(trials).items():
        store.append(name, rows)
