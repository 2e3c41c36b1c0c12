"""Answers and key presses, and what each one is about."""

import numpy as np
import pandas as pd

from analysis.dataset.long_tables import LongTables, taken


def response_table(tables: LongTables, trials: pd.DataFrame, showings: pd.DataFrame) -> pd.DataFrame:
    """An answer is about the picture that its trial showed last, if that one stood alone."""
    rows = tables.responses.join(tables.sessions[["participant", "session", "visit"]], on="session_row")
    at = rows["trial_row"].to_numpy()
    slides = tables.slides
    each = showings.groupby("slide_row")
    pictured = each[["trial_row", "picture"]].first()
    last = np.searchsorted(pictured.index, rows["slide_row"], "right") - 1
    is_about = (taken(pictured["trial_row"], last, -2) == at) & taken(each["picture"].nunique() == 1, last, False)
    viewing_ms = slides["shown_ms"].iloc[pictured.index].groupby(pictured["trial_row"].to_numpy()).sum(min_count=1)
    answered_meanwhile = trials["slide_row"].isin(rows["slide_row"])
    return rows.assign(
        task=taken(trials["task"], at, ""),
        picture=np.where(is_about, taken(pictured["picture"], last, ""), ""),
        display=taken(trials["display"], at, ""),
        practice=taken(trials["practice"], at, False),
        other_version=taken(trials["other_version"], at, False),
        viewing=taken(trials["viewing"], at, 1),
        viewing_ms=viewing_ms.reindex(at).to_numpy(),
        planned_ms=taken(trials["planned_duration_us"] / 1000, at),
        answered_meanwhile=taken(answered_meanwhile, at, False),
        ended_by=taken(slides["ended_by"], rows["slide_row"], ""),
    )
