"""All that the window needs to show a study's findings, in a form that can be stored as JSON."""

from dataclasses import dataclass, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.report.content import Chart, Heatmap, ReportTable, Section, Series


@dataclass
class Snapshot:
    kind: str  # Of the sessions.
    sections: list[Section]  # Private ones among them.
    tested: int  # How many sections of tests follow the summary.
    titles: dict[str, str]  # Of each term's section.
    has_fixations: bool
    has_private: bool
    tasks: list[str]
    groupings: list[str]
    choices: dict[str, Any]  # What can be compared by, each as the fields of a `Choosable`.


_TYPES = {each.__name__: each for each in (Snapshot, Section, Chart, Series, Heatmap, ReportTable)}


def packed(value: Any) -> Any:
    """Every object becomes a pair of its type and its content."""
    if is_dataclass(value):
        return {type(value).__name__: {name: packed(each) for name, each in vars(value).items()}}
    if isinstance(value, pd.DataFrame):
        return {"table": [[packed(name), packed(column)] for name, column in value.items()]}
    if isinstance(value, np.ndarray | pd.Series | pd.Index):
        values = np.asarray(value)
        if values.dtype.kind in "biuf":
            return {"array": [values.tolist(), values.dtype.name]}
        return {"array": [packed(values.tolist()), "object"]}
    if isinstance(value, dict):
        return {"dict": {name: packed(each) for name, each in value.items()}}
    if isinstance(value, list | tuple):
        return {"tuple" if isinstance(value, tuple) else "list": [packed(each) for each in value]}
    return value.item() if isinstance(value, np.generic) else None if value is pd.NA else value


def unpacked(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "array":
        return np.array(unpacked(content[0]), content[1])
    if kind == "table":
        return pd.DataFrame({unpacked(name): unpacked(column) for name, column in content})
    if kind in ("list", "tuple"):
        return (tuple if kind == "tuple" else list)(map(unpacked, content))
    return _TYPES.get(kind, dict)(**{name: unpacked(each) for name, each in content.items()})
