"""The sessions' long tables, end to end, with the row numbers that tie them together."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.dataset.sittings import Sitting, assumed_px_per_degree, validations
from tracker.session.reader import Session
from tracker.session.tables import blank_rows
from tracker.study.folder import Study

# The task of a trial that names none, as in some imported files.
UNNAMED_TASK = "free-viewing"
# A column with more numbers than this is a quantity, and otherwise they name its classes.
_MAX_NUMBERED_CLASSES = 6
_OWN_SIZE = ["picture_width_px", "picture_height_px"]


@dataclass
class LongTables:
    """`session_row`, `trial_row` and `slide_row` count through all sessions. A `trial_row` of -1 is no trial."""

    sessions: pd.DataFrame
    trials: pd.DataFrame
    slides: pd.DataFrame
    elements: pd.DataFrame
    responses: pd.DataFrame
    conditions: pd.DataFrame


def long_tables(study: Study, sittings: list[Sitting]) -> LongTables:
    opened = [sitting.session for sitting in sittings if sitting.session]
    sessions = pd.DataFrame(
        {
            "participant": np.array([sitting.participant for sitting in sittings], object),
            "session": np.array([sitting.name for sitting in sittings], object),
            "visit": np.array([session.info.visit for session in opened], int),
            "imported": np.array([session.info.source == "imported" for session in opened], bool),
            "has_gaze": np.array([session.sample_count > 0 for session in opened], bool),
            "has_fixation_table": np.array([len(session.table("fixations")) > 0 for session in opened], bool),
        }
    )
    trials = _stacked(opened, "trials").join(sessions, on="session_row")
    slides, elements, responses, conditions = (
        _stacked(opened, name) for name in ("slides", "presentations", "responses", "conditions")
    )
    for rows in (slides, elements, responses, conditions):
        rows["trial_row"] = rows_of(trials, "trial", rows["session_row"], rows["trial"])
    for rows in (elements, responses):
        rows["slide_row"] = rows_of(slides, "slide", rows["session_row"], rows["slide"])
    slides["shown_ms"] = _shown_ms(slides)
    elements = elements[(elements["trial_row"] >= 0) & (elements["slide_row"] >= 0)]
    elements = elements.sort_values("slide_row", kind="stable", ignore_index=True)
    elements["px_per_degree"] = _px_per_degree(study, opened, elements)

    main = slides[slides["main"] & (slides["trial_row"] >= 0)].drop_duplicates("trial_row")
    trials["slide_row"] = pd.Series(main.index, main["trial_row"]).reindex(trials.index, fill_value=-1)
    trials["background"] = taken(slides["background"], trials["slide_row"], "")
    trials["task"] = trials["task"].where(trials["task"] != "", UNNAMED_TASK)
    trials["late_frames"] = trials["late_frames"].where(~trials["imported"])
    trials["shown_ms"] = _shown_ms(trials)
    trials["calibration_error_deg"] = np.concatenate([[], *map(_errors_in_force, opened)])
    return LongTables(sessions, trials, slides, elements, responses, conditions[conditions["trial_row"] >= 0])


def rows_of(table: pd.DataFrame, column: str, session_rows: pd.Series | int, numbers: pd.Series) -> np.ndarray:
    """The rows that sessions' own trial or slide numbers stand for, or -1."""
    known = pd.Series(table.index, _keys(table["session_row"], table[column]))
    return known[~known.index.duplicated()].reindex(_keys(session_rows, numbers), fill_value=-1).to_numpy()


def taken(column: pd.Series, rows: pd.Series | np.ndarray, otherwise: object = np.nan) -> np.ndarray:
    """A column's values at these positions, where -1 stands for none."""
    return np.append(column.to_numpy(), np.array([otherwise]))[np.asarray(rows)]


def free_name(name: str, used: Collection[str], prefix: str) -> str:
    """A name of the user's as a column, which must not take the place of another."""
    while name in used:
        name = f"{prefix}_{name}"
    return name


def numbers_or_classes(values: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    return numbers if numbers.count() == values.count() and numbers.nunique() > _MAX_NUMBERED_CLASSES else values


def _keys(session_rows: pd.Series | int, numbers: pd.Series) -> np.ndarray:
    return np.asarray(session_rows, np.int64) * 2**32 + np.asarray(numbers, np.int64)


def _stacked(sessions: list[Session], name: str) -> pd.DataFrame:
    parts = [session.table(name) for session in sessions]
    columns = {"session_row": np.repeat(np.arange(len(parts)), [len(part) for part in parts])}
    for column in blank_rows(name).dtype.names or ():
        values = [part[column] for part in parts or [blank_rows(name)]]
        columns[column] = _decoded(values) if values[0].dtype.kind == "S" else np.concatenate(values)
    return pd.DataFrame(columns, copy=False)


def _decoded(parts: list[np.ndarray]) -> np.ndarray:
    codes, texts = pd.factorize(np.array([text for part in parts for text in part.tolist()], object))
    return np.array([text.decode(errors="replace") for text in texts], object)[codes]


def _shown_ms(rows: pd.DataFrame) -> pd.Series:
    shown_ms = (rows["offset_us"] - rows["onset_us"]) / 1000
    return shown_ms.where(shown_ms > 0)


def _errors_in_force(session: Session) -> np.ndarray:
    checks = validations(session, b"validation", b"drift")
    latest = np.searchsorted(checks["end_us"].to_numpy(), session.trials["onset_us"], "right")
    return np.append(np.nan, checks["accuracy_deg"])[latest]


def _px_per_degree(study: Study, sessions: list[Session], elements: pd.DataFrame) -> pd.Series:
    """Picture pixels in a degree."""
    screens = [session.info.screen for session in sessions]
    of_screen = np.array([screen.px_per_degree if screen else np.nan for screen in screens])
    zoom = (elements["picture_width_px"] / elements["width_px"].astype(float)).where(elements["width_px"] > 0)
    scale = zoom.where(zoom > 0) * of_screen[elements["session_row"]]
    unknown = elements[scale.isna() & elements["kind"].eq("picture")]
    for (at, width, height), rows in unknown.groupby(["session_row", *_OWN_SIZE]).groups.items():
        scale[rows] = assumed_px_per_degree(study, screens[at], width, height)
    return scale
