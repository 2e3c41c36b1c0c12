"""A run's scores as tables, rounded for reading."""

from collections.abc import Sequence

import pandas as pd

from analysis.learning.content_groups import content_share
from analysis.learning.inference import Score
from analysis.learning.papers import PAPER_GAZE
from analysis.learning.runs import Experiment, Run
from analysis.report.wording import p_value, percent


def row_name(experiment: Experiment) -> str:
    return experiment.name.replace(" + ".join(PAPER_GAZE), "all the paper's gaze sets")


def interval_text(score: Score) -> str:
    return f"{100 * score.interval[0]:.1f}–{percent(score.interval[1])}"


def reading_frame(experiments: Sequence[Experiment]) -> pd.DataFrame:
    """The scored experiments, one a row."""
    rows = []
    for experiment in experiments:
        if (usual := experiment.usual) is None:
            continue
        row = {
            "Features": row_name(experiment),
            "Pictures": str(sum(usual.class_sizes)),
            "Accuracy": percent(usual.mean_accuracy),
            "95% interval": interval_text(usual),
            "p": p_value(usual.p_value),
            "Holm p": p_value(usual.p_corrected),
            "McNemar p": p_value(usual.mcnemar_p),
        }
        if grouped := experiment.grouped:
            share = content_share(usual, grouped)
            row |= {
                "Unseen content": percent(grouped.mean_accuracy),
                "Its Holm p": p_value(grouped.p_corrected),
                "From content": "" if share is None else f"{share:.0%}",
            }
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def scored_tables(run: Run) -> dict[str, list[Experiment]]:
    """The scored experiments under a title for each target and picture set. Points of a curve are left out."""
    tables: dict[str, list[Experiment]] = {}
    for row in run.experiments:
        if row.usual and row.observers is None:
            tables.setdefault(f"{row.target.capitalize()} of {row.picture_set}", []).append(row)
    return tables
